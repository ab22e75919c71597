use glam::Vec2;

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

/// A convex footprint. The sweep needs nothing of it but [`Shape::separation`].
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
}

/// Where a point is in relation to a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Separation {
    /// The distance to the outline, negative inside.
    pub distance: f32,
    /// The unit direction in which that distance grows fastest.
    pub normal: Vec2,
}

impl Shape {
    /// The smallest rectangle around the shape.
    pub fn bounds(&self) -> Rect {
        match *self {
            Self::Box(rect) => rect,
            Self::Circle { centre, radius } => Rect::around(centre, Vec2::splat(radius)),
        }
    }

    /// How far `point` is from the outline, and in which direction.
    pub fn separation(&self, point: Vec2) -> Separation {
        match *self {
            Self::Box(rect) => box_separation(rect, point),
            Self::Circle { centre, radius } => Separation {
                distance: point.distance(centre) - radius,
                normal: (point - centre).normalize_or(Vec2::X),
            },
        }
    }
}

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
