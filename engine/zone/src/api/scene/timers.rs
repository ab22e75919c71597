use super::Scene;
use crate::error::SceneError;
use crate::ids::Entity;

/// # Timers
///
/// A timer rings once, in the first tick at or after its time. Setting one of the same name
/// replaces it. Timers are saved with the zone, and one that fell due while the zone slept rings as
/// it wakes.
///
/// Setting one fails if its name is unfit, its entity has gone, or the zone has 262,144 timers.
impl Scene {
    /// Has [`Game::timer`](crate::Game::timer) called after `after_ms`.
    pub fn set_timer(&mut self, name: &str, after_ms: u64) -> Result<(), SceneError> {
        self.sim.timers_mut().start(None, name, self.now_ms, after_ms)
    }

    /// Has [`Game::entity_timer`](crate::Game::entity_timer) called after `after_ms`, unless the entity has gone by then.
    pub fn set_entity_timer(
        &mut self,
        entity: impl Into<Entity>,
        name: &str,
        after_ms: u64,
    ) -> Result<(), SceneError> {
        let entity = entity.into();
        self.sim.mark_edited(entity)?;
        self.sim.timers_mut().start(Some(entity), name, self.now_ms, after_ms)
    }

    /// Stops one of the zone's timers, and says whether it was running.
    pub fn cancel_timer(&mut self, name: &str) -> bool {
        self.sim.timers_mut().cancel(None, name)
    }

    /// Stops one of an entity's timers, and says whether it was running.
    pub fn cancel_entity_timer(&mut self, entity: impl Into<Entity>, name: &str) -> bool {
        self.sim.timers_mut().cancel(Some(entity.into()), name)
    }

    /// Whether one of the zone's timers is running.
    pub fn has_timer(&self, name: &str) -> bool {
        self.sim.timers().has(None, name)
    }

    /// Whether one of an entity's timers is running, which makes a handy cooldown.
    pub fn has_entity_timer(&self, entity: impl Into<Entity>, name: &str) -> bool {
        self.sim.timers().has(Some(entity.into()), name)
    }
}
