use glam::Vec2;

use super::rig::{Rig, smoke};
use crate::*;

/// From a tick on, sends everyone a random number in each.
struct Dice(u64);

impl Game for Dice {
    fn tick(&mut self, scene: &mut Scene) {
        if scene.tick() >= self.0 {
            let roll = scene.roll(0..=u32::MAX);
            scene.broadcast("roll", &roll.to_le_bytes()).unwrap();
        }
    }
}

/// Ann comes back to an open chest, and plays on with bob.
fn recorded() -> (Vec<u8>, u64) {
    let mut town = Rig::town();
    let ann = town.join("ann");
    town.use_(ann, "cache");
    let (snapshot, arrival) = (Snapshot::read(&town.zone.snapshot()).unwrap(), town.arrival("ann"));
    let (ann, arrivals) = (arrival.session, vec![*arrival]);
    let start = Start { name: "town".into(), seed: 7, snapshot, arrivals, ..Start::default() };
    town.recording = Some(recording_header(&Default::default(), &start));
    (town.zone, town.ticks) = (Zone::start(&town.levels, start, Box::new(Dice(30))).unwrap(), 0);

    let bob = town.join("bob");
    town.set_party("red", &["ann", "bob"]);
    town.steer(ann, Intent::Direction(Vec2::new(f32::NAN, 0.3)));
    assert_eq!([town.use_(ann, "cache"), town.use_(bob, "cache")], ["not_interactable", "open@1"]);
    town.walk(bob, 9.0, 9.0);
    town.ask_to_use(bob, "vein");
    town.decide();
    town.decide();
    town.run(1);
    assert_eq!(town.replies(bob)[1], "spent@1");
    (town.recording.unwrap(), town.ticks)
}

fn replay(bytes: &[u8], game: impl Game) -> Result<Verdict, String> {
    let run = |it: Replay<'_>| it.run(&Levels::new(smoke().into()), Box::new(game), drop);
    Replay::open(bytes).and_then(run).map_err(|it| it.to_string())
}

#[test]
fn a_replay_agrees_or_names_the_first_tick_that_differs() {
    let (bytes, ticks) = recorded();
    let (same, other) = (replay(&bytes, Dice(30)).unwrap(), replay(&bytes, Dice(31)).unwrap());
    assert_eq!((same.ticks, same.expected), (ticks, None));
    assert_eq!((other.ticks, other.expected.is_some()), (30, true));
}

#[test]
fn a_cut_recording_runs_as_far_as_it_goes_and_a_damaged_one_never_panics() {
    let (bytes, ticks) = recorded();
    let cut = replay(&bytes[..bytes.len() - 3], Dice(30)).unwrap();
    assert_eq!((cut.ticks, cut.expected), (ticks - 1, None));
    assert_eq!(replay(&bytes[..40], ()).unwrap_err(), "is cut off before its first tick");
    assert_eq!(replay(b"hello", ()).unwrap_err(), "is not a recording of a zone");
    assert!(replay(b"zoned recording 3\n", ()).unwrap_err().contains("version 3"));
    let noticed = (0..1500).step_by(5).filter(|at| {
        let mut damaged = bytes[..3000].to_vec();
        damaged[*at] ^= 0x41;
        replay(&damaged, Dice(30)).map_or(true, |it| it.expected.is_some())
    });
    assert!(noticed.count() > 150);
}

#[test]
fn a_replay_notices_a_decision_that_differs() {
    struct Strict(bool);
    impl Game for Strict {
        fn may_reset(&mut self, _: &Scene, _: PlayerId) -> bool {
            self.0
        }
    }
    let mut town = Rig::town();
    let start = Start { name: "town".into(), ..Start::default() };
    town.recording = Some(recording_header(&Default::default(), &start));
    town.zone = Zone::start(&town.levels, start, Box::new(Strict(true))).unwrap();
    let ann = town.join("ann");
    town.ask(ann, Action::Reset);
    town.decide();
    let differs = |game| replay(town.recording.as_ref().unwrap(), game).unwrap().expected.is_some();
    assert_eq!([differs(Strict(true)), differs(Strict(false))], [false, true]);
}
