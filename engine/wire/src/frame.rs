//! The writers of a frame's header and records. A `body` is what
//! [`Archetype::encode`](crate::Archetype::encode) made, and an `age` is in ticks.

use crate::codec::Put;
use crate::schema::{Column, Section, parts};
use crate::{Layout, Quantizer, SegmentCode, Space};

pub(crate) const ENTER: u16 = 0;
pub(crate) const LEAVE: u16 = 1;
pub(crate) const TURN: u16 = 2;
pub(crate) const SEGMENT: u16 = 3;
pub(crate) const OWNER: u16 = 4;
pub(crate) const CLOCK: u16 = 5;
/// The mask of the changed groups is added to it.
pub(crate) const CHANGE: u16 = 8;

/// What each of a zone's reset frames says about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Stage {
    /// The zone's name.
    pub zone: String,
    /// The hash of the schema's document.
    pub schema: String,
    /// The hash of the content's document.
    pub content: String,
    /// The zone's extent and tick.
    pub space: Space,
}

/// Starts a frame that is `gap` ticks after the last, which must be 1 or more.
pub fn begin(out: &mut Vec<u8>, gap: u64) {
    out.put_varint(gap);
}

/// Starts a frame that makes the client forget its view.
pub fn begin_reset(out: &mut Vec<u8>, stage: &Stage, tick: u64, now_ms: u64, avatar: u32) {
    let Stage { zone, schema, content, space } = stage;
    [0, tick, now_ms, space.tick_ms.into()].into_iter().for_each(|it| out.put_varint(it));
    [zone, schema, content].into_iter().for_each(|it| out.put_text(it));
    out.extend(
        [space.min, space.max].iter().flat_map(|it| it.to_array()).flat_map(f32::to_le_bytes),
    );
    out.put_varint(avatar);
}

/// An entity enters the view.
pub fn enter(
    out: &mut Vec<u8>,
    entity: u32,
    (archetype, layout): (u8, &Layout),
    (segment, by, age): (&SegmentCode, &Quantizer, u32),
    body: &[u8],
) {
    head(out, ENTER, entity);
    out.push(archetype);
    segment.put(out, by, age);
    copy(out, layout, body, |column| column.section != Section::Owner);
}

/// An entity leaves the view.
pub fn leave(out: &mut Vec<u8>, entity: u32) {
    head(out, LEAVE, entity);
}

/// An entity is on a new segment.
pub fn motion(out: &mut Vec<u8>, entity: u32, (segment, by, age): (&SegmentCode, &Quantizer, u32)) {
    if age == 0 && !segment.is_raised(by) {
        head(out, TURN, entity);
        segment.put_flat(out, by);
    } else {
        head(out, SEGMENT, entity);
        segment.put(out, by, age);
    }
}

/// The public groups in `mask`, which is not empty, have changed.
pub fn change(out: &mut Vec<u8>, entity: u32, layout: &Layout, mask: u8, body: &[u8]) {
    head(out, CHANGE + u16::from(mask), entity);
    copy(out, layout, body, |column| column.bit(Section::Public) & mask != 0);
}

/// The owner-only groups in `mask` have changed. With none, the player no longer owns the entity.
pub fn owner(out: &mut Vec<u8>, entity: u32, layout: &Layout, mask: u8, body: &[u8]) {
    head(out, OWNER, entity);
    out.push(mask);
    copy(out, layout, body, |column| column.bit(Section::Owner) & mask != 0);
}

/// This frame's tick is at `now_ms`.
pub fn clock(out: &mut Vec<u8>, now_ms: u64) {
    out.put_varint(CLOCK);
    out.put_varint(now_ms);
}

#[inline]
fn head(out: &mut Vec<u8>, kind: u16, entity: u32) {
    out.put_varint(kind);
    out.put_varint(entity);
}

fn copy(out: &mut Vec<u8>, layout: &Layout, body: &[u8], wanted: impl Fn(&Column) -> bool) {
    // Finding a field takes reading those before it, so the reading stops at the last one wanted.
    let count = layout.fields.iter().rposition(&wanted).map_or(0, |last| last + 1);
    for (column, bytes) in layout.fields[..count].iter().zip(parts(body)) {
        if wanted(column) {
            out.extend_from_slice(bytes);
        }
    }
}
