use glam::Vec3;
use zoned_objects::Record;

use super::Scene;
use crate::ids::{ObjectId, PlayerId};
use crate::level::Placement;
use crate::records::Slot;

/// # Objects
///
/// `player` says whose record is meant. It may be `None` unless the object is `per_player` or
/// `per_party`.
impl Scene {
    /// Every object of the zone, present or not, in the map's order.
    pub fn objects(&self) -> impl Iterator<Item = (ObjectId, Placement<'_>)> {
        self.level
            .objects()
            .iter()
            .enumerate()
            .map(|(index, it)| (ObjectId(index), Placement::new(it)))
    }

    /// What the map and the catalog say of an object.
    pub fn placement(&self, object: ObjectId) -> Option<Placement<'_>> {
        self.level.objects().get(object.0).map(Placement::new)
    }

    /// The object with this placement id, if the zone has one.
    pub fn resolve(&self, placement: &str) -> Option<ObjectId> {
        self.level.find(placement).map(ObjectId)
    }

    /// How many objects have appeared so far and are present for anyone who is new here.
    pub fn object_count(&self) -> usize {
        self.context().object_count()
    }

    /// The record that `player` meets for an object.
    pub fn record(&self, object: ObjectId, player: Option<PlayerId>) -> Option<&Record> {
        Some(self.records.get(self.slot_for(object, player)?))
    }

    /// Where an object's centre is now for `player`, along its path if it has one.
    pub fn object_position(&self, object: ObjectId, player: Option<PlayerId>) -> Option<Vec3> {
        Some(self.sim.bodies().centre(self.slot_for(object, player)?, &self.records, self.now_ms))
    }

    fn slot_for(&self, ObjectId(object): ObjectId, player: Option<PlayerId>) -> Option<Slot> {
        self.level.objects().get(object)?;
        match player {
            Some(player) => Some(self.records.slot(self.player(player)?.viewpoint(), object)),
            None => self.records.shared_slot(object),
        }
    }
}
