//! How single values become bytes, and come back.

mod cursor;
mod encodable;
mod encoder;
pub(crate) mod quantize;
mod value;

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

pub use self::cursor::FrameError;
pub(crate) use self::cursor::{Cursor, Put};
pub use self::encodable::{Encodable, EntityRef};
pub(crate) use self::encodable::{Fit, Sealed};
pub(crate) use self::encoder::Encoder;
pub use self::value::Value;

/// How a field's value is packed. Quantizers take 8, 16, 24 or 32 bits, and always clamp.
///
/// Any other codec refuses a value that it cannot hold, unless its field
/// [saturates](crate::Field::saturate). Clamps are counted either way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Codec {
    /// A `bool`.
    Bool,
    /// An integer from 0 to 255.
    U8,
    /// An integer from -128 to 127.
    I8,
    /// An integer from 0 to 65,535.
    U16,
    /// An integer from -32,768 to 32,767.
    I16,
    /// An unsigned integer in four bytes.
    U32,
    /// A signed integer in four bytes.
    I32,
    /// An unsigned integer of 32 bits, in as few bytes as it needs.
    VarUint,
    /// A signed integer of 32 bits, in as few bytes as it needs.
    VarInt,
    /// An unsigned integer of 64 bits, which a JavaScript number cannot hold.
    VarUint64,
    /// A signed integer of 64 bits, which a JavaScript number cannot hold.
    VarInt64,
    /// An unsigned integer.
    Bits {
        /// From 1 to 32. It takes whole bytes.
        bits: u8,
    },
    /// An integer that stands for a name, which clients learn from the schema.
    Enum {
        /// From 1 to 32. It takes whole bytes.
        bits: u8,
        /// The name of each value.
        names: Vec<String>,
    },
    /// A float of single precision.
    F32,
    /// A float of half precision.
    F16,
    /// A float in even steps.
    Quant {
        /// The least value.
        min: f64,
        /// One step above the greatest value.
        max: f64,
        /// Its width.
        bits: u8,
    },
    /// A float from 0 to 1.
    Unorm {
        /// Its width.
        bits: u8,
    },
    /// A float from -1 to 1.
    Snorm {
        /// Its width.
        bits: u8,
    },
    /// Radians, which wrap to between -π and π.
    Angle {
        /// Its width.
        bits: u8,
    },
    /// A `Vec2`.
    Vec2 {
        /// The size of a step.
        scale: f64,
        /// The width of each component.
        bits: u8,
    },
    /// A `Vec3`.
    Vec3 {
        /// The size of a step.
        scale: f64,
        /// The width of each component.
        bits: u8,
    },
    /// A `Quat` in four bytes.
    Quat3,
    /// A tick within the last 65,535, in two bytes. An older one reads as a later one.
    TickLo,
    /// An `Option<EntityRef>`.
    EntityRef,
    /// Text.
    Str {
        /// The most bytes.
        max: u32,
    },
    /// Any number of bytes.
    Blob {
        /// The most bytes.
        max: u32,
    },
    /// A fixed number of bytes.
    Bytes {
        /// How many. At least 1.
        length: u32,
    },
    /// A list.
    List {
        /// The codec of its items, which is no list.
        of: Box<Self>,
        /// The fewest items.
        min: u32,
        /// The most items.
        max: u32,
    },
}

/// Why a codec's parameters are not allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum CodecError {
    #[error("a quantizer takes 8, 16, 24 or 32 bits")]
    QuantizerWidth,
    #[error("it takes from 1 to 32 bits")]
    BitsOutOfRange,
    #[error("an enum needs at least one name, and no more than its bits can number")]
    NameCount,
    #[error("min must be below max, and both finite")]
    EmptyRange,
    #[error("the scale must be above 0 and finite")]
    ScaleOutOfRange,
    #[error("the length must be 1 or more")]
    ZeroLength,
    #[error("a list cannot hold lists")]
    NestedList,
    #[error("min must not be above max")]
    MinAboveMax,
}

impl Codec {
    /// A [`Codec::List`] of so many items.
    pub fn list(of: Self, count: RangeInclusive<u32>) -> Self {
        Self::List { of: Box::new(of), min: *count.start(), max: *count.end() }
    }

    /// A [`Codec::Enum`] of these names.
    pub fn names(bits: u8, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::Enum { bits, names: names.into_iter().map(Into::into).collect() }
    }

    /// Every codec that passes takes a byte or more, which bounds what a frame can make a reader
    /// allocate.
    pub(crate) fn validate(&self) -> Result<(), CodecError> {
        let require = |holds: bool, error| holds.then_some(()).ok_or(error);
        let width = |bits| require(matches!(bits, 8 | 16 | 24 | 32), CodecError::QuantizerWidth);
        let positive = |number: f64| number > 0.0 && number.is_finite();
        match *self {
            Self::Bits { bits } | Self::Enum { bits, .. } if !(1..=32).contains(&bits) => {
                Err(CodecError::BitsOutOfRange)
            }
            Self::Enum { bits, ref names } => {
                require((1..=1u64 << bits).contains(&(names.len() as u64)), CodecError::NameCount)
            }
            Self::Quant { min, max, bits } => {
                width(bits).and(require(positive(max - min), CodecError::EmptyRange))
            }
            Self::Unorm { bits } | Self::Snorm { bits } | Self::Angle { bits } => width(bits),
            Self::Vec2 { scale, bits } | Self::Vec3 { scale, bits } => {
                width(bits).and(require(positive(scale), CodecError::ScaleOutOfRange))
            }
            Self::Bytes { length: 0 } => Err(CodecError::ZeroLength),
            Self::List { ref of, min, max } => {
                require(!matches!(**of, Self::List { .. }), CodecError::NestedList)?;
                require(min <= max, CodecError::MinAboveMax).and(of.validate())
            }
            _ => Ok(()),
        }
    }

    /// What an integer codec holds.
    pub(crate) fn integers(&self) -> Option<RangeInclusive<i128>> {
        let unsigned = |bits: u8| 0..=(1 << bits) - 1;
        let signed = |bits: u8| -(1 << (bits - 1))..=(1 << (bits - 1)) - 1;
        Some(match self {
            Self::U8 => unsigned(8),
            Self::U16 => unsigned(16),
            Self::U32 | Self::VarUint => unsigned(32),
            Self::VarUint64 | Self::TickLo => unsigned(64),
            Self::I8 => signed(8),
            Self::I16 => signed(16),
            Self::I32 | Self::VarInt => signed(32),
            Self::VarInt64 => signed(64),
            Self::Bits { bits } => unsigned(*bits),
            Self::Enum { names, .. } => 0..=names.len() as i128 - 1,
            _ => return None,
        })
    }

    /// The width of an integer codec that has a fixed one.
    pub(crate) fn integer_bits(&self) -> Option<u8> {
        match self {
            Self::U8 | Self::I8 => Some(8),
            Self::U16 | Self::I16 | Self::TickLo => Some(16),
            Self::U32 | Self::I32 => Some(32),
            Self::Bits { bits } | Self::Enum { bits, .. } => Some(*bits),
            _ => None,
        }
    }
}
