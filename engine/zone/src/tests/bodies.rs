//! Pawns, profiles, layers and the contact hooks.

use std::f32::consts::FRAC_PI_2;

use glam::{Vec2, Vec3, vec2};
use zoned_contact::Profile;

use super::arena::{Heard, Witness, arena, at};
use super::rig::{Rig, placed};
use crate::*;

const WALL: &str = r#""walls": [{"min": [10, 0], "max": [11, 40]}]"#;

#[test]
fn a_pawn_takes_the_profile_of_its_kind_or_the_default_one() {
    let mut strict = Rig::new(&arena("", "", WALL), ());
    let boulder = strict.spawn("boulder", 5.0, 5.0);
    assert_eq!(strict.scene().profile(boulder), Some(&Profile::circle(0.4).with_weight(3.0)));
    assert_eq!(
        strict.scene().spawn("bolder", at(5.0, 5.0)).unwrap_err().to_string(),
        r#"unknown contact profile "bolder"; did you mean "boulder"?"#
    );
    for place in [at(10.5, 5.0), at(-3.0, 5.0), at(0.2, 5.0), Vec3::NAN, Vec3::new(5.0, 1e4, 5.0)] {
        assert_eq!(strict.scene().spawn("ball", place), Err(SceneError::NoRoom), "{place}");
    }

    let mut lenient = Rig::new(&arena("contact.default_profile = 'ball'", "", ""), ());
    let wolf = lenient.spawn("wolf", 5.0, 5.0);
    assert_eq!(lenient.scene().pawn(wolf).unwrap().kind(), "wolf");
    assert_eq!(lenient.scene().profile(wolf), Some(&Profile::circle(0.5)));
}

#[test]
fn profiles_are_capped_and_clearing_one_makes_room() {
    let mut town = Rig::new(&arena("contact.max_profiles = 2", "", ""), ());
    let [a, b] = [10.0, 20.0].map(|x| town.spawn("ball", x, 5.0));
    let full = town.scene().spawn("ball", at(30.0, 5.0)).unwrap_err();
    assert_eq!(full.to_string(), "at most 2 bodies may have a contact profile");
    let ann = town.join("ann");
    assert_eq!((town.walk(ann, 15.0, 5.0), town.place(a)), ([15.0, 5.0], [10.0, 5.0]));

    assert_eq!(town.scene().clear_profile(b), Ok(Some(Profile::circle(0.5))));
    let (ann, scene) = (town.player("ann"), town.scene());
    for bad in [
        Profile::circle(f32::NAN),
        Profile::rectangle(-1.0, 1.0),
        Profile::circle(1.0).with_mask(0),
    ] {
        assert!(matches!(scene.set_profile(ann, bad), Err(SceneError::Invalid(_))));
    }
    scene.set_profile(ann, Profile::circle(1.0)).unwrap();
    assert_eq!((scene.profile_count(), scene.pawns().count(), scene.profile(b)), (2, 2, None));
}

#[test]
fn a_player_shoves_a_heavy_pawn_slowly_and_an_immovable_one_not_at_all() {
    let mut town = Rig::new(&arena("", "", ""), ());
    let (boulder, statue) = (town.spawn("boulder", 5.8, 5.0), town.spawn("statue", 10.0, 20.0));
    let (ann, bob) = (town.join("ann"), town.join_at("bob", 5.0, 20.0));
    town.steer(ann, Intent::Direction(Vec2::X));
    town.run(20);
    assert_eq!(town.place(boulder), [7.3, 5.0]);
    assert_eq!((town.walk(bob, 15.0, 20.0), town.place(statue)), ([9.1, 20.0], [10.0, 20.0]));

    town.walk(bob, 5.0, 20.0);
    town.scene().face(statue, FRAC_PI_2).unwrap();
    town.run(10);
    assert_eq!(town.walk(bob, 15.0, 20.0), [8.1, 20.0]);
}

#[test]
fn a_pawn_walks_at_its_speed_faces_its_way_and_stops_at_every_shape_of_wall() {
    for (wall, x) in [
        (r#"{"min": [10, 0], "max": [11, 9]}"#, 9.5),
        (r#"{"at": [12, 5], "size": [9, 4], "yaw": 1.5707964}"#, 9.5),
        (r#"{"at": [12, 5], "radius": 2}"#, 9.5),
        (
            r#"{"polygon": [[8, 0], [14, 0], [14, 9], [8, 9], [8, 7], [10, 7], [10, 3], [8, 3]]}"#,
            9.5,
        ),
        (
            r###"{"origin": [8, 0], "tile_size": [2, 2],
            "tiles": ["##", ".#", ".#", ".#", "##"]}"###,
            9.5,
        ),
    ] {
        let mut town = Rig::new(&arena("", "", &format!(r#""walls": [{wall}]"#)), ());
        let ball = town.spawn("ball", 2.0, 5.0);
        town.scene().set_speed(ball, 2.0).unwrap();
        town.scene().walk(ball, vec2(9.0, 0.0)).unwrap();
        town.run(20);
        assert_eq!((town.place(ball), town.scene().yaw(ball)), ([4.0, 5.0], Some(FRAC_PI_2)));
        assert_eq!(town.send(ball, 30.0, 5.0), [x, 5.0], "{wall}");
    }
}

#[test]
fn layers_masks_heights_and_debris_decide_what_a_body_meets() {
    let walls = r#""walls": [
        {"min": [10, 0], "max": [11, 40], "heights": [null, 2]},
        {"min": [20, 0], "max": [21, 40], "layer": "glass"}]"#;
    for (kind, y, x) in [
        ("ball", 3.0, 9.5),
        ("shard", 0.0, 9.5),
        ("ghost", 0.0, 19.5),
        ("bird", 1.0, 9.5),
        ("bird", 2.0, 39.5),
    ] {
        let mut town = Rig::new(&arena("", "", walls), ());
        let pawn = town.scene().spawn(kind, Vec3::new(2.0, y, 5.0)).unwrap();
        assert_eq!(town.send(pawn, 90.0, 5.0), [x, 5.0], "{kind} at {y}");
    }

    let mut town = Rig::new(&arena("", "", ""), ());
    let (_, shard, ghost) = (
        town.spawn("statue", 10.0, 5.0),
        town.spawn("shard", 5.0, 5.0),
        town.spawn("ghost", 3.0, 5.0),
    );
    assert_eq!(town.send(shard, 15.0, 5.0), [15.0, 5.0]);
    assert_eq!(town.send(ghost, -15.0, 5.0), [0.5, 5.0], "the bounds stop every layer");
}

#[test]
fn a_change_of_layer_applies_in_the_same_tick() {
    let post = r#"{"id": "post", "rule": "durability", "initial_value": 1}"#;
    let mut town = Rig::new(&arena("", post, &placed(&[("post", "post", [10.0, 5.0])])), ());
    let (ball, post) = (town.spawn("ball", 9.0, 5.0), town.object("post"));
    let scene = town.scene();
    assert_eq!(scene.slide(ball, vec2(3.0, 0.0)), Ok(Vec2::ZERO));
    scene.set_layer(ball, "ghosts").unwrap();
    assert_eq!(scene.slide(ball, vec2(3.0, 0.0)), Ok(vec2(3.0, 0.0)));
    scene.set_layer(post, "glass").unwrap();
    assert_eq!(scene.slide(ball, vec2(-3.0, 0.0)), Ok(vec2(-1.0, 0.0)));
    assert_eq!((scene.layer(ball), scene.layer(post)), (Some("ghosts"), Some("glass")));
    assert!(matches!(scene.set_layer(ball, "gosts"), Err(SceneError::UnknownName(_))));
    assert!(matches!(scene.slide(post, Vec2::X), Err(SceneError::WrongKind(_))));
}

#[test]
fn contact_begins_once_and_ends_when_a_body_parts_or_leaves() {
    let game = Witness::default();
    let mut town = Rig::new(&arena("contact.push_out_fraction = 0", "", ""), game.clone());
    let first = town.spawn("ball", 5.5, 5.0);
    let ann = town.join("ann");
    let (player, pawn) = (Entity::from(town.player("ann")), Entity::from(first));
    town.run(20);
    assert_eq!(game.take(), [Heard::Began(player, pawn)]);
    assert_eq!(
        (town.place(first), town.scene().touching().collect::<Vec<_>>()),
        ([5.5, 5.0], vec![(player, pawn)])
    );

    // The newcomer takes over the body's slot within the tick.
    assert!(town.scene().despawn(first));
    let second = town.spawn("ball", 5.5, 5.0);
    assert_eq!(town.scene().touching().collect::<Vec<_>>(), [(player, pawn)]);
    town.run(1);
    assert_eq!(game.take(), [Heard::Ended(player, pawn), Heard::Began(player, second.into())]);
    assert_eq!((town.scene().despawn(first), town.scene().position(first)), (false, None));

    town.inputs.push(Input::Leave(ann));
    town.run(1);
    assert_eq!(game.take(), [Heard::Ended(player, second.into())]);
}

#[test]
fn a_puck_hands_its_velocity_on_unless_the_game_takes_the_impulse() {
    let collide = |game: Witness| {
        let mut town = Rig::new(&arena("contact.restitution = 1", "", ""), game);
        let [a, b] = [5.0, 8.1].map(|x| town.spawn("puck", x, 5.0));
        town.scene().set_velocity(a, vec2(4.0, 0.0)).unwrap();
        town.run(11);
        ([a, b].map(|it| town.scene().velocity(it).unwrap().0.x.round()), Entity::from(b))
    };
    assert_eq!(collide(Witness::default()).0, [0.0, 4.0]);

    let game = Witness::taking_over();
    let (velocities, struck) = collide(game.clone());
    let heard = game.take();
    assert_eq!(velocities, [4.0, 0.0]);
    assert!(
        ["impulse", "displace"].iter().all(|it| heard.contains(&Heard::Offered(it, struck))),
        "{heard:?}"
    );
}

#[test]
fn a_soft_push_reaches_the_client_unless_the_game_takes_it() {
    for (game, x) in [(Witness::default(), 4.6), (Witness::taking_over(), 5.0)] {
        let mut town = Rig::new(&arena("", "", ""), game);
        let ann = town.join("ann");
        town.spawn("statue", 5.5, 5.0);
        town.run(10);
        assert_eq!(town.at(ann), [x, 5.0]);
    }
}

#[test]
fn a_pawn_meets_the_initial_state_of_a_door_that_a_player_has_opened() {
    let door = r#"{"id": "door", "rule": "durability", "initial_value": 1, "scope": "per_player"}"#;
    let mut town = Rig::new(&arena("", door, &placed(&[("door", "door", [7.0, 5.0])])), ());
    let ann = town.join("ann");
    town.use_(ann, "door");
    assert_eq!(town.walk(ann, 12.0, 5.0), [12.0, 5.0]);
    let ball = town.spawn("ball", 3.0, 5.0);
    assert_eq!(town.send(ball, 12.0, 5.0), [6.0, 5.0]);
}

#[test]
fn a_crowd_pressed_into_a_seam_through_a_stall_stays_out_and_slides_past_it() {
    let tiles = (0..40).map(|z| format!(r#"{{"min": [10, {z}], "max": [10.1, {}]}}"#, z + 1));
    let walls = format!(r#""walls": [{}]"#, tiles.collect::<Vec<_>>().join(","));
    let mut town = Rig::new(&arena("", "", &walls), ());
    let crowd: Vec<_> = (0..60)
        .map(|it| town.join_at(&it.to_string(), 3.0 + (it % 6) as f32, 15.0 + (it / 6) as f32))
        .collect();
    crowd.iter().for_each(|it| town.steer(*it, Intent::Target(vec2(14.0, 20.0))));
    for tick in 0..120 {
        town.now_ms += if tick % 30 == 29 { 500 } else { 0 };
        town.run(1);
        assert!(town.scene().players().all(|(_, it)| it.position().x < 9.61), "at tick {tick}");
    }

    let ann = town.join_at("ann", 9.6, 1.0);
    town.steer(ann, Intent::Direction(vec2(0.8, 0.6)));
    town.run(50);
    let ann = town.player("ann");
    assert_eq!(town.place(ann), [9.6, 10.0]);
}
