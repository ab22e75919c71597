//! How long far updates wait.

/// While updates wait less than this, the zone is not degraded.
const PROMISED_DELAY_MS: u32 = 1000;

/// The delay is adjusted this often.
const WINDOW_MS: u32 = 500;

/// Up to the promised delay, far updates wait so that all updates keep to this share of a view's
/// byte budget.
const EASY_SHARE: f64 = 0.55;

/// Beyond it, they wait only to keep to this share. The rest is for entries.
const FULL_SHARE: f64 = 0.9;

/// The most that near updates take for long.
const NEAR_SHARE: f64 = 0.5;

/// The delay falls when far updates take less than this part of their room.
const SLACK: f64 = 0.9;

/// How many entities have started to wait, and how many have been put in blocks.
#[derive(Clone, Copy, Default)]
pub(super) struct Flow {
    pub(super) queued: usize,
    pub(super) sent: usize,
}

/// The bytes of updates in a frame.
#[derive(Clone, Copy, Default)]
pub(super) struct Traffic {
    pub(super) far: usize,
    pub(super) near: usize,
}

/// Chooses one delay for the zone, by the views that are sent the most.
pub(super) struct Pace {
    delay_ticks: u64,
    promised_ticks: u64,
    window_ticks: u64,
    budget_per_tick: f64,
    /// Since the last adjustment.
    ticks: u64,
    traffic: Traffic,
    flow: Flow,
}

impl Pace {
    pub(super) fn new(bytes_per_second: u32, tick_ms: u32) -> Self {
        Self {
            delay_ticks: 0,
            promised_ticks: (PROMISED_DELAY_MS / tick_ms).into(),
            window_ticks: WINDOW_MS.div_ceil(tick_ms).into(),
            budget_per_tick: f64::from(bytes_per_second) * f64::from(tick_ms) / 1000.0,
            ticks: 0,
            traffic: Traffic::default(),
            flow: Flow::default(),
        }
    }

    pub(super) fn delay_ticks(&self) -> u64 {
        self.delay_ticks
    }

    pub(super) fn is_degraded(&self) -> bool {
        self.delay_ticks > self.promised_ticks
    }

    /// Has updates wait at least twice as long as promised.
    pub(super) fn degrade(&mut self) {
        self.delay_ticks = self.delay_ticks.max(2 * self.promised_ticks).max(1);
    }

    /// Takes the heaviest of the frames that cover the last `ticks`.
    pub(super) fn note(&mut self, heaviest: Traffic, flow: Flow, ticks: u64) {
        self.ticks += ticks;
        self.traffic.far += heaviest.far;
        self.traffic.near += heaviest.near;
        self.flow.queued += flow.queued;
        self.flow.sent += flow.sent;
        let is_spent = self.traffic.far as f64 > self.budget_per_tick * self.window_ticks as f64;
        if self.ticks >= self.window_ticks || is_spent {
            let budget = self.budget_per_tick * std::mem::take(&mut self.ticks) as f64;
            let Traffic { far, near } = std::mem::take(&mut self.traffic);
            // A change of delay fills or drains the queue. What goes into it shows the lasting rate.
            let Flow { queued, sent } = std::mem::take(&mut self.flow);
            let far = far as f64 * queued as f64 / sent.max(1) as f64;
            self.delay_ticks = self.next_delay(far / budget, near as f64 / budget);
        }
    }

    /// `far` and `near` are the shares of the budget that each kind of update has taken.
    fn next_delay(&self, far: f64, near: f64) -> u64 {
        let (delay, promised) = (self.delay_ticks, self.promised_ticks);
        let [easy_room, room] = [EASY_SHARE, FULL_SHARE].map(|it| it - near.min(NEAR_SHARE));
        let stretched = |by: f64| ((delay + 1) as f64 * by).ceil() as u64 - 1;
        let shortened = delay - delay.div_ceil(8);
        if delay >= promised && far > room {
            stretched((far / room).min(2.0))
        } else if delay > promised {
            if far < SLACK * room { shortened.max(promised) } else { delay }
        } else if far > easy_room {
            stretched(far / easy_room).min(promised)
        } else if far < SLACK * easy_room {
            shortened
        } else {
            delay
        }
    }
}
