use glam::Vec3;

use crate::{
    Change, Character, CustomRule, Definition, Dice, Effects, Facts, Kind, Preset, Properties,
    Record, Refusal, RuleCall, SpawnPoint, Transition, all_hold,
};
use zoned_ids::Name;

/// A verb on its way to an object.
#[derive(Clone, Copy, Debug)]
pub struct Attempt<'a> {
    /// What sets it off.
    pub trigger: Trigger<'a>,
    /// What came with it, for a custom rule.
    pub payload: &'a [u8],
    /// The running zone's name.
    pub zone: &'a Name,
    /// The object's id in the map.
    pub placement: &'a Name,
    /// What the map says of the object for game code.
    pub properties: &'a Properties,
    /// Where the actor stands, if there is one.
    pub position: Option<Vec3>,
    /// The time.
    pub now_ms: u64,
    /// For its loot.
    pub dice: Dice,
}

/// What sets a transition off. A verb that is `None` is the definition's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger<'a> {
    /// A player's request.
    Player(Option<&'a str>),
    /// A body, which sets off the transitions marked `on_touch`.
    Touch,
    /// A link or game code. `interactable` and cooldowns hold back only players.
    Server(Option<&'a str>),
}

/// What a verb does, once it is committed.
#[derive(Debug, PartialEq)]
pub struct Decision {
    /// The id of the transition taken, or the name of the custom rule.
    pub transition: Name,
    /// The object's next record.
    pub record: Record,
    /// What is paid, granted and raised. Without an actor nothing is granted.
    pub effects: Effects,
    /// The actor afterwards.
    pub character: Option<Character>,
    /// Whether it has loot, which nobody gets because there is no actor.
    pub forfeits_loot: bool,
}

impl Definition {
    /// Works out what `attempt` does to `record`.
    ///
    /// # Errors
    /// The first reason why it does nothing. A record in a state that the catalog no longer has is
    /// not interactable: treating it as new would pay its grants again.
    pub fn decide(
        &self,
        record: &Record,
        attempt: Attempt<'_>,
        facts: &mut dyn Facts,
    ) -> Result<Decision, Refusal> {
        let respawned = self.respawned(record, attempt.now_ms);
        let record = respawned.as_ref().unwrap_or(record);
        let is_server = matches!(attempt.trigger, Trigger::Server(_));
        if !self
            .state_of(record)
            .is_some_and(|state| is_server || (state.present && state.interactable))
        {
            return Err(Refusal::NotInteractable);
        }
        if !self.answers(record, attempt.trigger) {
            return Err(Refusal::NoTransition);
        }
        if !is_server && record.cooldown_until_ms.is_some_and(|until_ms| attempt.now_ms < until_ms)
        {
            return Err(Refusal::Cooldown);
        }

        if let Kind::Custom(custom) = &self.kind {
            let change = self.ask(custom, record, attempt, facts)?;
            return enact(custom.name.clone(), change, record, attempt, facts);
        }
        for transition in self.candidates(record, attempt.trigger) {
            if all_hold(&transition.effects.conditions, facts, Some((attempt.placement, record))) {
                let change = Change {
                    state: Some(self.states[transition.to].id.clone()),
                    value: Some(record.value.saturating_add(transition.step)),
                    stamps: transition.stamps,
                    effects: transition.effects.clone(),
                };
                match enact(transition.id.clone(), change, record, attempt, facts) {
                    Err(Refusal::ConditionFailed) => {}
                    decided => return decided,
                }
            }
        }
        Err(Refusal::ConditionFailed)
    }

    /// Whether anything leaves `record`'s state on `trigger`, conditions aside.
    pub fn answers(&self, record: &Record, trigger: Trigger<'_>) -> bool {
        match &self.kind {
            Kind::Custom(custom) => custom.on_touch || trigger != Trigger::Touch,
            _ => self.candidates(record, trigger).next().is_some(),
        }
    }

    /// Whether `trigger` may lead to a grant from `record`'s state, conditions aside. Game code may
    /// always grant.
    pub fn may_grant(&self, record: &Record, trigger: Trigger<'_>) -> bool {
        matches!(self.kind, Kind::Custom(_))
            || self.candidates(record, trigger).any(|it| it.effects.may_pay())
    }

    /// Whether `trigger` is a player's hit, which the game's harm policy has a say in.
    pub fn is_harmed_by(&self, trigger: Trigger<'_>) -> bool {
        self.kind == Kind::Preset(Preset::Durability) && !matches!(trigger, Trigger::Server(_))
    }

    /// `record` with an exact value. A preset moves to the state that goes with it; for one that
    /// does not count, 0 means its first state and anything else its second.
    pub fn with_value(&self, record: &Record, value: i32) -> Record {
        let (is_second, value) = match self.kind {
            Kind::Preset(Preset::Durability) => (value <= 0, value.max(0)),
            Kind::Preset(Preset::Counter { limit }) if limit > self.initial_value => {
                (value >= limit, value)
            }
            Kind::Preset(Preset::Counter { limit }) => (value <= limit, value),
            Kind::Preset(_) => (value != 0, record.value),
            _ => return Record { value, revision: record.revision.next(), ..record.clone() },
        };
        Record { value, ..self.moved(record, usize::from(is_second)) }
    }

    /// `record` in another state.
    ///
    /// # Errors
    /// The definition has no such state.
    pub fn with_state(&self, record: &Record, state: &str) -> Result<Record, Refusal> {
        let index = self.states.iter().position(|it| *it.id == *state);
        Ok(self.moved(record, index.ok_or(Refusal::UnknownState)?))
    }

    /// `record` with its clock stamped at `stamp_ms`.
    ///
    /// # Errors
    /// The definition is a preset other than the clock.
    pub fn with_stamp(&self, record: &Record, stamp_ms: u64) -> Result<Record, Refusal> {
        let stamp_ms = Some(stamp_ms);
        match self.kind {
            Kind::Preset(Preset::ClockEpoch { .. }) => {
                Ok(Record { stamp_ms, ..self.moved(record, 1) })
            }
            Kind::Preset(_) => Err(Refusal::NotAClock),
            _ => Ok(Record { stamp_ms, revision: record.revision.next(), ..record.clone() }),
        }
    }

    /// A respawn belongs to the state that it was set in.
    fn moved(&self, record: &Record, state: usize) -> Record {
        let state = self.states[state].id.clone();
        let respawn_at_ms = record.respawn_at_ms.filter(|_| state == record.state);
        Record { state, respawn_at_ms, revision: record.revision.next(), ..record.clone() }
    }

    fn verb_of<'a>(&'a self, trigger: Trigger<'a>) -> &'a str {
        match trigger {
            Trigger::Player(Some(verb)) | Trigger::Server(Some(verb)) => verb,
            _ => &self.verb,
        }
    }

    fn candidates(
        &self,
        record: &Record,
        trigger: Trigger<'_>,
    ) -> impl Iterator<Item = &Transition> {
        self.transitions.iter().filter(move |it| {
            let is_set_off = if trigger == Trigger::Touch {
                it.on_touch
            } else {
                *it.verb == *self.verb_of(trigger)
            };
            is_set_off
                && self.states[it.from].id == record.state
                && it.values.contains(&record.value)
        })
    }

    fn ask(
        &self,
        custom: &CustomRule,
        record: &Record,
        attempt: Attempt<'_>,
        facts: &mut dyn Facts,
    ) -> Result<Change, Refusal> {
        if !all_hold(&custom.effects.conditions, facts, Some((attempt.placement, record))) {
            return Err(Refusal::ConditionFailed);
        }
        let (player, character) = facts.actor().unzip();
        let Attempt { payload, position, placement, properties, now_ms, .. } = attempt;
        let (params, verb) = (&custom.params, self.verb_of(attempt.trigger));
        let change = custom.rule.apply(&RuleCall {
            placement,
            properties,
            definition: &self.id,
            initial_value: self.initial_value,
            params,
            record,
            verb,
            payload,
            player,
            position,
            now_ms,
            character,
        })?;
        if change.state.as_ref().is_some_and(|state| self.states.iter().all(|it| it.id != *state)) {
            return Err(Refusal::UnknownState);
        }
        Ok(Change { effects: custom.effects.clone().and(change.effects), ..change })
    }
}

fn enact(
    transition: Name,
    change: Change,
    record: &Record,
    attempt: Attempt<'_>,
    facts: &dyn Facts,
) -> Result<Decision, Refusal> {
    let Change { state, value, stamps, mut effects } = change;
    let forfeits_loot = facts.actor().is_none() && effects.may_pay();
    let character = match facts.actor() {
        Some((_, character)) => {
            effects = effects.rolled(&mut { attempt.dice });
            let mut character = character.after(&effects)?;
            if effects.sets_spawn {
                character.spawn = Some(SpawnPoint {
                    zone: attempt.zone.clone(),
                    placement: attempt.placement.clone(),
                });
            }
            Some(character)
        }
        None if !effects.has_costs() => {
            effects.grants.clear();
            effects.unique_grants.clear();
            effects.tables.clear();
            None
        }
        None => return Err(Refusal::ConditionFailed),
    };
    let deadline =
        |delay_ms: Option<u64>| delay_ms.map(|delay_ms| attempt.now_ms.saturating_add(delay_ms));
    let stays = state.as_ref().is_none_or(|it| *it == record.state);
    let cooling_until_ms = record.cooldown_until_ms.filter(|it| attempt.now_ms < *it);
    let record = Record {
        state: state.unwrap_or_else(|| record.state.clone()),
        value: value.unwrap_or(record.value),
        stamp_ms: if stamps { Some(attempt.now_ms) } else { record.stamp_ms },
        respawn_at_ms: deadline(effects.respawn_after_ms)
            .or(record.respawn_at_ms.filter(|_| stays)),
        cooldown_until_ms: deadline(effects.cooldown_ms).max(cooling_until_ms),
        revision: record.revision.next(),
        ..record.clone()
    };
    Ok(Decision { transition, record, effects, character, forfeits_loot })
}
