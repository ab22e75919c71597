//! Drops and containers as clients have them: objects of one built-in definition.

use std::collections::BTreeMap;

use zoned_ids::{Name, Revision};
use zoned_wire::content::CONTAINER;
use zoned_wire::{EntityRef, Footprint, standard};

use super::movers::audience;
use super::{FITS, Replication};
use crate::io::Container;
use crate::records::Records;

#[derive(Default)]
pub(super) struct ShownContainers {
    entities: BTreeMap<Name, EntityRef>,
    /// See [`Records::overlays_made`]. Those that are for one owner have been shown to so many.
    overlays_made: u64,
}

impl Replication {
    pub(super) fn show_containers(&mut self, records: &mut Records, now_ms: u64) {
        let mut ids = records.containers_mut().take_changed();
        let made = records.overlays_made();
        if std::mem::replace(&mut self.containers.overlays_made, made) != made {
            let owned = records.containers().iter().filter(|it| it.owner().is_some());
            ids.extend(owned.map(|it| it.name().clone()));
        }
        let mut overlays = None;
        for id in ids {
            let stored = records.containers().get(&id);
            let Some((revision, container)) = stored.filter(|(_, it)| now_ms < it.expires_at_ms())
            else {
                self.containers.entities.remove(&id).inspect(|it| self.replicator.remove(*it));
                continue;
            };
            let (entities, object) = (&mut self.replicator.entities, &self.standard.object);
            let extras = self.types.object_extras.clone();
            let state = standard::Object { extras, ..project(container, *revision) };
            let entity = *self.containers.entities.entry(id).or_insert_with(|| {
                entities.spawn(object, container.position(), &state).expect(FITS)
            });
            entities.set_world_states(entity, u32::MAX);
            let Some(owner) = container.owner() else {
                entities.update(entity, object, &state).expect(FITS);
                continue;
            };
            entities.set_hidden(entity, true);
            let overlays = overlays.get_or_insert_with(|| records.overlays_by_digest());
            if let Some(overlay) = overlays.get(&owner) {
                entities.vary((entity, audience(*overlay)), object, &state, false).expect(FITS);
            }
        }
    }
}

fn project(container: &Container, revision: Revision) -> standard::Object {
    standard::Object {
        placement: container.name().clone(),
        definition: CONTAINER.into(),
        footprint: Some(Footprint::Circle(Container::RADIUS)),
        heights: [f32::NEG_INFINITY, f32::INFINITY],
        state: container.state().into(),
        value: container.value(),
        revision: revision.0,
        ..standard::Object::default()
    }
}
