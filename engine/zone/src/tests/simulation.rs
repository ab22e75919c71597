//! Seeded runs of players, grants, outages, fences, transfers and crashes, which must conserve gold.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use zoned_ids::Name;
use zoned_objects::Refusal;

use super::rig::Rig;
use super::scripted::market;
use crate::*;

const SEEDS: u64 = 20;
const MOVES: usize = 400;
const PLAYERS: [&str; 4] = ["ann", "bob", "cat", "dan"];
const COUNTERS: [&str; 2] = ["well", "tap"];

/// What the game has seen in all runs of the zone. Each payment has a label of its own.
#[derive(Default)]
struct Books {
    /// The calls of this run that have not finished.
    open: BTreeMap<CallId, String>,
    /// The payments that the game has been told are stored.
    confirmed: BTreeSet<String>,
    /// The uses of a counter that were announced while their player was away.
    unpayable: BTreeSet<String>,
}

/// Pays a gold piece for each use of a counter, each message and each departure.
#[derive(Clone, Default)]
struct Paymaster(Arc<Mutex<Books>>);

impl Paymaster {
    fn pay(&self, scene: &mut Scene, player: PlayerId, label: String) {
        let call = scene.grant(player, Grant::repeatable(&label).item("gold", 1));
        self.0.lock().unwrap().open.insert(call, label);
    }
}

impl Game for Paymaster {
    fn started(&mut self, _: &mut Scene, _: Option<&Saved>) {
        self.0.lock().unwrap().open.clear();
    }

    fn message(&mut self, scene: &mut Scene, player: PlayerId, kind: &str, _: &[u8]) {
        match kind {
            "travel" => _ = scene.transfer(player, "cave", None),
            label => self.pay(scene, player, label.into()),
        }
    }

    fn leaving(&mut self, scene: &mut Scene, player: PlayerId) {
        let label = format!("left_{}", scene.player(player).unwrap().session().0);
        self.pay(scene, player, label);
    }

    fn object_changed(&mut self, scene: &mut Scene, change: &ObjectChange) {
        let label = format!("{}_{}", change.placement, change.record.value);
        match change.player.as_ref().and_then(|it| scene.find_player(it)) {
            Some(player) => self.pay(scene, player, label),
            None => _ = self.0.lock().unwrap().unpayable.insert(label),
        }
    }

    fn call_finished(&mut self, _: &mut Scene, call: CallId, result: Result<(), Refusal>) {
        let mut books = self.0.lock().unwrap();
        if let Some(label) = books.open.remove(&call) {
            assert_eq!(result, Ok(()), "{label}");
            books.confirmed.insert(label);
        }
    }
}

struct Simulation {
    seed: u64,
    random: Rng,
    town: Rig,
    game: Paymaster,
    sessions: BTreeMap<&'static str, SessionId>,
    /// The store's answers that have yet to reach the zone. They overtake each other.
    delayed: Vec<Input>,
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let game = Paymaster::default();
        let mut town = Rig::new(&market(), game.clone());
        let start = Start { name: "town".into(), now_ms: town.now_ms, ..Start::default() };
        town.recording = Some(recording_header(&Default::default(), &start));
        town.store_is_slow = true;
        let random = Rng::with_seed(seed);
        Self { seed, random, town, game, sessions: BTreeMap::new(), delayed: Vec::new() }
    }

    fn make_move(&mut self, number: usize) {
        let player = PLAYERS[self.random.usize(..PLAYERS.len())];
        let counter = COUNTERS[self.random.usize(..COUNTERS.len())];
        let message = |session, kind: &str| Input::Game {
            session,
            kind: kind.into(),
            payload: Default::default(),
        };
        match (self.random.u32(..200), self.sessions.get(player).copied()) {
            (0..30, _) => self.town.run(1),
            (30..50, _) => self.town.decide(),
            (50..90, _) => self.answer_batch(),
            (90..130, _) => self.deliver_answer(),
            (130..132, _) => self.town.run(40),
            (132..134, _) => self.crash(),
            (134, _) => self.hand_over(),
            (135..138, _) => self.write_elsewhere(player),
            (138..143, _) | (_, None) => self.log_in(player),
            (143..147, Some(session)) => {
                self.sessions.remove(player);
                self.town.inputs.push(Input::Leave(session));
            }
            (147..150, Some(session)) => self.town.inputs.push(message(session, "travel")),
            (150..160, Some(session)) => {
                self.town.inputs.push(message(session, &format!("wage_{number}")));
            }
            (_, Some(session)) => _ = self.town.ask_to_use(session, counter),
        }
    }

    fn log_in(&mut self, player: &'static str) {
        let arrival = self.town.arrival(player);
        self.sessions.insert(player, arrival.session);
        self.delayed.push(Input::Join(arrival));
    }

    /// Changes the character's revision, as another zone's late payment does.
    fn write_elsewhere(&mut self, player: &str) {
        let (_, revision) = self.town.stored.characters.entry(player.into()).or_default();
        *revision = revision.next();
    }

    fn answer_batch(&mut self) {
        if self.town.unsettled.is_empty() {
            return;
        }
        let batch = self.town.unsettled.remove(self.random.usize(..self.town.unsettled.len()));
        self.delayed.push(if self.random.u32(..8) == 0 {
            Input::Settled(batch[0].id, Settlement::Unavailable)
        } else {
            self.town.stored.settle(batch)
        });
    }

    fn deliver_answer(&mut self) {
        if !self.delayed.is_empty() {
            self.town.inputs.push(self.delayed.remove(self.random.usize(..self.delayed.len())));
        }
    }

    fn crash(&mut self) {
        self.check_replay();
        self.delayed.clear();
        self.sessions.clear();
        self.town.restart(self.game.clone());
    }

    fn hand_over(&mut self) {
        self.drain();
        self.check_replay();
        let here = self.town.scene().players().map(|(_, it)| Name::from(it.name()));
        let here = Vec::from_iter(here);
        let sessions = self.town.hand_over(&here, Box::new(self.game.clone()));
        let named = |name: &Name| PLAYERS.into_iter().find(|it| *it == &**name).unwrap();
        self.sessions = here.iter().map(named).zip(sessions).collect();
    }

    /// Lets a healthy store finish all that is open.
    fn drain(&mut self) {
        self.town.inputs.append(&mut self.delayed);
        self.town.store_is_slow = false;
        let has_settled = (0..1000).any(|_| {
            self.town.run(1);
            self.town.zone.is_settled()
        });
        assert!(has_settled, "seed {}", self.seed);
        self.town.store_is_slow = true;
    }

    /// Only the zone's first run is recorded.
    fn check_replay(&mut self) {
        let Some(bytes) = self.town.recording.take() else { return };
        let game = Box::new(Paymaster::default());
        let verdict = Replay::open(&bytes).unwrap().run(&self.town.levels, game, drop).unwrap();
        assert_eq!(verdict.expected, None, "seed {}", self.seed);
    }

    fn finish(&mut self) {
        self.drain();
        PLAYERS.into_iter().for_each(|it| self.log_in(it));
        for _ in 0..2 {
            self.drain();
            self.town.run(45);
        }
        self.drain();
        self.check_replay();
    }

    fn check_books(&mut self) {
        let (seed, books) = (self.seed, self.game.0.lock().unwrap());
        let mut paid = BTreeSet::new();
        for entry in self.town.stored.feed.iter().filter(|it| !it.grants.is_empty()) {
            let label = entry.transition.to_string();
            assert!(paid.insert(label), "seed {seed}: {} is paid twice", entry.transition);
        }
        let gold: u64 = PLAYERS.iter().map(|it| self.town.gold(it)).sum();
        assert_eq!(gold, paid.len() as u64, "seed {seed}");
        assert!(books.open.is_empty() && books.confirmed.is_subset(&paid), "seed {seed}");
        for (key, record) in self.town.stored.records() {
            for label in (1..=record.value).map(|it| format!("{}_{it}", key.placement)) {
                let is_settled = paid.contains(&label) || books.unpayable.contains(&label);
                assert!(is_settled, "seed {seed}: {label} is lost");
            }
        }
        assert_eq!(self.town.stored.journal.len(), 0, "seed {seed}");
    }
}

#[test]
fn gold_is_neither_lost_nor_paid_twice() {
    for seed in 0..SEEDS {
        let mut simulation = Simulation::new(seed);
        (0..MOVES).for_each(|number| simulation.make_move(number));
        simulation.finish();
        simulation.check_books();
    }
}
