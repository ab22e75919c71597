use std::collections::BTreeMap;

use glam::Vec3;
use slotmap::DenseSlotMap;
use zoned_content::{Map, Settings, World};
use zoned_objects::{Name, Owner, Record};

use crate::level::Level;
use crate::records::{Records, Slot, Viewpoint};
use crate::{Avatar, Dismissal, Event, Message, PlayerId, SessionId};

/// A zone's entities, as [`Game`](crate::Game) hooks see and change them.
pub struct Scene {
    pub(crate) name: Name,
    pub(crate) settings: Settings,
    pub(crate) level: Level,
    pub(crate) records: Records,
    pub(crate) avatars: DenseSlotMap<PlayerId, Avatar>,
    pub(crate) by_session: BTreeMap<SessionId, PlayerId>,
    pub(crate) by_name: BTreeMap<Name, PlayerId>,
    pub(crate) tick: u64,
    pub(crate) now_ms: u64,
    /// This step's events, each for those who see a record, or else for everyone.
    pub(crate) events: Vec<(Event, Option<Slot>)>,
    /// This step's messages that must follow its frames.
    pub(crate) after_frames: Vec<(SessionId, Message)>,
}

impl Scene {
    /// The zone's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many steps the zone has taken since it started on this node.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The cluster's clock at this step, in Unix milliseconds.
    pub fn now_ms(&self) -> u64 {
        self.now_ms
    }

    /// Everyone in the zone.
    pub fn players(&self) -> impl Iterator<Item = (PlayerId, &Avatar)> {
        self.avatars.iter()
    }

    /// The player with this id, unless they have left.
    pub fn player(&self, id: PlayerId) -> Option<&Avatar> {
        self.avatars.get(id)
    }

    /// The player of this name, if they are here.
    pub fn find_player(&self, name: &str) -> Option<PlayerId> {
        self.by_name.get(name).copied()
    }

    /// The record that `player` meets for an object.
    pub fn record(&self, player: PlayerId, placement: &str) -> Option<&Record> {
        let slot =
            self.avatars.get(player)?.viewpoint.slot(&self.level, self.level.find(placement)?);
        Some(self.records.get(&self.level, slot))
    }

    /// Puts a player at `to`, unless that is in a wall or out of bounds. Says whether it did.
    pub fn teleport(&mut self, player: PlayerId, to: Vec3) -> bool {
        let fits = self.has_room(to);
        let avatar = self.avatars.get_mut(player).filter(|_| fits);
        avatar.map(|avatar| avatar.position = to).is_some()
    }

    /// Sends an event to everyone in the zone. It is not stored.
    pub fn announce(&mut self, event_id: &str) {
        self.events.push((Event { id: event_id.into(), placement: None, player: None }, None));
    }

    pub(crate) fn new(world: &World, map: &Map, name: Name) -> Self {
        let mut records = Records::default();
        records.hold(Owner::Instance(name.clone()));
        records.hold(Owner::Global);
        Self {
            name,
            settings: world.settings.clone(),
            level: Level::new(world, map),
            records,
            avatars: DenseSlotMap::default(),
            by_session: BTreeMap::new(),
            by_name: BTreeMap::new(),
            tick: 0,
            now_ms: 0,
            events: Vec::new(),
            after_frames: Vec::new(),
        }
    }

    pub(crate) fn has_room(&self, at: Vec3) -> bool {
        let heights = self.level.space.min.y..=self.level.space.max.y;
        heights.contains(&at.y) && self.level.map.has_room(at, self.settings.player_radius)
    }

    /// Whether an obstacle of the level stops a mover who has `viewpoint`.
    pub(crate) fn is_solid(&self, viewpoint: Viewpoint, obstacle: usize) -> bool {
        obstacle >= self.level.objects.len()
            || self.records.state(&self.level, viewpoint.slot(&self.level, obstacle)).is_solid()
    }

    pub(crate) fn avatar_of(&mut self, session: SessionId) -> Option<&mut Avatar> {
        self.avatars.get_mut(*self.by_session.get(&session)?)
    }

    pub(crate) fn dismiss(&mut self, session: SessionId, why: Dismissal) {
        self.after_frames.push((session, Message::Dismissed(why)));
    }
}
