use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::tolerances::TOUCHING;
use crate::{Heights, Shape};

/// A head-on cast converges in one step, and a graze halves its error with each.
const MAX_CAST_STEPS: usize = 32;

/// A shape extruded over a height interval.
pub(crate) struct Prism {
    pub(crate) shape: Shape,
    pub(crate) heights: Heights,
}

impl Prism {
    /// The distance from `point` to the surface, negative inside, and the direction away.
    pub(crate) fn separation(&self, point: Vec3) -> (f32, Vec3) {
        let flat = self.shape.separation(point.xz());
        let side = (flat.distance, Vec3::new(flat.normal.x, 0.0, flat.normal.y));
        let (below, above) = (self.heights.bottom() - point.y, point.y - self.heights.top());
        let cap = if below > above { (below, Vec3::NEG_Y) } else { (above, Vec3::Y) };
        if side.0 > 0.0 && cap.0 > 0.0 {
            let distance = Vec2::new(side.0, cap.0).length();
            (distance, (side.1 * side.0 + cap.1 * cap.0).normalize_or(side.1))
        } else if side.0 > cap.0 {
            side
        } else {
            cap
        }
    }

    /// How far a sphere travels along the unit `direction` until it touches, and the normal there.
    ///
    /// The distance to a convex solid is convex along a line, so Newton's method never overshoots.
    pub(crate) fn cast(
        &self,
        origin: Vec3,
        radius: f32,
        direction: Vec3,
        limit: f32,
    ) -> Option<(f32, Vec3)> {
        let mut travelled = 0.0;
        for step in 0.. {
            let (distance, normal) = self.separation(origin + direction * travelled);
            let (gap, closing) = (distance - radius, -normal.dot(direction));
            let is_leaving = step == 0 && closing <= 0.0 && gap > -TOUCHING;
            if (gap <= TOUCHING && !is_leaving) || step == MAX_CAST_STEPS {
                return Some((travelled, normal));
            }
            travelled += gap / closing;
            if closing <= 0.0 || travelled > limit {
                break;
            }
        }
        None
    }
}
