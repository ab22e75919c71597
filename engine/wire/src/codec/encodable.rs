//! Which Rust types each codec takes.

use std::sync::Arc;

use glam::{Quat, Vec2, Vec3};

use super::cursor::Put;
use super::encoder::Encoder;
use super::quantize::encode_quat;
use crate::Codec;

/// An entity as clients number it. The number is used again once the entity is gone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityRef(pub u32);

/// A type that a [`Field`](crate::Field) can send: `bool`, integers, floats, `Vec2`, `Vec3`,
/// `Quat`, `Option<EntityRef>`, text, and slices, arrays and vectors of those. It is sealed.
pub trait Encodable: Sealed {}

impl<T: Sealed + ?Sized> Encodable for T {}

/// How a type suits a codec.
#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    No,
    /// A 64-bit integer would lose part of its range.
    Narrows,
    Yes,
}

#[doc(hidden)]
pub trait Sealed {
    /// The codec that loses nothing, if there is one that every client can read as a plain value.
    const IMPLICIT: Option<Codec> = None;

    fn fit(codec: &Codec) -> Fit;

    fn encode(&self, codec: &Codec, encoder: &mut Encoder<'_>);
}

macro_rules! encodable {
    (
        $type:ty, $implicit:expr, $codecs:pat,
        |$value:ident, $codec:pat_param, $encoder:ident| $encode:expr
    ) => {
        impl Sealed for $type {
            const IMPLICIT: Option<Codec> = $implicit;

            fn fit(codec: &Codec) -> Fit {
                if matches!(codec, $codecs) { Fit::Yes } else { Fit::No }
            }

            fn encode(&self, $codec: &Codec, $encoder: &mut Encoder<'_>) {
                let $value = self;
                $encode
            }
        }
    };
}

macro_rules! integers {
    ($($type:ty => $implicit:expr),*) => {$(
        impl Sealed for $type {
            const IMPLICIT: Option<Codec> = $implicit;

            fn fit(codec: &Codec) -> Fit {
                let Some(range) = codec.integers() else { return Fit::No };
                let holds = [Self::MIN, Self::MAX].iter().all(|it| range.contains(&(*it as i128)));
                if holds || Self::BITS < 64 { Fit::Yes } else { Fit::Narrows }
            }

            fn encode(&self, codec: &Codec, encoder: &mut Encoder<'_>) {
                encoder.integer(codec, *self as i128);
            }
        }
    )*};
}

integers!(
    u8 => Some(Codec::U8), i8 => Some(Codec::I8), u16 => Some(Codec::U16), i16 => Some(Codec::I16),
    u32 => Some(Codec::VarUint), i32 => Some(Codec::VarInt),
    u64 => None, i64 => None, usize => None, isize => None
);

encodable!(bool, Some(Codec::Bool), Codec::Bool, |it, _, to| to.out.push((*it).into()));
encodable!(str, None, Codec::Str { .. }, |it, codec, to| to.text(codec, it));
encodable!(String, None, Codec::Str { .. }, |it, codec, to| to.text(codec, it));
encodable!(Arc<str>, None, Codec::Str { .. }, |it, codec, to| to.text(codec, it));
encodable!(
    f64,
    None,
    Codec::F32
        | Codec::F16
        | Codec::Quant { .. }
        | Codec::Unorm { .. }
        | Codec::Snorm { .. }
        | Codec::Angle { .. },
    |it, codec, to| to.float(codec, *it)
);
encodable!(Vec2, None, Codec::Vec2 { .. }, |it, codec, to| {
    it.to_array().into_iter().for_each(|axis| to.float(codec, axis.into()))
});
encodable!(Vec3, None, Codec::Vec3 { .. }, |it, codec, to| {
    it.to_array().into_iter().for_each(|axis| to.float(codec, axis.into()))
});
encodable!(Quat, None, Codec::Quat3, |it, _, to| {
    to.out.put_code(encode_quat(it.to_array().map(f64::from)), 32)
});
encodable!(Option<EntityRef>, Some(Codec::EntityRef), Codec::EntityRef, |it, _, to| {
    to.out.put_varint(it.map_or(0, |entity| u64::from(entity.0) + 1))
});

impl Sealed for f32 {
    const IMPLICIT: Option<Codec> = Some(Codec::F32);

    fn fit(codec: &Codec) -> Fit {
        f64::fit(codec)
    }

    fn encode(&self, codec: &Codec, encoder: &mut Encoder<'_>) {
        encoder.float(codec, (*self).into());
    }
}

impl<T: Sealed> Sealed for [T] {
    fn fit(codec: &Codec) -> Fit {
        match codec {
            Codec::List { of, .. } => T::fit(of),
            Codec::Blob { .. } | Codec::Bytes { .. } if T::IMPLICIT == Some(Codec::U8) => Fit::Yes,
            _ => Fit::No,
        }
    }

    fn encode(&self, codec: &Codec, encoder: &mut Encoder<'_>) {
        let of = if let Codec::List { of, .. } = codec { of } else { &Codec::U8 };
        let count = encoder.count(codec, self.len());
        self[..count].iter().for_each(|item| item.encode(of, encoder));
    }
}

impl<T: Sealed> Sealed for Vec<T> {
    fn fit(codec: &Codec) -> Fit {
        <[T]>::fit(codec)
    }

    fn encode(&self, codec: &Codec, encoder: &mut Encoder<'_>) {
        self[..].encode(codec, encoder);
    }
}

impl<T: Sealed, const N: usize> Sealed for [T; N] {
    fn fit(codec: &Codec) -> Fit {
        <[T]>::fit(codec)
    }

    fn encode(&self, codec: &Codec, encoder: &mut Encoder<'_>) {
        self[..].encode(codec, encoder);
    }
}
