use super::Scene;
use crate::error::SceneError;
use crate::ids::Entity;

/// # Tags
impl Scene {
    /// Gives an entity a tag.
    ///
    /// # Errors
    /// `world.toml` does not declare the tag, or the entity has gone.
    pub fn add_tag(&mut self, entity: impl Into<Entity>, tag: &str) -> Result<(), SceneError> {
        self.sim.add_tag(entity.into(), tag)
    }

    /// Takes a tag from an entity, and says whether it had it.
    pub fn remove_tag(&mut self, entity: impl Into<Entity>, tag: &str) -> bool {
        self.sim.remove_tag(entity.into(), tag)
    }

    /// Whether an entity has a tag.
    pub fn has_tag(&self, entity: impl Into<Entity>, tag: &str) -> bool {
        self.sim.tags().has(entity.into(), tag)
    }

    /// The first entity with a tag that [is active](Scene::is_active).
    pub fn find_with_tag(&self, tag: &str) -> Option<Entity> {
        self.find_all_with_tag(tag).find(|entity| self.is_active(*entity))
    }

    /// Every entity with a tag, active or not: players, then pawns, then objects.
    pub fn find_all_with_tag(&self, tag: &str) -> impl Iterator<Item = Entity> + use<'_> {
        self.sim.tags().all_with(tag)
    }
}
