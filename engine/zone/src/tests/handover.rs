//! Leaving a zone or a node, and what comes along.

use std::sync::mpsc;

use zoned_objects::Refusal;

use super::table::{Table, smoke};
use crate::*;

struct Results(mpsc::Sender<Result<(), Refusal>>);

impl Game for Results {
    fn call_finished(&mut self, _: &mut Scene, _: CallId, result: Result<(), Refusal>) {
        self.0.send(result).unwrap();
    }
}

#[test]
fn game_code_sends_a_player_away_with_their_state_or_hears_why_not() {
    let (sender, results) = mpsc::channel();
    let mut town = Table::new(&smoke(), Results(sender));
    let session = town.join("ann");
    let ann = town.player("ann");
    town.scene().save_player_state(ann, b"hurt");
    town.scene().transfer(ann, "moon", None);
    town.scene().transfer_by_key(ann, "town", "match 7", None);
    town.scene().transfer(ann, "crypt", None);
    town.run(1);
    let full = town.unsettled.remove(0);
    town.inputs.push(Input::Settled(full.id, Settlement::Refused(Refusal::ZoneFull)));
    assert_eq!(town.walk(session, 5.0, 12.0), [5.0, 12.0]);

    town.scene().transfer_by_key(ann, "crypt", "match 7", None);
    town.run(2);
    let unknown = Err(Refusal::UnknownZone);
    assert_eq!(
        Vec::from_iter(results.try_iter()),
        [unknown.clone(), unknown, Err(Refusal::ZoneFull), Ok(())]
    );
    let [to] = &*town.stored.destinations else { panic!() };
    assert_eq!((&to.holder, &*to.state), (&Some(Holder::Key("match 7".into())), &b"hurt"[..]));
    assert_eq!(town.zone.player_count(), 0);
}

#[test]
fn a_crash_rewinds_game_state_by_two_seconds_at_most() {
    let mut town = Table::town();
    town.join("ann");
    let ann = town.player("ann");
    for tick in 1..=200 {
        town.scene().save_state(&[tick]);
        town.scene().save_player_state(ann, &[tick]);
        town.run(1);
        let saved = [&town.stored.zone_state, &town.stored.states["ann"]];
        assert!(saved.iter().all(|it| tick - it.first().unwrap_or(&0) < 40), "{tick} {saved:?}");
    }
    town.restart(());
    town.join("ann");
    let ann = town.player("ann");
    let scene = town.scene();
    assert_eq!([scene.saved_state(), scene.player(ann).unwrap().saved_state()], [[180], [180]]);
}

#[test]
fn a_snapshot_keeps_players_walking_and_a_damaged_one_changes_nothing() {
    let mut town = Table::town();
    let ann = town.join("ann");
    town.steer(ann, Intent::Target([15.0, 12.0].into()));
    town.run(5);
    town.zone.set_frozen(true);
    let player = town.player("ann");
    let frozen_at = town.scene().position(player);
    town.run(5);
    let snapshot = town.zone.snapshot();
    town.stored.save(town.zone.last_checkpoint());

    town.restart(());
    let (refused, arrival) = (*town.arrival("ann"), *town.arrival("ann"));
    let session = arrival.session;
    assert!(town.zone.restore(&snapshot[1..], vec![refused], town.now_ms).is_err());
    assert_eq!(town.zone.player_count(), 0);
    town.zone.restore(&snapshot, vec![arrival], town.now_ms).unwrap();
    let player = town.player("ann");
    assert_eq!(town.scene().position(player), frozen_at);
    town.run(50);
    assert_eq!(town.at(session), [15.0, 12.0]);
}

#[test]
fn an_avatar_without_its_client_stops_and_stays() {
    let mut town = Table::town();
    let (ann, bob) = (town.join("ann"), town.join_at("bob", 3.0, 3.0));
    town.steer(ann, Intent::Direction([1.0, 0.0].into()));
    town.run(10);
    town.inputs.push(Input::Disconnect(ann));
    town.run(1);
    town.steer(bob, Intent::Target([9.0, 3.0].into()));
    town.run(1000);
    assert_eq!(town.seen_by(bob, "ann"), Some([8.0, 10.0]));
}
