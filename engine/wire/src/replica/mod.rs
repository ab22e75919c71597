//! A client's copy of its view, kept up to date from frames.

mod decoder;
mod entity;
mod items;
mod objects;
mod standard_reader;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use rustc_hash::FxHashMap;

use self::decoder::{Decoder, in_order};
pub use self::entity::Entity;
use self::items::Items;
pub use self::items::{ItemUpdate, ItemView};
use self::objects::Objects;
use crate::content::Content;
use crate::standard::{CORRECTION_TAG, OBJECT, PLAYER};
use crate::{Binding, EntityRef, FrameError, ObjectView, OwnView, PlayerView, ZoneView};

/// A player's view of a zone, built from frames.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Replica {
    decoder: Decoder,
    players: FxHashMap<u32, PlayerView>,
    objects: Objects,
    own: OwnView,
    inventory: BTreeMap<String, u64>,
    items: Items,
    changes: Vec<Change>,
}

/// Something that a frame, or the passing of time, did to a replica.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Change {
    /// An entity of any archetype came into view.
    Entered(EntityRef),
    /// It is on a new segment.
    Moved(EntityRef),
    /// Some of its fields changed.
    Updated(EntityRef),
    /// It left the view.
    Left(EntityRef),
    /// A level object came into view, or respawned there.
    Bound(Box<ObjectView>),
    /// A level object is in a new state.
    Changed(Box<ObjectView>),
    /// The level object with this placement id was taken, or left the view.
    Unbound(String),
    /// The player has a new unique item, or one has changed.
    Item(Box<ItemView>),
    /// The player no longer has the unique item with this id.
    ItemGone(String),
}

impl Replica {
    /// Keeps a document for the reset frames that name it.
    pub fn learn(&mut self, hash: &str, json: &str) {
        self.decoder.documents.insert(hash.into(), json.into());
    }

    /// The hash and text of each document kept.
    pub fn documents(&self) -> impl Iterator<Item = (&str, &str)> {
        self.decoder.documents.iter().map(|(hash, json)| (&**hash, &**json))
    }

    /// Applies the next frame of the session.
    ///
    /// # Errors
    /// The frame is damaged or out of place. The replica is then unreliable until a reset frame.
    pub fn apply(&mut self, frame: &[u8]) -> Result<(), FrameError> {
        let (resets, mut changes) = (self.resets(), std::mem::take(&mut self.changes));
        changes.clear();
        let applied = self.decoder.apply(frame, &mut changes);
        if resets != self.resets() {
            self.objects.now_ms = 0;
        }
        self.objects.now_ms = self.objects.now_ms.max(self.time_ms());
        self.take_in(changes);
        applied
    }

    /// Applies a patch, which is like a frame but leaves the tick and the time as they are.
    ///
    /// # Errors
    /// The patch is damaged or out of place. The replica is then unreliable until a reset frame.
    #[doc(hidden)]
    pub fn apply_patch(&mut self, patch: &[u8]) -> Result<(), FrameError> {
        let mut changes = std::mem::take(&mut self.changes);
        changes.clear();
        let applied = self.decoder.apply_patch(patch, &mut changes);
        self.take_in(changes);
        applied
    }

    /// Applies the session's next news of unique items.
    #[doc(hidden)]
    pub fn apply_items(&mut self, update: ItemUpdate) {
        self.changes.clear();
        self.items.apply(update, &mut self.changes);
    }

    /// Shows the respawns that are due by `now_ms` on the server's clock.
    pub fn advance(&mut self, now_ms: u64) {
        self.changes.clear();
        self.objects.now_ms = self.objects.now_ms.max(now_ms);
        self.respawn();
    }

    /// When [`Replica::advance`] next has something to do.
    pub fn next_respawn_ms(&self) -> Option<u64> {
        self.objects.respawns.values().copied().min()
    }

    /// What the last [`Replica::apply`] or [`Replica::advance`] did.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// The zone that the player is in.
    pub fn zone(&self) -> &ZoneView {
        &self.decoder.zone
    }

    /// The walls and definitions of its map.
    pub fn content(&self) -> &Arc<Content> {
        &self.decoder.content
    }

    /// The tick of the last frame. Most ticks in which nothing changed have no frame.
    pub fn tick(&self) -> u64 {
        self.decoder.tick
    }

    /// That tick's time on the server in Unix milliseconds, to within half a tick.
    pub fn time_ms(&self) -> u64 {
        let (tick, time_ms) = self.decoder.clock;
        time_ms
            .saturating_add((self.tick() - tick).saturating_mul(self.zone().space.tick_ms.into()))
    }

    /// The tick, with its fraction, at a time on the server's clock.
    pub fn tick_at(&self, time_ms: f64) -> f64 {
        let tick_ms = f64::from(self.zone().space.tick_ms.max(1));
        self.tick() as f64 + (time_ms - self.time_ms() as f64) / tick_ms
    }

    /// How often the view has started over: on entering a zone, after a failover, after lagging.
    pub fn resets(&self) -> u64 {
        self.decoder.resets
    }

    /// Everything in view, players and objects included.
    pub fn entities(&self) -> impl Iterator<Item = (EntityRef, &Entity)> {
        in_order(&self.decoder.entities).map(|(number, entity)| (EntityRef(number), entity))
    }

    /// One entity, if it is in view.
    pub fn entity(&self, entity: EntityRef) -> Option<&Entity> {
        self.decoder.entities.get(&entity.0)
    }

    /// The player's own avatar, once a frame has arrived.
    pub fn avatar(&self) -> Option<&PlayerView> {
        self.players.get(&self.zone().avatar.0)
    }

    /// What only this player knows of it.
    pub fn own(&self) -> &OwnView {
        &self.own
    }

    /// The number of the last steer that the zone applied.
    pub fn steered(&self) -> u32 {
        self.own.steered
    }

    /// What the game calls the move that the server has just made to the avatar, such as
    /// `knockback`. It is empty for a move without a tag, and half a second after any.
    pub fn correction_tag(&self) -> &str {
        let tag = self.entity(self.zone().avatar).and_then(|it| it.field(CORRECTION_TAG));
        tag.and_then(crate::Value::text).unwrap_or_default()
    }

    /// What the player carries, by item id.
    pub fn inventory(&self) -> &BTreeMap<String, u64> {
        &self.inventory
    }

    /// The player's unique items, by id.
    pub fn items(&self) -> &BTreeMap<String, ItemView> {
        &self.items.by_id
    }

    /// Whether all of those have come. After entering a zone, a large bag takes a few ticks.
    pub fn has_all_items(&self) -> bool {
        self.items.is_complete
    }

    /// The other players in view.
    pub fn others(&self) -> impl Iterator<Item = &PlayerView> {
        let others = in_order(&self.players).filter(|(entity, _)| *entity != self.zone().avatar.0);
        others.map(|(_, player)| player)
    }

    /// Where `player` is at `tick`, which may lie after the last frame's.
    pub fn position(&self, player: &PlayerView, tick: f64) -> Vec3 {
        player.segment.position(&self.zone().space, tick)
    }

    /// The objects that are present and in view.
    pub fn objects(&self) -> impl Iterator<Item = &ObjectView> {
        self.objects.bound.values()
    }

    /// The object with this placement id, if it is present and in view.
    pub fn object(&self, placement: &str) -> Option<&ObjectView> {
        self.objects.bound.get(self.objects.by_placement.get(placement)?)
    }

    /// The entity that stands for that object.
    pub fn object_entity(&self, placement: &str) -> Option<EntityRef> {
        self.objects.by_placement.get(placement).copied().map(EntityRef)
    }

    /// The object that an entity stands for, if it is one that is present and in view.
    pub fn object_of(&self, entity: EntityRef) -> Option<&ObjectView> {
        self.objects.bound.get(&entity.0)
    }

    /// Whether the objects in view can all be drawn.
    pub fn binding(&self) -> Binding {
        let resolved = self.objects().filter(|object| object.is_resolved).count();
        Binding { bound: self.objects.bound.len(), resolved }
    }

    fn take_in(&mut self, mut changes: Vec<Change>) {
        for index in 0..changes.len() {
            if let Some(consequence) = self.interpret(&changes[index]) {
                changes.push(consequence);
            }
        }
        self.changes = changes;
        self.respawn();
    }

    /// Keeps the views of the standard archetypes in step with the entities behind them.
    fn interpret(&mut self, change: &Change) -> Option<Change> {
        let Decoder { entities, content, zone, .. } = &self.decoder;
        match *change {
            Change::Left(EntityRef(number)) => {
                self.players.remove(&number);
                return self.objects.refresh(number, None, content);
            }
            Change::Moved(EntityRef(number)) => {
                self.players.get_mut(&number)?.segment = entities.get(&number)?.segment;
            }
            Change::Entered(EntityRef(number)) | Change::Updated(EntityRef(number)) => {
                let entity = entities.get(&number)?;
                if entity.archetype() == OBJECT {
                    return self.objects.refresh(number, Some(entity), content);
                } else if entity.archetype() == PLAYER {
                    match (change, self.players.get_mut(&number)) {
                        (Change::Updated(_), Some(known)) => entity.update_player(known),
                        _ => drop(self.players.insert(number, entity.as_player())),
                    }
                }
                if number == zone.avatar.0 {
                    self.own = entity.as_own();
                    self.inventory = entity.inventory().collect();
                }
            }
            _ => {}
        }
        None
    }

    fn respawn(&mut self) {
        let Objects { respawns, now_ms, .. } = &self.objects;
        let due: Vec<_> =
            respawns.iter().filter(|(_, at)| *at <= now_ms).map(|(it, _)| *it).collect();
        for number in due {
            let Decoder { entities, content, .. } = &self.decoder;
            self.changes.extend(self.objects.refresh(number, entities.get(&number), content));
        }
    }
}
