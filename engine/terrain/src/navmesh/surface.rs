use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::Relief;
use crate::View;

/// A convex piece of ground.
#[derive(Serialize, Deserialize)]
pub(crate) struct Surface {
    /// They turn from X toward Z.
    pub(crate) corners: Vec<Vec2>,
    pub(crate) relief: Relief,
    /// How far the level's own triangles may be above or below the relief.
    pub(crate) slack: f32,
    /// The objects that close it while any of them is solid.
    pub(crate) blockers: Vec<usize>,
}

impl Surface {
    pub(super) fn sides(&self) -> impl Iterator<Item = [Vec2; 2]> {
        let closing = self.corners.last().zip(self.corners.first()).map(|(a, b)| [*a, *b]);
        self.corners.array_windows().copied().chain(closing)
    }

    pub(super) fn contains(&self, point: Vec2) -> bool {
        let depths = || self.sides().map(|[a, b]| (b - a).perp_dot(point - a));
        // The second test fails for a polygon without area.
        depths().all(|it| it >= 0.0) && depths().any(|it| it > 0.0)
    }

    pub(super) fn nearest(&self, point: Vec2) -> Vec2 {
        if self.contains(point) {
            return point;
        }
        let candidates = self.sides().map(|side| nearest_on(side, point));
        let by_distance =
            |a: &Vec2, b: &Vec2| a.distance_squared(point).total_cmp(&b.distance_squared(point));
        candidates.min_by(by_distance).expect("a polygon has sides")
    }

    pub(super) fn area(&self) -> f32 {
        let origin = self.corners[0];
        self.sides().map(|[a, b]| (a - origin).perp_dot(b - origin)).sum::<f32>() / 2.0
    }

    pub(super) fn centre(&self) -> Vec2 {
        self.corners.iter().sum::<Vec2>() / self.corners.len() as f32
    }

    pub(super) fn bounds(&self) -> [Vec3; 2] {
        let [low, high] = self.relief.range();
        let min = self.corners.iter().copied().fold(Vec2::MAX, Vec2::min);
        let max = self.corners.iter().copied().fold(Vec2::MIN, Vec2::max);
        [Vec3::new(min.x, low - self.slack, min.y), Vec3::new(max.x, high + self.slack, max.y)]
    }

    /// The point of the level's triangles at `at`. Over a crack it is the relief's.
    pub(super) fn ground(&self, at: Vec2, view: View<'_>) -> Vec3 {
        let [low, high] = self.relief.around(at);
        let top = Vec3::new(at.x, high + self.slack, at.y);
        let hit = view.raycast(top, Vec3::NEG_Y, high - low + 2.0 * self.slack);
        // Rounding keeps a level floor at one height, whatever the ray started from.
        top.with_y(hit.map_or(low, |it| (it.point.y * 4096.0).round() / 4096.0))
    }
}

/// The point of a line segment that is nearest to `point`.
pub(super) fn nearest_on([a, b]: [Vec2; 2], point: Vec2) -> Vec2 {
    let share = (point - a).dot(b - a) / a.distance_squared(b).max(f32::MIN_POSITIVE);
    a + (b - a) * share.clamp(0.0, 1.0)
}
