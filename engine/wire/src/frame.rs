//! The frame grammar: a function that writes each record, and the reader of them all.

use glam::Vec3;

use crate::cursor::{Cursor, FrameError, Put};
use crate::{Footprint, ObjectState, ObjectView, Path, PlayerView, Segment, Space, ZoneView};

const RESET: u8 = 0;
const PLAYER: u8 = 1;
const OBJECT: u8 = 2;
const LEAVE: u8 = 3;
const MOTION: u8 = 4;
const STATE: u8 = 5;
const STEERED: u8 = 6;
const INVENTORY: u8 = 7;

const BOX: u8 = 0;
const CIRCLE: u8 = 1;

const SOLID: u8 = 1;
const INTERACTABLE: u8 = 2;

/// Starts the frame of `tick`.
pub fn begin(out: &mut Vec<u8>, tick: u64) {
    out.put_varint(tick);
}

/// Tells the client to forget its view and start on a new one.
pub fn reset(out: &mut Vec<u8>, zone: &str, space: &Space, now_ms: u64, avatar: u32) {
    out.push(RESET);
    out.put_text(zone);
    out.put_floats(&space.min.to_array());
    out.put_floats(&space.max.to_array());
    out.put_floats(&[space.max_speed]);
    out.put_varint(space.tick_ms);
    out.put_varint(now_ms);
    out.put_varint(avatar);
}

/// A player enters the view.
pub fn player(out: &mut Vec<u8>, entity: u32, name: &str, segment: &Segment) {
    out.push(PLAYER);
    out.put_varint(entity);
    out.put_text(name);
    segment.put(out);
}

/// An object enters the view. `names` are its placement id, definition id, label and kind.
pub fn object(
    out: &mut Vec<u8>,
    entity: u32,
    names: [&str; 4],
    (at, footprint, path): (Vec3, Footprint, Option<&Path>),
    state: &ObjectState<&str>,
) {
    out.push(OBJECT);
    out.put_varint(entity);
    for name in names {
        out.put_text(name);
    }
    out.put_floats(&at.to_array());
    match footprint {
        Footprint::Box(size) => {
            out.push(BOX);
            out.put_floats(&size.to_array());
        }
        Footprint::Circle(radius) => {
            out.push(CIRCLE);
            out.put_floats(&[radius]);
        }
    }
    Path::put(path, out);
    put_state(out, state);
}

/// An entity leaves the view.
pub fn leave(out: &mut Vec<u8>, entity: u32) {
    out.push(LEAVE);
    out.put_varint(entity);
}

/// A player in view begins a new segment.
pub fn motion(out: &mut Vec<u8>, entity: u32, segment: &Segment) {
    out.push(MOTION);
    out.put_varint(entity);
    segment.put(out);
}

/// An object in view has changed.
pub fn state(out: &mut Vec<u8>, entity: u32, state: &ObjectState<&str>) {
    out.push(STATE);
    out.put_varint(entity);
    put_state(out, state);
}

/// The number of the last steer that the zone applied for this player.
pub fn steered(out: &mut Vec<u8>, number: u32) {
    out.push(STEERED);
    out.put_varint(number);
}

/// All that this player carries.
pub fn inventory<'a>(out: &mut Vec<u8>, items: impl ExactSizeIterator<Item = (&'a str, u64)>) {
    out.push(INVENTORY);
    out.put_varint(items.len() as u64);
    for (item_id, count) in items {
        out.put_text(item_id);
        out.put_varint(count);
    }
}

fn put_state(out: &mut Vec<u8>, state: &ObjectState<&str>) {
    for text in [state.id, state.visual_variant, state.prompt] {
        out.put_text(text);
    }
    out.push((u8::from(state.solid) * SOLID) | (u8::from(state.interactable) * INTERACTABLE));
    out.put_varint(((state.value << 1) ^ (state.value >> 31)).cast_unsigned());
    out.put_varint(state.revision);
    out.put_varint(state.stamp_ms.unwrap_or(0));
    out.put_varint(state.respawn_at_ms.unwrap_or(0));
}

pub(crate) enum Record {
    Reset(ZoneView),
    Player(u32, PlayerView),
    Object(u32, ObjectView),
    Leave(u32),
    Motion(u32, Segment),
    State(u32, ObjectState),
    Steered(u32),
    Inventory(Vec<(String, u64)>),
}

impl Record {
    pub(crate) fn take(cursor: &mut Cursor<'_>, tick: u64) -> Result<Self, FrameError> {
        Ok(match cursor.byte()? {
            RESET => Self::Reset(take_zone(cursor)?),
            PLAYER => Self::Player(
                cursor.varint()?,
                PlayerView { name: cursor.text()?.into(), segment: Segment::take(cursor, tick)? },
            ),
            OBJECT => Self::Object(cursor.varint()?, take_object(cursor)?),
            LEAVE => Self::Leave(cursor.varint()?),
            MOTION => Self::Motion(cursor.varint()?, Segment::take(cursor, tick)?),
            STATE => Self::State(cursor.varint()?, take_state(cursor)?),
            STEERED => Self::Steered(cursor.varint()?),
            INVENTORY => {
                let count: u64 = cursor.varint()?;
                let items = (0..count).map(|_| Ok((cursor.text()?.into(), cursor.varint()?)));
                Self::Inventory(items.collect::<Result<_, _>>()?)
            }
            _ => return Err(FrameError::Invalid("record kind")),
        })
    }
}

fn take_zone(cursor: &mut Cursor<'_>) -> Result<ZoneView, FrameError> {
    Ok(ZoneView {
        name: cursor.text()?.into(),
        space: Space {
            min: cursor.floats()?.into(),
            max: cursor.floats()?.into(),
            max_speed: cursor.floats::<1>()?[0],
            tick_ms: cursor.varint()?,
        },
        entered_ms: cursor.varint()?,
        avatar: cursor.varint()?,
    })
}

fn take_object(cursor: &mut Cursor<'_>) -> Result<ObjectView, FrameError> {
    Ok(ObjectView {
        placement: cursor.text()?.into(),
        definition: cursor.text()?.into(),
        label: cursor.text()?.into(),
        kind: cursor.text()?.into(),
        at: cursor.floats()?.into(),
        footprint: match cursor.byte()? {
            BOX => Footprint::Box(cursor.floats()?.into()),
            CIRCLE => Footprint::Circle(cursor.floats::<1>()?[0]),
            _ => return Err(FrameError::Invalid("footprint")),
        },
        path: Path::take(cursor)?,
        state: take_state(cursor)?,
    })
}

fn take_state(cursor: &mut Cursor<'_>) -> Result<ObjectState, FrameError> {
    let (id, visual_variant, prompt) = (cursor.text()?, cursor.text()?, cursor.text()?);
    let (flags, zigzag): (u8, u32) = (cursor.byte()?, cursor.varint()?);
    Ok(ObjectState {
        id: id.into(),
        visual_variant: visual_variant.into(),
        prompt: prompt.into(),
        solid: flags & SOLID != 0,
        interactable: flags & INTERACTABLE != 0,
        value: (zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed(),
        revision: cursor.varint()?,
        stamp_ms: Some(cursor.varint()?).filter(|ms| *ms != 0),
        respawn_at_ms: Some(cursor.varint()?).filter(|ms| *ms != 0),
    })
}
