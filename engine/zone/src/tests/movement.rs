use glam::{Vec2, vec2};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use super::rig::{Rig, smoke};
use crate::*;

#[test]
fn a_player_walks_at_its_speed_however_long_its_intent() {
    for (direction, x) in [(1.0, 11.0), (f32::INFINITY, 11.0), (0.5, 8.0), (f32::NAN, 5.0)] {
        let mut town = Rig::town();
        let ann = town.join("ann");
        town.steer(ann, Intent::Direction(vec2(direction, 0.0)));
        town.run(20);
        assert_eq!(town.at(ann), [x, 10.0], "{direction}");
    }
}

#[test]
fn walls_and_bounds_stop_a_player_who_slides_along_them() {
    let mut town = Rig::town();
    let ann = town.join("ann");
    assert_eq!(town.walk(ann, 7.0, 12.5), [7.0, 12.5]);
    assert_eq!(town.walk(ann, 20.0, 11.0), [19.1, 11.0]);
    assert_eq!(town.walk(ann, -50.0, 90.0), [0.4, 19.6]);
}

#[test]
fn the_shut_gate_stops_a_player_and_the_open_one_does_not() {
    let mut town = Rig::town();
    let ann = town.join_at("ann", 17.0, 5.0);
    assert_eq!(town.walk(ann, 25.0, 5.0), [19.1, 5.0]);
    assert_eq!(town.use_(ann, "gate"), "open@1");
    assert_eq!(town.use_(ann, "gate"), "cooldown");
    assert_eq!(town.walk(ann, 25.0, 5.0), [25.0, 5.0]);
}

#[test]
fn a_door_that_shuts_on_a_player_eases_them_out_sideways() {
    let mut town = Rig::town();
    let ann = town.join_at("ann", 19.0, 4.4);
    town.use_(ann, "gate");
    assert_eq!(town.walk(ann, 20.05, 4.4), [20.05, 4.4]);
    assert_eq!(town.use_(ann, "gate"), "shut@2");
    town.run(10);
    assert_eq!(town.at(ann), [20.9, 4.4]);
}

#[test]
fn players_who_meet_head_on_block_each_other_at_any_speed() {
    for speed in [6.0, 60.0] {
        let mut world = smoke();
        world.settings.player_speed = speed;
        let mut town = Rig::new(&world, ());
        let (ann, bob) = (town.join_at("ann", 5.0, 12.0), town.join_at("bob", 15.0, 12.0));
        town.steer(ann, Intent::Direction(Vec2::X));
        town.steer(bob, Intent::Direction(Vec2::NEG_X));
        town.run(100);
        assert_eq!((town.at(ann), town.at(bob)), ([9.6, 12.0], [10.4, 12.0]), "at {speed}");
    }
}

#[test]
fn a_game_can_let_players_through_each_other() {
    struct Ghosts;
    impl Game for Ghosts {
        fn may_collide(&self, _: Entity, _: Entity) -> bool {
            false
        }
    }
    let mut town = Rig::new(&smoke(), Ghosts);
    let (ann, bob) = (town.join("ann"), town.join_at("bob", 8.0, 10.0));
    assert_eq!((town.walk(ann, 12.0, 10.0), town.at(bob)), ([12.0, 10.0], [8.0, 10.0]));
}

#[test]
fn players_see_what_is_in_range_and_nothing_else() {
    let mut world = smoke();
    world.settings.replication.view_radius = 6.0;
    let mut town = Rig::new(&world, ());
    let (ann, bob) = (town.join("ann"), town.join_at("bob", 15.0, 12.0));
    assert_eq!((town.seen_by(ann, "bob"), town.state(ann, "gate")), (None, None));
    town.walk(bob, 9.0, 12.0);
    assert_eq!(
        (town.seen_by(ann, "bob"), town.state(bob, "cache")),
        (Some([9.0, 12.0]), Some("closed"))
    );
    town.walk(bob, 15.0, 12.0);
    assert_eq!((town.seen_by(ann, "bob"), town.state(bob, "cache")), (None, None));
}

#[test]
fn a_still_zone_sends_only_heartbeats_and_can_still_change_after_70_000_ticks() {
    let mut town = Rig::town();
    let ann = town.join("ann");
    let before = town.zone.replication_stats();
    town.run(70_000);
    let after = town.zone.replication_stats();
    assert_eq!([after.frames - before.frames, after.bytes - before.bytes], [70_000 / 40; 2]);
    town.use_(ann, "cache");
    assert_eq!((town.walk(ann, 6.0, 11.0), town.state(ann, "cache")), ([6.0, 11.0], Some("open")));
}

/// Players who head for `targets` in turn, and all that they then know.
fn jostle(targets: &[(usize, f32, f32)]) -> Rig {
    let mut town = Rig::town();
    let crowd: Vec<_> = (0..8).map(|index| town.join_at(&index.to_string(), 18.0, 5.0)).collect();
    for &(index, x, z) in targets {
        town.steer(crowd[index], Intent::Target(vec2(x, z)));
        town.run(3);
    }
    town
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 24,
        ..Default::default()
    })]

    #[test]
    fn a_crowd_pushes_nobody_through_the_shut_gate_and_does_the_same_twice(
        targets in vec((0..8usize, 18f32..30.0, 3f32..7.0), 40),
    ) {
        let (town, again) = (jostle(&targets), jostle(&targets));
        for (session, client) in &town.clients {
            prop_assert!(town.at(*session)[0] < 19.2);
            prop_assert_eq!(&client.replica, again.replica(*session));
        }
    }
}
