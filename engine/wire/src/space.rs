use glam::{DVec3, Vec3};

use crate::Motion;
use crate::codec::quantize::{code, limit, steps};

pub(crate) const POSITION_BITS: u8 = 24;

/// A zone's extent and the length of its tick.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Space {
    /// The lowest position on each axis.
    pub min: Vec3,
    /// The highest position on each axis.
    pub max: Vec3,
    /// The length of a tick.
    pub tick_ms: u32,
}

impl Space {
    #[doc(hidden)]
    pub const fn new(min: Vec3, max: Vec3, tick_ms: u32) -> Self {
        Self { min, max, tick_ms }
    }

    /// Whether it is finite, and has some size on each axis and in time.
    #[doc(hidden)]
    pub fn is_sound(&self) -> bool {
        (self.max - self.min).is_finite() && self.min.cmplt(self.max).all() && self.tick_ms > 0
    }
}

/// Turns positions and velocities into their codes and back.
#[derive(Clone, Copy, Debug)]
pub struct Quantizer {
    min: DVec3,
    step: DVec3,
    scale: f64,
    pub(crate) velocity_bits: Option<u8>,
}

impl Quantizer {
    /// For the entities of `space` that have `motion`, or that have none.
    pub fn new(space: &Space, motion: Option<&Motion>) -> Self {
        let min = space.min.as_dvec3();
        Self {
            min,
            step: (space.max.as_dvec3() - min) / steps(POSITION_BITS),
            scale: motion.map_or(0.0, Motion::scale),
            velocity_bits: motion.map(|motion| motion.bits),
        }
    }

    /// Whether its entities move.
    #[inline]
    pub fn has_motion(&self) -> bool {
        self.velocity_bits.is_some()
    }

    /// A position outside the space is clamped to its edge.
    pub fn encode_position(&self, position: Vec3) -> [u32; 3] {
        let scaled = (position.as_dvec3() - self.min) / self.step;
        scaled.to_array().map(|axis| code(axis, 0.0, steps(POSITION_BITS) - 1.0) as u32)
    }

    /// The position that a code stands for.
    #[inline]
    pub fn decode_position(&self, [x, y, z]: [u32; 3]) -> DVec3 {
        self.min + DVec3::new(x.into(), y.into(), z.into()) * self.step
    }

    /// The code of a velocity in units a second.
    pub fn encode_velocity(&self, velocity: DVec3) -> [i32; 3] {
        let limit = self.velocity_bits.map_or(0.0, limit);
        (velocity / self.scale).to_array().map(|axis| code(axis, -limit, limit) as i32)
    }

    /// The velocity that a code stands for.
    #[inline]
    pub fn decode_velocity(&self, [x, y, z]: [i32; 3]) -> DVec3 {
        DVec3::new(x.into(), y.into(), z.into()) * self.scale
    }
}
