//! How high gravity lets an avatar be.

use zoned_content::ReportSettings;

/// A jump may begin this long after the last report from the ground, in seconds.
const LATE_TAKE_OFF: f32 = 0.15;

/// An avatar's time in the air. Reports do not say when they were made, so it is measured twice: by
/// the zone's clock, which bounds hovering, and by the way covered, which bounds a jump's reach.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::sim) struct Flight {
    /// Since the last tick in which something held it up.
    seconds: f32,
    /// The least time that its way through the air can have taken.
    travel_seconds: f32,
    /// How far below its footing it has been.
    depth: f32,
}

impl Flight {
    pub(in crate::sim) fn wait(&mut self, seconds: f32) {
        self.seconds += seconds;
    }

    /// Notes a move by `distance` at no more than `speed`, to `height` above its footing.
    pub(in crate::sim) fn travel(&mut self, distance: f32, speed: f32, height: f32) {
        self.travel_seconds += distance / speed.max(f32::EPSILON);
        self.depth = self.depth.max(-height);
    }

    /// The most that it may be above its footing, had it made the highest jump from there.
    pub(super) fn ceiling(&self, rules: &ReportSettings) -> f32 {
        let by_clock = self.seconds - rules.burst_ms as f32 / 1000.0;
        let seconds = by_clock.max(self.travel_seconds - LATE_TAKE_OFF);
        let falling = (seconds - (2.0 * rules.jump_height / rules.gravity).sqrt()).max(0.0);
        let fallen = self.depth.max(rules.gravity * falling * falling / 2.0);
        rules.jump_height - fallen + rules.tolerance
    }
}
