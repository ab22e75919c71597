//! Many requests for one record, and requests that are decided as they arrive.

use zoned_objects::{Owner, Scope};

use super::rig::{Rig, interact};
use super::scripted::{Scripted, gold, market};
use crate::*;

fn all_use(town: &mut Rig, sessions: &[SessionId], placement: &str) {
    sessions.iter().for_each(|it| _ = town.ask_to_use(*it, placement));
}

fn all_replies(town: &Rig, sessions: &[SessionId]) -> Vec<String> {
    sessions.iter().flat_map(|it| town.replies(*it)).collect()
}

fn counted(revisions: std::ops::RangeInclusive<u32>) -> Vec<String> {
    revisions.map(|it| format!("ready@{it}")).collect()
}

fn admin(number: u64, change: AdminChange) -> Input {
    let request_id = number.to_string().into();
    Input::Admin(number, AdminRequest { request_id, is_one_off: false, player: None, change })
}

#[test]
fn a_request_is_decided_as_it_arrives_and_answered_with_the_next_frame() {
    let mut town = Rig::new(&market(), ());
    let ann = town.join("ann");
    town.steer(ann, Intent::Direction([1.0, 0.0].into()));
    town.ask_to_use(ann, "well");
    town.ask_to_use(ann, "nothing");
    assert!(town.zone.is_urgent(town.inputs.last().unwrap()));
    let heard = town.clients[&ann].heard.len();
    town.decide();
    assert_eq!(town.batch_sizes(), [1]);
    town.decide();
    let player = town.player("ann");
    assert_eq!((town.place(player), town.clients[&ann].heard.len()), ([5.0, 5.0], heard));
    town.run(1);
    assert_eq!(town.replies(ann), ["ready@1", "unknown_object"]);
    assert_eq!(town.replica(ann).object("well").unwrap().state.value, 1);
    assert!(town.place(player)[0] > 5.0);
}

#[test]
fn the_zone_says_when_a_decision_is_worth_making() {
    let mut town = Rig::new(&market(), ());
    let ann = town.join("ann");
    let applied = Input::Settled(CommitId(1), Settlement::Applied);
    let conflict = Input::Settled(CommitId(1), Settlement::Conflict(Vec::new()));
    let is_urgent = |town: &Rig| [&applied, &conflict].map(|it| town.zone.is_urgent(it));
    assert_eq!((is_urgent(&town), town.zone.has_new_requests()), ([false, true], false));
    town.grant("ann", gold(1));
    assert!(town.zone.has_new_requests());
    town.ask_to_use(ann, "well");
    town.decide();
    assert_eq!((is_urgent(&town), town.zone.has_new_requests()), ([true, true], false));
    assert!(!town.zone.is_urgent(&Input::Disconnect(ann)));
}

#[test]
fn two_hundred_uses_of_one_counter_are_one_batch_and_each_counts_once() {
    let mut town = Rig::new(&market(), ());
    let crowd = town.crowd(200);
    all_use(&mut town, &crowd, "well");
    town.run(1);
    assert_eq!(town.batch_sizes(), [200]);
    town.run(1);
    assert_eq!(all_replies(&town, &crowd), counted(1..=200));
    assert_eq!(town.replica(crowd[0]).object("well").unwrap().state.value, 200);
}

#[test]
fn a_batch_is_bounded_and_the_rest_follow_in_order() {
    let mut town = Rig::new(&market(), ());
    let well = || AdminChange::Object("well".into(), ObjectEdit::Verb(None, Vec::new()));
    town.inputs.extend((1..=300).map(|it| admin(it, well())));
    town.run(1);
    assert_eq!(town.batch_sizes(), [256]);
    town.run(1);
    assert_eq!(town.batch_sizes(), [44]);
    town.run(1);
    let is_in_order = |(number, outcome): &(u64, Outcome)| matches!(outcome, Ok(Done::Interacted { value, .. }) if *value as u64 == *number);
    assert_eq!(town.admin_answers.iter().filter(|it| is_in_order(it)).count(), 300);
}

#[test]
fn requests_that_only_read_a_record_do_not_wait_for_each_other() {
    let mut town = Rig::new(&market(), ());
    let crowd = town.crowd(6);
    town.use_(crowd[0], "lever");
    town.store_is_slow = true;
    all_use(&mut town, &crowd[..3], "gift");
    town.run(1);
    all_use(&mut town, &crowd[3..], "gift");
    town.run(1);
    assert_eq!(town.batch_sizes(), [1; 6]);
}

#[test]
fn a_reader_is_decided_on_the_write_before_it_and_waits_for_one_in_flight() {
    let mut town = Rig::new(&market(), ());
    let crowd = town.crowd(3);
    town.store_is_slow = true;
    town.ask_to_use(crowd[0], "lever");
    town.ask_to_use(crowd[1], "gift");
    town.run(1);
    town.ask_to_use(crowd[2], "gift");
    town.run(1);
    assert_eq!((town.batch_sizes(), all_replies(&town, &crowd).len()), (vec![2], 0));
    town.store_is_slow = false;
    town.run(2);
    assert_eq!(all_replies(&town, &crowd), ["on@1", "claimed@1", "claimed@1"]);
}

#[test]
fn a_reader_that_a_write_overtakes_is_decided_again() {
    let mut town = Rig::new(&market(), ());
    let crowd = town.crowd(2);
    town.use_(crowd[0], "lever");
    town.ask_to_use(crowd[1], "gift");
    town.inputs.push(admin(1, AdminChange::Object("lever".into(), ObjectEdit::Value(0))));
    town.run(1);
    town.unsettled.reverse();
    town.run(2);
    assert_eq!((town.replies(crowd[1]), town.gold("p1")), (vec!["condition_failed".into()], 0));
}

#[test]
fn not_even_a_refusal_leaves_before_the_batch_that_it_rests_on_is_stored() {
    let mut town = Rig::new(&market(), ());
    let crowd = town.crowd(3);
    town.store_is_slow = true;
    all_use(&mut town, &crowd, "stall");
    town.run(5);
    assert_eq!((town.batch_sizes(), all_replies(&town, &crowd).len()), (vec![2], 0));
    town.store_is_slow = false;
    town.run(1);
    assert_eq!(all_replies(&town, &crowd), ["ready@1", "spent@2", "not_interactable"]);
}

#[test]
fn a_member_at_fault_is_left_out_and_the_rest_are_decided_again() {
    let mut town = Rig::new(&market(), ());
    let crowd = town.crowd(4);
    town.arrival("p1");
    all_use(&mut town, &crowd, "stall");
    town.run(3);
    let replies = crowd.iter().map(|it| town.replies(*it).concat());
    assert_eq!(Vec::from_iter(replies), ["ready@1", "", "spent@2", "not_interactable"]);
    assert_eq!(["p0", "p1", "p2", "p3"].map(|it| town.gold(it)), [1, 0, 1, 0]);
}

#[test]
fn a_batch_that_another_zone_has_overtaken_is_decided_again_on_its_write() {
    let mut town = Rig::new(&market(), ());
    let crowd = town.crowd(5);
    let mut record = market().definitions["tap"].initial_record();
    record.value = 40;
    let key = RecordKey { owner: Owner::Global, placement: "tap".into() };
    town.stored.write(Key::Record(key), Value::Record(record));
    all_use(&mut town, &crowd, "tap");
    town.run(3);
    assert_eq!(all_replies(&town, &crowd), counted(2..=6));
    assert_eq!(town.replica(crowd[0]).object("tap").unwrap().state.value, 45);
}

#[test]
fn a_batch_that_times_out_is_unknown_only_for_those_whose_commits_it_holds() {
    let mut town = Rig::new(&market(), ());
    let crowd = town.crowd(3);
    town.store_is_slow = true;
    all_use(&mut town, &crowd, "stall");
    town.run(110);
    town.store_is_slow = false;
    town.run(3);
    assert_eq!(
        all_replies(&town, &crowd),
        ["outcome_unknown", "outcome_unknown", "store_unavailable"]
    );
    assert_eq!([town.gold("p0"), town.gold("p1")], [1, 1]);
}

#[test]
fn a_request_that_was_told_of_a_timeout_is_not_decided_again() {
    let mut town = Rig::new(&market(), ());
    let crowd = town.crowd(2);
    town.store_is_slow = true;
    all_use(&mut town, &crowd, "stall");
    town.run(110);
    town.arrival("p0");
    town.store_is_slow = false;
    town.run(5);
    assert_eq!((town.gold("p1"), town.zone.is_settled()), (0, true));
}

#[test]
fn a_busy_record_does_not_starve_a_request_that_needs_another_too() {
    let things = r#"{"id": "well", "rule": "counter", "limit": 1000},
        {"id": "both", "rule": "flag", "conditions": [
         {"object": {"id": "a", "min_value": 0}}, {"object": {"id": "b", "min_value": 0}}]}"#;
    let at = [5.0, 6.0];
    let objects = super::rig::placed(&[("a", "well", at), ("b", "well", at), ("both", "both", at)]);
    let mut town = Rig::new(&super::rig::yard("", things, &objects, &Default::default()), ());
    let ann = town.join("ann");
    town.store_is_slow = true;
    // The store answers one record's batch at a time, and each record is always asked for again.
    for number in 0..12 {
        let edit = ObjectEdit::Verb(None, Vec::new());
        town.inputs
            .push(admin(number, AdminChange::Object(["a", "b"][number as usize % 2].into(), edit)));
        if number == 2 {
            town.ask_to_use(ann, "both");
        }
        if number >= 2 && !town.unsettled.is_empty() {
            let settled = town.stored.settle(town.unsettled.remove(0));
            town.inputs.push(settled);
        }
        town.run(1);
    }
    assert_eq!(town.replies(ann), ["on@1"]);
}

#[test]
fn a_line_that_is_too_long_for_a_healthy_store_is_busy() {
    let game = Scripted::default();
    let mut town = game.open();
    let ann = town.join("ann");
    (0..120).for_each(|_| town.grant("ann", gold(1)));
    town.ask_to_use(ann, "well");
    town.run(125);
    assert_eq!((town.replies(ann), town.gold("ann")), (vec!["busy".into()], 120));

    game.take();
    town.store_is_slow = true;
    (0..16_385).for_each(|_| town.grant("ann", gold(1)));
    town.run(1);
    assert_eq!(game.take(), ["finished busy"]);
}

#[test]
fn a_reset_waits_for_the_batch_before_it_and_holds_up_those_behind() {
    let mut town = Rig::new(&market(), ());
    let crowd = town.crowd(4);
    all_use(&mut town, &crowd[..2], "stall");
    town.inputs.push(admin(1, AdminChange::Reset(vec![Scope::PerInstance])));
    all_use(&mut town, &crowd[2..], "stall");
    town.run(4);
    assert_eq!(all_replies(&town, &crowd), ["ready@1", "spent@2", "ready@4", "spent@5"]);
}

#[test]
fn a_custom_rule_cannot_store_an_illegal_name() {
    let mut town = Rig::new(&market(), ());
    let ann = town.join("ann");
    for verb in ["item", "flag", "event"] {
        for name in ["", " gold", "a\nb", &"x".repeat(129)] {
            let reply = town.request(ann, interact("echo", Some(verb), name.as_bytes()));
            assert_eq!(reply, "invalid_name", "{verb} {name:?}");
        }
    }
    assert_eq!(town.request(ann, interact("echo", None, b"gold")), "here@1");
    assert_eq!(town.items(ann), [("gold", 1)]);
}

#[test]
fn a_games_write_does_not_overtake_its_earlier_call_that_reads_the_record() {
    for is_in_flight in [false, true] {
        let mut town = Scripted::default().open();
        town.join("ann");
        let (lever, gift, ann) = (town.object("lever"), town.object("gift"), town.player("ann"));
        town.scene().set_state(lever, "on", None);
        town.run(3);
        town.store_is_slow = true;
        town.scene().apply_verb(gift, None, b"", Some(ann));
        town.run(is_in_flight.into());
        town.scene().set_state(lever, "off", None);
        town.run(1);
        town.unsettled.reverse();
        town.store_is_slow = false;
        town.run(3);
        assert_eq!((town.gold("ann"), town.zone.is_settled()), (1, true));
    }
}

#[test]
fn a_reset_waits_for_a_batch_that_is_already_in_flight() {
    let mut town = Scripted::default().open();
    let ann = town.join("ann");
    town.store_is_slow = true;
    town.ask_to_use(ann, "tap");
    town.run(1);
    town.scene().reset(&[Scope::PerInstance]);
    town.run(2);
    assert_eq!(town.batch_sizes(), [1]);
}

#[test]
fn the_newest_news_of_a_record_is_kept_while_a_write_to_it_is_in_flight() {
    let mut town = Scripted::default().open();
    let ann = town.join("ann");
    town.use_(ann, "tap");
    let mut news = town.stored.facts.values().next().unwrap().clone();
    town.store_is_slow = true;
    town.ask_to_use(ann, "tap");
    town.run(1);
    for revision in [3, 5, 4] {
        let Value::Record(record) = &mut news.value else { panic!("{news:?}") };
        (news.revision.0, record.revision.0, record.value) = (revision, revision, revision as i32);
        town.inputs.push(Input::Learned { facts: vec![news.clone()], loaded: Vec::new() });
    }
    town.store_is_slow = false;
    town.run(1);
    let tap = town.object("tap");
    assert_eq!(town.scene().record(tap, None).unwrap().value, 5);
}

#[test]
fn a_request_that_the_store_has_seen_before_gets_its_first_answer() {
    let mut town = Scripted::default().open();
    town.inputs.push(admin(7, AdminChange::Object("well".into(), ObjectEdit::Value(3))));
    town.run(1);
    let id = town.unsettled.remove(0)[0].id;
    town.inputs.push(Input::Settled(id, Settlement::Repeated(Done::Changed)));
    town.run(1);
    assert_eq!((town.zone.is_settled(), town.admin_answers), (true, vec![(7, Ok(Done::Changed))]));
}

#[test]
fn a_waiting_request_is_dropped_with_its_session() {
    let mut town = Scripted::default().open();
    let ann = town.join("ann");
    town.ask_to_use(ann, "well");
    town.join("ann");
    town.run(3);
    assert_eq!((town.stored.facts.len(), town.zone.is_settled()), (0, true));
}

#[test]
fn a_grant_clears_a_flag_and_refuses_an_illegal_item_before_it_asks_about_its_key() {
    let game = Scripted::default();
    let mut town = game.open();
    town.join("ann");
    town.grant("ann", Grant::once_per_player("seen").flag("kept"));
    town.grant("ann", Grant::once_per_player("seen").item(" ", 1));
    town.grant("ann", Grant::repeatable("kept").clear_flag("seen"));
    town.run(4);
    assert_eq!(game.take(), ["finished", "finished invalid_name", "finished"]);
    assert_eq!(Vec::from_iter(&town.stored.characters["ann"].0.flags), [&"kept".into()]);
}
