//! Bodies that the server moves.

use glam::{Vec2, vec2, vec3};

use super::yard;
use crate::tests::arena::Heard;
use crate::*;

#[test]
fn a_steered_avatar_takes_the_stairs_and_stops_at_walls_and_edges() {
    let (mut town, _) = yard();
    let (ann, id) = town.join_on("ann", vec3(1.0, 0.0, 3.0));
    town.walk(ann, 12.0, 3.0);
    assert_eq!(town.spot(id), [12.0, 3.0, 3.0]);
    town.walk(ann, 12.0, 30.0);
    assert_eq!(town.spot(id), [12.0, 3.0, 3.7]);
    town.scene().teleport(id, vec3(12.0, 0.0, 1.0)).unwrap();
    town.walk(ann, 12.0, 30.0);
    assert_eq!(town.spot(id), [12.0, 0.0, 13.6]);
}

#[test]
fn bodies_on_different_floors_do_not_meet() {
    let (mut town, witness) = yard();
    let [over, under] = [3.0, 0.0].map(|y| town.scene().spawn("ball", vec3(12.0, y, 3.0)).unwrap());
    town.run(20);
    assert_eq!([town.spot(over), town.spot(under)], [[12.0, 3.0, 3.0], [12.0, 0.0, 3.0]]);
    assert_eq!(witness.take(), []);
}

#[test]
fn a_pawn_finds_the_floor_that_it_is_sent_to_once_the_door_is_open() {
    let (mut town, witness) = yard();
    let pawn = town.spawn("boulder", 15.0, 18.0);
    let bridge = vec3(15.0, 3.0, 3.0);
    town.scene().go_to_3d(pawn, bridge).unwrap();
    town.run(20);
    assert_eq!(witness.take(), [Heard::GaveUp(pawn)]);

    let (ann, _) = town.join_on("ann", vec3(12.0, 0.0, 13.0));
    assert_eq!(town.use_(ann, "door"), "open@1");
    town.scene().go_to_3d(pawn, bridge).unwrap();
    town.run(60);
    town.hand_over(&[], Box::new(witness.clone()));
    town.run(200);
    let pawn = town.pawns()[0];
    assert_eq!((town.spot(pawn), witness.take()), (bridge.into(), vec![Heard::Arrived(pawn)]));
}

#[test]
fn a_follower_goes_round_to_its_targets_floor() {
    let (mut town, _) = yard();
    let (_, ann) = town.join_on("ann", vec3(12.0, 3.0, 3.0));
    let pawn = town.spawn("boulder", 12.0, 3.0);
    town.scene().follow(pawn, ann, 1.5).unwrap();
    town.run(200);
    let [x, y, _] = town.spot(pawn);
    assert!(y == 3.0 && (10.4..11.2).contains(&x), "{:?}", town.spot(pawn));
}

#[test]
fn no_crowd_or_shove_takes_anybody_through_a_wall_a_door_or_a_floor() {
    let (mut town, _) = yard();
    let (_, ann) = town.join_on("ann", vec3(11.0, 0.0, 13.5));
    let places = (0..60).map(|it| (3.0 + (it % 10) as f32, 7.0 + (it / 10) as f32));
    let pawns: Vec<_> = places.map(|(x, z)| town.spawn("boulder", x, z)).collect();
    for (index, pawn) in pawns.iter().enumerate() {
        town.scene().set_speed(*pawn, 6.0 + index as f32 / 2.0).unwrap();
        town.scene().walk_to(*pawn, vec2(11.0, 18.0)).unwrap();
    }
    for tick in 0..100 {
        town.scene().slide(ann, Vec2::from_angle(1.0 + tick as f32 / 80.0) * 5.0).unwrap();
        town.run(1);
        for entity in pawns.iter().map(|it| Entity::from(*it)).chain([ann.into()]) {
            let [_, y, z] = town.spot(entity);
            assert!(y == 0.0 && z < 13.9, "{:?} at tick {tick}", town.spot(entity));
        }
    }
}

#[test]
fn whatever_loses_its_ground_falls_and_the_game_is_told() {
    let (mut town, witness) = yard();
    let (session, ann) = town.join_on("ann", vec3(20.0, 0.0, 10.0));
    town.walk(session, 28.0, 10.0);
    assert_eq!(town.spot(ann), [21.7, 0.0, 10.0]);
    town.scene().set_world_states(ann, &["past"]).unwrap();
    town.walk(session, 28.0, 10.0);
    assert_eq!(town.spot(ann), [28.0, 0.0, 10.0]);

    town.scene().set_world_states(ann, &["present"]).unwrap();
    let lost = town.scene().spawn("ball", vec3(28.0, 9.0, 3.0)).unwrap();
    let dropped = town.scene().spawn("ball", vec3(12.0, 90.0, 3.0)).unwrap();
    town.run(100);
    assert_eq!(witness.take(), [Heard::Fell(ann.into()), Heard::Fell(lost.into())]);
    assert_eq!([town.spot(ann), town.spot(dropped)], [[5.0, 0.0, 8.0], [12.0, 3.0, 3.0]]);
    assert_eq!(town.pawns(), [dropped]);
}

#[test]
fn a_lift_takes_its_rider_to_another_floor() {
    let (mut town, _) = yard();
    let (ann, id) = town.join_on("ann", vec3(19.0, 0.0, 8.0));
    town.walk(ann, 19.0, 3.0);
    town.use_(ann, "lift");
    town.run(80);
    assert_eq!(town.spot(id), [19.0, 3.0, 3.0]);
    town.walk(ann, 12.0, 3.0);
    assert_eq!(town.spot(id), [12.0, 3.0, 3.0]);
}

#[test]
fn nobody_is_put_or_left_inside_a_mesh() {
    let (mut town, _) = yard();
    let (_, ann) = town.join_on("ann", vec3(17.0, 0.0, 18.0));
    town.scene().set_world_states(ann, &["past"]).unwrap();
    town.run(2);
    let [x, y, z] = town.spot(ann);
    assert!((15.4..15.8).contains(&x) && (y, z) == (0.0, 18.0), "{x} {y} {z}");
    assert!(matches!(town.scene().teleport(ann, vec3(18.0, 0.0, 18.0)), Err(SceneError::NoRoom)));
}
