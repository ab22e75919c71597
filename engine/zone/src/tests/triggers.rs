//! What bodies set off: touches, portals and rides.

use glam::Vec3;
use zoned_content::Extensions;

use super::rig::{Rig, placed, yard};
use crate::*;

const PARTS: &str = r#"
    {"id": "coin", "rule": "claim_once", "on_touch": true, "respawn_after_ms": 20000,
     "grants": [{"item_id": "gold", "quantity": 1}]},
    {"id": "plate", "rule": "flag", "on_touch": true},
    {"id": "checkpoint", "rule": "clock_epoch", "scope": "per_player", "on_touch": true,
     "sets_spawn": true},
    {"id": "goal", "rule": "flag", "latch": true, "scope": "per_player", "on_touch": true,
     "set_flags": ["finished"]},
    {"id": "platform", "rule": "clock_epoch", "once": true}"#;

fn course() -> zoned_content::World {
    let objects = placed(&[
        ("coin", "coin", [8.0, 5.0]),
        ("plate", "plate", [5.0, 10.0]),
        ("flag", "checkpoint", [12.0, 5.0]),
        ("goal", "goal", [16.0, 5.0]),
    ]);
    let contents = format!(
        r#"{}, {{"id": "raft", "definition": "platform", "at": [20, 20], "size": [2, 2],
                "path": {{"points": [[30, 0, 20], [30, 5, 20]], "speed": 5, "mode": "once"}}}}],
        "portals": [{{"id": "exit", "at": [20, 5], "size": [0.1, 2], "to": "cave",
            "conditions": [{{"has_flag": "finished"}}]}}]"#,
        objects.trim_end_matches(']')
    );
    yard("", PARTS, &contents, &Extensions::default())
}

fn dismissal(town: &Rig, session: SessionId) -> Option<Dismissal> {
    if let Message::Dismissed(why) = town.clients[&session].heard.last()? {
        Some(*why)
    } else {
        None
    }
}

#[test]
fn a_touch_fires_when_it_begins_at_any_speed() {
    for speed in [6.0, 100.0] {
        let mut world = course();
        world.settings.player_speed = speed;
        let mut town = Rig::new(&world, ());
        let ann = town.join("ann");
        town.walk(ann, 10.0, 5.0);
        assert_eq!(town.items(ann), [("gold", 1)], "at {speed}");
        for (z, state) in [(10.0, "on"), (14.0, "on"), (5.0, "off")] {
            town.walk(ann, 5.0, z);
            assert_eq!(town.state(ann, "plate"), Some(state), "at {speed}");
        }
    }
}

#[test]
fn a_pickup_that_respawns_under_a_player_is_taken_but_a_return_presses_no_plate() {
    let mut town = Rig::new(&course(), ());
    let (ann, bob) = (town.join("ann"), town.join_at("bob", 5.0, 10.0));
    town.walk(ann, 8.0, 5.0);
    town.run(400);
    assert_eq!((town.items(ann), town.state(bob, "plate")), (vec![("gold", 2)], Some("off")));
}

#[test]
fn a_checkpoint_sets_where_its_player_starts() {
    let mut town = Rig::new(&course(), ());
    let ann = town.join("ann");
    town.walk(ann, 14.0, 5.0);
    town.stored.positions.clear();
    let mut restarted = Rig { stored: town.stored, ..Rig::new(&course(), ()) };
    let players = ["ann", "bob"].map(|name| restarted.join(name));
    assert_eq!(players.map(|it| restarted.at(it)), [[12.0, 5.0], [5.0, 5.0]]);
}

#[test]
fn a_portal_takes_only_a_player_who_meets_its_conditions() {
    let mut town = Rig::new(&course(), ());
    let ann = town.join_at("ann", 24.0, 5.0);
    assert_eq!(town.walk(ann, 18.0, 5.0), [18.0, 5.0]);
    let refusal = Event {
        id: "zoned.portal_refused".into(),
        placement: Some("exit".into()),
        player: None,
        reason: Some("condition_failed".into()),
    };
    assert!(town.clients[&ann].heard.contains(&Message::Event(refusal)));

    town.walk(ann, 16.0, 5.0);
    town.walk(ann, 24.0, 5.0);
    assert_eq!((dismissal(&town, ann), town.zone.player_count()), (Some(Dismissal::Moved), 0));
}

#[test]
fn a_party_gets_one_instance_and_others_get_their_own() {
    let mut town = Rig::town();
    town.set_party("red", &["ann", "bob"]);
    for (name, x) in [("ann", 4.0), ("bob", 5.0), ("cat", 6.0)] {
        let session = town.join_at(name, x, 15.0);
        town.steer(session, Intent::Direction([0.0, 1.0].into()));
    }
    town.run(20);
    let holders: Vec<_> = town.stored.destinations.iter().flat_map(|it| &it.holder).collect();
    let (red, cat) = (Holder::Party("red".into()), Holder::Solo("cat".into()));
    assert_eq!(holders, [&red, &red, &cat]);
}

#[test]
fn a_player_in_passage_is_out_of_the_world_and_stays_if_the_transfer_fails() {
    let mut town = Rig::town();
    let ann = town.join_at("ann", 5.0, 15.0);
    town.store_is_slow = true;
    assert_eq!(town.walk(ann, 5.0, 19.0), [5.0, 15.6]);
    assert_eq!(town.use_(ann, "cache"), "not_in_world");

    let commit = town.unsettled.remove(0);
    town.inputs.push(Input::Settled(commit[0].id, Settlement::Unavailable));
    assert_eq!(town.walk(ann, 5.0, 12.0), [5.0, 12.0]);
    assert_eq!((town.events(ann), dismissal(&town, ann)), (vec!["zoned.portal_refused"], None));
}

#[test]
fn arriving_on_a_portal_does_not_take_it() {
    let mut town = Rig::town();
    let ann = town.join_at("ann", 5.0, 17.0);
    assert_eq!((town.walk(ann, 5.0, 12.0), dismissal(&town, ann)), ([5.0, 12.0], None));
}

#[test]
fn a_platform_carries_its_rider_where_the_client_says_it_is() {
    let mut town = Rig::new(&course(), ());
    let (ann, bob) = (town.join_at("ann", 20.0, 20.0), town.join_at("bob", 20.0, 22.0));
    assert_eq!(town.use_(ann, "raft"), "running@1");
    for _ in 0..70 {
        let replica = town.replica(ann);
        let rider = replica.position(replica.avatar().unwrap(), town.ticks as f64);
        assert!(
            replica.object("raft").unwrap().position(town.now_ms).distance(rider) < 0.06,
            "{rider}"
        );
        town.run(1);
    }
    assert_eq!(
        town.replica(bob).object("raft").unwrap().position(town.now_ms),
        Vec3::new(30.0, 5.0, 20.0)
    );
    assert_eq!(
        [town.use_(bob, "raft"), town.use_(ann, "raft")],
        ["out_of_reach", "not_interactable"]
    );
}

#[test]
fn a_platform_that_has_left_does_not_fling_whoever_stands_where_it_was() {
    let mut town = Rig::new(&course(), ());
    let ann = town.join_at("ann", 20.0, 22.0);
    assert_eq!(town.use_(ann, "raft"), "running@1");
    town.run(20);
    let (bob, raft) = (town.join_at("bob", 20.0, 20.0), town.object("raft"));
    town.scene().set_value(raft, 1, None);
    town.run(5);
    assert_eq!(town.replica(bob).object("raft").unwrap().state.revision, 2);
    assert_eq!(town.at(bob), [20.0, 20.0]);
}

/// Stairs, a toll, a plate that is linked to the toll, and a free plate. Each begins at X = 10.
fn hazards() -> Rig {
    let definitions = r#"
        {"id": "purse", "rule": "claim_once", "reach_check": false, "scope": "per_player",
         "grants": [{"item_id": "gold", "quantity": 5}]},
        {"id": "toll", "rule": "clock_epoch", "on_touch": true,
         "costs": [{"item_id": "gold", "quantity": 1}]},
        {"id": "plate", "rule": "flag", "on_touch": true, "event_ids": ["pressed"]}"#;
    let objects = placed(&[
        ("purse", "purse", [30.0, 30.0]),
        ("toll", "toll", [10.5, 15.0]),
        ("wired", "plate", [10.5, 20.0]),
        ("free", "plate", [10.5, 25.0]),
    ]);
    let contents = format!(
        r#"{objects}, "links": [{{"on": "pressed", "from": "wired", "target": "toll"}}],
        "portals": [{{"id": "stairs", "at": [11, 10], "size": [2, 4], "to": "cave"}}]"#
    );
    Rig::new(&yard("", definitions, &contents, &Extensions::default()), ())
}

/// Ann stands still with 5 gold, and Bob pushes her east onto what lies there.
fn shove(z: f32) -> (Rig, SessionId) {
    let mut town = hazards();
    let (ann, bob) = (town.join_at("ann", 9.0, z), town.join_at("bob", 7.0, z));
    town.use_(ann, "purse");
    town.walk(bob, 9.3, z);
    assert!(town.at(ann)[0] > 9.6, "{:?}", town.at(ann));
    town.walk(bob, 5.0, z);
    (town, ann)
}

#[test]
fn a_player_who_is_pushed_onto_a_portal_takes_it_only_by_walking_on() {
    let (mut town, ann) = shove(10.0);
    assert_eq!((town.walk(ann, 7.0, 10.0), dismissal(&town, ann)), ([7.0, 10.0], None));
    town.walk(ann, 11.0, 10.0);
    assert_eq!(dismissal(&town, ann), Some(Dismissal::Moved));

    let (mut town, ann) = shove(10.0);
    town.walk(ann, 11.0, 10.0);
    assert_eq!(dismissal(&town, ann), Some(Dismissal::Moved));
}

#[test]
fn a_player_who_is_pushed_pays_no_cost_until_they_walk_on() {
    for z in [15.0, 20.0] {
        let (mut town, ann) = shove(z);
        assert_eq!(town.items(ann), [("gold", 5)], "at {z}");
        town.walk(ann, 13.0, z);
        assert_eq!(town.items(ann), [("gold", 4)], "at {z}");
    }
}

#[test]
fn a_player_who_is_pushed_presses_a_free_plate_once() {
    let (mut town, ann) = shove(25.0);
    assert_eq!(town.state(ann, "free"), Some("on"));
    town.walk(ann, 13.0, 25.0);
    assert_eq!(town.state(ann, "free"), Some("on"));
}

#[test]
fn a_teleport_by_game_code_pays_a_cost_and_takes_a_portal() {
    let mut town = hazards();
    let session = town.join("ann");
    town.use_(session, "purse");
    let ann = town.player("ann");
    town.scene().teleport(ann, Vec3::new(10.5, 0.0, 15.0)).unwrap();
    town.run(5);
    assert_eq!(town.items(session), [("gold", 4)]);
    town.scene().teleport(ann, Vec3::new(10.5, 0.0, 10.0)).unwrap();
    town.run(5);
    assert_eq!(dismissal(&town, session), Some(Dismissal::Moved));
}

#[test]
fn a_velocity_from_game_code_takes_a_portal() {
    let mut town = hazards();
    let session = town.join_at("ann", 9.0, 10.0);
    let ann = town.player("ann");
    town.scene().set_velocity(ann, [20.0, 0.0].into()).unwrap();
    town.run(20);
    assert_eq!(dismissal(&town, session), Some(Dismissal::Moved));
}

#[test]
fn a_trigger_at_the_spawn_takes_its_cost() {
    let toll = r#"{"id": "toll", "rule": "clock_epoch", "on_touch": true,
        "costs": [{"item_id": "gold", "quantity": 1}]},
        {"id": "purse", "rule": "claim_once", "reach_check": false,
         "grants": [{"item_id": "gold", "quantity": 5}]}"#;
    let objects = placed(&[("toll", "toll", [5.0, 5.0]), ("purse", "purse", [30.0, 30.0])]);
    let world = yard("", toll, &objects, &Extensions::default());
    let mut town = Rig::new(&world, ());
    let ann = town.join_at("ann", 20.0, 20.0);
    town.use_(ann, "purse");
    town.stored.positions.clear();
    let mut restarted = Rig { stored: town.stored, ..Rig::new(&world, ()) };
    let ann = restarted.join("ann");
    restarted.run(5);
    assert_eq!(restarted.items(ann), [("gold", 4)]);
}

/// A raft at X = 10 that anyone can cast off from afar, and that ends on a portal.
fn ferry() -> Rig {
    let raft = r#"{"id": "raft", "rule": "clock_epoch", "once": true, "reach_check": false}"#;
    let contents = r#""objects": [{"id": "raft", "definition": "raft", "at": [10, 10],
            "size": [2, 4], "path": {"points": [[20, 10]], "speed": 4, "mode": "once"}}],
        "portals": [{"id": "shore", "at": [20, 10], "size": [4, 6], "to": "cave"}]"#;
    Rig::new(&yard("", raft, contents, &Extensions::default()), ())
}

#[test]
fn a_ferry_takes_through_a_portal_only_those_who_chose_the_ride() {
    let mut town = ferry();
    let (ann, bob) = (town.join_at("ann", 10.0, 9.0), town.join_at("bob", 10.0, 11.0));
    let (cat, dan) = (town.join_at("cat", 13.0, 13.0), town.join_at("dan", 16.0, 10.0));
    town.use_(ann, "raft");
    town.run(8);
    town.walk(cat, 13.0, 11.8);
    town.run(80);
    let moved = Some(Dismissal::Moved);
    assert_eq!([ann, bob, cat, dan].map(|it| dismissal(&town, it)), [moved, None, moved, None]);
    assert!(town.at(bob)[0] > 18.0 && town.at(dan)[0] > 18.0);
}

#[test]
fn a_player_who_is_pushed_aboard_a_ferry_takes_no_portal() {
    let mut town = ferry();
    let (ann, bob) = (town.join_at("ann", 8.5, 10.0), town.join_at("bob", 6.0, 10.0));
    town.walk(bob, 8.8, 10.0);
    town.walk(bob, 5.0, 10.0);
    let (raft, now_ms) = (town.object("raft"), town.now_ms);
    town.scene().stamp(raft, now_ms, None);
    town.run(80);
    assert!(town.at(ann)[0] > 18.0, "{:?}", town.at(ann));
    assert_eq!(dismissal(&town, ann), None);
}

#[test]
fn a_portal_that_appears_takes_only_the_player_who_made_it_appear() {
    let glass = r#"{"id": "glass", "rule": "flag", "reach_check": false, "shift_zone": "past"}"#;
    let contents = format!(
        r#"{}, "portals": [{{"id": "rift", "at": [10, 10], "size": [4, 4], "to": "cave",
            "world_states": "past"}}]"#,
        placed(&[("glass", "glass", [30.0, 30.0])])
    );
    let mut town = Rig::new(&super::arena::arena("", glass, &contents), ());
    let (ann, bob) = (town.join_at("ann", 10.0, 9.0), town.join_at("bob", 10.0, 11.0));
    town.ask_to_use(ann, "glass");
    town.run(10);
    assert_eq!([ann, bob].map(|it| dismissal(&town, it)), [Some(Dismissal::Moved), None]);
}

#[test]
fn a_player_who_slides_along_a_wall_takes_the_portal_there() {
    let contents = r#""walls": [{"polygon": [[8, 2], [30, 2], [30, 24]]}],
        "portals": [{"id": "ledge", "at": [15, 13], "size": [20, 2], "to": "cave"}]"#;
    let mut town = Rig::new(&yard("", "", contents, &Extensions::default()), ());
    let ann = town.join("ann");
    town.steer(ann, Intent::Direction([1.0, -0.1].into()));
    town.run(200);
    assert_eq!(dismissal(&town, ann), Some(Dismissal::Moved));
}
