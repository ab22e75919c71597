use std::collections::BTreeMap;

use glam::Vec3;

use crate::cursor::{Cursor, FrameError};
use crate::frame::Record;
use crate::{ObjectView, PlayerView, ZoneView};

/// A player's view of a zone, built from frames.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Replica {
    zone: ZoneView,
    tick: u64,
    resets: u64,
    steered: u32,
    players: BTreeMap<u32, PlayerView>,
    objects: BTreeMap<u32, ObjectView>,
    inventory: BTreeMap<String, u64>,
}

impl Replica {
    /// Applies the next frame of the session.
    ///
    /// # Errors
    /// The frame is damaged or out of place. The replica is then unreliable until a reset frame.
    pub fn apply(&mut self, frame: &[u8]) -> Result<(), FrameError> {
        let mut cursor = Cursor(frame);
        self.tick = cursor.varint()?;
        while !cursor.0.is_empty() {
            self.apply_record(Record::take(&mut cursor, self.tick)?)?;
        }
        let has_avatar = self.players.contains_key(&self.zone.avatar);
        has_avatar.then_some(()).ok_or(FrameError::UnknownEntity(self.zone.avatar))
    }

    fn apply_record(&mut self, record: Record) -> Result<(), FrameError> {
        use FrameError::UnknownEntity;
        match record {
            Record::Reset(zone) => {
                *self = Self { zone, tick: self.tick, resets: self.resets + 1, ..Self::default() };
            }
            Record::Player(entity, player) => drop(self.players.insert(entity, player)),
            Record::Object(entity, object) => drop(self.objects.insert(entity, object)),
            Record::Leave(entity) => {
                if self.players.remove(&entity).is_none() {
                    self.objects.remove(&entity).ok_or(UnknownEntity(entity))?;
                }
            }
            Record::Motion(entity, segment) => {
                self.players.get_mut(&entity).ok_or(UnknownEntity(entity))?.segment = segment;
            }
            Record::State(entity, state) => {
                self.objects.get_mut(&entity).ok_or(UnknownEntity(entity))?.state = state;
            }
            Record::Steered(number) => self.steered = number,
            Record::Inventory(items) => self.inventory = items.into_iter().collect(),
        }
        Ok(())
    }

    /// The zone that the player is in.
    pub fn zone(&self) -> &ZoneView {
        &self.zone
    }

    /// The tick of the last frame. A tick in which nothing changed has no frame.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// How often the view has started over: on joining, and after each failover.
    pub fn resets(&self) -> u64 {
        self.resets
    }

    /// The number of the last steer that the zone applied.
    pub fn steered(&self) -> u32 {
        self.steered
    }

    /// The player's own avatar, once a frame has arrived.
    pub fn avatar(&self) -> Option<&PlayerView> {
        self.players.get(&self.zone.avatar)
    }

    /// The other players in view.
    pub fn others(&self) -> impl Iterator<Item = &PlayerView> {
        let others = self.players.iter().filter(|(entity, _)| **entity != self.zone.avatar);
        others.map(|(_, player)| player)
    }

    /// Where `player` is at `tick`, which may lie after the last frame's.
    pub fn position(&self, player: &PlayerView, tick: f64) -> Vec3 {
        player.segment.position(&self.zone.space, tick)
    }

    /// The objects that are present and in view.
    pub fn objects(&self) -> impl Iterator<Item = &ObjectView> {
        self.objects.values()
    }

    /// The object with this placement id, if it is present and in view.
    pub fn object(&self, placement: &str) -> Option<&ObjectView> {
        self.objects().find(|object| object.placement == placement)
    }

    /// What the player carries, by item id.
    pub fn inventory(&self) -> &BTreeMap<String, u64> {
        &self.inventory
    }
}
