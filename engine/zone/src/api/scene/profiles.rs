use zoned_contact::{Layer, Profile};

use super::Scene;
use crate::error::SceneError;
use crate::ids::Entity;

/// # Profiles and layers
///
/// These take effect at once, and a call that fails changes nothing.
impl Scene {
    /// The profile of this name in `world.toml`.
    pub fn named_profile(&self, name: &str) -> Result<Profile, SceneError> {
        Ok(self.level.settings().contact.profile(name)?)
    }

    /// The layer of this name, for a [`Profile`].
    pub fn named_layer(&self, name: &str) -> Result<Layer, SceneError> {
        Ok(self.level.vocabulary().layer(name)?)
    }

    /// The mask of these layers, of which there must be at least one.
    pub fn layer_mask(&self, names: &[&str]) -> Result<u32, SceneError> {
        self.level.layer_mask(names)
    }

    /// The profile of an entity, if it has one.
    pub fn profile(&self, entity: impl Into<Entity>) -> Option<&Profile> {
        self.sim.bodies().profile(entity.into())
    }

    /// How many bodies meet others by a profile.
    pub fn profile_count(&self) -> usize {
        self.sim.bodies().profile_count()
    }

    /// Gives an entity a profile, or replaces it. Contacts that still hold go on.
    ///
    /// An object becomes a body, which others can push. It must have no path, and be `per_instance`
    /// or `global`.
    pub fn set_profile(
        &mut self,
        entity: impl Into<Entity>,
        profile: Profile,
    ) -> Result<(), SceneError> {
        self.sim.replace_profile(entity.into(), Some(profile)).map(drop)
    }

    /// Takes a profile away and returns it. A player or pawn then meets walls, but no other body or
    /// query. An object stands where the map has it again.
    pub fn clear_profile(
        &mut self,
        entity: impl Into<Entity>,
    ) -> Result<Option<Profile>, SceneError> {
        self.sim.replace_profile(entity.into(), None)
    }

    /// The pairs whose contact has begun and not ended, as of the last contact pass.
    pub fn touching(&self) -> impl Iterator<Item = (Entity, Entity)> {
        self.sim.bodies().touching()
    }

    /// The name of an entity's layer.
    pub fn layer(&self, entity: impl Into<Entity>) -> Option<&str> {
        self.level.layer_name(self.sim.bodies().layer(entity.into())?).map(|name| &**name)
    }

    /// Moves an object, or a player or pawn that has a profile, to another layer.
    pub fn set_layer(&mut self, entity: impl Into<Entity>, layer: &str) -> Result<(), SceneError> {
        self.sim.set_layer(entity.into(), self.named_layer(layer)?)
    }
}
