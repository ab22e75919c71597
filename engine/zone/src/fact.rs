//! What a zone reads from the store and writes to it.

use serde::{Deserialize, Serialize};
use zoned_objects::{Name, Owner, Receipt, Record, Revision};

/// Names a record within one map.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RecordKey {
    /// Whose it is.
    pub owner: Owner,
    /// Which object's.
    pub placement: Name,
}

/// Names a stored value, as seen from one map.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Key {
    /// An object's record.
    Record(RecordKey),
    /// A player's receipt for an object's `per_party` grants.
    Receipt {
        /// The holder.
        player: Name,
        /// The object.
        placement: Name,
    },
    /// The last round that a zone has paid under one of a game's keys.
    Round {
        /// The running zone's name.
        zone: Name,
        /// The key.
        name: Name,
    },
    /// The party that this player is in.
    Membership(Name),
}

/// What is stored under the [`Key`] of the same name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    /// It carries its revision too.
    Record(#[serde(with = "crate::recording::with_revisions::one")] Record),
    /// A receipt.
    Receipt(Receipt),
    /// The round.
    Round(u64),
    /// The player's party, unless they are alone.
    Membership(Option<Party>),
}

/// A stored value at one revision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    /// Its name.
    pub key: Key,
    /// At least 1: what was never written is no fact.
    pub revision: Revision,
    /// The value.
    pub value: Value,
}

/// Players who share their `per_party` records and their instances.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Party {
    /// What it is called.
    pub name: Name,
    /// In order of name, wherever they are.
    pub members: Vec<Name>,
}

impl Party {
    /// The party `name` of `members`.
    #[doc(hidden)]
    pub fn new(name: Name, members: Vec<Name>) -> Self {
        Self { name, members }
    }
}

/// Facts that others may change while the zone holds a copy.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Topic {
    /// This owner's records for the zone's map.
    Records(Owner),
    /// The party that this player is in.
    Membership(Name),
}

/// A change in what a zone needs to hear about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Watch {
    /// Subscribe, then load it whole, and from then on pass on its changes.
    Start(Topic),
    /// It is no longer held.
    Stop(Topic),
}
