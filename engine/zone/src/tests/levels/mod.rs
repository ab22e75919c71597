//! Zones whose ground is triangles.

mod reports;
mod walking;

use std::sync::{Arc, LazyLock};

use glam::{Vec3, vec3};
use zoned_content::World;
use zoned_terrain::{Mesh, Part, Terrain, Triangle, cuboid};

use super::arena::{Witness, arena};
use super::rig::Rig;
use crate::*;

const DEFINITIONS: &str = r#"
    {"id": "door", "initial_state_id": "shut",
     "states": [{"id": "shut", "collision_enabled": true, "interactable": true},
                {"id": "open", "collision_enabled": false}],
     "transitions": [{"id": "open", "from_state_id": "shut", "to_state_id": "open"}]},
    {"id": "chest", "rule": "claim_once"},
    {"id": "lift", "rule": "clock_epoch"}"#;

const OBJECTS: &str = r#""objects": [
    {"id": "door", "definition": "door", "at": [10, 14], "size": [2, 0.2], "heights": [0, 2.5]},
    {"id": "crate", "definition": "door", "at": [15, 9], "size": [2, 2], "heights": [0, 1]},
    {"id": "chest", "definition": "chest", "at": [4, 15], "size": [1, 1], "heights": [0, 0.6]},
    {"id": "lift", "definition": "lift", "at": [19, 3], "size": [2, 2], "heights": [0, 0.1],
     "path": {"points": [[19, 3, 3]], "speed": 1, "mode": "once"}}]"#;

fn block(min: [f32; 3], max: [f32; 3]) -> Vec<Triangle> {
    cuboid(min.into(), max.into())
}

/// A yard from 0 to 22. Along z = 3, stairs go up from x = 2 to a bridge at a height of 3, which
/// ends at x = 18. A thin wall at z = 14 has a door at x = 10. Beyond x = 22 is a chasm 12 wide,
/// with a bridge at z = 10 that only the past has, as it has a rock at (18, 18).
static YARD: LazyLock<Arc<World>> = LazyLock::new(|| {
    let mut world = arena("player.reports.enabled = true", DEFINITIONS, OBJECTS);
    let stairs = (0..12)
        .map(|it| it as f32)
        .flat_map(|it| block([2.0 + 0.4 * it, 0.0, 2.0], [2.4 + 0.4 * it, 0.25 * (it + 1.0), 4.0]));
    let lasting = [
        block([0.0, -1.0, 0.0], [22.0, 0.0, 20.0]),
        block([34.0, -1.0, 0.0], [38.0, 0.0, 20.0]),
        block([6.8, 2.8, 2.0], [18.0, 3.0, 4.0]),
        block([0.0, 0.0, 14.0], [9.0, 3.0, 14.05]),
        block([11.0, 0.0, 14.0], [22.0, 3.0, 14.05]),
        stairs.collect(),
    ];
    let past =
        [block([22.0, -1.0, 9.0], [34.0, 0.0, 11.0]), block([16.0, 0.0, 16.0], [21.0, 4.0, 20.0])];
    let past = Part { world_states: 0b10, ..past.concat().into() };
    let map = world.maps.get_mut("town").unwrap();
    let mut plan = map.terrain_plan(&world.settings, |it| &*it.definition == "door");
    plan.bodies.retain(|(size, filter)| size.radius <= 0.5 && filter.layers & 1 == 1);
    let mesh = Mesh::new([lasting.concat().into(), past]).unwrap();
    map.terrain = Some(Terrain::bake(mesh, plan, &()).unwrap());
    map.spawn = vec3(5.0, 0.0, 8.0);
    Arc::new(world)
});

fn yard() -> (Rig, Witness) {
    let witness = Witness::default();
    (Rig::new(&YARD, witness.clone()), witness)
}

impl Rig {
    /// Where an entity really is, to the tenth.
    fn spot(&mut self, entity: impl Into<Entity>) -> [f32; 3] {
        let position = self.scene().position(entity).unwrap();
        position.to_array().map(|it| (it * 10.0).round() / 10.0)
    }

    fn join_on(&mut self, player: &str, at: Vec3) -> (SessionId, PlayerId) {
        self.stored.positions.insert(player.into(), at);
        (self.join(player), self.player(player))
    }
}

#[test]
fn queries_meet_the_triangles_of_their_world_states() {
    let (mut town, _) = yard();
    let scene = town.scene();
    let hit =
        scene.raycast(vec3(12.0, 9.0, 3.0), Vec3::NEG_Y, 20.0, Query::new()).unwrap().unwrap();
    assert_eq!((hit.found, hit.point.y.round(), hit.normal), (Found::Wall, 3.0, Vec3::Y));
    let hit = scene.sphere_cast(vec3(10.0, 1.0, 8.0), 0.5, Vec3::Z, 20.0, Query::new()).unwrap();
    assert_eq!(hit.unwrap().found, Found::Entity(scene.resolve("door").unwrap().into()));
    let chasm = vec3(28.0, 0.2, 10.0);
    for (states, found) in [(["present"], vec![]), (["past"], vec![Found::Wall])] {
        let query = Query::new().world_states(&states);
        assert_eq!(scene.overlap_sphere(chasm, 0.5, query).unwrap(), found);
        assert_eq!(scene.overlap_box(chasm, Vec3::ONE, 1.0, query).unwrap(), found);
    }
}

#[test]
fn nobody_reaches_through_a_wall() {
    let (mut town, _) = yard();
    let (ann, _) = town.join_on("ann", vec3(4.0, 0.0, 13.4));
    let (bob, _) = town.join_on("bob", vec3(4.0, 0.0, 16.6));
    assert_eq!([town.use_(ann, "chest"), town.use_(bob, "chest")], ["obstructed", "claimed@1"]);
}
