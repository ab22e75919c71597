use std::sync::Arc;

use zoned_objects::{Owner, Scope};

use super::rig::{Rig, interact, smoke};
use crate::*;

const LOOT: [(&str, u64); 2] = [("brass_key", 1), ("gold", 10)];

fn admin_reset(number: u64) -> Input {
    Input::Admin(
        number,
        AdminRequest {
            request_id: number.to_string().into(),
            is_one_off: false,
            player: None,
            change: AdminChange::Reset(vec![Scope::PerInstance]),
        },
    )
}

#[test]
fn the_cache_pays_each_player_once_and_tells_nobody_else() {
    let mut town = Rig::town();
    let (ann, bob) = (town.join("ann"), town.join("bob"));
    assert_eq!(town.use_(ann, "cache"), "open@1");
    assert_eq!(town.use_(ann, "cache"), "not_interactable");
    assert_eq!((town.state(ann, "cache"), town.items(ann)), (Some("open"), LOOT.into()));
    assert_eq!((town.state(bob, "cache"), town.items(bob)), (Some("closed"), vec![]));
    assert_eq!((town.events(ann), town.events(bob)), (vec!["cache.opened"], vec![]));
    assert_eq!(town.use_(bob, "cache"), "open@1");
    assert_eq!(town.items(bob), LOOT);
}

#[test]
fn each_gate_has_its_own_reason() {
    let mut town = Rig::town();
    let ann = town.join_at("ann", 18.0, 15.0);
    assert_eq!(town.use_(ann, "dragon"), "unknown_object");
    assert_eq!(town.use_(ann, "cache"), "out_of_reach");
    assert_eq!(town.use_(ann, "vault_door"), "condition_failed");
    town.ask(ann, interact("vault_door", Some("hit"), b""));
    town.ask(ann, Action::Reset);
    town.run(1);
    assert_eq!(town.replies(ann)[3..], ["no_transition", "reset_refused"]);
}

#[test]
fn reach_runs_to_the_footprint_with_slack_and_counts_height() {
    for (position, reply) in [
        ([5.0, 0.0, 10.99], "open@1"),
        ([5.0, 0.0, 11.01], "out_of_reach"),
        ([5.0, 2.1, 10.0], "out_of_reach"),
    ] {
        let mut town = Rig::town();
        town.stored.positions.insert("ann".into(), position.into());
        let ann = town.join("ann");
        assert_eq!(town.use_(ann, "cache"), reply, "from {position:?}");
    }
}

#[test]
fn nobody_hears_of_a_change_before_it_is_stored() {
    let mut town = Rig::town();
    let ann = town.join("ann");
    let greeting = town.clients[&ann].heard.len();
    town.store_is_slow = true;
    town.ask_to_use(ann, "cache");
    town.run(20);
    assert_eq!(town.clients[&ann].heard.len(), greeting);

    town.store_is_slow = false;
    town.run(1);
    assert!(matches!(
        town.clients[&ann].heard[greeting..],
        [Message::Event(_), Message::Frame(_), Message::Reply(1, Ok(_))]
    ));
}

#[test]
fn a_race_for_a_pickup_has_one_winner_and_it_leaves_every_view() {
    let mut town = Rig::town();
    let racers = [town.join_at("ann", 10.0, 9.0), town.join_at("bob", 12.0, 9.0)];
    for racer in racers {
        town.ask_to_use(racer, "coin");
    }
    town.run(3);
    assert_eq!(racers.map(|it| town.replies(it)), [["claimed@1"], ["not_interactable"]]);
    assert_eq!(racers.map(|it| town.state(it, "coin")), [None, None]);
}

#[test]
fn a_players_requests_run_in_order() {
    let mut town = Rig::town();
    let ann = town.join_at("ann", 14.0, 9.0);
    for placement in ["crate", "dragon", "crate", "crate", "crate"] {
        town.ask_to_use(ann, placement);
    }
    town.run(5);
    assert_eq!(
        town.replies(ann),
        ["intact@1", "unknown_object", "intact@2", "destroyed@3", "not_interactable"]
    );
    assert_eq!(town.items(ann), [("plank", 1)]);
}

#[test]
fn a_retry_gets_the_first_answer_and_does_nothing() {
    let mut town = Rig::town();
    let ann = town.join_at("ann", 14.0, 9.0);
    for _ in 0..3 {
        let action = interact("crate", None, b"");
        town.inputs.push(Input::Request { session: ann, number: 1, zone: String::new(), action });
    }
    town.run(5);
    assert_eq!(town.replies(ann), ["intact@1"; 3]);
}

#[test]
fn a_silent_store_leaves_one_outcome_unknown_and_refuses_the_rest() {
    let mut town = Rig::town();
    let ann = town.join_at("ann", 6.5, 9.0);
    let use_cache = || Input::Request {
        session: ann,
        number: 7,
        zone: String::new(),
        action: interact("cache", None, b""),
    };
    town.store_is_slow = true;
    town.inputs.push(use_cache());
    town.ask_to_use(ann, "vein");
    town.inputs.push(use_cache());
    assert_eq!(town.walk(ann, 9.0, 12.0), [9.0, 12.0]);
    assert_eq!(town.replies(ann), ["outcome_unknown", "store_unavailable", "outcome_unknown"]);

    town.store_is_slow = false;
    town.inputs.push(use_cache());
    town.run(2);
    assert_eq!(
        (&town.replies(ann)[3..], town.items(ann)),
        (&["open@1".to_owned()][..], LOOT.into())
    );
}

#[test]
fn a_conflict_is_decided_again_on_the_stored_record() {
    let mut town = Rig::town();
    let ann = town.join_at("ann", 14.0, 9.0);
    let mut record = smoke().definitions["prop.crate"].initial_record();
    record.value = 1;
    let key = RecordKey { owner: Owner::Instance("town".into()), placement: "crate".into() };
    town.stored.write(Key::Record(key), Value::Record(record));
    town.ask_to_use(ann, "crate");
    town.run(3);
    assert_eq!(town.replies(ann), ["destroyed@2"]);
}

#[test]
fn the_vein_respawns_on_its_deadline_without_a_write() {
    let mut town = Rig::town();
    let ann = town.join_at("ann", 8.0, 9.0);
    assert_eq!(town.use_(ann, "vein"), "spent@1");
    town.run(38);
    assert_eq!(town.state(ann, "vein"), Some("spent"));
    town.run(1);
    assert_eq!(town.state(ann, "vein"), Some("full"));
    assert_eq!(town.use_(ann, "vein"), "spent@2");
    assert_eq!(town.items(ann), [("copper", 4)]);
}

#[test]
fn a_reset_follows_pending_commits_and_spares_players_own_records() {
    let mut town = Rig::town();
    let (ann, bob) = (town.join("ann"), town.join_at("bob", 11.0, 9.0));
    town.use_(ann, "cache");
    town.ask_to_use(bob, "coin");
    town.inputs.push(admin_reset(1));
    town.ask_to_use(bob, "coin");
    town.run(5);
    assert_eq!(town.admin_answers, [(1, Ok(Done::Reset(1)))]);
    assert_eq!(town.replies(bob), ["claimed@1", "claimed@3"]);
    assert_eq!(town.state(ann, "cache"), Some("open"));
}

#[test]
fn an_event_does_not_name_a_player_who_is_out_of_view() {
    let mut world = smoke();
    world.settings.replication.view_radius = 3.0;
    let coin = Arc::make_mut(world.definitions.get_mut("pickup.coin").unwrap());
    coin.transitions[0].effects.event_ids.push("clink".into());
    let mut town = Rig::new(&world, ());
    let [ann, bob, far] =
        [("ann", 9.0), ("bob", 13.0), ("far", 3.0)].map(|(name, x)| town.join_at(name, x, 9.0));
    town.use_(ann, "coin");
    let event =
        Event { id: "clink".into(), placement: Some("coin".into()), player: None, reason: None };
    assert!(town.clients[&bob].heard.contains(&Message::Event(event)));
    assert_eq!(town.events(far), [""; 0]);
}

#[test]
fn a_game_hears_of_changes_and_may_allow_resets() {
    struct Herald;
    impl Game for Herald {
        fn joined(&mut self, scene: &mut Scene, player: PlayerId) {
            assert_eq!(scene.teleport(player, [20.0, 0.0, 10.0].into()), Err(SceneError::NoRoom));
            scene.teleport(player, [11.0, 0.0, 9.0].into()).unwrap();
            scene.announce("welcome");
        }
        fn object_changed(&mut self, scene: &mut Scene, change: &ObjectChange) {
            scene.announce(&format!("{} {}", change.placement, change.record.state));
        }
        fn may_reset(&mut self, scene: &Scene, player: PlayerId) -> bool {
            scene.player(player).unwrap().item_count("gold") > 0
        }
    }
    let mut town = Rig::new(&smoke(), Herald);
    let ann = town.join("ann");
    town.ask(ann, Action::Reset);
    town.ask_to_use(ann, "coin");
    town.ask(ann, Action::Reset);
    town.run(4);
    assert_eq!(town.replies(ann), ["reset_refused", "claimed@1", "reset 1"]);
    assert_eq!(town.events(ann), ["welcome", "coin claimed", "coin available"]);
}
