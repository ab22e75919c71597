use cpu_time::ProcessTime;

/// The length of a tick.
pub const TICK_SECONDS: f32 = 0.05;

/// Ticks run before measuring.
pub const WARM_UP_TICKS: usize = 400;

/// Ticks measured.
pub const MEASURED_TICKS: usize = 400;

/// The two sides take turns of this many ticks: long enough to run on warm caches, and short
/// enough that a slow spell of the machine falls on both.
pub const TURN_TICKS: usize = 50;

/// The CPU time of each tick.
#[derive(Default)]
pub struct Timings {
    samples_ms: Vec<f64>,
}

impl Timings {
    /// Runs and times one tick.
    pub fn time(&mut self, tick: impl FnOnce()) {
        let start = ProcessTime::now();
        tick();
        self.samples_ms.push(start.elapsed().as_secs_f64() * 1e3);
    }

    /// The time that `percent` of the ticks do not exceed.
    pub fn percentile_ms(&self, percent: usize) -> f64 {
        let mut sorted = self.samples_ms.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[(sorted.len() * percent).div_ceil(100) - 1]
    }
}
