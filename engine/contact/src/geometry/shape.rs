use glam::Vec2;

use super::hull::Hull;
use super::turned_box::TurnedBox;
use crate::tolerances::MAX_COORDINATE;
use crate::{Error, Rect};

/// A convex area. [`Shape::polygon`] and [`Shape::tiles`] cut other areas into these.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// An axis-aligned box.
    Box(Rect),
    /// A disc.
    Circle {
        /// Its centre.
        centre: Vec2,
        /// Its radius.
        radius: f32,
    },
    /// A box at an angle, as [`Shape::rotated_box`] makes it.
    RotatedBox {
        /// Its centre.
        centre: Vec2,
        /// Half its size along its own axes.
        half: Vec2,
        /// The unit direction of its own X axis.
        axis: Vec2,
    },
    /// A triangle, its corners in the order that turns from X toward Z.
    Triangle([Vec2; 3]),
}

/// Where a point is in relation to a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Separation {
    /// The distance to the outline, negative inside.
    pub distance: f32,
    /// The unit direction in which that distance grows fastest.
    pub normal: Vec2,
}

impl Separation {
    fn reversed(self) -> Self {
        Self { normal: -self.normal, ..self }
    }

    fn less(self, radius: f32) -> Self {
        Self { distance: self.distance - radius, ..self }
    }
}

impl Shape {
    /// A box turned by `yaw` about Y: a quarter turn takes its Z axis to the world's X.
    pub fn rotated_box(centre: Vec2, half: Vec2, yaw: f32) -> Self {
        TurnedBox::new(half, yaw).at(centre)
    }

    /// Refuses a shape that is not finite, lies out of range or has a negative size.
    pub fn validate(&self) -> Result<(), Error> {
        let size = |value| Error::check("a size", value, 0.0, 4.0 * MAX_COORDINATE);
        match *self {
            Self::Box(Rect { min, max }) => {
                Error::check_corner(min)?;
                size(max.x - min.x).and(size(max.y - min.y))
            }
            Self::Circle { centre, radius } => Error::check_corner(centre).and(size(radius)),
            Self::RotatedBox { centre, half, axis } => {
                Error::check_corner(centre)?;
                Error::check("the length of a box's axis", axis.length(), 0.9999, 1.0001)?;
                size(half.x).and(size(half.y))
            }
            Self::Triangle(corners @ [a, b, c]) => {
                corners.into_iter().try_for_each(Error::check_corner)?;
                let has_area = (b - a).perp_dot(c - a) > 0.0;
                has_area.then_some(()).ok_or(Error::Polygon("must turn from X toward Z"))
            }
        }
    }

    /// The smallest rectangle around the shape.
    #[inline]
    pub fn bounds(&self) -> Rect {
        match *self {
            Self::Box(rect) => rect,
            Self::Circle { centre, radius } => Rect::around(centre, Vec2::splat(radius)),
            Self::RotatedBox { centre, half, axis } => {
                Rect::around(centre, axis.abs() * half.x + axis.perp().abs() * half.y)
            }
            Self::Triangle([a, b, c]) => Rect { min: a.min(b).min(c), max: a.max(b).max(c) },
        }
    }

    /// How far `point` is from the outline, and in which direction.
    #[inline]
    pub fn separation(&self, point: Vec2) -> Separation {
        match *self {
            Self::Box(rect) => box_separation(rect, point),
            Self::Circle { centre, radius } => Separation {
                distance: point.distance(centre) - radius,
                normal: (point - centre).normalize_or(Vec2::X),
            },
            Self::RotatedBox { centre, half, axis } => {
                let local = Vec2::new(axis.x, -axis.y).rotate(point - centre);
                let found = box_separation(Rect { min: -half, max: half }, local);
                Separation { normal: axis.rotate(found.normal), ..found }
            }
            Self::Triangle(_) => Hull::of(self).separation(point),
        }
    }

    /// How far `other` is from this shape, and the direction that takes it away. The distance of an
    /// overlap is negative: the shortest move that ends it.
    pub fn separation_of(&self, other: &Self) -> Separation {
        match (*self, *other) {
            (_, Self::Circle { centre, radius }) => self.separation(centre).less(radius),
            (Self::Circle { centre, radius }, _) => {
                other.separation(centre).less(radius).reversed()
            }
            _ => {
                let (ours, theirs) = (Hull::of(self), Hull::of(other));
                let further = |a: Separation, b: Separation| a.distance >= b.distance;
                let (a, b) = (ours.widest_gap(&theirs), theirs.widest_gap(&ours).reversed());
                let by_sides = if further(a, b) { a } else { b };
                if by_sides.distance <= 0.0 {
                    return by_sides;
                }
                let (a, b) = (theirs.nearest_to(self), ours.nearest_to(other).reversed());
                if further(a, b) { b } else { a }
            }
        }
    }

    /// How far the shape reaches along the unit `direction`, from the origin.
    pub(crate) fn extent(&self, direction: Vec2) -> f32 {
        let radius = if let Self::Circle { radius, .. } = self { *radius } else { 0.0 };
        let hull = Hull::of(self);
        hull.corners().iter().map(|it| it.dot(direction)).fold(f32::MIN, f32::max) + radius
    }

    /// This shape moved by `offset`.
    #[must_use]
    pub fn moved(&self, offset: Vec2) -> Self {
        match *self {
            Self::Box(Rect { min, max }) => {
                Self::Box(Rect { min: min + offset, max: max + offset })
            }
            Self::Circle { centre, radius } => Self::Circle { centre: centre + offset, radius },
            Self::RotatedBox { centre, half, axis } => {
                Self::RotatedBox { centre: centre + offset, half, axis }
            }
            Self::Triangle(corners) => Self::Triangle(corners.map(|corner| corner + offset)),
        }
    }
}

#[inline]
fn box_separation(rect: Rect, point: Vec2) -> Separation {
    let outside = point - point.clamp(rect.min, rect.max);
    if let Some(normal) = outside.try_normalize() {
        return Separation { distance: outside.length(), normal };
    }
    [
        (rect.min.x - point.x, Vec2::NEG_X),
        (point.x - rect.max.x, Vec2::X),
        (rect.min.y - point.y, Vec2::NEG_Y),
        (point.y - rect.max.y, Vec2::Y),
    ]
    .into_iter()
    .map(|(distance, normal)| Separation { distance, normal })
    .fold(Separation { distance: f32::MIN, normal: Vec2::X }, |nearest, side| {
        if side.distance > nearest.distance { side } else { nearest }
    })
}

#[cfg(test)]
mod tests {
    use glam::vec2;

    use super::*;

    #[test]
    fn a_box_is_measured_from_its_side_its_corner_and_within() {
        let shape = Shape::Box(Rect { min: Vec2::ZERO, max: vec2(4.0, 2.0) });
        for (point, distance, normal) in [
            (vec2(1.0, 5.0), 3.0, Vec2::Y),
            (vec2(7.0, 6.0), 5.0, vec2(0.6, 0.8)),
            (vec2(0.5, 1.0), -0.5, Vec2::NEG_X),
        ] {
            let found = shape.separation(point);
            assert_eq!(found.distance, distance);
            assert!(found.normal.abs_diff_eq(normal, 1e-6), "{found:?}");
        }
    }
}
