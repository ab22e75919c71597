//! Leaving a zone or a node, and what comes along.

use std::sync::mpsc;

use zoned_objects::Refusal;

use super::rig::{Rig, smoke};
use crate::*;

struct Results(mpsc::Sender<Result<(), Refusal>>);

/// Saves the time, for the zone and for each player.
#[derive(Default)]
struct Diary {
    found_ms: Vec<u64>,
}

impl Game for Diary {
    fn started(&mut self, _: &mut Scene, saved: Option<&Saved>) {
        self.found_ms.extend(saved.map(|it| it.read::<u64>().unwrap()));
    }

    fn joined(&mut self, scene: &mut Scene, player: PlayerId) {
        let saved = scene.player(player).unwrap().saved();
        self.started(scene, saved.as_ref());
    }

    fn save(&self, scene: &Scene) -> Option<Saved> {
        Some(Saved::of(&scene.now_ms()))
    }

    fn save_player(&self, scene: &Scene, _: PlayerId) -> Option<Saved> {
        self.save(scene)
    }
}

impl Game for Results {
    fn save_player(&self, _: &Scene, _: PlayerId) -> Option<Saved> {
        Some(Saved::of("hurt"))
    }

    fn call_finished(&mut self, _: &mut Scene, _: CallId, result: Result<(), Refusal>) {
        self.0.send(result).unwrap();
    }
}

#[test]
fn game_code_sends_a_player_away_with_their_state_or_hears_why_not() {
    let (sender, results) = mpsc::channel();
    let mut town = Rig::new(&smoke(), Results(sender));
    let session = town.join("ann");
    let ann = town.player("ann");

    town.scene().transfer(ann, "moon", None);
    town.scene().transfer_by_key(ann, "town", "match 7", None);
    town.scene().transfer(ann, "crypt", None);
    town.run(1);
    let full = town.unsettled.remove(0);
    town.inputs.push(Input::Settled(full[0].id, Settlement::Refused(Refusal::ZoneFull)));
    assert_eq!(town.walk(session, 5.0, 12.0), [5.0, 12.0]);

    town.scene().transfer_by_key(ann, "crypt", "match 7", None);
    town.run(2);
    let unknown = Err(Refusal::UnknownZone);
    assert_eq!(
        Vec::from_iter(results.try_iter()),
        [unknown.clone(), unknown, Err(Refusal::ZoneFull), Ok(())]
    );
    let [to] = &*town.stored.destinations else { panic!() };
    assert_eq!(to.holder, Some(Holder::Key("match 7".into())));
    assert_eq!(io::saved::decode::<Saved>(&to.state).unwrap(), Saved::of("hurt"));
    assert_eq!(town.zone.player_count(), 0);
}

#[test]
fn a_crash_rewinds_game_state_by_two_seconds_at_most() {
    for ticks in 1..100 {
        let games = || Box::new(Diary::default()) as Box<dyn Game>;
        let mut town = super::rig::test_zone(smoke(), games);
        town.join("ann");
        (1..ticks).for_each(|_| town.step());
        let crashed_ms = town.scene().now_ms();
        town.crash();
        let found_ms = &town.game::<Diary>().unwrap().found_ms;
        assert_eq!(
            found_ms.iter().filter(|it| crashed_ms - *it < 2000).count(),
            2,
            "{ticks} ticks"
        );
    }
}

#[test]
fn a_snapshot_keeps_players_walking_and_an_unreadable_one_is_refused() {
    let mut town = Rig::town();
    let ann = town.join("ann");
    town.steer(ann, Intent::Target([15.0, 12.0].into()));
    town.run(5);
    town.zone.set_frozen(true);
    let player = town.player("ann");
    let frozen_at = town.scene().position(player);
    town.run(5);
    assert!(
        Snapshot::read(&town.zone.snapshot()[1..])
            .unwrap_err()
            .to_string()
            .starts_with("is damaged")
    );
    let later = Snapshot::read(br#"{"v":2,"state":[]}"#).unwrap_err();
    assert_eq!(later.to_string(), "has version 2, and this node reads only 1");

    let session = town.hand_over(&["ann".into()], Box::new(()))[0];
    let player = town.player("ann");
    assert_eq!(town.scene().position(player), frozen_at);
    town.run(50);
    assert_eq!(town.at(session), [15.0, 12.0]);
}

#[test]
fn an_avatar_without_its_client_stops_and_stays() {
    let mut town = Rig::town();
    let (ann, bob) = (town.join("ann"), town.join_at("bob", 3.0, 3.0));
    town.steer(ann, Intent::Direction([1.0, 0.0].into()));
    town.run(10);
    town.inputs.push(Input::Disconnect(ann));
    town.run(1);
    town.steer(bob, Intent::Target([9.0, 3.0].into()));
    town.run(1000);
    assert_eq!(town.seen_by(bob, "ann"), Some([8.0, 10.0]));
}
