use zoned_ids::Name;

use super::{State, Transition};
use crate::Effects;

/// A built-in rule, which stands for two states and the transitions between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    /// Grants once, then is absent.
    ClaimOnce,
    /// Solid until its value is hit down to 0, and grants then.
    Durability,
    /// Steps by 1 towards its limit, granting each time.
    Counter {
        /// The value at which it is spent.
        limit: i32,
    },
    /// Turns on and off, and grants on turning on.
    Flag {
        /// Whether it stays on.
        latch: bool,
    },
    /// Stamps the time.
    ClockEpoch {
        /// Whether it does so only the first time.
        once: bool,
    },
}

const FIRST: usize = 0;
const SECOND: usize = 1;

impl Preset {
    /// The rule's states, the initial one first.
    pub fn states(self) -> Vec<State> {
        let (first, second, reusable) = match self {
            Self::ClaimOnce => ("available", "claimed", false),
            Self::Durability => ("intact", "destroyed", false),
            Self::Counter { .. } => ("ready", "spent", false),
            Self::Flag { latch } => ("off", "on", !latch),
            Self::ClockEpoch { once } => ("armed", "running", !once),
        };
        let state = |id: &str| State::new(id.into());
        vec![
            State { collision_enabled: self == Self::Durability, ..state(first) },
            State { interactable: reusable, present: self != Self::ClaimOnce, ..state(second) },
        ]
    }

    /// The rule's transitions.
    ///
    /// Conditions, costs and the cooldown apply to every use. The other effects come with the uses
    /// that the rule rewards, except that a flag raises its events in both directions, for links to
    /// follow. The respawn counts from reaching the second state.
    pub fn transitions(
        self,
        verb: &Name,
        initial_value: i32,
        effects: &Effects,
    ) -> Vec<Transition> {
        let finishing = |id: &str, from| {
            Transition::new(id.into(), verb.clone(), from, SECOND, effects.clone())
        };
        let rewarding = |id: &str, from| {
            let effects = Effects { respawn_after_ms: None, ..effects.clone() };
            Transition::new(id.into(), verb.clone(), from, FIRST, effects)
        };
        let plain = |id: &str, from| {
            let Effects { conditions, costs, unique_costs, cooldown_ms, .. } = effects.clone();
            let effects =
                Effects { conditions, costs, unique_costs, cooldown_ms, ..Effects::default() };
            Transition::new(id.into(), verb.clone(), from, FIRST, effects)
        };
        let restart = || Transition { stamps: true, ..finishing("restart", SECOND) };
        let start = || Transition { stamps: true, ..finishing("start", FIRST) };
        match self {
            Self::ClaimOnce => vec![finishing("claim", FIRST)],
            Self::Durability => count(-1, 0, plain("hit", FIRST), finishing("destroy", FIRST)),
            Self::Counter { limit } => {
                let step = if limit > initial_value { 1 } else { -1 };
                count(step, limit, rewarding("step", FIRST), finishing("spend", FIRST))
            }
            Self::Flag { latch: true } => vec![finishing("turn_on", FIRST)],
            Self::Flag { latch: false } => {
                let mut turn_off = plain("turn_off", SECOND);
                turn_off.effects.event_ids.clone_from(&effects.event_ids);
                vec![finishing("turn_on", FIRST), turn_off]
            }
            Self::ClockEpoch { once: true } => vec![start()],
            Self::ClockEpoch { once: false } => vec![start(), restart()],
        }
    }
}

/// Takes `each` step until `last` reaches the limit. A value that an edited limit has left on the
/// far side takes the last step too.
fn count(step: i32, limit: i32, each: Transition, last: Transition) -> Vec<Transition> {
    let before_limit = limit.saturating_sub(step);
    let values = if step > 0 { before_limit..=i32::MAX } else { i32::MIN..=before_limit };
    vec![Transition { values, step, ..last }, Transition { step, ..each }]
}
