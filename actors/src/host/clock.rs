use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

/// A reading that is off by less than this is put down to its time in transit.
const MAX_DRIFT_MS: u64 = 20;

/// A monotonic clock that is set against the store's, so that nodes agree on deadlines.
#[derive(Debug)]
pub struct Clock {
    origin: Instant,
    origin_ms: AtomicU64,
}

impl Clock {
    /// A clock that reads `now_ms` now.
    pub fn starting_at(now_ms: u64) -> Self {
        Self { origin: Instant::now(), origin_ms: now_ms.into() }
    }

    /// When it was made.
    pub(crate) fn origin(&self) -> Instant {
        self.origin
    }

    /// Unix milliseconds.
    pub fn now_ms(&self) -> u64 {
        self.origin_ms.load(Ordering::Relaxed) + self.origin.elapsed().as_millis() as u64
    }

    /// Corrects the clock by the store's, which read `store_ms` at some time since `asked`.
    pub fn set(&self, store_ms: u64, asked: Instant) {
        let possible = store_ms..=store_ms + asked.elapsed().as_millis() as u64;
        let now_ms = self.now_ms();
        let nearest_ms = now_ms.clamp(*possible.start(), *possible.end());
        if nearest_ms.abs_diff(now_ms) > MAX_DRIFT_MS {
            let origin_ms = nearest_ms.saturating_sub(self.origin.elapsed().as_millis() as u64);
            self.origin_ms.store(origin_ms, Ordering::Relaxed);
        }
    }
}
