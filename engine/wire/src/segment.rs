use glam::{DVec3, Vec3};

use crate::codec::{Cursor, FrameError, Put};
use crate::space::POSITION_BITS;
use crate::{Quantizer, Space};

const GROUND: [usize; 2] = [0, 2];
const HEIGHT: [usize; 1] = [1];

/// A straight, even movement that a client extrapolates until the next one comes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Segment {
    /// Where it starts.
    pub origin: DVec3,
    /// In units a second.
    pub velocity: DVec3,
    /// The tick at which it starts.
    pub start: u64,
}

/// A segment's origin and velocity as they travel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SegmentCode {
    /// From [`Quantizer::encode_position`].
    pub origin: [u32; 3],
    /// From [`Quantizer::encode_velocity`].
    pub velocity: [i32; 3],
}

impl Segment {
    /// Where the entity is at `tick`, which may lie between two ticks.
    pub fn position(&self, space: &Space, tick: f64) -> Vec3 {
        let elapsed_s = (tick - self.start as f64) * f64::from(space.tick_ms) / 1000.0;
        (self.origin + self.velocity * elapsed_s).as_vec3().max(space.min).min(space.max)
    }

    /// Whether the entity stands still.
    pub fn is_at_rest(&self) -> bool {
        self.velocity == DVec3::ZERO
    }

    /// Reads what an enter or segment record holds.
    pub(crate) fn take(
        from: &mut Cursor<'_>,
        by: &Quantizer,
        tick: u64,
    ) -> Result<Self, FrameError> {
        let mut code = SegmentCode::default();
        if by.velocity_bits.is_none() {
            code.take(from, by, [0, 1, 2])?;
            return Ok(code.decode(by, tick, true));
        }
        let head: u64 = from.varint()?;
        let start = tick.checked_sub(head >> 1).ok_or(FrameError::Invalid("segment"))?;
        let is_raised = head & 1 == 1;
        code.take(from, by, GROUND)?;
        if is_raised {
            code.take(from, by, HEIGHT)?;
        }
        Ok(code.decode(by, start, is_raised))
    }

    pub(crate) fn take_flat(
        from: &mut Cursor<'_>,
        by: &Quantizer,
        tick: u64,
    ) -> Result<Self, FrameError> {
        let mut code = SegmentCode::default();
        code.take(from, by, GROUND)?;
        Ok(code.decode(by, tick, false))
    }
}

impl SegmentCode {
    /// Whether the entity stands still.
    #[inline]
    pub fn is_at_rest(&self) -> bool {
        self.velocity == [0; 3]
    }

    pub(crate) fn is_raised(&self, by: &Quantizer) -> bool {
        self.velocity[1] != 0 || by.decode_position(self.origin).y != 0.0
    }

    pub(crate) fn put(&self, out: &mut Vec<u8>, by: &Quantizer, age: u32) {
        if by.velocity_bits.is_none() {
            return self.put_axes(out, by, [0, 1, 2]);
        }
        let is_raised = self.is_raised(by);
        out.put_varint(u64::from(age) << 1 | u64::from(is_raised));
        self.put_flat(out, by);
        if is_raised {
            self.put_axes(out, by, HEIGHT);
        }
    }

    pub(crate) fn put_flat(&self, out: &mut Vec<u8>, by: &Quantizer) {
        self.put_axes(out, by, GROUND);
    }

    fn put_axes<const N: usize>(&self, out: &mut Vec<u8>, by: &Quantizer, axes: [usize; N]) {
        axes.iter().for_each(|axis| out.put_code(self.origin[*axis].into(), POSITION_BITS));
        if let Some(bits) = by.velocity_bits {
            axes.iter().for_each(|axis| out.put_code(self.velocity[*axis].into(), bits));
        }
    }

    fn take<const N: usize>(
        &mut self,
        from: &mut Cursor<'_>,
        by: &Quantizer,
        axes: [usize; N],
    ) -> Result<(), FrameError> {
        for axis in axes {
            self.origin[axis] = from.unsigned(POSITION_BITS)? as u32;
        }
        if let Some(bits) = by.velocity_bits {
            for axis in axes {
                self.velocity[axis] = from.signed(bits)? as i32;
            }
        }
        Ok(())
    }

    fn decode(&self, by: &Quantizer, start: u64, is_raised: bool) -> Segment {
        let origin = by.decode_position(self.origin);
        let origin = if is_raised { origin } else { origin.with_y(0.0) };
        Segment { origin, velocity: by.decode_velocity(self.velocity), start }
    }
}
