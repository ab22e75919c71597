//! The moments at which a node's zones tick.
//!
//! A small zone's step costs less than waking the threads and writing to the sockets that it needs.
//! So a tick has a few slots, and the zones of one slot share those costs.

use std::time::{Duration, Instant};

/// A zone that moves into a slot has one tick that is shorter by up to this much.
const MAX_LENGTH: Duration = Duration::from_micros(12_500);

#[derive(Clone, Copy)]
pub(crate) struct Slots {
    origin: Instant,
    length: Duration,
}

impl Slots {
    /// Zones that have the same `origin` and `tick` have the same slots.
    pub(crate) fn new(origin: Instant, tick: Duration) -> Self {
        let count = tick.as_nanos().div_ceil(MAX_LENGTH.as_nanos()) as u32;
        // Rounded down, the slots of one tick end no later than it does.
        Self { origin, length: tick / count }
    }

    /// When the slot began that `time` lies in.
    pub(super) fn start_of(self, time: Instant) -> Instant {
        let into_slot = (time - self.origin).as_nanos() % self.length.as_nanos();
        time - Duration::from_nanos(into_slot as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zone_moves_into_a_slot_once_and_then_keeps_its_pace() {
        let origin = Instant::now();
        for tick in [5, 33, 50, 100, 999].map(Duration::from_millis) {
            let slots = Slots::new(origin, tick);
            let unaligned = origin + Duration::from_millis(1234);
            let first = slots.start_of(unaligned);
            assert!(unaligned - first < MAX_LENGTH);
            assert_eq!(slots.start_of(first + Duration::from_millis(1)), first);
            let last = (0..1000).fold(first, |due, _| slots.start_of(due + tick));
            assert!(first + tick * 1000 - last < Duration::from_micros(100), "{tick:?}");
        }
    }
}
