//! What operators and other zones ask of a zone.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use zoned_ids::Name;
use zoned_objects::{Effects, Scope, Stack};

use super::FeedEntry;

/// A change that an operator asks for through the admin API.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AdminRequest {
    /// Makes a retry harmless.
    pub request_id: Name,
    /// Whether a gateway made the id up, so that only its own retries can repeat it. The store
    /// need not remember such a request for long.
    pub is_one_off: bool,
    /// The actor, who pays and is granted, and says whose record is meant.
    pub player: Option<Name>,
    /// What to do.
    pub change: AdminChange,
}

/// What one zone asks of another. The other takes it as an operator's request that names no player.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ZoneCall {
    /// The zone that is asked.
    pub zone: Name,
    /// The same for every attempt, so that the change is made once.
    pub request_id: Name,
    /// What to do.
    pub change: AdminChange,
}

/// An operator's change. No reach, harm or reset policy is asked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum AdminChange {
    /// Returns the objects of these scopes to their initial state.
    Reset(Vec<Scope>),
    /// Changes the object with this placement id.
    Object(String, ObjectEdit),
    /// Switches the zone to a world state.
    Switch(Name),
    /// Changes the actor.
    Player(PlayerEdit),
    /// Changes nothing, and counts the objects that are present.
    Count,
}

/// An operator's change to an object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ObjectEdit {
    /// Applies a verb, or else the definition's own, with a payload.
    Verb(Option<Name>, Vec<u8>),
    /// Sets its value.
    Value(i32),
    /// Stamps its clock with this time, or else with the present.
    Stamp(Option<u64>),
    /// Changes nothing, and answers with its record.
    Read,
}

/// An operator's change to a character.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum PlayerEdit {
    /// Gives and takes items.
    Items(Adjustment),
    /// Puts it in these world states, or with none back in the zone's.
    Shift(Vec<Name>),
    /// Sends it to a zone, or to its party's instance of a prefix, and to a place there.
    Travel(Name, Option<Vec3>),
}

/// Items that an operator gives or takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adjustment {
    /// What the player gets.
    pub grants: Vec<Stack>,
    /// What the player loses.
    pub costs: Vec<Stack>,
    /// Under which id, and why.
    pub ticket: Ticket,
}

/// The store honours a ticket once for each player, wherever they are and however late it is
/// repeated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ticket {
    /// The operator's id for it.
    pub request_id: Name,
    /// The operator's words.
    pub reason: String,
}

impl Adjustment {
    /// What it does to a character.
    pub fn effects(&self) -> Effects {
        Effects { grants: self.grants.clone(), costs: self.costs.clone(), ..Effects::default() }
    }

    /// What the feed says of it.
    pub fn entry(&self, at_ms: u64, zone: Name, player: Name) -> FeedEntry {
        let Self { grants, costs, ticket } = self.clone();
        FeedEntry {
            at_ms,
            zone,
            player: Some(player),
            placement: "".into(),
            transition: "admin".into(),
            grants,
            costs,
            ticket: Some(ticket),
            ..FeedEntry::default()
        }
    }
}
