//! What game code can read of a zone's objects.

use std::fmt;

use glam::Vec3;
use zoned_objects::{Properties, Record, Scope};

use crate::level::Object;
use crate::records::Slot;
use crate::{PlayerId, Scene};

/// An object of the zone whose [`Scene`] returned it. It means nothing in another, or after a
/// restart: save its [`Placement::id`] instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub(crate) usize);

/// What the map and the catalog say of an object.
#[derive(Clone, Copy)]
pub struct Placement<'a>(&'a Object);

impl<'a> Placement<'a> {
    /// Its id in the map.
    pub fn id(self) -> &'a str {
        &self.0.placement.id
    }

    /// The `properties` that the map gives it. Clients are not told them.
    pub fn properties(self) -> &'a Properties {
        &self.0.placement.properties
    }

    /// The id of its definition.
    pub fn definition(self) -> &'a str {
        &self.0.definition.id
    }

    /// The definition's `kind`, such as `chest`.
    pub fn kind(self) -> &'a str {
        &self.0.definition.family
    }

    /// Who shares its record.
    pub fn scope(self) -> Scope {
        self.0.definition.scope
    }

    /// The value of a new record.
    pub fn initial_value(self) -> i32 {
        self.0.definition.initial_value
    }
}

impl fmt::Debug for Placement<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Placement").field("id", &self.id()).finish_non_exhaustive()
    }
}

/// `player` says whose record is meant. It may be `None` unless the object is `per_player` or
/// `per_party`.
impl Scene {
    /// Every object of the zone, present or not, in the map's order.
    pub fn objects(&self) -> impl Iterator<Item = (ObjectId, Placement<'_>)> {
        self.level.objects.iter().enumerate().map(|(index, it)| (ObjectId(index), Placement(it)))
    }

    /// What the map and the catalog say of an object.
    pub fn placement(&self, object: ObjectId) -> Option<Placement<'_>> {
        self.level.objects.get(object.0).map(Placement)
    }

    /// The object with this placement id, if the zone has one.
    pub fn resolve(&self, placement: &str) -> Option<ObjectId> {
        self.level.find(placement).map(ObjectId)
    }

    /// How many objects have appeared so far and are present for anyone who is new here.
    pub fn object_count(&self) -> usize {
        (0..self.realised).filter(|&object| self.is_present(object)).count()
    }

    /// The record that `player` meets for an object.
    pub fn record(&self, object: ObjectId, player: Option<PlayerId>) -> Option<&Record> {
        Some(self.records.get(self.slot_for(object, player)?))
    }

    /// Where an object's centre is now for `player`, along its path if it has one.
    pub fn object_position(&self, object: ObjectId, player: Option<PlayerId>) -> Option<Vec3> {
        let record = self.record(object, player)?;
        Some(self.level.objects[object.0].centre(record, self.now_ms))
    }

    /// Whether an object has appeared and is present for anyone who is new here.
    pub(crate) fn is_present(&self, object: usize) -> bool {
        object < self.realised
            && self.records.shared_slot(object).is_none_or(|it| self.records.state(it).present)
    }

    fn slot_for(&self, ObjectId(object): ObjectId, player: Option<PlayerId>) -> Option<Slot> {
        self.level.objects.get(object)?;
        match player {
            Some(player) => Some(self.records.slot(self.avatars.get(player)?.viewpoint, object)),
            None => self.records.shared_slot(object),
        }
    }
}
