//! Rules in Rust, for objects that states and transitions cannot express.

use std::fmt;
use std::sync::Arc;

use glam::Vec3;

use crate::{Character, Effects, Item, Properties, Record, Refusal, Stack, Uniques};
use zoned_ids::Name;

/// Decides what a verb does to an object whose definition names this rule.
///
/// It runs after the gates and the definition's own conditions, inside the zone's step. It may run
/// more than once for a request, and its [`Change`] may never be committed, so it must do nothing
/// but answer. Any function of this shape is a rule.
pub trait Rule: Send + Sync + 'static {
    /// # Errors
    /// Why the verb does nothing, usually a [`Refusal::Custom`].
    fn apply(&self, call: &RuleCall<'_>) -> Result<Change, Refusal>;
}

impl<F> Rule for F
where
    F: Fn(&RuleCall<'_>) -> Result<Change, Refusal> + Send + Sync + 'static,
{
    fn apply(&self, call: &RuleCall<'_>) -> Result<Change, Refusal> {
        self(call)
    }
}

/// What a [`Rule`] is asked.
#[derive(Debug)]
#[non_exhaustive]
pub struct RuleCall<'a> {
    /// The object's id in the map.
    pub placement: &'a str,
    /// The `properties` that the map gives it.
    pub properties: &'a Properties,
    /// The id of its definition.
    pub definition: &'a str,
    /// The value of a new record.
    pub initial_value: i32,
    /// The definition's `params`, or null.
    pub params: &'a serde_json::Value,
    /// The object's record.
    pub record: &'a Record,
    /// The verb.
    pub verb: &'a str,
    /// What came with the verb. From a client it can be anything.
    pub payload: &'a [u8],
    /// Who acts, unless the server does.
    pub player: Option<&'a str>,
    /// Where that player stands.
    pub position: Option<Vec3>,
    /// The cluster's clock, in Unix milliseconds.
    pub now_ms: u64,
    pub(crate) character: Option<&'a Character>,
}

impl RuleCall<'_> {
    /// How many of an item the actor carries.
    pub fn item_count(&self, item_id: &str) -> u64 {
        self.character.map_or(0, |it| it.inventory.count(item_id))
    }

    /// The actor's unique items.
    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.character.into_iter().flat_map(|it| it.items.iter()).map(|it| &**it)
    }

    /// Whether the actor's character has a flag.
    pub fn has_flag(&self, flag: &str) -> bool {
        self.character.is_some_and(|it| it.flags.contains(flag))
    }
}

/// What a [`Rule`] decides. Its effects come on top of those that the definition lists.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Change {
    pub(crate) state: Option<Name>,
    pub(crate) value: Option<i32>,
    pub(crate) stamps: bool,
    pub(crate) effects: Effects,
}

impl Change {
    /// A change that only raises the record's revision.
    pub fn new() -> Self {
        Self::default()
    }

    /// Moves to one of the definition's states.
    pub fn state(self, state: &str) -> Self {
        Self { state: Some(state.into()), ..self }
    }

    /// Sets the value.
    pub fn value(self, value: i32) -> Self {
        Self { value: Some(value), ..self }
    }

    /// Stamps the time.
    pub fn stamp(self) -> Self {
        Self { stamps: true, ..self }
    }

    /// Gives items to the actor, if there is one.
    pub fn grant(mut self, item_id: &str, quantity: u32) -> Self {
        self.effects.grants.extend((quantity > 0).then(|| Stack::new(item_id, quantity)));
        self
    }

    /// Makes a unique item for the actor, if there is one. Its data has at most 4 KiB as JSON.
    pub fn unique(mut self, kind: &str, data: serde_json::Value) -> Self {
        self.effects.unique_grants.push(Uniques { kind: kind.into(), data, quantity: 1 });
        self
    }

    /// Takes items from the actor, or refuses the verb as `condition_failed`.
    pub fn cost(mut self, item_id: &str, quantity: u32) -> Self {
        self.effects.costs.extend((quantity > 0).then(|| Stack::new(item_id, quantity)));
        self
    }

    /// Sets or clears a flag of the actor's character.
    pub fn flag(mut self, flag: &str, is_set: bool) -> Self {
        if is_set { &mut self.effects.set_flags } else { &mut self.effects.clear_flags }
            .push(flag.into());
        self
    }

    /// Puts the actor in these world states, or with none back in the zone's.
    pub fn shift_player(mut self, world_states: &[&str]) -> Self {
        self.effects.shift_player = Some(world_states.iter().copied().map(Name::from).collect());
        self
    }

    /// Switches the zone to a world state.
    pub fn shift_zone(mut self, world_state: &str) -> Self {
        self.effects.shift_zone = Some(world_state.into());
        self
    }

    /// Raises an event, which clients, links and the feed see.
    pub fn event(mut self, event_id: &str) -> Self {
        self.effects.event_ids.push(event_id.into());
        self
    }

    /// Keeps players off the object for a while.
    pub fn cooldown_ms(mut self, cooldown_ms: u64) -> Self {
        self.effects.cooldown_ms = Some(cooldown_ms);
        self
    }

    /// Returns the object to its initial state after a while.
    pub fn respawn_after_ms(mut self, respawn_after_ms: u64) -> Self {
        self.effects.respawn_after_ms = Some(respawn_after_ms);
        self
    }
}

/// A registered [`Rule`] as one definition uses it.
#[derive(Clone)]
pub struct CustomRule {
    /// The name that it was registered under.
    pub name: Name,
    /// The code.
    pub rule: Arc<dyn Rule>,
    /// The definition's `params`.
    pub params: serde_json::Value,
    /// What the definition lists for every use.
    pub effects: Effects,
    /// Whether touching the object applies the definition's verb.
    pub on_touch: bool,
}

impl PartialEq for CustomRule {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.params, &self.effects, self.on_touch)
            == (&other.name, &other.params, &other.effects, other.on_touch)
    }
}

impl fmt::Debug for CustomRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CustomRule").field("name", &self.name).finish_non_exhaustive()
    }
}
