use std::collections::{BTreeMap, BTreeSet};

use zoned_ids::Name;

use crate::ids::{Entity, ObjectId};
use crate::level::Level;

/// The entities that have each tag, so that finding them looks at no others.
#[derive(Default)]
pub(crate) struct Tags(BTreeMap<Name, BTreeSet<Entity>>);

impl Tags {
    pub(super) fn of_objects(level: &Level) -> Self {
        let mut tags = Self::default();
        for (index, object) in level.objects().iter().enumerate() {
            for tag in &object.placement.tags {
                tags.add(ObjectId(index).into(), tag);
            }
        }
        tags
    }

    pub(super) fn add(&mut self, entity: Entity, tag: &Name) {
        self.0.entry(tag.clone()).or_default().insert(entity);
    }

    pub(super) fn remove(&mut self, entity: Entity, tag: &str) -> bool {
        self.0.get_mut(tag).is_some_and(|entities| entities.remove(&entity))
    }

    pub(super) fn forget(&mut self, entity: Entity) {
        for entities in self.0.values_mut() {
            entities.remove(&entity);
        }
    }

    pub(crate) fn has(&self, entity: Entity, tag: &str) -> bool {
        self.0.get(tag).is_some_and(|entities| entities.contains(&entity))
    }

    /// Players, then pawns, then objects.
    pub(crate) fn all_with(&self, tag: &str) -> impl Iterator<Item = Entity> + use<'_> {
        self.0.get(tag).into_iter().flatten().copied()
    }
}
