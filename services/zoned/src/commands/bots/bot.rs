//! One bot's round of walking, interacting and travelling.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use fastrand::Rng;
use glam::{Vec2, Vec3Swizzles};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use zoned_client::{Client, Error, Intent};

use super::report::Tally;
use super::route;
use super::stopwatch::Stopwatch;

/// A strolling bot turns this often.
const TURN_MS: std::ops::Range<u64> = 2000..4000;

/// However short its way, a bot does not steer more often than this.
const MIN_LEG: Duration = Duration::from_millis(100);

/// How much longer than its walk a bot waits for a portal to take it.
const PORTAL_TIMEOUT: Duration = Duration::from_secs(1);

/// How long the end of a run waits for an interaction's answer.
const LAST_ANSWER: Duration = Duration::from_secs(6);

#[derive(Clone, Copy)]
pub(super) struct Habits {
    pub(super) interact_ms: u32,
    pub(super) stay_ms: u32,
    pub(super) trips: Option<u32>,
}

pub(super) struct Bot<'a> {
    client: &'a Client,
    tally: &'a Tally,
    habits: Habits,
    random: Rng,
    zone: String,
    next_interaction: Instant,
    next_trip: Instant,
}

impl<'a> Bot<'a> {
    /// Its first interaction comes at a random time, so that bots do not act in step.
    pub(super) fn new(
        client: &'a Client,
        tally: &'a Tally,
        habits: Habits,
        mut random: Rng,
    ) -> Self {
        let next_interaction = after_ms(random.u32(0..=habits.interact_ms));
        let next_trip = after_ms(random.u32(habits.stay_ms / 2..=habits.stay_ms));
        let zone = client.replica().zone().name.clone();
        Self { client, tally, habits, random, zone, next_interaction, next_trip }
    }

    pub(super) async fn play(mut self, name: String, stop: &CancellationToken) {
        let (client, tally, started) = (self.client, self.tally, Instant::now());
        tally.lock().joined += 1;
        let (is_asking, mut stopwatch) =
            (AtomicBool::new(false), Stopwatch::start(&client.replica()));
        let timing = client.wait_until(|replica| {
            stopwatch.note(replica, is_asking.load(Ordering::Relaxed), tally);
            false
        });
        // The report's inventory is final only if no interaction is on its way.
        let stopping = async {
            stop.cancelled().await;
            let stopped = Instant::now();
            while is_asking.load(Ordering::Relaxed) && stopped.elapsed() < LAST_ANSWER {
                sleep(Duration::from_millis(10)).await;
            }
        };
        let ending = tokio::select! {
            biased;
            Err(error) = timing => Some(error),
            () = stopping => None,
            Err(error) = self.live(&is_asking) => Some(error),
        };

        let (traffic, inventory) = (client.traffic(), client.replica().inventory().clone());
        let mut report = tally.lock();
        if let Some(error) = &ending {
            report.note_error(error);
        }
        report.played += started.elapsed();
        report.frame_bytes += traffic.frame_bytes;
        report.reconnects += traffic.lost_connections;
        report.inventories.insert(name, inventory);
    }

    async fn live(&mut self, is_asking: &AtomicBool) -> Result<Infallible, Error> {
        loop {
            self.client.wait_until(|_| true).await?;
            self.note_zone();
            let interacts = self.habits.interact_ms > 0;
            if interacts && self.next_interaction <= Instant::now() {
                self.interact(is_asking).await?;
            }
            if self.habits.trips != Some(0) && self.next_trip <= Instant::now() {
                self.travel().await;
            }

            let from = self.position();
            let to = route::stroll(&self.client.replica(), from, &mut self.random);
            let mut leg = self.head_for(to).min(Duration::from_millis(self.random.u64(TURN_MS)));
            if interacts {
                leg = leg.min(self.next_interaction.saturating_duration_since(Instant::now()));
            }
            sleep(leg.max(MIN_LEG)).await;
        }
    }

    fn note_zone(&mut self) {
        let zone = self.client.replica().zone().name.clone();
        if std::mem::replace(&mut self.zone, zone) != self.zone {
            self.habits.trips = self.habits.trips.map(|left| left.saturating_sub(1));
            self.next_trip = after_ms(self.habits.stay_ms);
        }
    }

    async fn interact(&mut self, is_asking: &AtomicBool) -> Result<(), Error> {
        // A bot that wakes late keeps its rate, so that a busy machine does not lighten the load.
        while self.next_interaction <= Instant::now() {
            self.next_interaction += Duration::from_millis(self.habits.interact_ms.into());
        }
        let from = self.position();
        let chosen = route::nearby_object(&self.client.replica(), from, &mut self.random)
            .map(|(it, walk)| (it.clone(), walk));
        let Some((object, walk)) = chosen else { return Ok(()) };
        if walk > 0.0 {
            sleep(self.head_for(from.move_towards(object.at.xz(), walk)) + MIN_LEG).await;
        }

        let (verb, asked) = (self.random.choice(&object.state.verbs), Instant::now());
        is_asking.store(true, Ordering::Relaxed);
        let answer = loop {
            match self.client.interact(&object.placement, verb.map(String::as_str)).await {
                Err(error) if error.reason() == "outcome_unknown" => {}
                answer => break answer,
            }
        };
        is_asking.store(false, Ordering::Relaxed);
        match answer {
            Ok(_) => self.tally.lock().interactions.note(asked.elapsed()),
            Err(Error::Refused(reason)) => {
                *self.tally.lock().refusals.entry(reason).or_default() += 1
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// If a wall is in the way, the bot tries again from wherever its next stroll ends.
    async fn travel(&mut self) {
        let Some(portal) = route::portal(&self.client.replica(), &mut self.random) else { return };
        let arrival = self.client.wait_until(|it| it.zone().name != self.zone);
        drop(timeout(self.head_for(portal) + PORTAL_TIMEOUT, arrival).await);
        self.note_zone();
    }

    /// Returns how long the walk takes.
    fn head_for(&self, target: Vec2) -> Duration {
        self.client.steer(Intent::Target(target));
        let speed = self.client.replica().own().speed.max(1.0);
        Duration::from_secs_f32(self.position().distance(target) / speed)
    }

    fn position(&self) -> Vec2 {
        self.client.position().xz()
    }
}

fn after_ms(ms: u32) -> Instant {
    Instant::now() + Duration::from_millis(ms.into())
}
