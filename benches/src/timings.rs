use std::time::Duration;

use cpu_time::ProcessTime;

/// The length of a tick.
pub const TICK_SECONDS: f32 = 0.05;

/// Ticks run before measuring.
pub const WARM_UP_TICKS: usize = 400;

/// Ticks measured.
pub const MEASURED_TICKS: usize = 400;

/// The two sides take turns of this many ticks: long enough to run on warm caches, and short
/// enough that a slow spell of the machine falls on both.
const TURN_TICKS: usize = 50;

/// One side of a comparison.
pub trait Side {
    /// Takes ticks that do not count.
    fn run(&mut self, ticks: usize);

    /// Takes ticks that do.
    fn measure(&mut self, ticks: usize);
}

/// Warms both sides up, and measures them in turns.
pub fn take_turns(ours: &mut impl Side, theirs: &mut impl Side) {
    ours.run(WARM_UP_TICKS);
    theirs.run(WARM_UP_TICKS);
    for _ in 0..MEASURED_TICKS / TURN_TICKS {
        ours.measure(TURN_TICKS);
        theirs.measure(TURN_TICKS);
    }
}

/// The times of ticks, or of calls.
#[derive(Default)]
pub struct Timings {
    samples_ms: Vec<f64>,
}

impl Timings {
    /// Runs one tick, and notes its CPU time.
    pub fn time(&mut self, tick: impl FnOnce()) {
        let start = ProcessTime::now();
        tick();
        self.note(start.elapsed());
    }

    /// Adds a time that was taken elsewhere.
    pub fn note(&mut self, time: Duration) {
        self.samples_ms.push(time.as_secs_f64() * 1e3);
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.samples_ms.len()
    }

    /// The time that `percent` of the ticks do not exceed.
    pub fn percentile_ms(&self, percent: usize) -> f64 {
        let mut sorted = self.samples_ms.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[(sorted.len() * percent).div_ceil(100) - 1]
    }
}
