//! Contact profiles and layers at run time.

use zoned_contact::{Layer, Presence, Profile};

use crate::{Entity, ObjectId, Scene, SceneError};

/// These take effect at once.
///
/// # Errors
/// A call that fails changes nothing.
impl Scene {
    /// The profile of this name in `world.toml`.
    pub fn named_profile(&self, name: &str) -> Result<Profile, SceneError> {
        self.world.settings.contact.profile(name).map_err(SceneError::UnknownName)
    }

    /// The layer of this name, for a [`Profile`].
    pub fn named_layer(&self, name: &str) -> Result<Layer, SceneError> {
        self.world.settings.vocabulary.layer(name).map_err(SceneError::UnknownName)
    }

    /// The mask of these layers, of which there must be at least one.
    pub fn layer_mask(&self, names: &[&str]) -> Result<u32, SceneError> {
        if names.is_empty() {
            return Err(SceneError::Invalid("a mask needs at least one layer".into()));
        }
        names.iter().try_fold(0, |mask, name| Ok(mask | self.named_layer(name)?.bit()))
    }

    /// The profile of a player or pawn, if it has one.
    pub fn profile(&self, entity: impl Into<Entity>) -> Option<&Profile> {
        self.ground.contact.bodies().profile(self.mover(entity.into()).ok()?.body)
    }

    /// How many players and pawns have a profile.
    pub fn profile_count(&self) -> usize {
        self.ground.contact.bodies().profile_count()
    }

    /// Gives a player or pawn a profile, or replaces it. Contacts that still hold go on.
    pub fn set_profile(
        &mut self,
        entity: impl Into<Entity>,
        profile: Profile,
    ) -> Result<(), SceneError> {
        if profile.mask == 0 {
            return Err(SceneError::Invalid("a mask needs at least one layer".into()));
        }
        let (mover, bodies) = self.mover_mut(entity.into())?;
        Ok(bodies.set_profile(mover.body, profile)?)
    }

    /// Takes a profile away and returns it. The body then meets walls, but no other body or query.
    pub fn clear_profile(
        &mut self,
        entity: impl Into<Entity>,
    ) -> Result<Option<Profile>, SceneError> {
        let (mover, bodies) = self.mover_mut(entity.into())?;
        Ok(bodies.clear_profile(mover.body)?)
    }

    /// The pairs whose contact has begun and not ended, as of the last contact pass.
    pub fn touching(&self) -> impl Iterator<Item = (Entity, Entity)> {
        self.ground.contact.touching().iter().map(|pair| {
            let [a, b] = pair.map(|body| self.ground.owners.of(body));
            (a.min(b), a.max(b))
        })
    }

    /// The name of an entity's layer.
    pub fn layer(&self, entity: impl Into<Entity>) -> Option<&str> {
        let layer = match self.existing(entity.into()).ok()? {
            Entity::Object(ObjectId(index)) => self.presence(index).layer,
            entity => self.stance(self.mover(entity).ok()?).presence.layer,
        };
        self.world.settings.vocabulary.layers.get(layer.index()).map(|name| &**name)
    }

    /// Moves an object, or a player or pawn that has a profile, to another layer.
    pub fn set_layer(&mut self, entity: impl Into<Entity>, layer: &str) -> Result<(), SceneError> {
        let layer = self.named_layer(layer)?;
        match self.editing(entity.into())? {
            entity @ Entity::Object(ObjectId(index)) => {
                let presence = Presence { layer, world_states: 1, ..*self.presence(index) };
                self.ground.contact.set_presence(index, presence)?;
                // A presence must have some world state, and the object may be in none.
                self.refresh_world_states(entity);
                Ok(())
            }
            entity => {
                let bare = SceneError::WrongKind("a body without a profile has no layer to set");
                self.set_profile(entity, self.profile(entity).ok_or(bare)?.with_layer(layer))
            }
        }
    }
}
