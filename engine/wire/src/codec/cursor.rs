//! The primitives of the frame grammar. Fixed-width numbers are little-endian.

/// Why a frame could not be applied.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FrameError {
    /// It ends in the middle of a record.
    #[error("the frame is cut short")]
    Truncated,
    /// It holds something that the grammar does not allow.
    #[error("the frame has an invalid {0}")]
    Invalid(&'static str),
    /// It speaks of an entity that has not entered.
    #[error("the frame names the unknown entity {0}")]
    UnknownEntity(u32),
    /// It names a schema or content that has not been learned.
    #[error("the frame names the unknown document {0:?}")]
    UnknownDocument(String),
    /// The schema or content that it names cannot be read.
    #[error("the frame names an unreadable document: {0}")]
    BadDocument(String),
}

pub(crate) trait Put {
    fn put_varint(&mut self, value: impl Into<u64>);
    fn put_text(&mut self, text: &str);
    /// The low `bits` of `code`, in whole bytes.
    fn put_code(&mut self, code: i64, bits: u8);
}

impl Put for Vec<u8> {
    #[inline]
    fn put_varint(&mut self, value: impl Into<u64>) {
        let mut value = value.into();
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    fn put_text(&mut self, text: &str) {
        self.put_varint(text.len() as u64);
        self.extend(text.as_bytes());
    }

    #[inline]
    fn put_code(&mut self, code: i64, bits: u8) {
        // Writing all four and dropping the excess is quicker than a copy of unknown length.
        let end = self.len() + usize::from(bits.div_ceil(8));
        self.extend_from_slice(&(code as u32).to_le_bytes());
        self.truncate(end);
    }
}

/// The unread part of a frame.
pub(crate) struct Cursor<'a>(pub(crate) &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N], FrameError> {
        let Some((bytes, rest)) = self.0.split_first_chunk() else {
            return Err(FrameError::Truncated);
        };
        self.0 = rest;
        Ok(*bytes)
    }

    #[inline]
    pub(crate) fn byte(&mut self) -> Result<u8, FrameError> {
        self.array().map(|[byte]| byte)
    }

    #[inline]
    pub(crate) fn varint<T: TryFrom<u64>>(&mut self) -> Result<T, FrameError> {
        // Kinds, lengths and entity numbers nearly always take one byte or two.
        let (value, rest) = match *self.0 {
            [low @ ..0x80, ref rest @ ..] => (u64::from(low), rest),
            [low, high @ ..0x80, ref rest @ ..] => {
                (u64::from(low & 0x7f) | u64::from(high) << 7, rest)
            }
            _ => return self.long_varint(),
        };
        self.0 = rest;
        T::try_from(value).map_err(|_| FrameError::Invalid("number"))
    }

    fn long_varint<T: TryFrom<u64>>(&mut self) -> Result<T, FrameError> {
        let mut value = 0u128;
        for shift in (0..70).step_by(7) {
            let byte = self.byte()?;
            value |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                let fitting = u64::try_from(value).ok().and_then(|value| value.try_into().ok());
                return fitting.ok_or(FrameError::Invalid("number"));
            }
        }
        Err(FrameError::Invalid("number"))
    }

    #[inline]
    pub(crate) fn bytes(&mut self, length: usize) -> Result<&'a [u8], FrameError> {
        let Some((bytes, rest)) = self.0.split_at_checked(length) else {
            return Err(FrameError::Truncated);
        };
        self.0 = rest;
        Ok(bytes)
    }

    #[inline]
    pub(crate) fn unsigned(&mut self, bits: u8) -> Result<i64, FrameError> {
        let bytes = self.bytes(bits.div_ceil(8).into())?;
        Ok(bytes.iter().rev().fold(0, |code, byte| code << 8 | i64::from(*byte)))
    }

    #[inline]
    pub(crate) fn signed(&mut self, bits: u8) -> Result<i64, FrameError> {
        self.unsigned(bits).map(|code| super::quantize::wrap(code, bits))
    }

    pub(crate) fn text(&mut self) -> Result<&'a str, FrameError> {
        let length = self.varint()?;
        std::str::from_utf8(self.bytes(length)?).map_err(|_| FrameError::Invalid("text"))
    }

    pub(crate) fn floats<const N: usize>(&mut self) -> Result<[f32; N], FrameError> {
        let mut floats = [0.0; N];
        for float in &mut floats {
            *float = f32::from_le_bytes(self.array()?);
        }
        Ok(floats)
    }
}
