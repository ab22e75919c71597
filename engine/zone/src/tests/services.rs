//! Calls of services, through crashes and handovers.

use std::sync::{Arc, Mutex};

use serde_json::json;

use super::rig::test_zone;
use super::scripted::{gold, market};
use crate::*;

type Heard = Arc<Mutex<Vec<(ServiceCallId, ServiceAnswer)>>>;

/// Asks the bank whenever an object changes, and pays what it answers.
struct Banker(Heard);

impl Game for Banker {
    fn object_changed(&mut self, scene: &mut Scene, change: &ObjectChange) {
        let player = scene.find_player("ann");
        scene.call_service("bank", &change.record.value, player).unwrap();
    }

    fn service_answered(&mut self, scene: &mut Scene, call: &ServiceCall, answer: ServiceAnswer) {
        if let (Some(player), Ok(amount)) = (&call.player, &answer) {
            scene.grant_by_name(player, gold(amount.as_u64().unwrap() as u32));
        }
        self.0.lock().unwrap().push((call.id, answer));
    }
}

/// Ann has just used the well, after a checkpoint.
fn bank() -> (TestZone, Heard) {
    let heard = Heard::default();
    let shared = heard.clone();
    let mut town = test_zone(market(), move || Box::new(Banker(shared.clone())));
    town.join("ann");
    town.interact("ann", "well", None, b"").unwrap();
    (town, heard)
}

#[test]
fn a_crash_at_any_tick_leaves_one_call_with_one_outcome_that_pays_once() {
    let mut outcomes = Vec::new();
    for ticks in 0..8 {
        let (mut town, heard) = bank();
        let calls = Arc::new(Mutex::new(0));
        let counted = calls.clone();
        town.fake_service("bank", move |_| {
            *counted.lock().unwrap() += 1;
            Ok(json!(5))
        });
        (0..ticks).for_each(|_| town.step());
        for _ in 0..2 {
            town.crash();
            town.advance_ms(500);
        }
        let mut heard = heard.lock().unwrap().clone();
        heard.dedup();
        let [(_, answer)] = &heard[..] else { panic!("after {ticks} ticks: {heard:?}") };
        assert!(*calls.lock().unwrap() <= 1, "after {ticks} ticks");
        assert_eq!(town.item_count("ann", "gold"), if answer.is_ok() { 5 } else { 0 });
        outcomes.push(answer.clone());
    }
    outcomes.dedup();
    assert_eq!(outcomes, [Ok(json!(5)), Err(ServiceError::Interrupted), Ok(json!(5))]);
}

#[test]
fn a_handover_interrupts_a_call_once_and_under_its_own_id() {
    let (mut town, heard) = bank();
    town.advance_ms(5000);
    let [call] = town.service_calls() else { panic!("one call waits") };
    let id = call.id;
    assert_eq!((&*call.service, call.player.as_deref()), ("bank", Some("ann")));
    for _ in 0..2 {
        town.hand_over();
        town.advance_ms(200);
    }
    assert_eq!(*heard.lock().unwrap(), [(id, Err(ServiceError::Interrupted))]);
    assert_eq!(town.service_calls(), []);
}

#[test]
fn a_call_beyond_a_limit_is_refused_by_its_name() {
    let (mut town, _) = bank();
    let mut call = |service, request: &str| {
        town.scene().call_service(service, request, None).map_err(|it| it.to_string())
    };
    assert_eq!(call("", "").unwrap_err(), "a service's name is empty");
    let error = call("bank", &"x".repeat(65_535)).unwrap_err();
    assert_eq!(error, "a request has at most 65536 bytes, not 65537");
    let ids = std::collections::BTreeSet::from_iter((1..1024).map(|_| call("bank", "").unwrap()));
    assert_eq!(ids.len(), 1023);
    assert_eq!(call("bank", "").unwrap_err(), "a zone has at most 1024 calls of services open");
}
