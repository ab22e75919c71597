use crate::{Effects, Name, State, Transition};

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
        let state = |id: &str| State {
            id: id.into(),
            visual_variant: String::new(),
            prompt: String::new(),
            collision_enabled: false,
            interactable: true,
            present: true,
        };
        vec![
            State { collision_enabled: self == Self::Durability, ..state(first) },
            State { interactable: reusable, present: self != Self::ClaimOnce, ..state(second) },
        ]
    }

    /// The rule's transitions.
    ///
    /// Conditions, costs and the cooldown apply to every use. Grants and events come with the uses
    /// that the rule rewards, and the respawn counts from reaching the second state.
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
            let mut transition = rewarding(id, from);
            transition.effects.grants.clear();
            transition.effects.event_ids.clear();
            transition
        };
        match self {
            Self::ClaimOnce => vec![finishing("claim", FIRST)],
            Self::Durability => count(-1, 0, plain("hit", FIRST), finishing("destroy", FIRST)),
            Self::Counter { limit } => {
                let step = if limit > initial_value { 1 } else { -1 };
                count(step, limit, rewarding("step", FIRST), finishing("spend", FIRST))
            }
            Self::Flag { .. } => vec![finishing("turn_on", FIRST), plain("turn_off", SECOND)],
            Self::ClockEpoch { .. } => [finishing("start", FIRST), finishing("restart", SECOND)]
                .map(|transition| Transition { stamps: true, ..transition })
                .into(),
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
