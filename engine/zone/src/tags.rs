use std::collections::{BTreeMap, BTreeSet};

use zoned_objects::Name;

use crate::level::Level;
use crate::{Entity, ObjectId, Scene, SceneError};

/// The entities that have each tag, so that finding them looks at no others.
#[derive(Default)]
pub(crate) struct Tags(BTreeMap<Name, BTreeSet<Entity>>);

impl Tags {
    pub(crate) fn of_objects(level: &Level) -> Self {
        let mut tags = Self::default();
        for (index, object) in level.objects.iter().enumerate() {
            for tag in &object.placement.tags {
                tags.add(ObjectId(index).into(), tag);
            }
        }
        tags
    }

    pub(crate) fn add(&mut self, entity: Entity, tag: &Name) {
        self.0.entry(tag.clone()).or_default().insert(entity);
    }

    pub(crate) fn forget(&mut self, entity: Entity) {
        for entities in self.0.values_mut() {
            entities.remove(&entity);
        }
    }
}

impl Scene {
    /// Gives an entity a tag.
    ///
    /// # Errors
    /// `world.toml` does not declare the tag, or the entity has gone.
    pub fn add_tag(&mut self, entity: impl Into<Entity>, tag: &str) -> Result<(), SceneError> {
        let (entity, vocabulary) = (self.editing(entity.into())?, &self.world.settings.vocabulary);
        let index = vocabulary.tag(tag).map_err(SceneError::UnknownName)?;
        self.tags.add(entity, &vocabulary.tags[index]);
        Ok(())
    }

    /// Takes a tag from an entity, and says whether it had it.
    pub fn remove_tag(&mut self, entity: impl Into<Entity>, tag: &str) -> bool {
        let Ok(entity) = self.editing(entity.into()) else { return false };
        self.tags.0.get_mut(tag).is_some_and(|entities| entities.remove(&entity))
    }

    /// Whether an entity has a tag.
    pub fn has_tag(&self, entity: impl Into<Entity>, tag: &str) -> bool {
        self.tags.0.get(tag).is_some_and(|entities| entities.contains(&entity.into()))
    }

    /// The first entity with a tag that [is active](Scene::is_active).
    pub fn find_with_tag(&self, tag: &str) -> Option<Entity> {
        self.find_all_with_tag(tag).find(|entity| self.is_active(*entity))
    }

    /// Every entity with a tag, active or not: players, then pawns, then objects.
    pub fn find_all_with_tag(&self, tag: &str) -> impl Iterator<Item = Entity> + use<'_> {
        self.tags.0.get(tag).into_iter().flatten().copied()
    }
}
