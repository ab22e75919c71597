use glam::Vec2;

use crate::Shape;

/// An axis-aligned rectangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    /// The corner with the lowest coordinates.
    pub min: Vec2,
    /// The corner with the highest coordinates.
    pub max: Vec2,
}

impl Rect {
    /// The rectangle that reaches `half` from `centre` along each axis.
    pub fn around(centre: Vec2, half: Vec2) -> Self {
        Self { min: centre - half, max: centre + half }
    }

    /// Whether `point` is inside or on the edge.
    pub fn contains(self, point: Vec2) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.max).all()
    }

    /// Whether all of `other` is inside or on the edge.
    #[inline]
    pub(crate) fn encloses(self, other: Self) -> bool {
        (other.min.cmpge(self.min) & other.max.cmple(self.max)).all()
    }

    /// Whether the two share a point.
    #[inline]
    pub(crate) fn touches(self, other: Self) -> bool {
        (self.min.x <= other.max.x)
            & (self.min.y <= other.max.y)
            & (other.min.x <= self.max.x)
            & (other.min.y <= self.max.y)
    }

    /// This rectangle with each side moved out by `margin`.
    #[must_use]
    pub fn grown(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// Four boxes that enclose this rectangle, overlapping at the corners.
    pub fn enclosure(self) -> [Shape; 4] {
        let outer = self.grown(1.0);
        [
            Self { max: outer.max.with_x(self.min.x), ..outer },
            Self { min: outer.min.with_x(self.max.x), ..outer },
            Self { max: outer.max.with_y(self.min.y), ..outer },
            Self { min: outer.min.with_y(self.max.y), ..outer },
        ]
        .map(Shape::Box)
    }
}
