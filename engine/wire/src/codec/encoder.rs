use super::cursor::Put;
use super::quantize::{code, encode_angle, encode_f16, limit, steps};
use crate::Codec;

/// Writes one field. Its methods trust that the codec was checked against the value's type.
pub struct Encoder<'a> {
    pub(crate) out: &'a mut Vec<u8>,
    pub(crate) saturates: bool,
    pub(crate) clamps: u32,
    /// The value does not fit, and what was written is to be thrown away.
    pub(crate) is_refused: bool,
}

impl Encoder<'_> {
    pub(crate) fn integer(&mut self, codec: &Codec, value: i128) {
        let Some(range) = codec.integers() else { return };
        self.require(range.contains(&value));
        let value = value.clamp(*range.start(), *range.end());
        match codec.integer_bits() {
            Some(bits) => self.out.put_code(value as i64, bits),
            None if *range.start() == 0 => self.out.put_varint(value as u64),
            None => self.out.put_varint((value << 1 ^ value >> 127) as u64),
        }
    }

    pub(crate) fn float(&mut self, codec: &Codec, value: f64) {
        let (code, bits, range) = match *codec {
            Codec::F32 if value.is_nan() => return self.out.put_code(0x7fc0_0000, 32),
            Codec::F32 => return self.out.extend((value as f32).to_le_bytes()),
            Codec::F16 => return self.out.extend(encode_f16(value).to_le_bytes()),
            Codec::Angle { bits } => return self.out.put_code(encode_angle(value, bits), bits),
            Codec::Quant { min, max, bits } => {
                let step = (max - min) / steps(bits);
                (code((value - min) / step, 0.0, steps(bits) - 1.0), bits, min..=max)
            }
            Codec::Unorm { bits } => {
                let top = steps(bits) - 1.0;
                (code(value * top, 0.0, top), bits, 0.0..=1.0)
            }
            Codec::Snorm { bits } => {
                (code(value * limit(bits), -limit(bits), limit(bits)), bits, -1.0..=1.0)
            }
            Codec::Vec2 { scale, bits } | Codec::Vec3 { scale, bits } => {
                let limit = limit(bits);
                (code(value / scale, -limit, limit), bits, -limit * scale..=limit * scale)
            }
            _ => return,
        };
        self.clamps += u32::from(!range.contains(&value));
        self.out.put_code(code, bits);
    }

    pub(crate) fn text(&mut self, codec: &Codec, text: &str) {
        let Codec::Str { max } = *codec else { return };
        self.require(text.len() <= max as usize);
        self.out.put_text(&text[..text.floor_char_boundary(max as usize)]);
    }

    /// Writes a sequence's count, and returns how many items are to follow. There is nothing to
    /// make up missing items from.
    pub(crate) fn count(&mut self, codec: &Codec, count: usize) -> usize {
        let (min, max) = match *codec {
            Codec::Bytes { length } => (length, length),
            Codec::Blob { max } => (0, max),
            Codec::List { min, max, .. } => (min, max),
            _ => return 0,
        };
        self.is_refused |= count < min as usize;
        self.require(count <= max as usize);
        let count = count.min(max as usize);
        if !matches!(codec, Codec::Bytes { .. }) {
            self.out.put_varint(count as u64);
        }
        count
    }

    fn require(&mut self, fits: bool) {
        self.clamps += u32::from(!fits);
        self.is_refused |= !fits && !self.saturates;
    }
}
