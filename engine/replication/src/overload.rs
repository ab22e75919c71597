//! Whether a zone keeps up. It is judged from the step's own inputs, so a replay judges alike.

/// A zone is judged this often, by the ticks that this time should have.
const WINDOW_MS: u32 = 2000;

/// It is overloaded if those take this many percent longer.
const SLOW_PERCENT: u64 = 10;

/// It is overloaded too if at least this many sessions lag, and they are a quarter of all. Then a
/// gateway or the network is at fault, and not a few clients.
const MANY_LAGGING: usize = 50;

/// After so many good windows in a row it takes one step back.
const RECOVERY_WINDOWS: u32 = 3;

/// What a zone gives up, in order. Each stage includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Degradation {
    #[default]
    None,
    /// Far updates wait over a second.
    FarUpdates,
    /// Views of a crowd get a frame in every other tick.
    FrameRate,
}

#[derive(Default)]
pub(crate) struct Overload {
    stage: Degradation,
    last_ms: Option<u64>,
    /// Of the present window.
    ticks: u64,
    elapsed_ms: u64,
    lagging_ticks: u64,
    good_windows: u32,
}

impl Overload {
    pub(crate) fn stage(&self) -> Degradation {
        self.stage
    }

    /// Takes a tick in which `lagging` of the zone's `sessions` were skipped.
    pub(crate) fn note(&mut self, now_ms: u64, tick_ms: u32, lagging: usize, sessions: usize) {
        // An empty zone sleeps between its steps.
        if sessions == 0 {
            *self = Self::default();
            return;
        }
        let (window_ticks, tick_ms) = (WINDOW_MS.div_ceil(tick_ms).max(20), u64::from(tick_ms));
        let gap_ms = self.last_ms.replace(now_ms).map_or(tick_ms, |it| now_ms.saturating_sub(it));
        self.ticks += 1;
        // One long pause, such as a sleep or a jump of the clock, is no overload.
        self.elapsed_ms += gap_ms.min(2 * tick_ms);
        self.lagging_ticks += u64::from(lagging >= MANY_LAGGING.max(sessions / 4));
        if self.ticks >= window_ticks.into() {
            let is_slow = 100 * self.elapsed_ms > (100 + SLOW_PERCENT) * self.ticks * tick_ms;
            self.judge(is_slow || 2 * self.lagging_ticks > self.ticks);
            self.ticks = 0;
            self.elapsed_ms = 0;
            self.lagging_ticks = 0;
        }
    }

    fn judge(&mut self, is_overloaded: bool) {
        self.good_windows = if is_overloaded { 0 } else { self.good_windows + 1 };
        if is_overloaded {
            self.stage = match self.stage {
                Degradation::None => Degradation::FarUpdates,
                _ => Degradation::FrameRate,
            };
        } else if self.good_windows == RECOVERY_WINDOWS {
            self.good_windows = 0;
            self.stage = match self.stage {
                Degradation::FrameRate => Degradation::FarUpdates,
                _ => Degradation::None,
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rare_steps_are_overload_only_in_a_zone_with_players() {
        for (sessions, stage) in [(0, Degradation::None), (1, Degradation::FrameRate)] {
            let mut overload = Overload::default();
            (0..100).for_each(|second| overload.note(1000 * second, 50, 0, sessions));
            assert_eq!(overload.stage(), stage);
        }
    }
}
