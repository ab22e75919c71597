//! Where points end up, and what can be walked to.

use super::*;

/// The yard, with a deck from 2 to 6 whose top is at 3, and the spawn `at`.
fn decked(at: [f32; 3]) -> Gltf {
    let mut gltf = Gltf::yard().with(block("Deck", [4.0, 2.8, 4.0], [4.0, 0.2, 4.0]));
    gltf.json["nodes"][1]["translation"] = json!(at);
    gltf
}

#[test]
fn a_spawn_lands_on_its_own_floor() {
    for (y, floor) in [(9.0, 3.0), (2.9, 3.0), (2.1, 3.0), (1.5, 0.0), (-0.9, 0.0)] {
        assert_near(decked([4.0, y, 4.0]).import("").spawn, [4.0, floor, 4.0]);
    }
    assert_near(decked([0.0; 3]).import("import.zones.map.spawn = [4, 4]").spawn, [4.0, 0.0, 4.0]);
}

#[test]
fn a_point_without_ground_or_inside_a_mesh_is_an_error() {
    let rock = block("Rock", [0.0; 3], [3.0, 4.0, 3.0]);
    let post = block("Post", [0.0; 3], [0.02, 4.0, 3.0]);
    let cases = [
        (decked([9.0, 0.0, 0.0]), "has no ground beneath it"),
        (decked([0.0, -5.0, 0.0]), "has no ground beneath it"),
        (decked([0.0; 3]).with(rock), "is inside a mesh"),
        (decked([0.0; 3]).with(post), "is inside a mesh"),
    ];
    for (gltf, fault) in cases {
        assert_one_problem(&gltf.check(""), &format!("error: zone \"map\": \"spawn\" {fault}"));
    }
    let portal = "import.zones.map.portals = [{ id = 'p', at = [0, 0], radius = 1, to = 'map', arrive = [9, 0, 0] }]";
    assert_one_problem(&Gltf::yard().check(portal), "\"arrive\" has no ground beneath it");
    let spawner = json!({"name": "Spawner", "translation": [9, 0, 0], "extras": {"kind": "wolf"}});
    let report = Gltf::yard().with(spawner).check("contact.profiles.wolf.radius = 0.4");
    assert_one_problem(&report, "\"at\" has no ground beneath it");
}

#[test]
fn a_level_without_a_spawn_starts_in_its_middle_and_not_on_its_roof() {
    let report = Gltf::new()
        .with(block("Floor", [20.0, 4.0, 0.0], [6.0, 1.0, 6.0]))
        .with(block("Roof", [20.0, 8.0, 0.0], [7.0, 1.0, 7.0]))
        .check("");
    assert_one_problem(&report, "has no spawn, so players start at");
    assert!(report.is_ok() && report.maps[0].spawn.distance(vec3(20.0, 5.0, 0.0)) < 2.0);
}

#[test]
fn what_world_toml_adds_stands_on_one_floor() {
    let gltf = Gltf::new().with(block("Floor", [0.0, 4.0, 0.0], [8.0, 1.0, 8.0]));
    let map = gltf.import(
        "[import.zones.map]\nspawn = [-2, -2]
        objects = [{ id = 'a', definition = 'chest', at = [1, 1], radius = 0.5 }]
        portals = [{ id = 'p', at = [2, 5, -2], radius = 1, to = 'map' }]",
    );
    for heights in [map.objects[0].presence.heights, map.portals[0].presence.heights] {
        assert_near(vec3(heights.bottom(), heights.top(), 0.0), [5.0, 6.8, 0.0]);
    }
}

#[test]
fn what_cannot_be_walked_to_gets_a_warning() {
    let portal = json!({"name": "Portal", "translation": [3, 3, 5], "extras": {"to": "map"}});
    let gltf =
        decked([-4.0, 0.0, -4.0]).with(block("chest", [5.0, 3.0, 5.0], [0.5; 3])).with(portal);
    let found = problems(&gltf.check(""));
    let warning = |it| {
        format!("map.gltf: warning: {it}: cannot be reached on foot from the spawn or an arrival")
    };
    assert_eq!(found, ["object \"chest\"", "portal \"Portal\""].map(warning));

    let step = |it: u8| {
        block("Step", [1.75 - 0.5 * f32::from(it), 0.0, 4.0], [0.5, 3.0 - 0.3 * f32::from(it), 2.0])
    };
    let stairs =
        json!({"extras": {"world_states": "night"}, "children": Vec::from_iter((0..10).map(step))});
    gltf.clone().with(stairs).import("world_states = ['day', 'night']");
    gltf.import("import.zones.map.portals = [{ id = 'up', at = [0, 0], radius = 1, to = 'map', arrive = [4, 3, 3] }]");
}

#[test]
fn a_wall_hides_a_chest_that_is_within_reach_and_a_door_does_not() {
    let gltf = Gltf::yard().with(cube("chest", 1.0, 0.0));
    let wall = |name| block(name, [0.0; 3], [0.2, 3.0, 12.0]);
    assert_one_problem(&gltf.clone().with(wall("Wall")).check(""), "cannot be reached on foot");
    gltf.with(wall("door")).import("");
}
