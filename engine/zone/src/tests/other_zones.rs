//! Calls from one zone to another.

use std::sync::{Arc, Mutex};

use zoned_objects::{Refusal, Scope};

use super::rig::{Rig, smoke};
use crate::*;

/// Lets players reset their own zone and `crypt:1`, and resets that whenever an object changes.
#[derive(Clone, Default)]
struct Steward(Arc<Mutex<Vec<Result<Answer, Refusal>>>>);

impl Steward {
    fn take(&self) -> Vec<Result<Answer, Refusal>> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

impl Game for Steward {
    fn may_reset(&mut self, _: &Scene, _: PlayerId) -> bool {
        true
    }

    fn may_reset_zone(&mut self, _: &Scene, _: PlayerId, zone: &str) -> bool {
        ["crypt:1", "moon"].contains(&zone)
    }

    fn object_changed(&mut self, scene: &mut Scene, change: &ObjectChange) {
        if &*change.placement == "cache" {
            scene.reset_in("crypt:1", &[Scope::PerInstance]);
        }
    }

    fn call_answered(&mut self, _: &mut Scene, _: CallId, answer: &Answer) {
        self.0.lock().unwrap().push(Ok(answer.clone()));
    }

    fn call_finished(&mut self, _: &mut Scene, _: CallId, result: Result<(), Refusal>) {
        self.0.lock().unwrap().extend(result.err().map(Err));
    }
}

impl Rig {
    /// Runs until the zone has made a call for another, which must be the only one.
    fn next_zone_call(&mut self) -> (u64, ZoneCall) {
        self.run(30);
        assert_eq!(self.zone_calls.len(), 1);
        self.zone_calls.remove(0)
    }
}

#[test]
fn a_reset_a_count_and_a_read_of_its_own_zone_tell_the_game_what_they_found() {
    let game = Steward::default();
    let mut town = Rig::new(&smoke(), game.clone());
    let gate = town.object("gate");
    let scene = town.scene();
    scene.set_state(gate, "open", None);
    scene.resolve_in("town", "gate");
    scene.reset(&[Scope::PerInstance]);
    scene.object_count_in("town");
    town.run(10);
    let open = Answer::Object { state: "open".into(), value: 0, revision: zoned_ids::Revision(1) };
    assert_eq!(game.take(), [open.clone(), open, Answer::Reset(1), Answer::Count(6)].map(Ok));
    assert_eq!(town.zone_calls, []);
}

#[test]
fn calls_to_a_zone_go_in_order_and_are_sent_again_under_one_id() {
    let game = Steward::default();
    let mut town = Rig::new(&smoke(), game.clone());
    town.scene().reset_in("moon", &[Scope::PerInstance]);
    town.scene().reset_in("crypt:1", &[Scope::PerInstance]);
    town.scene().object_count_in("crypt:1");

    let (number, first) = town.next_zone_call();
    assert!(!town.zone.is_settled());
    town.inputs.push(Input::ZoneAnswered(number, Err(Refusal::OutcomeUnknown)));
    assert_eq!(town.next_zone_call(), (number, first.clone()));
    town.inputs.push(Input::ZoneAnswered(number, Ok(Done::Reset(3))));
    let (number, second) = town.next_zone_call();
    assert!(second.change == AdminChange::Count && second.request_id != first.request_id);
    town.inputs.push(Input::ZoneAnswered(number, Ok(Done::Counted(4))));
    town.run(1);
    assert_eq!(
        game.take(),
        [Err(Refusal::UnknownZone), Ok(Answer::Reset(3)), Ok(Answer::Count(4))]
    );
    assert!(town.zone.is_settled());
}

#[test]
fn a_hook_that_comes_again_after_a_crash_calls_under_the_same_id() {
    let mut town = Rig::new(&smoke(), Steward::default());
    let ann = town.join("ann");
    town.use_(ann, "cache");
    let (_, first) = town.next_zone_call();
    town.restart(Steward::default());
    town.join("ann");
    assert_eq!(town.next_zone_call().1, first);
}

#[test]
fn a_client_resets_another_zone_only_by_the_policy_for_those() {
    let mut town = Rig::new(&smoke(), Steward::default());
    let ann = town.join("ann");
    let reset = |zone: &str| Action::ResetZone(zone.into());
    let replies = ["crypt:2", &"x".repeat(161), "moon", "town", "crypt:1"]
        .map(|it| town.request(ann, reset(it)));
    assert_eq!(
        replies,
        ["reset_refused", "name_too_long", "unknown_zone", "reset 0", "rate_limited"]
    );

    town.run(100);
    town.ask(ann, reset("crypt:1"));
    let (number, call) = town.next_zone_call();
    assert_eq!(
        (&*call.zone, call.change),
        ("crypt:1", AdminChange::Reset(vec![Scope::PerInstance]))
    );
    town.inputs.push(Input::ZoneAnswered(number, Ok(Done::Reset(2))));
    town.run(1);
    assert_eq!(town.replies(ann).pop().unwrap(), "reset 2");
}
