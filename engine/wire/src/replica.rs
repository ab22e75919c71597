use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::content::Content;
use crate::mirror::{Mirror, in_order};
use crate::objects::Objects;
use crate::standard::{OBJECT, PLAYER};
use crate::{Binding, Entity, EntityRef, FrameError, ObjectView, OwnView, PlayerView, ZoneView};

/// A player's view of a zone, built from frames.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Replica {
    mirror: Mirror,
    players: FxHashMap<u32, PlayerView>,
    objects: Objects,
    own: OwnView,
    inventory: BTreeMap<String, u64>,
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
}

impl Replica {
    /// Keeps a document for the reset frames that name it.
    pub fn learn(&mut self, hash: &str, json: &str) {
        self.mirror.documents.insert(hash.into(), json.into());
    }

    /// The hash and text of each document kept.
    pub fn documents(&self) -> impl Iterator<Item = (&str, &str)> {
        self.mirror.documents.iter().map(|(hash, json)| (&**hash, &**json))
    }

    /// Applies the next frame of the session.
    ///
    /// # Errors
    /// The frame is damaged or out of place. The replica is then unreliable until a reset frame.
    pub fn apply(&mut self, frame: &[u8]) -> Result<(), FrameError> {
        let (resets, mut changes) = (self.resets(), std::mem::take(&mut self.changes));
        changes.clear();
        let applied = self.mirror.apply(frame, &mut changes);
        if resets != self.resets() {
            self.objects.now_ms = 0;
        }
        self.objects.now_ms = self.objects.now_ms.max(self.time_ms());
        for index in 0..changes.len() {
            let consequence = self.interpret(&changes[index]);
            changes.extend(consequence);
        }
        self.changes = changes;
        self.respawn();
        applied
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
        &self.mirror.zone
    }

    /// The walls and definitions of its map.
    pub fn content(&self) -> &Arc<Content> {
        &self.mirror.content
    }

    /// The tick of the last frame. Most ticks in which nothing changed have no frame.
    pub fn tick(&self) -> u64 {
        self.mirror.tick
    }

    /// That tick's time on the server in Unix milliseconds, to within half a tick.
    pub fn time_ms(&self) -> u64 {
        let (tick, time_ms) = self.mirror.clock;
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
        self.mirror.resets
    }

    /// Everything in view, players and objects included.
    pub fn entities(&self) -> impl Iterator<Item = (EntityRef, &Entity)> {
        in_order(&self.mirror.entities).map(|(number, entity)| (EntityRef(number), entity))
    }

    /// One entity, if it is in view.
    pub fn entity(&self, entity: EntityRef) -> Option<&Entity> {
        self.mirror.entities.get(&entity.0)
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

    /// What the player carries, by item id.
    pub fn inventory(&self) -> &BTreeMap<String, u64> {
        &self.inventory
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

    /// Keeps the views of the standard archetypes in step with the entities behind them.
    fn interpret(&mut self, change: &Change) -> Option<Change> {
        let Mirror { entities, content, zone, .. } = &self.mirror;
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
                    (self.own, self.inventory) = (entity.as_own(), entity.inventory().collect());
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
            let Mirror { entities, content, .. } = &self.mirror;
            self.changes.extend(self.objects.refresh(number, entities.get(&number), content));
        }
    }
}
