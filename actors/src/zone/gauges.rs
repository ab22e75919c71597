//! Measures a running zone, which itself has no clock.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use zoned_telemetry::Span;
use zoned_telemetry::metrics::{self, BoundCounter, BoundHistogram, Label, Share};
use zoned_zone::{CommitId, ReplicationStats, Settlement, StepPhase, Zone};

use crate::ending::Ending;
use crate::storage::ZoneStoreError;

/// What follows the step in a tick: deciding its new requests, starting store calls, and passing
/// messages on.
const OUTPUT: &str = "output";

const RECENT_TICKS: usize = 64;

/// By map. A node's instances share theirs, which keeps them in the processor's cache.
static SERIES: Mutex<BTreeMap<String, Arc<Series>>> = Mutex::new(BTreeMap::new());

struct Series {
    tick: BoundHistogram<f64>,
    phases: [BoundHistogram<f64>; StepPhase::NAMES.len()],
    output: BoundHistogram<f64>,
    overruns: BoundCounter<u64>,
    skipped_ticks: BoundCounter<u64>,
    /// In the order of [`totals`].
    replication: [BoundCounter<u64>; 4],
}

pub(super) struct Gauges {
    series: Arc<Series>,
    counted: [u64; 4],
    players: Share,
    inputs: Share,
    _zone: Share,
}

/// Times the phases of one tick.
pub(super) struct Stopwatch {
    series: Arc<Series>,
    started: Instant,
    last_mark: Instant,
}

/// How long a zone's latest ticks took. It has none while it sleeps.
#[derive(Default)]
pub(super) struct RecentTicks(Mutex<VecDeque<Duration>>);

/// The labels of a zone's metrics name its map, so that instances add no series.
fn template(map: &str) -> Label {
    Label::new("template", map.to_owned())
}

fn totals(stats: ReplicationStats) -> [u64; 4] {
    [stats.frames, stats.skipped_frames, stats.slow_far_update_ticks, stats.half_frame_rate_ticks]
}

impl Series {
    fn new(map: &str) -> Self {
        let metrics = metrics::get();
        let with = |key: &'static str, value: &'static str| [template(map), Label::new(key, value)];
        let phase = |name| metrics.tick_phase_duration.bind(&with("phase", name));
        let replication = [
            metrics.frames.bind(&with("outcome", "sent")),
            metrics.frames.bind(&with("outcome", "skipped")),
            metrics.ticks_degraded.bind(&with("stage", "far_updates")),
            metrics.ticks_degraded.bind(&with("stage", "frame_rate")),
        ];
        let [overruns, skipped_ticks] =
            [&metrics.tick_overruns, &metrics.ticks_skipped].map(|it| it.bind(&[template(map)]));
        // A counter that first appears at 1 shows no rise.
        replication.iter().chain([&overruns, &skipped_ticks]).for_each(|it| it.add(0));
        metrics.zone_stops.add(0, &with("reason", "crashed"));
        metrics.zones_hung.add(0, &[template(map)]);
        Self {
            tick: metrics.tick_duration.bind(&[template(map)]),
            phases: StepPhase::NAMES.map(phase),
            output: phase(OUTPUT),
            overruns,
            skipped_ticks,
            replication,
        }
    }
}

impl Gauges {
    pub(super) fn new(map: &str) -> Self {
        let metrics = metrics::get();
        let mut series = SERIES.lock();
        let mut zone = Share::of(&metrics.zones, template(map));
        zone.set(1);
        Self {
            series: series.entry(map.into()).or_insert_with(|| Series::new(map).into()).clone(),
            counted: [0; 4],
            players: Share::of(&metrics.players, template(map)),
            inputs: metrics.queue("inputs"),
            _zone: zone,
        }
    }

    pub(super) fn stopwatch(&self) -> Stopwatch {
        let now = Instant::now();
        Stopwatch { series: self.series.clone(), started: now, last_mark: now }
    }

    pub(super) fn note_step(&mut self, zone: &Zone, input_count: usize) {
        self.inputs.set(input_count);
        self.players.set(zone.player_count());
        self.count(totals(zone.replication_stats()));
    }

    fn count(&mut self, totals: [u64; 4]) {
        let before = std::mem::replace(&mut self.counted, totals);
        for index in (0..totals.len()).filter(|it| totals[*it] > before[*it]) {
            self.series.replication[index].add(totals[index] - before[index]);
        }
    }
}

impl Stopwatch {
    /// Leaves out the time that the tick has waited for a thread.
    pub(super) fn restart(&mut self) {
        self.started = Instant::now();
        self.last_mark = self.started;
    }

    pub(super) fn end_phase(&mut self, phase: StepPhase) {
        let seconds = self.lap();
        self.series.phases[phase as usize].record(seconds);
    }

    /// Returns how long the tick took.
    pub(super) fn end_tick(mut self, next_due: Instant, interval: Duration) -> Duration {
        let seconds = self.lap();
        self.series.output.record(seconds);
        if self.last_mark > next_due {
            self.series.overruns.add(1);
            self.series
                .skipped_ticks
                .add((self.last_mark - next_due).div_duration_f64(interval) as u64);
        }
        let length = self.last_mark - self.started;
        self.series.tick.record(length.as_secs_f64());
        length
    }

    fn lap(&mut self) -> f64 {
        let before = std::mem::replace(&mut self.last_mark, Instant::now());
        (self.last_mark - before).as_secs_f64()
    }
}

impl RecentTicks {
    pub(super) fn note(&self, length: Duration, falls_asleep: bool) {
        let mut ticks = self.0.lock();
        ticks.truncate(RECENT_TICKS - 1);
        if falls_asleep { ticks.clear() } else { ticks.push_front(length) }
    }

    pub(super) fn mean_and_max(&self) -> Option<(Duration, Duration)> {
        let ticks = self.0.lock();
        let max = *ticks.iter().max()?;
        Some((ticks.iter().sum::<Duration>() / ticks.len() as u32, max))
    }
}

/// Counts a batch's commits as queued until it is settled, and then records how long each took.
pub(super) struct BatchWatch {
    started: Instant,
    commits: Vec<(CommitId, Span)>,
    _queued: Share,
}

impl BatchWatch {
    pub(super) fn start(commits: Vec<(CommitId, Span)>) -> Self {
        let mut queued = metrics::get().queue("commits");
        queued.set(commits.len());
        Self { started: Instant::now(), commits, _queued: queued }
    }

    pub(super) fn end(self, settled: &Result<(CommitId, Settlement), ZoneStoreError>) {
        let seconds = self.started.elapsed().as_secs_f64();
        for (id, span) in self.commits {
            let outcome = match settled {
                Ok((_, Settlement::Unavailable)) => "unavailable",
                Ok((last, _)) if id < *last => "committed",
                // It was not tried, and is decided again.
                Ok((last, _)) if id > *last => "conflict",
                Ok((_, Settlement::Applied)) => "committed",
                Ok((_, Settlement::Repeated(_))) => "repeated",
                Ok((_, Settlement::Conflict(_))) => "conflict",
                _ => "refused",
            };
            metrics::get().commit_duration.record(seconds, &[Label::new("outcome", outcome)]);
            span.set("zoned.outcome", outcome);
            match settled {
                Ok((_, Settlement::Unavailable)) => span.fail("the store is away"),
                Err(error) => span.fail(&error.to_string()),
                Ok(_) => {}
            }
        }
    }
}

pub(crate) fn count_stop(map: &str, ending: &Ending) {
    let reason = match ending {
        Ending::Departed(_) => "departed",
        Ending::Store(ZoneStoreError::Fenced) => "fenced",
        Ending::NotOpened(_) | Ending::Store(_) => "failed",
        Ending::Crashed(_) => "crashed",
        Ending::Hung(_) => "hung",
    };
    metrics::get().zone_stops.add(1, &[template(map), Label::new("reason", reason)]);
}
