use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use super::Section;
use crate::codec::{Cursor, Encoder, Put};
use crate::{Codec, Field, Layout, Value};

/// A declared projection, which turns a `T` into a *body*: each field's length and bytes, in the
/// schema's order. Records are copied out of bodies, so nothing is encoded for each observer.
pub struct Archetype<T> {
    pub(crate) number: u8,
    pub(crate) layout: Arc<Layout>,
    pub(crate) is_static: bool,
    pub(crate) fields: Vec<Field<T>>,
}

/// How a new body differs from the last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Encoded {
    /// The mask of the public groups that changed.
    pub public: u8,
    /// The mask of the owner-only groups that changed.
    pub owner: u8,
    /// How many values were clamped.
    pub clamps: u32,
}

/// A value that its codec cannot hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the value of field {field:?} of archetype {archetype:?} does not fit its codec")]
pub struct OutOfRange {
    archetype: String,
    field: String,
}

impl<T> Archetype<T> {
    /// Its place in the schema.
    pub fn number(&self) -> u8 {
        self.number
    }

    /// Whether its entities never change.
    pub fn is_static(&self) -> bool {
        self.is_static
    }

    /// Replaces `body` with that of `state`. `before` is the entity's last body, or empty.
    ///
    /// # Errors
    /// A field that does not saturate is out of its codec's range.
    pub fn encode(
        &self,
        state: &T,
        before: &[u8],
        body: &mut Vec<u8>,
    ) -> Result<Encoded, OutOfRange> {
        body.clear();
        let (mut encoded, mut before) = (Encoded::default(), parts(before));
        for (field, column) in self.fields.iter().zip(&self.layout.fields) {
            // The field's length goes here, and nearly always takes one byte.
            body.push(0);
            let (start, old) = (body.len(), before.next());
            let mut encoder =
                Encoder { out: body, saturates: field.saturates, clamps: 0, is_refused: false };
            (field.write)(state, &column.codec, &mut encoder);
            encoded.clamps += encoder.clamps;
            if encoder.is_refused {
                let (archetype, field) = (self.layout.name.clone(), field.name.clone());
                return Err(OutOfRange { archetype, field });
            }

            if let Some((band, old)) = field.dead_band.zip(old)
                && turn(&column.codec, old, &body[start..]) <= band
            {
                body[start..].copy_from_slice(old);
            }
            if old != Some(&body[start..]) {
                encoded.public |= column.bit(Section::Public);
                encoded.owner |= column.bit(Section::Owner);
            }

            let length = body.len() - start;
            if length < 0x80 {
                body[start - 1] = length as u8;
            } else {
                body.remove(start - 1);
                body.put_varint(length as u64);
                body[start - 1..].rotate_left(length);
            }
        }
        Ok(encoded)
    }
}

/// The bytes of each field of a body.
#[inline]
pub(crate) fn parts(body: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut cursor = Cursor(body);
    std::iter::from_fn(move || {
        let length = cursor.varint().ok()?;
        cursor.bytes(length).ok()
    })
}

/// The angle between two encoded ones.
fn turn(codec: &Codec, from: &[u8], to: &[u8]) -> f64 {
    let angle = |bytes| Value::take(codec, &mut Cursor(bytes), 0).ok()?.float();
    angle(from)
        .zip(angle(to))
        .map_or(PI, |(from, to)| ((to - from + PI).rem_euclid(TAU) - PI).abs())
}
