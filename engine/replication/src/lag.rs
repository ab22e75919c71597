use std::collections::VecDeque;

use crate::Settings;

/// How far a client is behind. Sockets hide a backlog, so only its acknowledgements can tell.
#[derive(Default)]
pub(crate) struct Lag {
    /// The ticks of the frames in flight. Skipping bounds them.
    unacknowledged: VecDeque<u64>,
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
        self.unacknowledged.push_back(tick);
    }

    pub(crate) fn oldest(&self) -> Option<u64> {
        self.unacknowledged.front().copied()
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.unacknowledged.capacity() * size_of::<u64>()
    }

    pub(crate) fn is_current(&self) -> bool {
        self.state == LagState::Current
    }

    /// A tick that was never sent belongs to the zone that the client was in before.
    pub(crate) fn acknowledge(&mut self, tick: u64) {
        if self.unacknowledged.back().is_some_and(|last| tick <= *last) {
            while self.unacknowledged.pop_front_if(|sent| *sent <= tick).is_some() {}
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
