use glam::{Vec2, Vec2Swizzles, Vec4};

use crate::{Separation, Shape};

/// A box around the origin, in the form that is quickest to measure against another.
///
/// Two such boxes are measured only square to their sides. That is exact, except that it
/// understates a gap from corner to corner.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TurnedBox {
    half: Vec2,
    /// The unit direction of its own X axis.
    axis: Vec2,
}

impl TurnedBox {
    /// A box turned by `yaw` about Y: a quarter turn takes its Z axis to the world's X.
    pub(crate) fn new(half: Vec2, yaw: f32) -> Self {
        let (sin, cos) = libm::sincosf(yaw);
        Self { half, axis: Vec2::new(cos, -sin) }
    }

    pub(crate) fn at(self, centre: Vec2) -> Shape {
        Shape::RotatedBox { centre, half: self.half, axis: self.axis }
    }

    /// The gap to `other` at `offset`, negative if they overlap.
    #[inline]
    pub(crate) fn gap(&self, other: &Self, offset: Vec2) -> f32 {
        self.gaps(other, offset).max_element()
    }

    /// That gap, and the direction that takes `other` away.
    #[inline]
    pub(crate) fn separation(&self, other: &Self, offset: Vec2) -> Separation {
        let gaps = self.gaps(other, offset);
        let distance = gaps.max_element();
        let widest = gaps.cmpeq(Vec4::splat(distance)).bitmask().trailing_zeros();
        let side = [self.axis, self.axis.perp(), other.axis, other.axis.perp()][widest as usize];
        Separation { distance, normal: side * 1f32.copysign(side.dot(offset)) }
    }

    /// The gaps along this box's X and Z axes, and then along the other's.
    #[inline]
    fn gaps(&self, other: &Self, offset: Vec2) -> Vec4 {
        let (cos, sin) = (self.axis.dot(other.axis).abs(), self.axis.perp_dot(other.axis).abs());
        let reach = Vec4::from((self.half, other.half))
            + Vec4::from((other.half, self.half)) * cos
            + Vec4::from((other.half.yx(), self.half.yx())) * sin;
        let way = Vec4::from((self.axis, other.axis))
            * Vec4::new(offset.x, -offset.x, offset.x, -offset.x)
            + Vec4::from((self.axis.yx(), other.axis.yx())) * offset.y;
        way.abs() - reach
    }
}
