use std::collections::VecDeque;
use std::ops::Range;

use crate::Settings;

/// How far a client is behind. Sockets hide a backlog, so only its acknowledgements can tell.
#[derive(Default)]
pub(crate) struct Lag {
    /// The ticks of the frames in flight, as runs of successive ones. Skipping bounds them.
    unacknowledged: VecDeque<Range<u64>>,
    state: LagState,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LagState {
    #[default]
    Current,
    /// It gets no frames, and its view notes what it is owed.
    Skipped,
    /// Its view is no longer kept.
    Abandoned,
    TooSlow,
}

impl Lag {
    pub(crate) fn sent(&mut self, tick: u64) {
        match self.unacknowledged.back_mut() {
            Some(run) if run.end == tick => run.end += 1,
            _ => self.unacknowledged.push_back(tick..tick + 1),
        }
    }

    pub(crate) fn oldest(&self) -> Option<u64> {
        self.unacknowledged.front().map(|run| run.start)
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.unacknowledged.capacity() * size_of::<Range<u64>>()
    }

    pub(crate) fn is_current(&self) -> bool {
        self.state == LagState::Current
    }

    /// A tick that was never sent belongs to the zone that the client was in before.
    pub(crate) fn acknowledge(&mut self, tick: u64) {
        if self.unacknowledged.back().is_some_and(|run| tick < run.end) {
            while self.unacknowledged.pop_front_if(|run| run.end <= tick + 1).is_some() {}
            if let Some(run) = self.unacknowledged.front_mut() {
                run.start = run.start.max(tick + 1);
            }
        }
    }

    /// Time is counted in ticks, so that a stall of the zone is not held against its clients. One
    /// that has fallen behind stays so until it has acknowledged everything.
    pub(crate) fn update(&mut self, tick: u64, tick_ms: u32, settings: &Settings) -> LagState {
        let age_ms = self.oldest().map(|oldest| (tick - oldest) * u64::from(tick_ms));
        self.state = match age_ms {
            None => LagState::Current,
            Some(ms) if ms > settings.close_after_ms.into() => LagState::TooSlow,
            Some(ms) if ms > settings.resync_after_ms.into() => LagState::Abandoned,
            Some(ms) if ms > settings.skip_after_ms.into() => self.state.max(LagState::Skipped),
            Some(_) => self.state,
        };
        self.state
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_acknowledgement_leaves_the_frames_after_it() {
        let cases = [(2, Some(3)), (3, Some(4)), (5, Some(8)), (6, Some(8)), (8, Some(9))];
        for (tick, oldest) in cases.into_iter().chain([(9, None), (u64::MAX, Some(3))]) {
            let mut lag = Lag::default();
            [3, 4, 5, 8, 9].into_iter().for_each(|it| lag.sent(it));
            lag.acknowledge(tick);
            assert_eq!(lag.oldest(), oldest, "{tick}");
        }
    }

    #[test]
    fn a_frame_in_every_tick_takes_no_more_memory_than_one() {
        let mut lag = Lag::default();
        lag.sent(0);
        let bytes = lag.heap_bytes();
        (1..10_000).for_each(|it| lag.sent(it));
        assert_eq!(lag.heap_bytes(), bytes);
    }
}
