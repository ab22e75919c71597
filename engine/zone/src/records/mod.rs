//! The zone's copy of the stored records, by owner.

mod containers;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use slotmap::DenseSlotMap;
use zoned_ids::Name;
use zoned_objects::{Owner, Record, Scope, State};

pub(crate) use self::containers::Containers;
use crate::io::{RecordKey, Watch, WatchKey};
use crate::level::Level;

slotmap::new_key_type! {
    pub(crate) struct OverlayId;
}

/// The overlays of the two scopes that differ between players.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Viewpoint {
    pub(crate) player: OverlayId,
    pub(crate) party: OverlayId,
}

/// Where one record lives in this zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot {
    pub(crate) overlay: OverlayId,
    pub(crate) object: usize,
}

/// The zone's copy of the stored records: a sparse overlay for each owner who is here.
pub(crate) struct Records {
    level: Arc<Level>,
    overlays: DenseSlotMap<OverlayId, Overlay>,
    by_owner: BTreeMap<Owner, OverlayId>,
    instance: OverlayId,
    global: OverlayId,
    /// What has changed during this step.
    changed: Vec<Slot>,
    /// Rises whenever a record changes.
    change_count: u64,
    watches: Vec<Watch>,
    /// The overlays that have gone during this step.
    released: Vec<OverlayId>,
    zone_key: RecordKey,
    /// The zone's own record, whose state names the world state once the zone has been switched.
    zone_record: Record,
    /// The number of the zone's world state.
    world_state: usize,
    containers: Containers,
    /// How many overlays there have been.
    overlays_made: u64,
}

struct Overlay {
    owner: Owner,
    holders: usize,
    is_loaded: bool,
    records: BTreeMap<usize, Record>,
    /// No respawn is due before this.
    next_respawn_ms: u64,
}

impl Records {
    pub(crate) fn new(level: Arc<Level>, zone: &Name) -> Self {
        let owner = Owner::Instance(zone.clone());
        let mut records = Self {
            zone_key: RecordKey { owner: owner.clone(), placement: Name::default() },
            zone_record: Record::default(),
            world_state: level.map().world_state,
            level,
            overlays: DenseSlotMap::default(),
            by_owner: BTreeMap::new(),
            instance: OverlayId::default(),
            global: OverlayId::default(),
            changed: Vec::new(),
            change_count: 0,
            watches: Vec::new(),
            released: Vec::new(),
            containers: Containers::default(),
            overlays_made: 0,
        };
        records.instance = records.hold(owner, true);
        records.global = records.hold(Owner::Global, true);
        records
    }

    /// The key of the zone's own record. No placement has an empty id.
    pub(crate) fn zone_key(&self) -> &RecordKey {
        &self.zone_key
    }

    pub(crate) fn zone_record(&self) -> &Record {
        &self.zone_record
    }

    /// The name of the zone's world state.
    pub(crate) fn world_state(&self) -> &Name {
        &self.level.vocabulary().world_states[self.world_state]
    }

    pub(crate) fn world_state_mask(&self) -> u32 {
        1 << self.world_state
    }

    /// Takes in a stored record if it is the zone's own, and returns the world state that the zone
    /// has left by it. A state that the world no longer declares counts as the map's first.
    pub(crate) fn learn_world_state(&mut self, key: &RecordKey, record: &Record) -> Option<Name> {
        if *key != self.zone_key || record.revision <= self.zone_record.revision {
            return None;
        }
        let from = self.world_state().clone();
        self.zone_record = record.clone();
        self.world_state = self.stored_world_state();
        (from != *self.world_state()).then_some(from)
    }

    /// Puts the zone in the world state of this number, until its own record next changes.
    pub(crate) fn override_world_state(&mut self, number: usize) {
        self.world_state = number;
    }

    /// Whether the zone is in another world state than its own record says.
    pub(crate) fn is_world_state_overridden(&self) -> bool {
        self.world_state != self.stored_world_state()
    }

    fn stored_world_state(&self) -> usize {
        let declared = self.level.vocabulary().world_state(&self.zone_record.state);
        declared.unwrap_or(self.level.map().world_state)
    }

    pub(crate) fn containers(&self) -> &Containers {
        &self.containers
    }

    pub(crate) fn containers_mut(&mut self) -> &mut Containers {
        &mut self.containers
    }

    /// Rises whenever [`Records::overlays_by_digest`] gains one.
    pub(crate) fn overlays_made(&self) -> u64 {
        self.overlays_made
    }

    /// The overlay of each owner who is here, by the owner's digest.
    pub(crate) fn overlays_by_digest(&self) -> BTreeMap<u64, OverlayId> {
        self.by_owner.iter().map(|(owner, id)| (owner.digest(), *id)).collect()
    }

    pub(crate) fn change_count(&self) -> u64 {
        self.change_count
    }

    /// Starts or stops hearing of something that is not an owner's records.
    pub(crate) fn watch(&mut self, watch: Watch) {
        self.watches.push(watch);
    }

    pub(crate) fn take_watches(&mut self) -> impl Iterator<Item = Watch> {
        self.watches.drain(..)
    }

    /// The overlays that have gone since the last call.
    pub(crate) fn take_released(&mut self) -> impl Iterator<Item = OverlayId> {
        self.released.drain(..)
    }

    /// The record of `object` that is met from `viewpoint`, or without one the shared record.
    pub(crate) fn slot_from(&self, viewpoint: Option<Viewpoint>, object: usize) -> Option<Slot> {
        viewpoint.map(|it| self.slot(it, object)).or_else(|| self.shared_slot(object))
    }

    /// Where an object's centre is at `now_ms`, by the record in `slot`.
    pub(crate) fn centre(&self, slot: Slot, now_ms: u64) -> Vec3 {
        self.level.object(slot.object).centre(self.get(slot), now_ms)
    }

    /// Keeps `owner`'s overlay until it is released as often. Unless the caller has its records at
    /// hand, it is loaded when they come in answer to a watch.
    pub(crate) fn hold(&mut self, owner: Owner, is_loaded: bool) -> OverlayId {
        let id = *self.by_owner.entry(owner.clone()).or_insert_with(|| {
            self.watches.extend(watch_key(&owner).map(Watch::Start));
            self.overlays_made += 1;
            let records = BTreeMap::new();
            self.overlays.insert(Overlay {
                owner,
                holders: 0,
                is_loaded,
                records,
                next_respawn_ms: u64::MAX,
            })
        });
        self.overlays[id].holders += 1;
        self.overlays[id].is_loaded |= is_loaded;
        id
    }

    pub(crate) fn release(&mut self, id: OverlayId) {
        let overlay = &mut self.overlays[id];
        overlay.holders -= 1;
        if overlay.holders == 0 {
            self.watches.extend(watch_key(&overlay.owner).map(Watch::Stop));
            self.by_owner.remove(&overlay.owner);
            self.overlays.remove(id);
            self.changed.retain(|slot| slot.overlay != id);
            self.released.push(id);
        }
    }

    pub(crate) fn mark_loaded(&mut self, owner: &Owner) {
        if let Some(&id) = self.by_owner.get(owner) {
            self.overlays[id].is_loaded = true;
        }
    }

    pub(crate) fn is_loaded(&self, id: OverlayId) -> bool {
        self.overlays[id].is_loaded
    }

    fn owner(&self, id: OverlayId) -> &Owner {
        &self.overlays[id].owner
    }

    /// The record of `object` that a player with `viewpoint` meets.
    pub(crate) fn slot(&self, viewpoint: Viewpoint, object: usize) -> Slot {
        self.shared_slot(object).unwrap_or(match self.level.object(object).definition.scope {
            Scope::PerParty => Slot { overlay: viewpoint.party, object },
            _ => Slot { overlay: viewpoint.player, object },
        })
    }

    /// The record of `object`, if everyone here meets the same one.
    pub(crate) fn shared_slot(&self, object: usize) -> Option<Slot> {
        match self.level.object(object).definition.scope {
            Scope::PerInstance => Some(Slot { overlay: self.instance, object }),
            Scope::Global => Some(Slot { overlay: self.global, object }),
            _ => None,
        }
    }

    pub(crate) fn get(&self, slot: Slot) -> &Record {
        let own = self.overlays[slot.overlay].records.get(&slot.object);
        own.unwrap_or(&self.level.object(slot.object).initial)
    }

    pub(crate) fn state(&self, slot: Slot) -> &State {
        self.level.object(slot.object).definition.look_of(self.get(slot))
    }

    /// Whether an obstacle of the level is solid for a mover. One without a `viewpoint` meets the
    /// initial state of what differs between players.
    pub(crate) fn is_solid(&self, viewpoint: Option<Viewpoint>, obstacle: usize) -> bool {
        let Some(object) = self.level.objects().get(obstacle) else { return true };
        match self.slot_from(viewpoint, obstacle) {
            Some(slot) => self.state(slot).is_solid(),
            None => object.definition.states[object.definition.initial_state].is_solid(),
        }
    }

    pub(crate) fn key(&self, slot: Slot) -> RecordKey {
        let placement = self.level.object(slot.object).placement.id.clone();
        RecordKey { owner: self.owner(slot.overlay).clone(), placement }
    }

    /// The slot of `key`, if its owner is here and its placement still has that scope.
    pub(crate) fn find(&self, key: &RecordKey) -> Option<Slot> {
        let object = self.level.find(&key.placement)?;
        let overlay = *self.by_owner.get(&key.owner)?;
        (self.level.object(object).definition.scope == key.owner.scope())
            .then_some(Slot { overlay, object })
    }

    /// Takes in a stored record unless a newer one is already here, and says where it went.
    pub(crate) fn learn(&mut self, key: &RecordKey, mut record: Record) -> Option<Slot> {
        let slot = self.find(key).filter(|slot| self.get(*slot).revision < record.revision)?;
        if let Some(renamed) = self.level.object(slot.object).definition.state_of(&record) {
            record.state = renamed.id.clone();
        }
        let overlay = &mut self.overlays[slot.overlay];
        overlay.next_respawn_ms =
            overlay.next_respawn_ms.min(record.respawn_at_ms.unwrap_or(u64::MAX));
        overlay.records.insert(slot.object, record);
        self.changed.push(slot);
        self.change_count += 1;
        Some(slot)
    }

    /// The slots that hold a record of one of `scopes`.
    pub(crate) fn slots_in(&self, scopes: &[Scope]) -> impl Iterator<Item = Slot> {
        let overlays = self.overlays.iter().filter(|(_, it)| scopes.contains(&it.owner.scope()));
        overlays.flat_map(|(overlay, it)| {
            it.records.keys().map(move |&object| Slot { overlay, object })
        })
    }

    /// The slots that hold a record of `object`.
    pub(crate) fn slots_of(&self, object: usize) -> impl Iterator<Item = Slot> {
        let overlays = self.overlays.iter().filter(move |(_, it)| it.records.contains_key(&object));
        overlays.map(move |(overlay, _)| Slot { overlay, object })
    }

    pub(crate) fn respawn(&mut self, now_ms: u64) {
        for (id, overlay) in self.overlays.iter_mut().filter(|(_, it)| it.next_respawn_ms <= now_ms)
        {
            for (&object, record) in &mut overlay.records {
                if let Some(respawned) =
                    self.level.object(object).definition.respawned(record, now_ms)
                {
                    *record = respawned;
                    self.changed.push(Slot { overlay: id, object });
                    self.change_count += 1;
                }
            }
            let deadlines = overlay.records.values().filter_map(|record| record.respawn_at_ms);
            overlay.next_respawn_ms = deadlines.min().unwrap_or(u64::MAX);
        }
    }

    /// Moves the slots that changed since the last call into `sorted`.
    pub(crate) fn take_changes(&mut self, sorted: &mut Vec<Slot>) {
        sorted.clear();
        sorted.append(&mut self.changed);
        sorted.sort_unstable();
        sorted.dedup();
    }
}

/// Nobody but this zone writes the records of its own instance, or of a player who is in it.
fn watch_key(owner: &Owner) -> Option<WatchKey> {
    matches!(owner.scope(), Scope::PerParty | Scope::Global)
        .then(|| WatchKey::Records(owner.clone()))
}
