//! When steers are sent. A game may steer far more often than a gateway takes messages, so a steer
//! that comes soon after another waits, and a later one replaces it.

use std::time::Duration;

use tokio::time::Instant;

/// The least time between two steers.
const INTERVAL: Duration = Duration::from_millis(10);

/// After this many steers without a frame, the network may be holding them. They would then reach
/// the gateway all at once, which takes a burst of 500 by default.
const MAX_UNHEARD: u32 = 200;

/// The least time between two steers from then on. It adds at most 100 before a silent connection is
/// given up.
const STALLED_INTERVAL: Duration = Duration::from_millis(100);

/// The steers of one connection.
pub(crate) struct Pacing {
    /// The number of the last steer sent, which is 0 before the first.
    number: u32,
    sent_at: Option<Instant>,
    sent_since_frame: u32,
}

impl Pacing {
    pub(crate) fn new() -> Self {
        Self { number: 0, sent_at: None, sent_since_frame: 0 }
    }

    /// Whether the steer `number` was made after the last that was sent. Numbers wrap around.
    pub(crate) fn is_unsent(&self, number: u32) -> bool {
        match self.sent_at {
            Some(_) => number.wrapping_sub(self.number).cast_signed() > 0,
            None => number != 0,
        }
    }

    /// When the next steer may be sent, unless that is `now` or earlier.
    pub(crate) fn held_until(&self, now: Instant) -> Option<Instant> {
        let is_stalled = self.sent_since_frame >= MAX_UNHEARD;
        let due = self.sent_at? + if is_stalled { STALLED_INTERVAL } else { INTERVAL };
        (due > now).then_some(due)
    }

    pub(crate) fn note_sent(&mut self, number: u32, now: Instant) {
        self.number = number;
        self.sent_at = Some(now);
        self.sent_since_frame = self.sent_since_frame.saturating_add(1);
    }

    pub(crate) fn note_frame(&mut self) {
        self.sent_since_frame = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many steers are sent in 10 seconds, if one is made every millisecond.
    fn sent(has_frames: bool) -> usize {
        let (mut pacing, start) = (Pacing::new(), Instant::now());
        let is_sent = |ms: &u32| {
            let now = start + Duration::from_millis((*ms).into());
            if has_frames && ms.is_multiple_of(50) {
                pacing.note_frame();
            }
            let is_sent = pacing.held_until(now).is_none();
            if is_sent {
                pacing.note_sent(*ms, now);
            }
            is_sent
        };
        (1..=10_000).filter(is_sent).count()
    }

    #[test]
    fn a_hundred_steers_a_second_are_sent_and_fewer_once_frames_have_stopped() {
        assert_eq!([sent(true), sent(false)], [1000, 280]);
    }

    #[test]
    fn a_steer_is_never_sent_after_a_later_one() {
        let mut pacing = Pacing::new();
        assert_eq!([0, 1].map(|it| pacing.is_unsent(it)), [false, true]);
        pacing.note_sent(u32::MAX, Instant::now());
        let numbers = [u32::MAX - 1, u32::MAX, 0, 1];
        assert_eq!(numbers.map(|it| pacing.is_unsent(it)), [false, false, true, true]);
    }
}
