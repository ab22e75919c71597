use std::collections::{BTreeMap, BTreeSet};

use zoned_objects::{Name, check_name};

use crate::{Entity, Game, Scene, SceneError};

const MAX_TIMERS: usize = 262_144;

/// Whose timer it is, if not the zone's, and its name.
pub(crate) type TimerKey = (Option<Entity>, Name);

#[derive(Default)]
pub(crate) struct Timers {
    /// By owner and then by name, so that looking one up allocates nothing.
    due_ms: BTreeMap<Option<Entity>, BTreeMap<Name, u64>>,
    in_order: BTreeSet<(u64, TimerKey)>,
}

impl Timers {
    pub(crate) fn set(&mut self, (owner, name): TimerKey, due_ms: u64) {
        self.cancel(owner, &name);
        self.in_order.insert((due_ms, (owner, name.clone())));
        self.due_ms.entry(owner).or_default().insert(name, due_ms);
    }

    fn has(&self, owner: Option<Entity>, name: &str) -> bool {
        self.due_ms.get(&owner).is_some_and(|own| own.contains_key(name))
    }

    fn cancel(&mut self, owner: Option<Entity>, name: &str) -> bool {
        let timer = self.due_ms.get_mut(&owner).and_then(|own| own.remove_entry(name));
        timer.is_some_and(|(name, due_ms)| self.in_order.remove(&(due_ms, (owner, name))))
    }

    /// The timers of an entity or of the zone, with when each is due.
    pub(crate) fn of(&self, owner: Option<Entity>) -> impl Iterator<Item = (&Name, u64)> {
        self.due_ms.get(&owner).into_iter().flatten().map(|(name, due_ms)| (name, *due_ms))
    }

    pub(crate) fn forget(&mut self, entity: Entity) {
        for (name, due_ms) in self.due_ms.remove(&Some(entity)).unwrap_or_default() {
            self.in_order.remove(&(due_ms, (Some(entity), name)));
        }
    }
}

/// A timer rings once, in the first tick at or after its time. Setting one of the same name
/// replaces it. Timers are saved with the zone, and one that fell due while the zone slept rings as
/// it wakes.
///
/// # Errors
/// The name is unfit, the entity has gone, or the zone has 262,144 timers.
impl Scene {
    /// Has [`Game::timer`] called after `after_ms`.
    pub fn set_timer(&mut self, name: &str, after_ms: u64) -> Result<(), SceneError> {
        self.start_timer((None, name.into()), after_ms)
    }

    /// Has [`Game::entity_timer`] called after `after_ms`, unless the entity has gone by then.
    pub fn set_entity_timer(
        &mut self,
        entity: impl Into<Entity>,
        name: &str,
        after_ms: u64,
    ) -> Result<(), SceneError> {
        let entity = self.editing(entity.into())?;
        self.start_timer((Some(entity), name.into()), after_ms)
    }

    /// Stops one of the zone's timers, and says whether it was running.
    pub fn cancel_timer(&mut self, name: &str) -> bool {
        self.timers.cancel(None, name)
    }

    /// Stops one of an entity's timers, and says whether it was running.
    pub fn cancel_entity_timer(&mut self, entity: impl Into<Entity>, name: &str) -> bool {
        self.timers.cancel(Some(entity.into()), name)
    }

    /// Whether one of the zone's timers is running.
    pub fn has_timer(&self, name: &str) -> bool {
        self.timers.has(None, name)
    }

    /// Whether one of an entity's timers is running, which makes a handy cooldown.
    pub fn has_entity_timer(&self, entity: impl Into<Entity>, name: &str) -> bool {
        self.timers.has(Some(entity.into()), name)
    }

    pub(crate) fn run_timers(&mut self, game: &mut dyn Game) {
        while let Some((due_ms, key)) = self.timers.in_order.first()
            && *due_ms <= self.now_ms
        {
            let key = key.clone();
            self.timers.cancel(key.0, &key.1);
            match key {
                (Some(entity), name) => game.entity_timer(self, entity, &name),
                (None, name) => game.timer(self, &name),
            }
        }
    }

    /// A timer is never due in the tick that set it, so one that sets itself cannot hold the tick.
    fn start_timer(&mut self, key: TimerKey, after_ms: u64) -> Result<(), SceneError> {
        check_name(&key.1).map_err(|it| SceneError::Invalid(format!("a timer's name {it}")))?;
        if self.timers.in_order.len() >= MAX_TIMERS && !self.timers.has(key.0, &key.1) {
            return Err(SceneError::Invalid(format!("a zone has at most {MAX_TIMERS} timers")));
        }
        self.timers.set(key, self.now_ms.saturating_add(after_ms.max(1)));
        Ok(())
    }
}
