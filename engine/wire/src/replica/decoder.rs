//! The reader of frames.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::codec::{Cursor, FrameError};
use crate::content::Content;
use crate::frame::{CHANGE, CLOCK, ENTER, LEAVE, OWNER, SEGMENT, TURN};
use crate::schema::Section;
use crate::{Change, Entity, EntityRef, Quantizer, Schema, Segment, Space, ZoneView};

/// What the frames have said, with no meaning given to any archetype.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Decoder {
    pub(crate) documents: BTreeMap<String, Arc<str>>,
    pub(crate) zone: ZoneView,
    pub(crate) content: Arc<Content>,
    pub(crate) tick: u64,
    /// A tick and its time.
    pub(crate) clock: (u64, u64),
    pub(crate) resets: u64,
    pub(crate) entities: FxHashMap<u32, Entity>,
    schema: Schema,
    /// Of `schema` and `content`, which a handover need not read again.
    hashes: Option<[String; 2]>,
}

/// A map's entries by number, since the order of its hashes must not show.
pub(crate) fn in_order<T>(map: &FxHashMap<u32, T>) -> impl Iterator<Item = (u32, &T)> {
    let mut entries: Vec<_> = map.iter().map(|(number, it)| (*number, it)).collect();
    entries.sort_unstable_by_key(|(number, _)| *number);
    entries.into_iter()
}

impl Decoder {
    pub(crate) fn apply(
        &mut self,
        frame: &[u8],
        changes: &mut Vec<Change>,
    ) -> Result<(), FrameError> {
        let from = &mut Cursor(frame);
        match from.varint()? {
            0 => self.reset(from, changes)?,
            gap => self.tick = self.tick.checked_add(gap).ok_or(FrameError::Invalid("tick"))?,
        }
        while !from.0.is_empty() {
            if let Some(change) = self.record(from)? {
                changes.push(change);
            }
        }
        let EntityRef(avatar) = self.zone.avatar;
        self.entities.get(&avatar).map(drop).ok_or(FrameError::UnknownEntity(avatar))
    }

    pub(crate) fn apply_patch(
        &mut self,
        patch: &[u8],
        changes: &mut Vec<Change>,
    ) -> Result<(), FrameError> {
        if Cursor(patch).varint::<u64>()? == 0 {
            return Err(FrameError::Invalid("patch"));
        }
        let (tick, clock) = (self.tick, self.clock);
        let applied = self.apply(patch, changes);
        self.tick = tick;
        self.clock = clock;
        applied
    }

    fn reset(
        &mut self,
        from: &mut Cursor<'_>,
        changes: &mut Vec<Change>,
    ) -> Result<(), FrameError> {
        let (tick, entered_ms, tick_ms) = (from.varint()?, from.varint()?, from.varint()?);
        let (name, schema, content) = (from.text()?.into(), from.text()?, from.text()?);
        let space = Space { min: from.floats()?.into(), max: from.floats()?.into(), tick_ms };
        if !space.is_sound() {
            return Err(FrameError::Invalid("space"));
        }
        let zone = ZoneView { name, space, entered_ms, avatar: EntityRef(from.varint()?) };
        let hashes = Some([schema, content].map(String::from));
        if hashes != self.hashes {
            let (schema, content): (Schema, _) = (self.document(schema)?, self.document(content)?);
            schema.validate().map_err(|error| FrameError::BadDocument(error.to_string()))?;
            self.schema = schema;
            self.content = content;
            self.hashes = hashes;
        }

        self.zone = zone;
        self.tick = tick;
        self.clock = (tick, entered_ms);
        self.resets += 1;
        changes.extend(in_order(&self.entities).map(|(number, _)| Change::Left(EntityRef(number))));
        self.entities.clear();
        Ok(())
    }

    fn document<T: serde::de::DeserializeOwned>(&self, hash: &str) -> Result<T, FrameError> {
        let json =
            self.documents.get(hash).ok_or_else(|| FrameError::UnknownDocument(hash.into()))?;
        serde_json::from_str(json).map_err(|error| FrameError::BadDocument(error.to_string()))
    }

    fn record(&mut self, from: &mut Cursor<'_>) -> Result<Option<Change>, FrameError> {
        let (kind, tick) = (from.varint()?, self.tick);
        if kind == CLOCK {
            self.clock = (tick, from.varint()?);
            return Ok(None);
        }
        let number = from.varint()?;
        let (id, unknown) = (EntityRef(number), || FrameError::UnknownEntity(number));
        if kind == ENTER {
            let layout = self.schema.layouts().get(usize::from(from.byte()?));
            let layout = layout.ok_or(FrameError::Invalid("archetype"))?;
            let segment =
                Segment::take(from, &Quantizer::new(&self.zone.space, layout.motion()), tick)?;
            let entity = Entity::take(layout.clone(), segment, from, tick)?;
            return match self.entities.insert(number, entity) {
                None => Ok(Some(Change::Entered(id))),
                Some(_) => Err(FrameError::Invalid("second entry of an entity")),
            };
        } else if kind == LEAVE {
            return self
                .entities
                .remove(&number)
                .map(|_| Some(Change::Left(id)))
                .ok_or_else(unknown);
        }

        let entity = self.entities.get_mut(&number).ok_or_else(unknown)?;
        let groups = match kind {
            TURN | SEGMENT => {
                let motion = entity.layout.motion().ok_or(FrameError::Invalid("move"))?;
                let take = if kind == TURN { Segment::take_flat } else { Segment::take };
                entity.segment = take(from, &Quantizer::new(&self.zone.space, Some(motion)), tick)?;
                return Ok(Some(Change::Moved(id)));
            }
            OWNER => (Section::Owner, from.byte()?),
            _ => match u8::try_from(kind.saturating_sub(CHANGE)) {
                Ok(mask @ 1..) => (Section::Public, mask),
                _ => return Err(FrameError::Invalid("record kind")),
            },
        };
        entity.take_groups(from, tick, groups)?;
        Ok(Some(Change::Updated(id)))
    }
}
