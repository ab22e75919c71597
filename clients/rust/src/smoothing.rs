use glam::Vec3;

const FADE_MS: f64 = 100.0;

/// A correction of more than this many seconds at top speed is a teleport, and is shown as one.
const SNAP_SECONDS: f32 = 0.25;

/// What is added to an entity's position, so that a correction shows as a glide.
#[derive(Clone, Copy, Default)]
pub(crate) struct Glide {
    error: Vec3,
    since_ms: f64,
}

impl Glide {
    pub(crate) fn offset(&self, local_ms: f64) -> Vec3 {
        self.error * (1.0 - (local_ms - self.since_ms) / FADE_MS).clamp(0.0, 1.0) as f32
    }

    /// News has moved the entity from `before` to `after`.
    pub(crate) fn correct(&mut self, [before, after]: [Vec3; 2], max_speed: f32, local_ms: f64) {
        let error = before + self.offset(local_ms) - after;
        let is_teleport = error.length() > max_speed * SNAP_SECONDS;
        *self = Self { error: if is_teleport { Vec3::ZERO } else { error }, since_ms: local_ms };
    }
}
