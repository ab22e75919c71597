/// What is left of 16 bytes after the tag and the length.
const INLINE_BYTES: usize = 14;

/// An entity's encoded fields. A short body needs no allocation.
pub(crate) enum Body {
    Inline(u8, [u8; INLINE_BYTES]),
    #[expect(clippy::box_collection, reason = "a thin pointer keeps the body at 16 bytes")]
    Spilled(Box<Vec<u8>>),
}

impl Default for Body {
    fn default() -> Self {
        Self::Inline(0, [0; INLINE_BYTES])
    }
}

impl Body {
    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        match self {
            Self::Inline(length, bytes) => &bytes[..usize::from(*length)],
            Self::Spilled(bytes) => bytes,
        }
    }

    /// Replaces the bytes, and keeps `heap_bytes` up to date.
    pub(crate) fn set(&mut self, new: &[u8], heap_bytes: &mut usize) {
        *heap_bytes -= self.heap_bytes();
        match self {
            _ if new.len() <= INLINE_BYTES => {
                let mut bytes = [0; INLINE_BYTES];
                bytes[..new.len()].copy_from_slice(new);
                *self = Self::Inline(new.len() as u8, bytes);
            }
            Self::Spilled(bytes) => new.clone_into(bytes),
            Self::Inline(..) => *self = Self::Spilled(Box::new(new.into())),
        }
        *heap_bytes += self.heap_bytes();
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        match self {
            Self::Inline(..) => 0,
            Self::Spilled(bytes) => size_of::<Vec<u8>>() + bytes.capacity(),
        }
    }
}
