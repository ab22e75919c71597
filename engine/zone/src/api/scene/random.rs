use std::ops::RangeInclusive;

use glam::Vec2;

use super::Scene;
use crate::sim::Random;

/// # Random numbers
///
/// These come from the zone's own generator, which a replay repeats. It is seeded anew each time the
/// zone starts, and is not fit for secrets. A hook that comes again after a crash draws the numbers that
/// it drew the first time.
impl Scene {
    /// A number from 0 up to, but not including, 1.
    pub fn random(&mut self) -> f32 {
        self.generator().fraction()
    }

    /// A whole number in a range, as a die gives for `1..=6`. An empty range gives its start.
    pub fn roll(&mut self, range: RangeInclusive<u32>) -> u32 {
        self.generator().roll(range)
    }

    /// A point of a circle, each as likely as the next.
    pub fn random_point(&mut self, centre: Vec2, radius: f32) -> Vec2 {
        self.generator().point(centre, radius)
    }

    fn generator(&mut self) -> &mut Random {
        self.requests.journal_mut().hook_random().unwrap_or(self.sim.random_mut())
    }
}
