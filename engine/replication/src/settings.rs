/// How long unused bytes of the budget are kept for a burst.
const BURST_MS: u32 = 250;

/// What a player sees, and how fast they are told. Lengths are in world units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// An entity enters a view within this distance on the XZ plane.
    pub view_radius: f32,
    /// It must also be within this far above or below.
    pub view_height: f32,
    /// It leaves only when it is this much further away.
    pub hysteresis: f32,
    /// How many entities may enter one view in a tick.
    pub enters_per_tick: usize,
    /// What one session may be sent about entities that it does not own.
    pub bytes_per_second: u32,
    /// The longest time between two frames.
    pub heartbeat_ms: u32,
    /// A session with an unacknowledged frame this old gets no more until it has caught up.
    pub skip_after_ms: u32,
    /// After this long it starts over with a reset frame when it has.
    pub resync_after_ms: u32,
    /// After this long it is closed.
    pub close_after_ms: u32,
    /// The memory for one zone's entities and views. See
    /// [`Entities::check_budget`](crate::Entities::check_budget).
    pub state_budget_bytes: usize,
}

impl Settings {
    /// What the byte budget allows in so long.
    pub(crate) fn bytes_in(&self, ms: u32) -> i64 {
        (i64::from(self.bytes_per_second) * i64::from(ms) / 1000).max(1)
    }

    /// The most that a view can save up.
    pub(crate) fn burst_bytes(&self, tick_ms: u32) -> i64 {
        self.bytes_in(BURST_MS.max(tick_ms))
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            view_radius: 60.0,
            view_height: f32::INFINITY,
            hysteresis: 2.0,
            enters_per_tick: 128,
            bytes_per_second: 64 << 10,
            heartbeat_ms: 2000,
            skip_after_ms: 2000,
            resync_after_ms: 8000,
            close_after_ms: 30_000,
            state_budget_bytes: 64 << 20,
        }
    }
}
