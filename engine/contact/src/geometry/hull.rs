use glam::Vec2;

use crate::{Separation, Shape};

/// A shape as its corners, in the order that turns from X toward Z. A circle is its centre.
pub(crate) struct Hull {
    corners: [Vec2; 4],
    /// The outward normal of the side that starts at each corner.
    normals: [Vec2; 4],
    count: usize,
}

impl Hull {
    pub(crate) fn of(shape: &Shape) -> Self {
        let of_box = |corners, axis: Vec2| Self {
            corners,
            normals: [-axis.perp(), axis, axis.perp(), -axis],
            count: 4,
        };
        match *shape {
            Shape::Box(rect) => {
                let (min, max) = (rect.min, rect.max);
                of_box([min, min.with_x(max.x), max, max.with_x(min.x)], Vec2::X)
            }
            Shape::RotatedBox { centre, half, axis } => {
                let (x, z) = (axis * half.x, axis.perp() * half.y);
                of_box([-x - z, x - z, x + z, z - x].map(|corner| centre + corner), axis)
            }
            Shape::Triangle([a, b, c]) => {
                let [ab, bc, ca] = [a - b, b - c, c - a].map(|side| side.perp().normalize());
                Self { corners: [a, b, c, a], normals: [ab, bc, ca, ab], count: 3 }
            }
            Shape::Circle { centre, .. } => {
                Self { corners: [centre; 4], normals: [Vec2::X; 4], count: 1 }
            }
        }
    }

    pub(crate) fn corners(&self) -> &[Vec2] {
        &self.corners[..self.count]
    }

    pub(crate) fn separation(&self, point: Vec2) -> Separation {
        let mut inside = Separation { distance: f32::MIN, normal: Vec2::X };
        let mut outside = Separation { distance: f32::MAX, normal: Vec2::X };
        for (side, &start) in self.corners().iter().enumerate() {
            let (end, normal) = (self.corners[(side + 1) % 4], self.normals[side]);
            let mut found = Separation { distance: normal.dot(point - start), normal };
            if found.distance > inside.distance {
                inside = found;
            }
            if found.distance <= 0.0 {
                continue;
            }
            for (corner, other) in [(start, end), (end, start)] {
                let offset = point - corner;
                if offset.dot(other - corner) < 0.0 {
                    found = Separation {
                        distance: offset.length(),
                        normal: offset.normalize_or(normal),
                    };
                }
            }
            if found.distance < outside.distance {
                outside = found;
            }
        }
        if inside.distance > 0.0 { outside } else { inside }
    }

    /// The side of this hull that all of `other` is farthest beyond.
    pub(crate) fn widest_gap(&self, other: &Self) -> Separation {
        let gaps = self.corners().iter().zip(self.normals).map(|(&start, normal)| {
            let beyond = other.corners().iter().map(|&corner| normal.dot(corner - start));
            Separation { distance: beyond.fold(f32::MAX, f32::min), normal }
        });
        gaps.max_by(|a, b| a.distance.total_cmp(&b.distance)).expect("a hull has a corner")
    }

    /// The separation from `shape` of the corner that is nearest to it.
    pub(crate) fn nearest_to(&self, shape: &Shape) -> Separation {
        let gaps = self.corners().iter().map(|&corner| shape.separation(corner));
        gaps.min_by(|a, b| a.distance.total_cmp(&b.distance)).expect("a hull has a corner")
    }
}
