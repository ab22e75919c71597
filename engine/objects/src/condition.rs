use std::ops::RangeInclusive;

use crate::{Character, Record, Stack, Uniques};
use zoned_ids::Name;

/// A test of an actor and the objects around them, for transitions, links, portals and game code.
///
/// A test of the actor fails when there is none.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// Every one holds.
    All(Vec<Self>),
    /// At least one holds.
    Any(Vec<Self>),
    /// It does not hold.
    Not(Box<Self>),
    /// The actor carries at least this much.
    HasItem(Stack),
    /// The actor holds at least this many matching unique items.
    HasUniques(Uniques),
    /// The actor's character has this flag.
    HasFlag(Name),
    /// The actor's party has this many members, wherever they are.
    PartySize(RangeInclusive<u32>),
    /// The actor has this tag.
    HasTag(Name),
    /// This many of the zone's entities have the tag. An object that is absent does not count.
    Tagged(Name, RangeInclusive<u32>),
    /// The actor is in this world state. Without an actor, the zone is.
    WorldState(Name),
    /// The zone is in this world state.
    ZoneState(Name),
    /// The record that the actor meets for an object is as described.
    Object(ObjectTest),
}

/// What a condition asks of an object.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectTest {
    /// The object's placement id. Without one, the object being used.
    pub id: Option<Name>,
    /// The state that it must be in.
    pub state: Option<Name>,
    /// The values that it may have.
    pub values: RangeInclusive<i32>,
    /// A tag that it must have.
    pub tag: Option<Name>,
}

/// What conditions can ask. The methods that take `&mut self` may note what was read, so that a
/// commit can check it.
pub trait Facts {
    /// The actor's name and character, if there is an actor.
    fn actor(&self) -> Option<(&str, &Character)>;

    /// The size of the actor's party.
    fn party_size(&mut self) -> Option<u32>;

    /// The record that the actor meets for a placement.
    fn record(&mut self, placement: &str) -> Option<&Record>;

    /// Whether a placement has a tag, or with `None` whether the actor has.
    fn has_tag(&self, placement: Option<&str>, tag: &str) -> bool;

    /// How many entities have a tag, of those that are present for the actor.
    fn tagged(&mut self, tag: &str) -> u32;

    /// Whether the actor is in a world state. Without an actor, whether the zone is.
    fn is_in(&mut self, world_state: &str) -> bool;

    /// Whether the zone is in a world state.
    fn zone_is_in(&mut self, world_state: &str) -> bool;
}

/// The object being used: its placement id and its record.
type Own<'a> = Option<(&'a str, &'a Record)>;

impl Condition {
    /// The tests of objects anywhere in this condition.
    pub fn object_tests(&self) -> Vec<&ObjectTest> {
        match self {
            Self::All(each) | Self::Any(each) => each.iter().flat_map(Self::object_tests).collect(),
            Self::Not(condition) => condition.object_tests(),
            Self::Object(test) => vec![test],
            _ => Vec::new(),
        }
    }
}

/// Whether all of `conditions` hold. `own` is the object being used, if one is.
pub fn all_hold(conditions: &[Condition], facts: &mut dyn Facts, own: Own<'_>) -> bool {
    conditions.iter().all(|condition| holds(condition, facts, own))
}

fn holds(condition: &Condition, facts: &mut dyn Facts, own: Own<'_>) -> bool {
    let character = facts.actor().map(|(_, character)| character);
    match condition {
        Condition::All(each) => all_hold(each, facts, own),
        Condition::Any(each) => each.iter().any(|condition| holds(condition, facts, own)),
        Condition::Not(condition) => !holds(condition, facts, own),
        Condition::HasItem(stack) => {
            character.is_some_and(|it| it.inventory.count(&stack.item_id) >= stack.quantity.into())
        }
        Condition::HasUniques(wanted) => {
            character.is_some_and(|it| it.items.find(wanted).is_some())
        }
        Condition::HasFlag(flag) => character.is_some_and(|it| it.flags.contains(flag)),
        Condition::PartySize(sizes) => facts.party_size().is_some_and(|size| sizes.contains(&size)),
        Condition::HasTag(tag) => facts.has_tag(None, tag),
        Condition::Tagged(tag, counts) => counts.contains(&facts.tagged(tag)),
        Condition::WorldState(state) => facts.is_in(state),
        Condition::ZoneState(state) => facts.zone_is_in(state),
        Condition::Object(ObjectTest { id, state, values, tag }) => {
            let (own_id, own_record) = own.unzip();
            let Some(placement) = id.as_deref().or(own_id) else { return false };
            if tag.as_ref().is_some_and(|tag| !facts.has_tag(Some(placement), tag)) {
                return false;
            }
            let record = id.as_ref().map_or(own_record, |id| facts.record(id));
            record.is_some_and(|it| {
                values.contains(&it.value) && state.as_ref().is_none_or(|state| *state == it.state)
            })
        }
    }
}
