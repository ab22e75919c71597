//! Level objects as clients have them. One that differs between players is one entity in its
//! initial state, with a variant for each owner who has a record.
//!
//! The `object` archetype has no motion, so one that is pushed leaves each view and enters again in
//! the same frame. Every client that follows the protocol can show that.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::Vec3;
use zoned_contact::{Presence, Shape};
use zoned_objects::Record;
use zoned_wire::Footprint;
use zoned_wire::standard::{self, Extras};

use super::movers::audience;
use super::{FITS, Replication};
use crate::error::SceneError;
use crate::ids::ObjectId;
use crate::level::Object;
use crate::records::{Records, Slot};
use crate::sim::{Bodies, ObjectBody, Sim};

/// How objects differ from their placements, apart from their records. All are by index.
#[derive(Default)]
pub(super) struct ObjectEdits {
    /// The values of the game's fields, where those are not the defaults.
    extras: BTreeMap<usize, Extras>,
    /// Of the objects that have a body, as clients have them.
    poses: BTreeMap<usize, Pose>,
    /// The objects whose edits have yet to be shown.
    changed: BTreeSet<usize>,
}

/// The room that an object takes.
#[derive(Clone, Copy, PartialEq)]
struct Pose {
    at: Vec3,
    shape: Shape,
    presence: Presence,
}

impl Pose {
    fn of_body(body: &ObjectBody) -> Self {
        Self { at: body.position(), shape: body.shape(), presence: body.presence() }
    }

    fn as_placed(Object { placement, .. }: &Object) -> Self {
        Self { at: placement.at, shape: placement.footprint, presence: placement.presence }
    }

    fn footprint(&self) -> Footprint {
        match self.shape {
            Shape::Circle { radius, .. } => Footprint::Circle(radius),
            Shape::RotatedBox { half, axis, .. } => {
                Footprint::RotatedBox(2.0 * half, libm::atan2f(-axis.y, axis.x))
            }
            shape => Footprint::Box(shape.bounds().max - shape.bounds().min),
        }
    }
}

impl Replication {
    pub(crate) fn project_object<T: Send + Sync + 'static>(
        &mut self,
        ObjectId(index): ObjectId,
        state: T,
    ) -> Result<(), SceneError> {
        self.level.objects().get(index).ok_or(SceneError::NoSuchEntity)?;
        let mut trial = standard::Object { extras: self.extras_of(index), ..Default::default() };
        trial.extras[self.types.object_extra::<T>()?] = Arc::new(state);
        self.standard.object.encode(&trial, &[], &mut Vec::new())?;
        self.object_edits.extras.insert(index, trial.extras);
        self.object_edits.changed.insert(index);
        Ok(())
    }

    pub(super) fn show_objects(&mut self, records: &mut Records, sim: &mut Sim) {
        for index in sim.take_restated_objects() {
            if let Some(&entity) = self.objects.get(index) {
                let world_states = sim.bodies().presence(index).world_states;
                self.replicator.entities.set_world_states(entity, world_states);
            }
        }
        self.follow_bodies(sim.bodies());

        let mut changed = std::mem::take(&mut self.changed);
        records.take_changes(&mut changed);
        changed.retain(|slot| slot.object < self.objects.len());
        for index in std::mem::take(&mut self.object_edits.changed) {
            if index < self.objects.len() {
                self.show_edits(index, records);
                changed.extend(
                    records.slots_of(index).filter(|it| records.shared_slot(it.object).is_none()),
                );
            }
        }
        for index in self.objects.len()..sim.spawned_objects() {
            self.add_object(index, sim.bodies().presence(index).world_states);
            changed.extend(records.slots_of(index));
        }
        changed.iter().for_each(|slot| self.show_record(*slot, records));
        self.changed = changed;

        for overlay in records.take_released() {
            self.replicator.entities.forget(audience(overlay));
        }
    }

    /// Notes the objects that have moved, or have gained or lost a body.
    fn follow_bodies(&mut self, bodies: &Bodies) {
        let poses = &mut self.object_edits.poses;
        let bodiless = poses.extract_if(.., |index, _| bodies.object_body(*index).is_none());
        let mut moved = Vec::from_iter(bodiless.map(|(index, _)| index));
        for (index, body) in bodies.object_bodies() {
            let pose = Pose::of_body(body);
            if poses.insert(index, pose) != Some(pose) {
                moved.push(index);
            }
        }
        for index in moved {
            if let Some(&entity) = self.objects.get(index) {
                let at = self.pose_of(index).at;
                self.replicator.entities.move_to(entity, at);
                self.replicator.entities.reenter(entity);
                self.object_edits.changed.insert(index);
            }
        }
    }

    fn add_object(&mut self, index: usize, world_states: u32) {
        let (state, is_hidden) = self.state_of(index, &self.level.object(index).initial);
        let at = self.pose_of(index).at;
        let entities = &mut self.replicator.entities;
        let entity = entities.spawn(&self.standard.object, at, &state).expect(FITS);
        entities.set_hidden(entity, is_hidden);
        entities.set_world_states(entity, world_states);
        self.objects.push(entity);
        self.note_number(entity, Some(ObjectId(index).into()));
        self.set_extent(ObjectId(index).into());
    }

    /// Shows an object's edits to all who have no variant of it.
    fn show_edits(&mut self, index: usize, records: &Records) {
        let shared = records.shared_slot(index).map(|slot| records.get(slot));
        let (state, _) = self.state_of(index, shared.unwrap_or(&self.level.object(index).initial));
        let entity = self.objects[index];
        self.replicator.entities.update(entity, &self.standard.object, &state).expect(FITS);
    }

    fn show_record(&mut self, slot: Slot, records: &Records) {
        let (state, is_hidden) = self.state_of(slot.object, records.get(slot));
        let (entities, entity) = (&mut self.replicator.entities, self.objects[slot.object]);
        if records.shared_slot(slot.object).is_some() {
            entities.update(entity, &self.standard.object, &state).expect(FITS);
            entities.set_hidden(entity, is_hidden);
        } else {
            let variant = (entity, audience(slot.overlay));
            entities.vary(variant, &self.standard.object, &state, is_hidden).expect(FITS);
        }
    }

    fn pose_of(&self, index: usize) -> Pose {
        let of_body = self.object_edits.poses.get(&index).copied();
        of_body.unwrap_or_else(|| Pose::as_placed(self.level.object(index)))
    }

    fn extras_of(&self, index: usize) -> Extras {
        self.object_edits.extras.get(&index).unwrap_or(&self.types.object_extras).clone()
    }

    /// An object's state, and whether it is hidden. One that is absent stays in view while it waits
    /// to respawn, so that clients can show it on time.
    fn state_of(&self, index: usize, record: &Record) -> (standard::Object, bool) {
        let Object { placement, definition, .. } = self.level.object(index);
        let (pose, look) = (self.pose_of(index), definition.look_of(record));
        let state = standard::Object {
            placement: placement.id.clone(),
            definition: definition.id.clone(),
            footprint: Some(pose.footprint()),
            layer: pose.presence.layer.index() as u8,
            heights: [pose.presence.heights.bottom(), pose.presence.heights.top()],
            path: placement.path.clone(),
            properties: definition.public_json(&placement.properties),
            state: look.id.clone(),
            value: record.value,
            revision: record.revision.0,
            stamp_ms: record.stamp_ms,
            respawn_at_ms: record.respawn_at_ms,
            extras: self.extras_of(index),
        };
        (state, !look.present && record.respawn_at_ms.is_none())
    }
}
