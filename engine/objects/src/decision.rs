use crate::{Character, Definition, Record, Refusal, Transition};

/// What a verb does, once it is committed.
#[derive(Debug, PartialEq)]
pub struct Decision {
    /// The transition taken, as an index into the definition's.
    pub transition: usize,
    /// The object's next record.
    pub record: Record,
    /// The actor, after costs and grants.
    pub actor: Character,
}

impl Definition {
    /// Works out what `verb` from `actor` does to `record` at `now_ms`.
    ///
    /// # Errors
    /// The first reason why it does nothing. A record in a state that the catalog no longer has is
    /// not interactable: treating it as new would pay its grants again.
    pub fn decide(
        &self,
        record: &Record,
        verb: &str,
        actor: &Character,
        now_ms: u64,
    ) -> Result<Decision, Refusal> {
        let respawned = self.respawned(record, now_ms);
        let record = respawned.as_ref().unwrap_or(record);
        if !self.state_of(record).is_some_and(|state| state.present && state.interactable) {
            return Err(Refusal::NotInteractable);
        }

        let mut candidates = (self.transitions.iter().enumerate())
            .filter(|(_, transition)| self.states[transition.from].id == record.state)
            .filter(|(_, transition)| *transition.verb == *verb)
            .filter(|(_, transition)| transition.values.contains(&record.value))
            .peekable();
        candidates.peek().ok_or(Refusal::NoTransition)?;
        if record.cooldown_until_ms.is_some_and(|until_ms| now_ms < until_ms) {
            return Err(Refusal::Cooldown);
        }

        for (index, transition) in candidates {
            let effects = &transition.effects;
            if effects.conditions.iter().all(|condition| condition.holds(actor))
                && let Some(paid) = actor.inventory.clone().minus(&effects.costs)
            {
                let mut actor = actor.clone();
                actor.inventory = paid.plus(&effects.grants).ok_or(Refusal::InventoryFull)?;
                let record = self.advance(record, transition, now_ms);
                return Ok(Decision { transition: index, record, actor });
            }
        }
        Err(Refusal::ConditionFailed)
    }

    fn advance(&self, record: &Record, transition: &Transition, now_ms: u64) -> Record {
        let deadline = |delay_ms: Option<u64>| delay_ms.map(|delay_ms| now_ms + delay_ms);
        Record {
            state: self.states[transition.to].id.clone(),
            value: record.value.saturating_add(transition.step),
            stamp_ms: if transition.stamps { Some(now_ms) } else { record.stamp_ms },
            respawn_at_ms: deadline(transition.effects.respawn_after_ms),
            cooldown_until_ms: deadline(transition.effects.cooldown_ms),
            revision: record.revision.next(),
            unknown: record.unknown.clone(),
        }
    }
}
