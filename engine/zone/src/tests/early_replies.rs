//! Replies that leave between ticks, behind a patch.

use fastrand::Rng;
use glam::Vec3;
use zoned_content::Extensions;
use zoned_objects::Scope;

use super::rig::{Rig, interact, placed, yard, yard_with};
use super::scripted::{Scripted, market};
use crate::*;

impl Rig {
    fn join_with_patches(&mut self, player: &str) -> SessionId {
        let session = self.join(player);
        self.inputs.push(Input::AllowPatches(session));
        self.run(3);
        session
    }

    /// Asks, and lets the store answer, all within one tick.
    fn ask_between_ticks(&mut self, session: SessionId, action: Action) {
        self.ask(session, action);
        self.decide();
        self.decide();
    }

    fn use_between_ticks(&mut self, session: SessionId, placement: &str) {
        self.ask_between_ticks(session, interact(placement, None, b""));
    }

    fn value(&self, session: SessionId, placement: &str) -> Option<i32> {
        Some(self.replica(session).object(placement)?.state.value)
    }
}

#[test]
fn a_reply_follows_its_patch_at_once_and_the_next_frame_agrees() {
    let mut town = Rig::new(&market(), ());
    let (ann, old) = (town.join_with_patches("ann"), town.join("old"));
    let (tick, heard) = (town.replica(ann).tick(), town.clients[&ann].heard.len());
    town.ask_to_use(ann, "stall");
    town.decide();
    let stored = Input::Settled(town.unsettled[0][0].id, Settlement::Applied);
    assert!(town.zone.is_urgent(&stored));
    town.decide();
    assert!(matches!(town.clients[&ann].heard[heard..], [Message::Patch(_), Message::Reply(..)]));
    assert_eq!((town.value(ann, "stall"), town.items(ann)), (Some(1), vec![("gold", 1)]));
    assert_eq!((town.replica(ann).tick(), town.value(old, "stall")), (tick, Some(0)));

    town.use_between_ticks(old, "stall");
    assert_eq!(town.replies(old).len(), 0);
    town.run(1);
    assert_eq!([town.replies(ann).len(), town.replies(old).len()], [1, 1]);
    assert_eq!([town.value(ann, "stall"), town.value(old, "stall")], [Some(2); 2]);
    assert_eq!(town.items(ann), [("gold", 1)]);
}

#[test]
fn events_come_before_an_early_reply_and_only_once() {
    let mut town = Rig::new(&market(), ());
    let (ann, bob) = (town.join_with_patches("ann"), town.join_with_patches("bob"));
    town.run(1);
    town.ask_between_ticks(ann, interact("echo", Some("event"), b"first"));
    assert_eq!((town.events(ann), town.events(bob)), (vec!["first"], vec![]));
    town.ask_between_ticks(bob, interact("echo", Some("event"), b"second"));
    town.run(1);
    assert_eq!([town.events(ann), town.events(bob)], [["first", "second"]; 2]);
}

#[test]
fn a_party_sees_its_record_change_although_one_member_was_told_early() {
    let hoard = r#"{"id": "hoard", "rule": "counter", "limit": 9, "scope": "per_party"}"#;
    let world = yard("", hoard, &placed(&[("hoard", "hoard", [6.0, 5.0])]), &Extensions::default());
    let mut town = Rig::new(&world, ());
    town.set_party("red", &["ann", "bob"]);
    let [ann, bob, cat] = ["ann", "bob", "cat"].map(|it| town.join_with_patches(it));
    town.use_between_ticks(ann, "hoard");
    assert_eq!([ann, bob, cat].map(|it| town.value(it, "hoard").unwrap()), [1, 0, 0]);
    town.run(1);
    assert_eq!([ann, bob, cat].map(|it| town.value(it, "hoard").unwrap()), [1, 1, 0]);
}

#[test]
fn a_reply_waits_for_the_frame_if_its_effect_is_an_entry_or_a_move() {
    let mut town = Scripted::default()
        .on("changed", |scene, player| {
            player.inspect(|it| scene.teleport(*it, Vec3::new(9.0, 0.0, 9.0)).unwrap());
        })
        .open();
    let ann = town.join_with_patches("ann");
    town.use_between_ticks(ann, "lever");
    assert_eq!(town.replies(ann).len(), 0);
    town.run(1);
    assert_eq!((town.replies(ann).len(), town.at(ann)), (1, [9.0, 9.0]));

    let coin = r#"{"id": "coin", "rule": "claim_once"}"#;
    let world = yard("", coin, &placed(&[("coin", "coin", [6.0, 5.0])]), &Extensions::default());
    let mut town = Rig::new(&world, ());
    let ann = town.join_with_patches("ann");
    town.use_between_ticks(ann, "coin");
    assert_eq!((town.replies(ann).len(), town.state(ann, "coin")), (1, None));
    town.run(1);
    let reset = AdminRequest {
        request_id: "1".into(),
        is_one_off: false,
        player: None,
        change: AdminChange::Reset(vec![Scope::PerInstance]),
    };
    town.inputs.push(Input::Admin(1, reset));
    town.decide();
    town.use_between_ticks(ann, "nothing");
    assert_eq!(town.replies(ann).len(), 1);
    town.run(1);
    assert_eq!((town.replies(ann).len(), town.state(ann, "coin")), (2, Some("available")));
}

#[test]
fn a_reply_waits_for_the_frame_that_moves_a_pawn_or_changes_who_sees_it() {
    let (lever, objects) = (r#"{"id": "lever", "rule": "flag"}"#, [("lever", "lever", [6.0, 5.0])]);
    let profile = "contact.profiles.wolf = { radius = 0.5 }";
    let world = yard_with(profile, lever, &placed(&objects), &Extensions::default());
    for deed in ["nothing", "own", "teleport", "reveal", "free"] {
        let game = Scripted::default().on("changed", move |scene, player| {
            let pawn = scene.pawns().next().unwrap().0;
            match deed {
                "own" => scene.set_owner(pawn, player).unwrap(),
                "teleport" => scene.teleport(pawn, Vec3::new(2.0, 0.0, 9.0)).unwrap(),
                "reveal" => scene.set_always_visible(pawn, true).unwrap(),
                "free" => scene.clear_world_states(pawn).unwrap(),
                _ => {}
            }
        });
        let mut town = Rig::new(&world, game);
        town.spawn("wolf", 9.0, 9.0);
        let ann = town.join_with_patches("ann");
        town.use_between_ticks(ann, "lever");
        assert_eq!(town.replies(ann).len(), usize::from(deed == "nothing"), "{deed}");
        town.run(1);
        assert_eq!(town.replies(ann).len(), 1, "{deed}");
    }
}

#[test]
fn a_player_gets_eight_early_replies_in_a_tick() {
    let mut town = Rig::new(&market(), ());
    let ann = town.join_with_patches("ann");
    (0..9).for_each(|_| town.use_between_ticks(ann, "well"));
    assert_eq!(town.replies(ann).len(), 8);
    town.run(1);
    town.use_between_ticks(ann, "well");
    assert_eq!(town.replies(ann).len(), 10);
}

#[test]
fn after_each_tick_a_client_that_takes_patches_has_what_one_without_them_has() {
    const OBJECTS: [&str; 6] = ["well", "tap", "stall", "lever", "gift", "wall"];
    for seed in 0..20 {
        let mut towns = [true, false].map(|takes_patches| {
            let mut town = Rig::new(&market(), ());
            for session in town.crowd(3).into_iter().filter(|_| takes_patches) {
                town.inputs.push(Input::AllowPatches(session));
            }
            town
        });
        let mut random = Rng::with_seed(seed);
        for _ in 0..200 {
            let (choice, session) = (random.u32(..10), SessionId(random.u64(..3)));
            let placement = OBJECTS[random.usize(..OBJECTS.len())];
            let direction = [random.f32() - 0.5, random.f32() - 0.5].into();
            for town in &mut towns {
                match choice {
                    0..3 => _ = town.ask_to_use(session, placement),
                    3 => town.steer(session, Intent::Direction(direction)),
                    4..8 => town.decide(),
                    _ => town.run(1),
                }
            }
            let [early, late] = &towns;
            if choice >= 8 {
                assert_eq!(early.replies(session), late.replies(session), "seed {seed}");
                let [early, late] = [early, late].map(|it| it.replica(session));
                assert!(early.entities().eq(late.entities()), "seed {seed}");
            }
        }
        let heard = &towns[0].clients[&SessionId(0)].heard;
        assert!(heard.iter().any(|it| matches!(it, Message::Patch(_))), "seed {seed}");
    }
}
