use std::collections::BTreeMap;

use slotmap::DenseSlotMap;
use zoned_objects::{Name, Owner, Record, Scope, State};

use crate::RecordKey;
use crate::level::Level;

slotmap::new_key_type! {
    pub(crate) struct OverlayId;
}

/// The overlay that one player meets for each scope.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Viewpoint([OverlayId; 4]);

/// Where one record lives in this zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot {
    pub(crate) overlay: OverlayId,
    pub(crate) object: usize,
}

/// The zone's copy of the stored records: a sparse overlay for each owner who is here.
#[derive(Default)]
pub(crate) struct Records {
    overlays: DenseSlotMap<OverlayId, Overlay>,
    by_owner: BTreeMap<Owner, OverlayId>,
    /// What has changed during this step.
    changed: Vec<Slot>,
}

struct Overlay {
    owner: Owner,
    holders: usize,
    records: BTreeMap<usize, Record>,
    /// No respawn is due before this.
    next_respawn_ms: u64,
}

impl Viewpoint {
    pub(crate) fn slot(&self, level: &Level, object: usize) -> Slot {
        Slot { overlay: self.0[level.objects[object].definition.scope as usize], object }
    }
}

impl Records {
    /// Keeps `owner`'s overlay until it is released as often.
    pub(crate) fn hold(&mut self, owner: Owner) -> OverlayId {
        let id = *self.by_owner.entry(owner.clone()).or_insert_with(|| {
            let records = BTreeMap::new();
            self.overlays.insert(Overlay { owner, holders: 0, records, next_respawn_ms: u64::MAX })
        });
        self.overlays[id].holders += 1;
        id
    }

    pub(crate) fn hold_viewpoint(&mut self, player: &Name, zone: &Name) -> Viewpoint {
        let mut overlays = [OverlayId::default(); 4];
        for (_, scope) in Scope::NAMED {
            overlays[scope as usize] = self.hold(Owner::of(scope, player, zone));
        }
        Viewpoint(overlays)
    }

    pub(crate) fn release_viewpoint(&mut self, viewpoint: Viewpoint) {
        for id in viewpoint.0 {
            let overlay = &mut self.overlays[id];
            overlay.holders -= 1;
            if overlay.holders == 0 {
                self.by_owner.remove(&overlay.owner);
                self.overlays.remove(id);
            }
        }
    }

    pub(crate) fn get<'a>(&'a self, level: &'a Level, slot: Slot) -> &'a Record {
        let own = self.overlays[slot.overlay].records.get(&slot.object);
        own.unwrap_or(&level.objects[slot.object].initial)
    }

    /// How a record looks and blocks. One in a state that the catalog has lost looks new.
    pub(crate) fn state<'a>(&'a self, level: &'a Level, slot: Slot) -> &'a State {
        let definition = &level.objects[slot.object].definition;
        let known = definition.state_of(self.get(level, slot));
        known.unwrap_or(&definition.states[definition.initial_state])
    }

    pub(crate) fn key(&self, level: &Level, slot: Slot) -> RecordKey {
        let placement = level.objects[slot.object].placement.id.clone();
        RecordKey { owner: self.overlays[slot.overlay].owner.clone(), placement }
    }

    /// The slot of `key`, if its owner is here and its placement still has that scope.
    pub(crate) fn find(&self, level: &Level, key: &RecordKey) -> Option<Slot> {
        let object = level.find(&key.placement)?;
        let overlay = *self.by_owner.get(&key.owner)?;
        (level.objects[object].definition.scope == key.owner.scope())
            .then_some(Slot { overlay, object })
    }

    /// Takes in a stored record unless a newer one is already here, and says whether it did.
    pub(crate) fn learn(&mut self, level: &Level, key: &RecordKey, record: Record) -> bool {
        let slot =
            self.find(level, key).filter(|slot| self.get(level, *slot).revision < record.revision);
        let Some(slot) = slot else { return false };
        let overlay = &mut self.overlays[slot.overlay];
        overlay.next_respawn_ms =
            overlay.next_respawn_ms.min(record.respawn_at_ms.unwrap_or(u64::MAX));
        overlay.records.insert(slot.object, record);
        self.changed.push(slot);
        true
    }

    /// The slots in which `owner` has a record.
    pub(crate) fn slots_of(&self, owner: &Owner) -> impl Iterator<Item = Slot> {
        self.by_owner.get(owner).into_iter().flat_map(|&overlay| {
            self.overlays[overlay].records.keys().map(move |&object| Slot { overlay, object })
        })
    }

    pub(crate) fn respawn(&mut self, level: &Level, now_ms: u64) {
        for (id, overlay) in self.overlays.iter_mut().filter(|(_, it)| it.next_respawn_ms <= now_ms)
        {
            for (&object, record) in &mut overlay.records {
                if let Some(respawned) = level.objects[object].definition.respawned(record, now_ms)
                {
                    *record = respawned;
                    self.changed.push(Slot { overlay: id, object });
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
    }
}
