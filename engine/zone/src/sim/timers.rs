use std::collections::{BTreeMap, BTreeSet};

use zoned_ids::{Name, check_name};

use crate::error::SceneError;
use crate::ids::Entity;

const MAX_TIMERS: usize = 262_144;

/// Whose timer it is, if not the zone's, and its name.
type TimerKey = (Option<Entity>, Name);

#[derive(Default)]
pub(crate) struct Timers {
    /// By owner and then by name, so that looking one up allocates nothing.
    due_ms: BTreeMap<Option<Entity>, BTreeMap<Name, u64>>,
    in_order: BTreeSet<(u64, TimerKey)>,
}

impl Timers {
    /// A timer is never due in the tick that set it, so one that sets itself cannot hold the tick.
    pub(crate) fn start(
        &mut self,
        owner: Option<Entity>,
        name: &str,
        now_ms: u64,
        after_ms: u64,
    ) -> Result<(), SceneError> {
        check_name(name).map_err(|it| SceneError::Invalid(format!("a timer's name {it}")))?;
        if self.in_order.len() >= MAX_TIMERS && !self.has(owner, name) {
            return Err(SceneError::Invalid(format!("a zone has at most {MAX_TIMERS} timers")));
        }
        self.set(owner, name.into(), now_ms.saturating_add(after_ms.max(1)));
        Ok(())
    }

    /// Stops the earliest timer if it is due, and returns its owner and name.
    pub(crate) fn pop_due(&mut self, now_ms: u64) -> Option<TimerKey> {
        let (_, (owner, name)) =
            self.in_order.first().filter(|(due_ms, _)| *due_ms <= now_ms)?.clone();
        self.cancel(owner, &name);
        Some((owner, name))
    }

    pub(crate) fn set(&mut self, owner: Option<Entity>, name: Name, due_ms: u64) {
        self.cancel(owner, &name);
        self.in_order.insert((due_ms, (owner, name.clone())));
        self.due_ms.entry(owner).or_default().insert(name, due_ms);
    }

    pub(crate) fn has(&self, owner: Option<Entity>, name: &str) -> bool {
        self.due_ms.get(&owner).is_some_and(|own| own.contains_key(name))
    }

    pub(crate) fn cancel(&mut self, owner: Option<Entity>, name: &str) -> bool {
        let timer = self.due_ms.get_mut(&owner).and_then(|own| own.remove_entry(name));
        timer.is_some_and(|(name, due_ms)| self.in_order.remove(&(due_ms, (owner, name))))
    }

    /// The timers of an entity or of the zone, with when each is due.
    pub(crate) fn of(&self, owner: Option<Entity>) -> impl Iterator<Item = (&Name, u64)> {
        self.due_ms.get(&owner).into_iter().flatten().map(|(name, due_ms)| (name, *due_ms))
    }

    pub(super) fn forget(&mut self, entity: Entity) {
        for (name, due_ms) in self.due_ms.remove(&Some(entity)).unwrap_or_default() {
            self.in_order.remove(&(due_ms, (Some(entity), name)));
        }
    }
}
