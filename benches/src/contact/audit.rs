//! Checks what an engine did in a tick, without the help of any engine.

use glam::Vec2;

use super::outline::Outline;
use super::scenario::{Scenario, Steering};
use crate::timings::TICK_SECONDS;

/// A body that ends this far from all else had nothing in its way.
const ALONE: f32 = 0.75;

/// A smaller distance is put down to rounding.
const TOLERANCE: f32 = 0.01;

/// What was found after the measured ticks.
#[derive(Default)]
pub struct Audit {
    /// The deepest overlap of two bodies.
    pub overlap_max: f64,
    /// The deepest that a body was in a wall.
    pub wall_overlap_max: f64,
    /// How often a body that had nothing in its way did not walk or turn as it was told.
    pub strays: usize,
    overlaps: Mean,
    speeds: Mean,
    progress: Mean,
    unreported: Mean,
}

#[derive(Default)]
struct Mean {
    sum: f64,
    weight: f64,
}

impl Mean {
    fn add(&mut self, value: f32, weight: f32) {
        self.sum += f64::from(value);
        self.weight += f64::from(weight);
    }

    fn get(&self) -> f64 {
        if self.weight > 0.0 { self.sum / self.weight } else { 0.0 }
    }
}

impl Audit {
    /// Adds a tick that took the bodies from `before` to where `scenario` has them. `is_reported`
    /// says whether the engine knows that two bodies touch, given the lower index first.
    pub fn add(
        &mut self,
        before: &[Vec2],
        steering: &Steering,
        scenario: &Scenario,
        is_reported: impl Fn(usize, usize) -> bool,
    ) {
        let mut outlines: Vec<_> = scenario.outlines().collect();
        let body_count = outlines.len();
        outlines.extend(&scenario.walls);
        let mut is_alone = vec![true; outlines.len()];
        near_pairs(&outlines, |a, b| {
            let depth = outlines[a].depth(&outlines[b]);
            is_alone[a] &= depth < -ALONE;
            is_alone[b] &= depth < -ALONE;
            if b < body_count && depth > 0.0 {
                self.overlap_max = self.overlap_max.max(depth.into());
                self.overlaps.add(depth, 1.0);
                self.unreported.add(f32::from(!is_reported(a, b)), 1.0);
            } else if a < body_count {
                self.wall_overlap_max = self.wall_overlap_max.max(depth.into());
            }
        });

        for (index, &wanted) in steering.velocities.iter().enumerate() {
            let way = scenario.poses.positions[index] - before[index];
            assert!(way.is_finite(), "a body moved by {way}");
            self.speeds.add(way.length(), TICK_SECONDS);
            self.progress.add(way.dot(wanted), wanted.length_squared() * TICK_SECONDS);
            let has_turned = steering.yaws.get(index).is_none_or(|&yaw| {
                let facing = Vec2::from_angle(scenario.poses.yaws[index]);
                facing.distance(Vec2::from_angle(yaw)) < TOLERANCE
            });
            let has_walked = way.distance(wanted * TICK_SECONDS) < TOLERANCE;
            self.strays += usize::from(is_alone[index] && !(has_walked && has_turned));
        }
    }

    /// The mean depth of the pairs of bodies that overlap.
    pub fn overlap_mean(&self) -> f64 {
        self.overlaps.get()
    }

    /// The mean speed of the bodies, in units a second.
    pub fn mean_speed(&self) -> f64 {
        self.speeds.get()
    }

    /// The share of their wanted way that the bodies made.
    pub fn progress(&self) -> f64 {
        self.progress.get()
    }

    /// The share of overlapping pairs that the engine did not report as touching.
    pub fn unreported_share(&self) -> f64 {
        self.unreported.get()
    }
}

/// Visits each pair that may be within [`ALONE`] of each other once, the lower index first.
fn near_pairs(outlines: &[Outline], mut visit: impl FnMut(usize, usize)) {
    const ROW_HEIGHT: f32 = 4.0;
    struct Entry {
        row: i32,
        is_first_row: bool,
        left: f32,
        right: f32,
        index: usize,
    }
    let mut entries = Vec::new();
    for (index, outline) in outlines.iter().enumerate() {
        let reach = outline.form.reach() + ALONE / 2.0;
        let (min, max) = (outline.centre - reach, outline.centre + reach);
        let [first, last] = [min.y, max.y].map(|z| (z / ROW_HEIGHT).floor() as i32);
        for row in first..=last {
            entries.push(Entry {
                row,
                is_first_row: row == first,
                left: min.x,
                right: max.x,
                index,
            });
        }
    }
    entries.sort_unstable_by(|a, b| a.row.cmp(&b.row).then(a.left.total_cmp(&b.left)));
    for (place, a) in entries.iter().enumerate() {
        for b in entries[place + 1..].iter().take_while(|b| b.row == a.row && b.left < a.right) {
            if a.is_first_row || b.is_first_row {
                visit(a.index.min(b.index), a.index.max(b.index));
            }
        }
    }
}
