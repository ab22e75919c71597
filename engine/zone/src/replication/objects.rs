//! Level objects as clients have them. One that differs between players is one entity in its
//! initial state, with a variant for each owner who has a record.

use zoned_contact::Shape;
use zoned_objects::Record;
use zoned_wire::{Footprint, standard};

use super::movers::audience;
use super::{FITS, Replication};
use crate::level::Object;
use crate::records::Slot;
use crate::{ObjectId, Scene};

impl Replication {
    pub(crate) fn set_object_states(&mut self, index: usize, world_states: u32) {
        if let Some(entity) = self.objects.get(index) {
            self.replicator.entities.set_world_states(*entity, world_states);
        }
    }
}

impl Scene {
    pub(super) fn show_objects(&mut self) {
        let mut changed = std::mem::take(&mut self.replication.changed);
        self.records.take_changes(&mut changed);
        changed.retain(|slot| slot.object < self.replication.objects.len());
        for index in self.replication.objects.len()..self.realised {
            self.add_object(index);
            changed.extend(self.records.slots_of(index));
        }
        changed.iter().for_each(|slot| self.show_record(*slot));
        self.replication.changed = changed;

        for overlay in self.records.released.drain(..) {
            self.replication.replicator.entities.forget(audience(overlay));
        }
    }

    fn add_object(&mut self, index: usize) {
        let (object, world_states) =
            (&self.level.objects[index], self.presence(index).world_states);
        let (replication, (state, is_hidden)) =
            (&mut self.replication, project(object, &object.initial));
        let entities = &mut replication.replicator.entities;
        let entity =
            entities.spawn(&replication.standard.object, object.placement.at, &state).expect(FITS);
        entities.set_hidden(entity, is_hidden);
        entities.set_world_states(entity, world_states);
        replication.objects.push(entity);
        replication.note_number(entity, Some(ObjectId(index).into()));
        replication.set_extent(ObjectId(index).into(), &self.level);
    }

    fn show_record(&mut self, slot: Slot) {
        let Replication { replicator, standard, objects, .. } = &mut self.replication;
        let (entities, entity) = (&mut replicator.entities, objects[slot.object]);
        let (state, is_hidden) = project(&self.level.objects[slot.object], self.records.get(slot));
        if self.records.shared_slot(slot.object).is_some() {
            entities.update(entity, &standard.object, &state).expect(FITS);
            entities.set_hidden(entity, is_hidden);
        } else {
            entities
                .vary((entity, audience(slot.overlay)), &standard.object, &state, is_hidden)
                .expect(FITS);
        }
    }
}

/// An object's state, and whether it is hidden. One that is absent stays in view while it waits to
/// respawn, so that clients can show it on time.
fn project(
    Object { placement, definition, .. }: &Object,
    record: &Record,
) -> (standard::Object, bool) {
    let footprint = match placement.footprint {
        Shape::Circle { radius, .. } => Footprint::Circle(radius),
        Shape::RotatedBox { half, axis, .. } => {
            Footprint::RotatedBox(2.0 * half, libm::atan2f(-axis.y, axis.x))
        }
        shape => Footprint::Box(shape.bounds().max - shape.bounds().min),
    };
    let look = definition.look_of(record);
    let state = standard::Object {
        placement: placement.id.clone(),
        definition: definition.id.clone(),
        footprint: Some(footprint),
        layer: placement.presence.layer.index() as u8,
        heights: [placement.presence.heights.bottom(), placement.presence.heights.top()],
        path: placement.path.clone(),
        state: look.id.clone(),
        value: record.value,
        revision: record.revision.0,
        stamp_ms: record.stamp_ms,
        respawn_at_ms: record.respawn_at_ms,
    };

    (state, !look.present && record.respawn_at_ms.is_none())
}
