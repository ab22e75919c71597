//! What a zone reads from the store and writes to it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use zoned_ids::{Name, PartyChange, Revision};
use zoned_objects::{Owner, Receipt, Record};

use super::{Container, GameRecordKey};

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
    /// The rounds that have been paid under one of a game's keys.
    Round {
        /// Where the key pays once.
        scope: RoundScope,
        /// The key.
        name: Name,
    },
    /// The party that this player is in.
    Membership(Name),
    /// The last write to this player's character by anyone but their zone.
    Payment(Name),
    /// The zone's drop or container with this id.
    Container(Name),
    /// One of the game's own records.
    Game(GameRecordKey),
}

/// The zones that share one of a game's keys.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum RoundScope {
    /// The running zone of this name.
    Zone(Name),
    /// Every instance and overflow copy of this map.
    Map,
    /// Every zone.
    World,
}

/// The rounds that one of a game's keys has paid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PaidRounds {
    /// The highest of them.
    pub(crate) round: u64,
    /// For a key whose rounds pay in any order: from this one on, only those in `listed` count as
    /// paid. Without it, every round up to `round` does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) listed_from: Option<u64>,
    /// In order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) listed: Vec<u64>,
}

/// What is stored under the [`Key`] of the same name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    /// It carries its revision too.
    Record(#[serde(with = "super::with_revisions::one")] Record),
    /// A receipt.
    Receipt(Receipt),
    /// The rounds.
    Round(PaidRounds),
    /// A player's party and invitations.
    Membership(Membership),
    /// The character's revision after that write.
    Payment(Revision),
    /// Without one, it is deleted.
    Container(Option<Box<Container>>),
    /// Whatever the game put there.
    Game(serde_json::Value),
}

/// Where a player stands with parties.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Membership {
    /// Their party, unless they are alone.
    pub party: Option<Party>,
    /// The parties that have invited them, each with the Unix milliseconds when that expires.
    pub invitations: BTreeMap<Name, u64>,
}

/// A change to a party that game code has asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct PartyCall {
    /// The party's name.
    pub party: Name,
    /// What to do.
    pub change: PartyChange,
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

/// Names a group of facts that others may change while the zone holds a copy.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum WatchKey {
    /// This owner's records for the zone's map.
    Records(Owner),
    /// The party that this player is in, and the last payment to them from elsewhere.
    Membership(Name),
}

/// A change in what a zone needs to hear about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Watch {
    /// Subscribe, then load it whole, and from then on pass on its changes.
    Start(WatchKey),
    /// It is no longer held.
    Stop(WatchKey),
}
