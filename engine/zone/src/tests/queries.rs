use glam::Vec3;

use super::arena::{arena, at};
use super::rig::Rig;
use crate::*;

/// Along Z = 5: a player at 5, her own open door at 7, glass at 10, a pawn at 15, the past's wall
/// at 20.
fn range() -> (Rig, PlayerId, ObjectId, PawnId) {
    let door = r#"{"id": "door", "rule": "durability", "initial_value": 1, "scope": "per_player"}"#;
    let contents = r#"
        "objects": [{"id": "door", "definition": "door", "at": [7, 5], "size": [1, 1]}],
        "walls": [{"min": [10, 0], "max": [11, 9], "layer": "glass", "heights": [0, 2]},
                  {"min": [20, 0], "max": [21, 9], "world_states": "past"}]"#;
    let mut town = Rig::new(&arena("", door, contents), ());
    let ann = town.join("ann");
    town.use_(ann, "door");
    let (ann, door, ball) =
        (town.player("ann"), town.object("door"), town.spawn("ball", 15.0, 5.0));
    (town, ann, door, ball)
}

#[test]
fn a_ray_sees_what_its_query_lets_it() {
    let (mut town, ann, door, ball) = range();
    let solid = Query::by(ann).layers(&["default"]);
    for (query, y, found, distance) in [
        (Query::new(), 1.0, Found::Entity(ann.into()), 0.0),
        (Query::new().ignoring(ann), 1.0, Found::Entity(door.into()), 1.5),
        (Query::by(ann), 1.0, Found::Wall, 5.0),
        (Query::by(ann), 3.0, Found::Entity(ball.into()), 9.5),
        (solid, 1.0, Found::Entity(ball.into()), 9.5),
        (solid.ignoring(ball), 1.0, Found::Wall, 35.0),
        (solid.ignoring(ball).all_world_states(), 1.0, Found::Wall, 15.0),
        (solid.world_states(&["past"]), 1.0, Found::Wall, 15.0),
    ] {
        let hit =
            town.scene().raycast(Vec3::new(5.0, y, 5.0), Vec3::X, 99.0, query).unwrap().unwrap();
        assert_eq!((hit.found, hit.distance), (found, distance), "{query:?}");
    }
    assert_eq!(town.scene().raycast(at(5.0, 5.0), Vec3::X, 4.0, Query::by(ann)), Ok(None));
}

#[test]
fn spheres_and_boxes_find_each_thing_once() {
    let (mut town, ann, door, ball) = range();
    let (scene, centre) = (town.scene(), Vec3::new(10.0, 1.0, 5.0));
    let hit =
        scene.sphere_cast(centre.with_x(5.0), 1.0, Vec3::X, 99.0, Query::by(ann)).unwrap().unwrap();
    assert_eq!((hit.distance, hit.point, hit.normal), (4.0, centre, Vec3::NEG_X));

    let all = [
        Found::Entity(ann.into()),
        Found::Entity(ball.into()),
        Found::Entity(door.into()),
        Found::Wall,
    ];
    assert_eq!(scene.overlap_sphere(centre, 6.0, Query::new()).unwrap(), all);
    assert_eq!(
        scene.overlap_sphere(centre, 6.0, Query::by(door)).unwrap(),
        [all[0], all[1], all[3]]
    );
    let long = Vec3::new(1.0, 1.0, 7.0);
    assert_eq!(
        scene.overlap_box(centre, long, std::f32::consts::FRAC_PI_2, Query::new()).unwrap(),
        all[2..]
    );
}

#[test]
fn a_query_that_makes_no_sense_is_refused() {
    let (mut town, _, _, ball) = range();
    let (scene, eye) = (town.scene(), at(5.0, 5.0));
    scene.despawn(ball);
    assert_eq!(scene.raycast(eye, Vec3::X, 1.0, Query::by(ball)), Err(SceneError::NoSuchEntity));
    for (direction, query) in
        [(Vec3::ZERO, Query::new()), (Vec3::NAN, Query::new()), (Vec3::X, Query::new().layers(&[]))]
    {
        assert!(matches!(scene.raycast(eye, direction, 1.0, query), Err(SceneError::Invalid(_))));
    }
    let unknown = scene.overlap_sphere(eye, 1.0, Query::new().world_states(&["psat"]));
    assert_eq!(
        unknown.unwrap_err().to_string(),
        r#"unknown world state "psat"; did you mean "past"?"#
    );
    assert!(scene.overlap_box(eye, Vec3::NEG_ONE, 0.0, Query::new()).is_err());
}
