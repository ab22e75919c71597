//! Crowds of real size, with every frame decoded.

use std::collections::{BTreeMap, VecDeque};

use glam::{Vec2, Vec3};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, RngSeed, TestRng};
use zoned_wire::EntityRef;

use super::rig::{Rig, SPACE, at};
use crate::{NeedsFrame, Settings};

const CLIENTS: usize = 3;
const MOVERS: usize = 320;
const TICKS_PER_SECOND: usize = 20;
const MAX_ERROR: f32 = 0.05 + 1e-4;

/// At this budget, the crowd needs the whole second.
const TIGHT_BYTES_PER_SECOND: u32 = 10_000;

/// Movers who swerve all the time, as they do when they push each other.
struct Square {
    rig: Rig,
    random: TestRng,
    headings: BTreeMap<EntityRef, Vec3>,
    world_states: BTreeMap<EntityRef, u32>,
    /// Where everyone was in the last ticks, newest first.
    history: VecDeque<BTreeMap<EntityRef, Vec3>>,
    /// How much longer than it should each tick takes.
    overrun_ms: u64,
}

#[derive(Clone, Debug)]
enum Action {
    /// Everyone is put somewhere within this distance of the middle.
    Scatter(f32),
    /// One in so many goes to these world states.
    Shift(usize, u32),
    /// So many go, and as many others come.
    Replace(usize),
    Stall(usize, bool),
    Overrun(bool),
    Run(usize),
}

impl Square {
    fn new(seed: u8, settings: Settings) -> Self {
        let mut rig = Rig::new(settings);
        (0..CLIENTS).for_each(|_| _ = rig.join(Vec3::ZERO));
        (CLIENTS..MOVERS).for_each(|_| _ = rig.spawn(Vec3::ZERO, true));
        let random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let (headings, world_states, history) = Default::default();
        let mut square = Self { rig, random, headings, world_states, history, overrun_ms: 0 };
        square.apply(Action::Scatter(15.0));
        square
    }

    fn settled(bytes_per_second: u32) -> Self {
        let mut square = Self::new(1, Settings { bytes_per_second, ..Settings::default() });
        square.run(8 * TICKS_PER_SECOND);
        square
    }

    fn apply(&mut self, action: Action) {
        let Self { rig, random, world_states, .. } = self;
        let mut point =
            |most: f32| at(random.random_range(-most..most), random.random_range(-most..most));
        match action {
            Action::Scatter(most) => rig.positions.values_mut().for_each(|it| *it = point(most)),
            Action::Shift(odds, mask) => {
                for entity in rig.positions.keys().step_by(odds) {
                    rig.replicator.entities.set_world_states(*entity, mask);
                    world_states.insert(*entity, mask);
                }
            }
            Action::Replace(count) => {
                for entity in
                    Vec::from_iter(rig.positions.keys().copied().skip(CLIENTS).take(count))
                {
                    rig.remove(entity);
                    world_states.remove(&entity);
                    rig.spawn(point(20.0), true);
                }
            }
            Action::Stall(client, stalls) => rig.clients[client].is_stalled = stalls,
            Action::Overrun(overruns) => self.overrun_ms = if overruns { 25 } else { 0 },
            Action::Run(ticks) => self.run(ticks),
        }
    }

    fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            for (entity, position) in &mut self.rig.positions {
                let heading = self.headings.entry(*entity).or_default();
                if self.random.random_ratio(1, 5) {
                    let way = Vec2::from_angle(self.random.random_range(0.0..6.3)) * 0.15;
                    *heading = at(way.x, way.y);
                }
                *position = (*position + *heading).clamp(SPACE.min, SPACE.max);
            }
            self.rig.now_ms += self.overrun_ms;
            self.rig.run(1);
            self.history.truncate(5 * TICKS_PER_SECOND);
            self.history.push_front(self.rig.positions.clone());
        }
    }

    /// How many ticks ago what the first client has of each mover was last right, nearest first.
    fn ages(&self) -> Vec<usize> {
        let Rig { positions, clients, tick, .. } = &self.rig;
        let mut movers = Vec::from_iter(positions.keys());
        movers.sort_by_key(|it| positions[it].distance(positions[&EntityRef(0)]).to_bits());
        let age = |mover: &EntityRef| {
            let segment = clients[0].replica.entity(*mover).unwrap().segment();
            let was_right = |(age, truth): (usize, &BTreeMap<EntityRef, Vec3>)| {
                let seen = segment.position(&SPACE, (tick - age as u64) as f64);
                seen.distance(truth[mover]) <= MAX_ERROR
            };
            self.history.iter().enumerate().position(was_right).unwrap()
        };
        movers.into_iter().map(age).collect()
    }

    /// Runs for two seconds.
    fn watch(&mut self) -> Watched {
        let (bytes, frames) = (self.rig.clients[0].bytes, self.rig.replicator.stats().frames);
        let (mut near_age, mut far_age) = (0, 0);
        for _ in 0..2 * TICKS_PER_SECOND {
            self.run(1);
            let ages = self.ages();
            if self.rig.clients[0].replica.tick() == self.rig.tick {
                near_age = ages[..=50].iter().fold(near_age, |most, age| most.max(*age));
            }
            far_age = ages.iter().fold(far_age, |most, age| most.max(*age));
        }
        Watched {
            near_age,
            far_age,
            bytes_per_second: (self.rig.clients[0].bytes - bytes) / 2,
            frames_per_second: (self.rig.replicator.stats().frames - frames) / 2 / CLIENTS as u64,
        }
    }

    /// Gives the first client its patch.
    fn patch(&mut self) -> Result<(), NeedsFrame> {
        let client = &mut self.rig.clients[0];
        let patch = self.rig.replicator.patch(client.view)?;
        client.replica.apply_patch(&patch).unwrap();
        Ok(())
    }

    /// A far mover's hp changes in one tick after another, and only every other change is patched.
    /// The first client must have each patched value at once, and never go back to an older one.
    fn assert_patches_last(&mut self) {
        let far = self.rig.positions[&EntityRef(0)] + at(40.0, 0.0);
        let victim = self.rig.spawn(far, true);
        self.rig.set_hp(victim, 1);
        assert_eq!(self.patch(), Err(NeedsFrame), "it has yet to enter");
        self.run(TICKS_PER_SECOND);

        let mut newest = 1;
        for hp in 2..=50 {
            self.rig.set_hp(victim, hp);
            if hp % 2 == 0 {
                let tick = self.rig.clients[0].replica.tick();
                self.patch().unwrap();
                assert_eq!(self.rig.clients[0].replica.tick(), tick);
                newest = u32::from(hp);
                assert_eq!(self.rig.field(0, victim, "hp"), Some(newest));
            }
            self.run(1);
            assert!(self.rig.field(0, victim, "hp") >= Some(newest), "a frame undid {newest}");
        }

        // The others never hear of a value that lasts less than a tick, but this client has.
        self.rig.set_hp(victim, 99);
        self.patch().unwrap();
        self.rig.set_hp(victim, 50);
        self.run(3 * TICKS_PER_SECOND);
        assert!((0..CLIENTS).all(|client| self.rig.field(client, victim, "hp") == Some(50)));
    }

    fn degraded_ticks(&self) -> [u64; 2] {
        let stats = self.rig.replicator.stats();
        [stats.slow_far_update_ticks, stats.half_frame_rate_ticks]
    }

    fn assert_converged(&self, client: usize) {
        let states_of = |entity| self.world_states.get(&entity).copied().unwrap_or(u32::MAX);
        let (rig, avatar) = (&self.rig, EntityRef(client as u32));
        assert!(rig.clients[client].replica.entities().all(|it| rig.positions.contains_key(&it.0)));
        for (&entity, position) in &rig.positions {
            let distance = position.distance(rig.positions[&avatar]);
            let is_shared = states_of(entity) & states_of(avatar) != 0;
            match rig.seen(client, entity) {
                Some(seen) => {
                    assert!(is_shared && distance < 62.001, "{client} has {entity:?}");
                    assert!(seen.distance(*position) <= MAX_ERROR, "{client} misplaces {entity:?}");
                }
                None => assert!(!is_shared || distance > 59.999, "{client} lacks {entity:?}"),
            }
        }
    }
}

/// The greatest ages are in ticks. That of the nearest is taken only in ticks with a frame.
#[derive(Debug)]
struct Watched {
    near_age: usize,
    far_age: usize,
    bytes_per_second: usize,
    frames_per_second: u64,
}

#[test]
fn a_crowd_that_fits_its_share_of_the_budget_is_told_everything_at_once() {
    assert_eq!(Square::settled(Settings::default().bytes_per_second).watch().far_age, 0);
}

#[test]
fn a_larger_one_has_its_nearest_at_once_and_the_rest_within_a_second() {
    let mut square = Square::settled(TIGHT_BYTES_PER_SECOND);
    let seen = square.watch();
    assert!(seen.near_age == 0 && (10..=20).contains(&seen.far_age), "{seen:?}");
    assert!(seen.bytes_per_second < 8000, "{seen:?}");
    assert_eq!(square.degraded_ticks(), [0, 0]);
}

#[test]
fn beyond_the_budget_far_updates_wait_longer_and_that_is_counted() {
    let mut square = Square::settled(5800);
    let seen = square.watch();
    assert!(seen.near_age <= 1 && (21..60).contains(&seen.far_age), "{seen:?}");
    assert!(seen.bytes_per_second <= 5800, "{seen:?}");
    assert!(matches!(square.degraded_ticks(), [(40..), 0]));
}

#[test]
fn a_slow_zone_gives_up_far_updates_and_then_frames_and_recovers() {
    let mut square = Square::settled(Settings::default().bytes_per_second);
    square.apply(Action::Overrun(true));
    square.run(2 * TICKS_PER_SECOND);
    assert_eq!(square.degraded_ticks(), [0, 0]);
    let seen = square.watch();
    assert!(seen.near_age == 0 && seen.far_age > 20 && seen.frames_per_second == 20, "{seen:?}");
    assert_eq!(square.degraded_ticks(), [40, 0]);
    let seen = square.watch();
    assert!(seen.near_age == 0 && seen.far_age <= 41 && seen.frames_per_second == 10, "{seen:?}");
    assert_eq!(square.degraded_ticks(), [40, 40]);

    square.apply(Action::Overrun(false));
    square.run(30 * TICKS_PER_SECOND);
    let (degraded, seen) = (square.degraded_ticks(), square.watch());
    assert!(seen.far_age == 0 && seen.frames_per_second == 20, "{seen:?}");
    assert_eq!((square.degraded_ticks(), square.rig.clients[0].replica.resets()), (degraded, 1));
}

#[test]
fn a_zone_degrades_when_many_of_its_clients_lag_and_not_when_a_few_do() {
    for (lagging, degrades) in [(5, false), (50, true)] {
        let mut square = Square::new(1, Settings::default());
        for _ in 0..lagging {
            square.rig.join(at(250.0, 250.0));
            square.rig.clients.last_mut().unwrap().is_stalled = true;
        }
        square.run(5 * TICKS_PER_SECOND);
        assert_eq!(square.degraded_ticks() != [0, 0], degrades);
    }
}

#[test]
fn what_is_owned_always_visible_or_in_a_reply_does_not_wait() {
    let mut square = Square::settled(TIGHT_BYTES_PER_SECOND);
    let far = square.rig.positions[&EntityRef(0)] + at(45.0, 0.0);
    let [pet, boss, victim, bystander] = [(); 4].map(|()| square.rig.spawn(far, true));
    let (replicator, view) = (&mut square.rig.replicator, square.rig.clients[0].view);
    replicator.set_owner(pet, Some(view));
    replicator.entities.set_extent(boss, f32::INFINITY);
    square.run(TICKS_PER_SECOND);

    [pet, boss, bystander].into_iter().for_each(|it| square.rig.set_hp(it, 7));
    square.run(1);
    let hp = [pet, boss, bystander].map(|it| square.rig.field(0, it, "hp"));
    assert_eq!(hp, [7, 7, 0].map(Some));
    square.rig.set_hp(victim, 7);
    square.rig.replicator.hasten(view);
    square.run(1);
    assert_eq!(square.rig.field(0, victim, "hp"), Some(7));
    assert!(square.rig.replicator.holds(view, bystander));
}

#[test]
fn a_patch_overtakes_a_crowds_far_updates_and_none_of_them_undoes_it() {
    let mut square = Square::settled(TIGHT_BYTES_PER_SECOND);
    assert!(square.watch().far_age >= 10);
    square.assert_patches_last();
}

#[test]
fn a_patch_lasts_in_a_zone_that_leaves_out_every_other_frame() {
    let mut square = Square::settled(Settings::default().bytes_per_second);
    square.apply(Action::Overrun(true));
    square.run(4 * TICKS_PER_SECOND);
    assert_eq!(square.watch().frames_per_second, 10);
    square.assert_patches_last();
}

#[test]
fn a_client_that_lags_behind_a_crowd_gets_no_patch() {
    let mut square = Square::settled(TIGHT_BYTES_PER_SECOND);
    square.apply(Action::Stall(0, true));
    square.run(3 * TICKS_PER_SECOND);
    square.rig.set_hp(EntityRef(0), 7);
    assert_eq!(square.patch(), Err(NeedsFrame));
}

fn action() -> impl Strategy<Value = Action> {
    prop_oneof![
        2 => prop::sample::select(vec![15.0, 40.0, 200.0]).prop_map(Action::Scatter),
        1 => (2..20usize, 1..4u32).prop_map(|(odds, mask)| Action::Shift(odds, mask)),
        1 => (1..80usize).prop_map(Action::Replace),
        2 => (0..CLIENTS, any::<bool>()).prop_map(|(client, stalls)| Action::Stall(client, stalls)),
        1 => any::<bool>().prop_map(Action::Overrun),
        6 => (1..40usize).prop_map(Action::Run),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 12,
        ..Default::default()
    })]

    /// The rig fails at the first frame that a replica finds damaged.
    #[test]
    fn replicas_converge_after_crowds_form_move_shift_lag_and_disperse(
        seed: u8,
        bytes_per_second in 8000..40_000u32,
        actions in prop::collection::vec(action(), 10..30),
    ) {
        let mut settings = Settings { bytes_per_second, ..Settings::default() };
        settings.skip_after_ms = 300;
        settings.resync_after_ms = 2000;
        settings.close_after_ms = u32::MAX;
        let mut square = Square::new(seed, settings);
        square.rig.replicator.limits.scanned_per_tick = 200;
        square.run(2 * TICKS_PER_SECOND);
        actions.into_iter().for_each(|action| square.apply(action));

        square.rig.clients.iter_mut().for_each(|client| client.is_stalled = false);
        square.rig.run(5 * TICKS_PER_SECOND);
        (0..CLIENTS).for_each(|client| square.assert_converged(client));
    }
}
