//! What an upright body can do among the triangles, wherever the navigation mesh is.
//!
//! A body is stopped by its *core*: a capsule that is slimmer than the body and starts a stair's
//! height above its feet. So every character controller of the body's size fits wherever it has
//! really been, and stairs need no special case.

use glam::{Vec3, Vec3Swizzles};
use parry3d::math::Vector;
use parry3d::shape::SupportMap;

use crate::mesh::{bounds_of, normal, vector};
use crate::view::{intersect, nearest_point};
use crate::{Limits, Size, View};

/// The widths of a core, as shares of the body's. The server may put a body nearer to a wall than the
/// first allows, and the body then moves with the widest one that fits.
const CORE_SHARES: [f32; 3] = [0.7, 0.35, 0.05];

/// The share of a body's height that its core reaches up to.
const CORE_HEIGHT: f32 = 0.9;

/// A triangle whose unit normal has less Y than this is a wall, and holds nobody up.
const MIN_SUPPORT_Y: f32 = 0.2;

/// A navigation mesh rounds heights, and so leads over stairs that are this much too high.
const STAIR_ROUNDING: f32 = 0.15;

/// A ledge that is narrower than this holds nobody up.
const MIN_LEDGE: f32 = 0.1;

/// The gap that character controllers keep to what they touch.
const CONTROLLER_SKIN: f32 = 0.08;

/// One size of body among the triangles that it meets.
#[derive(Clone, Copy)]
pub struct Probe<'a> {
    pub(crate) view: View<'a>,
    pub(crate) size: Size,
    pub(crate) step: f32,
    min_normal_y: f32,
}

/// What holds a body up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Support {
    /// Its height.
    pub y: f32,
    /// Whether it is gentle enough to walk up.
    pub is_walkable: bool,
}

/// All the space that a core passes through, measured from the feet at the start of the way.
struct SweptCore {
    bottom: Vec3,
    length: Vec3,
    way: Vec3,
    radius: f32,
}

impl<'a> Probe<'a> {
    /// A body of `size` among the triangles of `view`.
    pub fn new(view: View<'a>, size: Size, limits: &Limits) -> Self {
        let step = limits.step_height.min(size.height / 2.0);
        Self { view, size, step, min_normal_y: limits.min_normal_y() }
    }

    /// The triangles that it meets.
    pub fn view(&self) -> View<'a> {
        self.view
    }

    /// Its size.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The highest stair that it takes.
    pub fn step_height(&self) -> f32 {
        self.step
    }

    /// Whether no triangle cuts through the middle of a body at `feet`.
    pub fn has_room(&self, feet: Vec3) -> bool {
        [feet, feet + Vec3::Y * STAIR_ROUNDING]
            .iter()
            .any(|it| self.is_clear(*it, *it, CORE_SHARES[2]))
    }

    /// Whether a body can go straight from one place to another.
    pub fn can_go_straight(&self, from: Vec3, to: Vec3) -> bool {
        self.is_clear(from, to, CORE_SHARES[0]) || self.can_go_by(from, to, [from].into_iter())
    }

    /// The same, or else round one corner. Two samples of a curved way may have a wall's corner or
    /// a ledge between them.
    pub fn can_go(&self, from: Vec3, to: Vec3) -> bool {
        let (middle, way) = (from.midpoint(to), to - from);
        let aside = Vec3::new(way.z, 0.0, -way.x) / 2.0;
        let hop = Vec3::Y * aside.length().min(self.step);
        let corners = [from, from.with_y(to.y), to.with_y(from.y), middle + aside, middle - aside];
        self.is_clear(from, to, CORE_SHARES[0])
            || self.can_go_by(from, to, corners.into_iter().chain([middle + hop]))
    }

    /// What holds up a body at `feet`, from a stair's height above them to `depth` below. Ground
    /// that can be walked on comes first.
    pub fn support(&self, feet: Vec3, depth: f32) -> Option<Support> {
        let beneath = self.view.raycast(feet + Vec3::Y * self.step, Vec3::NEG_Y, self.step + depth);
        if let Some(hit) = beneath.filter(|it| it.normal.y >= self.min_normal_y) {
            return Some(Support { y: hit.point.y, is_walkable: true });
        }
        // A body also stands with its rim on a ledge, or leans on a steep slope.
        let radius = self.size.radius;
        let (centre, reach) = (feet + Vec3::Y * radius.min(self.step), radius + CONTROLLER_SKIN);
        let area = [(feet - reach).with_y(feet.y - depth), (feet + reach).with_y(centre.y)];
        let mut best = beneath.map(|it| Support { y: it.point.y, is_walkable: false });
        self.view.any(area, |triangle| {
            let upright = normal(triangle).y;
            let is_walkable = upright >= self.min_normal_y;
            if upright >= MIN_SUPPORT_Y {
                let point = nearest_point(triangle, centre);
                let is_under = (area[0].y..centre.y).contains(&point.y)
                    && point.xz().distance(feet.xz()) <= if is_walkable { radius } else { reach };
                if is_under
                    && best.is_none_or(|it| (it.is_walkable, it.y) < (is_walkable, point.y))
                    && self.is_open_above(point, feet)
                {
                    best = Some(Support { y: point.y, is_walkable });
                }
            }
            false
        });
        best
    }

    /// The height at which a body that is dropped at `feet` lands, if anything is below it.
    pub fn ground_below(&self, feet: Vec3) -> Option<f32> {
        let depth = feet.y - self.view.mesh.bounds()[0].y + self.step;
        let beneath = self.view.raycast(feet + Vec3::Y * self.step, Vec3::NEG_Y, self.step + depth);
        let depth = beneath.map_or(depth, |it| (feet.y - it.point.y).max(0.0) + 0.01);
        self.support(feet, depth).map(|it| it.y)
    }

    /// Whether `feet` are more than `depth` under a surface, and so within the ground.
    pub fn is_sunk(&self, feet: Vec3, depth: f32) -> bool {
        let top = feet + Vec3::Y * self.step;
        depth < self.step && self.view.raycast(top, Vec3::NEG_Y, self.step - depth).is_some()
    }

    /// Whether a ledge has room for the rim of a body at `feet`. The top of a block that another
    /// block stands on has none.
    fn is_open_above(&self, ledge: Vec3, feet: Vec3) -> bool {
        let axis = feet.with_y(ledge.y + self.step);
        let (way, length) = (ledge - feet).with_y(0.0).normalize_and_length();
        length == 0.0 || self.view.raycast(axis, way, length + MIN_LEDGE).is_none()
    }

    fn can_go_by(&self, from: Vec3, to: Vec3, mut corners: impl Iterator<Item = Vec3>) -> bool {
        let Some(share) = CORE_SHARES.into_iter().find(|it| self.is_clear(from, from, *it)) else {
            // A mesh has appeared around the body, which may leave on the side that it is on.
            let (way, length) = (to - from).normalize_and_length();
            let middle = from + Vec3::Y * self.size.height / 2.0;
            return length == 0.0 || self.view.raycast(middle, way, length).is_none();
        };
        corners.any(|it| self.is_clear(from, it, share) && self.is_clear(it, to, share))
    }

    fn is_clear(&self, from: Vec3, to: Vec3, share: f32) -> bool {
        let span = self.size.height * CORE_HEIGHT - self.step;
        let radius = (self.size.radius * share).min(span / 2.0);
        let (bottom, length) = (Vec3::Y * (self.step + radius), Vec3::Y * (span - 2.0 * radius));
        let core = SweptCore { bottom, length, way: to - from, radius };
        let [min, max] = bounds_of(&[from + bottom, to + bottom]);
        !self.view.any([min - radius, max + length + radius], |triangle| {
            let triangle = triangle.map(|it| it - from);
            // Most triangles that are near have the whole core on one side of their plane.
            let front = normal(&triangle);
            let is_cut = [front, -front].map(|it| core.furthest(it).dot(it) > triangle[0].dot(it));
            is_cut == [true; 2] && intersect(&core, &triangle)
        })
    }
}

impl SweptCore {
    fn furthest(&self, direction: Vec3) -> Vec3 {
        let along = |edge: Vec3| if edge.dot(direction) > 0.0 { edge } else { Vec3::ZERO };
        let rim = direction.normalize_or_zero() * self.radius;
        self.bottom + along(self.length) + along(self.way) + rim
    }
}

impl SupportMap for SweptCore {
    fn local_support_point(&self, direction: Vector) -> Vector {
        vector(self.furthest(direction.to_array().into()))
    }
}
