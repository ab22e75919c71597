//! The quantizers. Their arithmetic is f64 in a fixed order, so that clients in any language agree
//! with the server to the bit.

use glam::{Vec2, Vec3};

const POSITION_STEPS: f64 = (1 << 24) as f64;
const VELOCITY_LIMIT: f64 = i16::MAX as f64;

/// The ranges over which a zone's positions and velocities are quantized.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Space {
    /// The lowest position on each axis.
    pub min: Vec3,
    /// The highest position on each axis.
    pub max: Vec3,
    /// The highest speed along an axis, in units a second.
    pub max_speed: f32,
    /// The length of a tick.
    pub tick_ms: u32,
}

impl Space {
    pub(crate) fn encode_position(&self, position: Vec3) -> [u32; 3] {
        [0, 1, 2].map(|axis| {
            let steps = (f64::from(position[axis]) - f64::from(self.min[axis])) / self.step(axis);
            steps.round().clamp(0.0, POSITION_STEPS - 1.0) as u32
        })
    }

    pub(crate) fn decode_position(&self, code: [u32; 3]) -> Vec3 {
        Vec3::from([0, 1, 2].map(|axis| {
            (f64::from(self.min[axis]) + f64::from(code[axis]) * self.step(axis)) as f32
        }))
    }

    pub(crate) fn encode_velocity(&self, velocity: Vec2) -> [i16; 2] {
        velocity.to_array().map(|speed| {
            (f64::from(speed) / self.velocity_scale())
                .round()
                .clamp(-VELOCITY_LIMIT, VELOCITY_LIMIT) as i16
        })
    }

    pub(crate) fn decode_velocity(&self, code: [i16; 2]) -> Vec2 {
        Vec2::from(code.map(|code| (f64::from(code) * self.velocity_scale()) as f32))
    }

    pub(crate) fn tick_s(&self) -> f32 {
        self.tick_ms as f32 / 1000.0
    }

    fn step(&self, axis: usize) -> f64 {
        (f64::from(self.max[axis]) - f64::from(self.min[axis])) / POSITION_STEPS
    }

    fn velocity_scale(&self) -> f64 {
        f64::from(self.max_speed) / VELOCITY_LIMIT
    }
}

/// The latest tick up to `frame_tick` whose low 16 bits are `low`.
pub(crate) fn decode_tick(low: u16, frame_tick: u64) -> u64 {
    frame_tick.saturating_sub(u64::from((frame_tick as u16).wrapping_sub(low)))
}
