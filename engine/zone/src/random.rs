use std::ops::RangeInclusive;

use glam::Vec2;

use crate::Scene;

/// The zone's own generator, which a replay repeats. It is seeded anew each time the zone starts,
/// and is not fit for secrets.
impl Scene {
    /// A number from 0 up to, but not including, 1.
    pub fn random(&mut self) -> f32 {
        self.rng.f32()
    }

    /// A whole number in a range, as a die gives for `1..=6`. An empty range gives its start.
    pub fn roll(&mut self, range: RangeInclusive<u32>) -> u32 {
        if range.is_empty() { *range.start() } else { self.rng.u32(range) }
    }

    /// A point of a circle, each as likely as the next.
    pub fn random_point(&mut self, centre: Vec2, radius: f32) -> Vec2 {
        let direction = Vec2::from_angle(self.random() * std::f32::consts::TAU);
        centre + direction * radius * self.random().sqrt()
    }
}
