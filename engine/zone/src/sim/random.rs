use std::ops::RangeInclusive;

use glam::Vec2;

/// The zone's own generator, which a replay repeats.
pub(crate) struct Random(fastrand::Rng);

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub(crate) fn state(&self) -> u64 {
        self.0.get_seed()
    }

    pub(crate) fn fraction(&mut self) -> f32 {
        self.0.f32()
    }

    pub(crate) fn roll(&mut self, range: RangeInclusive<u32>) -> u32 {
        if range.is_empty() { *range.start() } else { self.0.u32(range) }
    }

    pub(crate) fn point(&mut self, centre: Vec2, radius: f32) -> Vec2 {
        let direction = Vec2::from_angle(self.fraction() * std::f32::consts::TAU);
        centre + direction * radius * self.fraction().sqrt()
    }
}
