//! A game that refuses interactions, takes them over, and makes them for a player.

use std::sync::{Arc, Mutex};

use zoned_objects::Refusal;

use super::arena::{arena, at};
use super::rig::{Rig, interact, placed};
use crate::*;

const THINGS: &str = r#"
    {"id": "wall", "rule": "durability", "initial_value": 2},
    {"id": "altar", "rule": "flag", "required_tags": ["priest"]},
    {"id": "coin", "rule": "claim_once", "on_touch": true}"#;

/// Takes the verb `kick` and every touch over, and lets nobody steal. Only ann may harm.
#[derive(Clone, Default)]
struct Warden(Arc<Mutex<Vec<String>>>);

impl Warden {
    fn open(&self) -> Rig {
        let objects = placed(&[
            ("wall", "wall", [6.0, 5.0]),
            ("far", "wall", [30.0, 5.0]),
            ("altar", "altar", [4.0, 5.0]),
            ("coin", "coin", [5.0, 10.0]),
        ]);
        Rig::new(&arena("", THINGS, &objects), self.clone())
    }

    /// Also returns ann's session, and the id of a drop within her reach.
    fn open_with_a_sack(&self) -> (Rig, SessionId, String) {
        let mut town = self.open();
        let ann = town.join("ann");
        let sack = town.scene().new_drop(at(5.0, 4.0));
        town.scene().drop_loot(&sack, Grant::repeatable("sack").item("gold", 1));
        town.run(4);
        (town, ann, sack.id().into())
    }

    fn note(&self, line: String) {
        self.0.lock().unwrap().push(line);
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

impl Game for Warden {
    fn review_interaction(&mut self, _: &Scene, _: PlayerId, it: &Interaction) -> Ruling {
        match &*it.verb {
            "steal" => Ruling::Refuse(Refusal::Custom("watched".into())),
            verb if verb.starts_with("kick") || it.is_touch => Ruling::TakeOver,
            _ => Ruling::Allow,
        }
    }

    fn handle_interaction(&mut self, scene: &mut Scene, it: &Interaction) {
        self.note(format!("{} {} {} {:?}", it.player, it.verb, it.placement, it.payload));
        if let Some(player) = scene.find_player(&it.player).filter(|_| it.payload == [1]) {
            scene.interact(player, &it.placement, None, &[]);
        }
    }

    fn may_harm(&mut self, scene: &Scene, player: PlayerId, _: &str) -> bool {
        scene.player(player).unwrap().name() == "ann"
    }

    fn harmed(&mut self, _: &mut Scene, hit: &ObjectChange) {
        self.note(format!("harmed {}", hit.record.value));
    }

    fn destroyed(&mut self, _: &mut Scene, _: &ObjectChange) {
        self.note("destroyed".into());
    }

    fn call_finished(&mut self, _: &mut Scene, _: CallId, result: Result<(), Refusal>) {
        result.unwrap_or_else(|refusal| self.note(refusal.reason().into()));
    }
}

#[test]
fn a_call_for_a_player_passes_every_gate_and_leads_to_the_harm_hooks() {
    let game = Warden::default();
    let mut town = game.open();
    let (_, leaver) = (town.join("ann"), town.join_at("bob", 6.0, 6.5));
    let [ann, bob] = ["ann", "bob"].map(|it| town.player(it));
    for (player, placement, verb, heard) in [
        (ann, "dragon", None, &["unknown_object"][..]),
        (ann, "far", None, &["out_of_reach"]),
        (ann, "altar", None, &["missing_tag"]),
        (ann, "wall", Some("steal"), &["no_transition"]),
        (bob, "wall", None, &["harm_refused"]),
        (ann, "wall", None, &["harmed 1"]),
        (ann, "wall", None, &["harmed 0", "destroyed"]),
    ] {
        town.scene().interact(player, placement, verb, &[]);
        town.run(3);
        assert_eq!(game.take(), heard, "{placement}");
    }

    town.inputs.push(Input::Leave(leaver));
    town.run(1);
    town.scene().interact(bob, "wall", None, &[]);
    town.run(1);
    assert_eq!(game.take(), ["not_in_world"]);
}

#[test]
fn a_game_refuses_or_takes_over_requests_touches_and_pickups_within_reach() {
    let game = Warden::default();
    let (mut town, ann, sack) = game.open_with_a_sack();
    for (placement, verb, reply) in [
        ("wall", "steal", "watched"),
        (&*sack, "steal", "watched"),
        ("far", "kick", "out_of_reach"),
        ("wall", "kick", "intact@0"),
        (&*sack, "kick", "full@1"),
    ] {
        assert_eq!(town.request(ann, interact(placement, Some(verb), &[7])), reply);
    }
    assert_eq!(game.take(), ["ann kick wall [7]".into(), format!("ann kick {sack} [7]")]);

    town.walk(ann, 5.0, 10.0);
    assert_eq!((town.state(ann, "coin"), town.items(ann)), (Some("available"), vec![]));
    assert_eq!(game.take(), ["ann use coin []"]);
}

#[test]
fn what_is_taken_over_counts_once_through_a_retry_and_a_crash() {
    let game = Warden::default();
    let mut town = game.open();
    let ann = town.join("ann");
    let kick = interact("wall", Some("kick"), &[1]);
    let number = town.ask(ann, kick.clone());
    town.run(4);
    town.inputs.push(Input::Request { session: ann, number, zone: String::new(), action: kick });
    town.run(4);
    assert_eq!(town.replies(ann), ["intact@0"; 2]);
    assert_eq!(game.take(), ["ann kick wall [1]", "harmed 1"]);

    town.restart(game.clone());
    let ann = town.join("ann");
    town.run(5);
    assert_eq!(game.take(), ["ann kick wall [1]", "harmed 1"]);
    assert_eq!(town.replica(ann).object("wall").unwrap().state.value, 1);
}

#[test]
fn a_client_cannot_have_a_long_verb_or_payload_stored_for_the_game() {
    let game = Warden::default();
    let (mut town, ann, sack) = game.open_with_a_sack();
    for placement in ["wall", &*sack] {
        let long_verb = interact(placement, Some(&"kick".repeat(33)), &[]);
        assert_eq!(town.request(ann, long_verb), "name_too_long");
        let long_payload = interact(placement, Some("kick"), &[0; 60_000]);
        assert_eq!(town.request(ann, long_payload), "payload_too_large");
    }
    assert_eq!(game.take(), [""; 0]);
}
