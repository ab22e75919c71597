use super::Scene;
use crate::error::SceneError;
use crate::ids::{Entity, ObjectId};
use crate::io::Event;
use crate::level::names_in;
use crate::replication::Audience;
use crate::sim::Cause;

/// The event that tells every player that the zone has switched its world state.
const SWITCHED: &str = "zoned.world_state_changed";

/// # World states
///
/// Players and pawns are in the zone's world state until they are given their own. Objects and
/// walls are in all of them unless their map says otherwise.
impl Scene {
    /// The zone's world state. [`Scene::shift_zone`] changes it.
    pub fn world_state(&self) -> &str {
        self.records.world_state()
    }

    /// Switches the zone to a world state at once, and tells its players. That is only checkpointed,
    /// so a crash may undo it, and [`Game::world_state_changed`](crate::Game::world_state_changed)
    /// does not follow. The next stored switch or reset replaces it.
    ///
    /// # Errors
    /// The name is unknown.
    pub fn set_world_state(&mut self, name: &str) -> Result<(), SceneError> {
        let number = self.level.vocabulary().world_state(name)?;
        if name != self.world_state() {
            self.records.override_world_state(number);
            self.follow_world_state(Cause::Server);
        }
        Ok(())
    }

    /// The world states that an entity is really in: its own, less those that a parent is not in.
    pub fn world_states(&self, entity: impl Into<Entity>) -> Vec<&str> {
        let mask = self.sim.bodies().world_states(entity.into());
        names_in(mask, &self.level.vocabulary().world_states).map(|it| &**it).collect()
    }

    /// Whether an entity is in the zone's world state. An object must also be present for a
    /// newcomer.
    pub fn is_active(&self, entity: impl Into<Entity>) -> bool {
        let entity = entity.into();
        self.sim.bodies().world_states(entity) & self.records.world_state_mask() != 0
            && !matches!(entity, Entity::Object(ObjectId(index)) if !self.context().is_present(index))
    }

    /// Puts an entity in these world states at once.
    ///
    /// For a player that holds in this zone only, and hides the world states that are stored with
    /// their character. It ends when those change, when the player leaves, or in a crash.
    ///
    /// # Errors
    /// The list is empty or has an unknown name, or the entity has gone.
    pub fn set_world_states(
        &mut self,
        entity: impl Into<Entity>,
        names: &[&str],
    ) -> Result<(), SceneError> {
        self.replication.require_frame();
        self.sim.set_own_states(entity.into(), Some(self.level.world_state_mask(names)?))
    }

    /// Undoes [`Scene::set_world_states`].
    ///
    /// # Errors
    /// The entity has gone.
    pub fn clear_world_states(&mut self, entity: impl Into<Entity>) -> Result<(), SceneError> {
        self.replication.require_frame();
        self.sim.set_own_states(entity.into(), None)
    }

    /// Keeps a pawn or an object out of every world state that `parent` is not in, or with `None`
    /// frees it. One that is left in no state stands still and meets nothing.
    ///
    /// # Errors
    /// The child is a player, either has gone, or they would form a loop or a line of more than 16.
    pub fn set_parent(
        &mut self,
        child: impl Into<Entity>,
        parent: Option<Entity>,
    ) -> Result<(), SceneError> {
        self.replication.require_frame();
        self.sim.set_parent(child.into(), parent)
    }

    /// The entity that [`Scene::set_parent`] or the map has put above this one.
    pub fn parent(&self, entity: impl Into<Entity>) -> Option<Entity> {
        self.sim.world_states().parent(entity.into())
    }

    /// Has everything follow the zone into the world state that its records now give.
    pub(in crate::api) fn follow_world_state(&mut self, cause: Cause) {
        self.replication.require_frame();
        self.sim.switch_world_state(self.records.world_state_mask(), cause);
        let reason = Some(self.records.world_state().clone());
        let event = Event { id: SWITCHED.into(), placement: None, player: None, reason };
        self.replication.outbox().announce(event, Audience::Everyone);
    }
}
