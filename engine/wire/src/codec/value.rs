use half::f16;

use super::cursor::{Cursor, FrameError};
use super::quantize::{decode_angle, decode_quat, limit, steps};
use crate::{Codec, EntityRef};

/// A field as a client has it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// From `Bool`.
    Bool(bool),
    /// From any integer codec, `Enum` or `TickLo`.
    Integer(i128),
    /// From a float codec or a quantizer.
    Float(f64),
    /// From `EntityRef`.
    Entity(Option<EntityRef>),
    /// From `Str`.
    Text(String),
    /// From `Blob` or `Bytes`.
    Bytes(Vec<u8>),
    /// From `List`, or the floats of `Vec2`, `Vec3` or `Quat3`.
    List(Vec<Self>),
}

impl Value {
    /// The integer, if it is one and fits `T`.
    pub fn integer<T: TryFrom<i128>>(&self) -> Option<T> {
        if let Self::Integer(integer) = self { (*integer).try_into().ok() } else { None }
    }

    /// The float, if it is one.
    pub fn float(&self) -> Option<f64> {
        if let Self::Float(float) = self { Some(*float) } else { None }
    }

    /// The text, if it is some.
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The items, or none if it is no list.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub(crate) fn take(
        codec: &Codec,
        from: &mut Cursor<'_>,
        tick: u64,
    ) -> Result<Self, FrameError> {
        const INVALID: FrameError = FrameError::Invalid("value");
        let count = |from: &mut Cursor<'_>, min, max| {
            let count: u32 = from.varint()?;
            (min..=max).contains(&count).then_some(count as usize).ok_or(INVALID)
        };
        Ok(match *codec {
            Codec::Bool => Self::Bool(from.byte()?.try_into().map_err(|_| INVALID)?),
            Codec::F32 => Self::Float(f32::from_le_bytes(from.array()?).into()),
            Codec::F16 => Self::Float(f16::from_le_bytes(from.array()?).into()),
            Codec::Quant { min, max, bits } => {
                Self::Float(min + from.unsigned(bits)? as f64 * ((max - min) / steps(bits)))
            }
            Codec::Unorm { bits } => Self::Float(from.unsigned(bits)? as f64 / (steps(bits) - 1.0)),
            Codec::Snorm { bits } => {
                Self::Float((from.signed(bits)? as f64 / limit(bits)).max(-1.0))
            }
            Codec::Angle { bits } => Self::Float(decode_angle(from.signed(bits)?, bits)),
            Codec::Vec2 { scale, bits } | Codec::Vec3 { scale, bits } => {
                let axes = if matches!(codec, Codec::Vec2 { .. }) { 0..2 } else { 0..3 };
                let axes = axes.map(|_| Ok(Self::Float(from.signed(bits)? as f64 * scale)));
                Self::List(axes.collect::<Result<_, _>>()?)
            }
            Codec::Quat3 => Self::List(decode_quat(from.unsigned(32)?).map(Self::Float).into()),
            Codec::TickLo => {
                let age = (tick as u16).wrapping_sub(u16::from_le_bytes(from.array()?));
                Self::Integer(tick.saturating_sub(age.into()).into())
            }
            Codec::EntityRef => {
                let entity = from.varint::<u64>()?.checked_sub(1).map(u32::try_from).transpose();
                Self::Entity(entity.map_err(|_| INVALID)?.map(EntityRef))
            }
            Codec::Str { max } => {
                let text = Some(from.text()?).filter(|text| text.len() <= max as usize);
                Self::Text(text.ok_or(INVALID)?.into())
            }
            Codec::Blob { max } => {
                let length = count(from, 0, max)?;
                Self::Bytes(from.bytes(length)?.into())
            }
            Codec::Bytes { length } => Self::Bytes(from.bytes(length as usize)?.into()),
            // Collecting through `Result` reserves nothing on the word of the count.
            Codec::List { ref of, min, max } => {
                let items = (0..count(from, min, max)?).map(|_| Self::take(of, from, tick));
                Self::List(items.collect::<Result<_, _>>()?)
            }
            _ => {
                let range = codec.integers().ok_or(INVALID)?;
                let integer = match (codec.integer_bits(), *range.start() < 0) {
                    (Some(bits), false) => from.unsigned(bits)?.into(),
                    (Some(bits), true) => from.signed(bits)?.into(),
                    (None, false) => from.varint()?,
                    (None, true) => {
                        from.varint().map(|zigzag: i128| zigzag >> 1 ^ -(zigzag & 1))?
                    }
                };
                Self::Integer(Some(integer).filter(|it| range.contains(it)).ok_or(INVALID)?)
            }
        })
    }
}
