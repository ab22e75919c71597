//! A world's durable state, in a form that belongs to no back end.
//!
//! What only running processes need is left out: leases, fences, reservations and handover
//! snapshots.

mod bytes;
pub(crate) mod format1;
mod lines;
mod provenance;
mod restoring;
mod saving;
#[cfg(test)]
mod tests;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use self::bytes::Bytes;
pub use self::lines::{ForeignFile, LineFault, ReadError};
pub(crate) use self::provenance::Lineage;
pub use self::provenance::{Provenance, Regression};
pub(crate) use self::restoring::{Restorer, Writes, in_order};
use crate::kinds::CONTENT_GROUPS;

/// All that a world had stored at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Archive {
    /// The prefix that it was stored under.
    pub world: String,
    /// The embedded store keeps none.
    pub(crate) lineage: Option<Lineage>,
    /// The moment, in Unix milliseconds.
    pub at_ms: u64,
    /// In order, so that equal states give equal files.
    pub(crate) items: Vec<Item>,
}

/// What an import does about a world that has state already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// It changes nothing.
    Keep,
    /// It deletes that state.
    Replace,
}

/// The answer to an import. Only `Done` has written anything.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Imported {
    /// The world is as the archive says.
    Done,
    /// The world has state already.
    Occupied,
    /// These processes of the world are running.
    Running(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Item {
    Zone(Zone),
    Character(Character),
    #[serde(rename = "cell")]
    VersionedValue(VersionedValue),
    Change(Change),
    Feed(FeedEntry),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Zone {
    pub(crate) name: String,
    pub(crate) epoch: u64,
    /// The kind and name of an instance's holder.
    pub(crate) holder: Option<(String, String)>,
    pub(crate) state: Bytes,
    /// Only a migration carries it.
    #[serde(skip)]
    pub(crate) snapshot: Bytes,
    /// Only [`format1`] has any.
    #[serde(default, skip_serializing)]
    pub(crate) replies: Replies,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Character {
    pub(crate) player: String,
    pub(crate) zone: String,
    pub(crate) revision: u64,
    pub(crate) value: Bytes,
    pub(crate) position: Option<Bytes>,
    pub(crate) state: Bytes,
    pub(crate) login: String,
    pub(crate) last_request: u32,
    pub(crate) replies: Replies,
}

/// Request ids with their replies, oldest first. With them, a retry after a move still runs once.
pub(crate) type Replies = Vec<(String, Bytes)>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct VersionedValue {
    pub(crate) kind: String,
    pub(crate) owner: String,
    pub(crate) map: String,
    pub(crate) name: String,
    pub(crate) revision: u64,
    pub(crate) value: Bytes,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FeedEntry {
    pub(crate) id: u64,
    pub(crate) value: Bytes,
}

/// One change in a player's history.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Change {
    pub(crate) player: String,
    pub(crate) value: Bytes,
}

impl Change {
    /// When it was made, and the revision that it gave the character. Either is 0 if unreadable.
    fn when(&self) -> (u64, u64) {
        let change: serde_json::Value = serde_json::from_slice(&self.value.0).unwrap_or_default();
        let [at_ms, revision] = [&change["entries"][0]["at_ms"], &change["revision"]];
        (at_ms.as_u64().unwrap_or(0), revision.as_u64().unwrap_or(0))
    }
}

impl VersionedValue {
    /// Whether a zone keeps it for itself, such as a reply to an operator. No map's id starts with
    /// a space.
    fn is_bookkeeping(&self) -> bool {
        self.map.starts_with(' ')
    }
}

impl Archive {
    pub(crate) fn new(world: &str, at_ms: u64, mut items: Vec<Item>) -> Self {
        items.sort();
        items.dedup();
        Self { world: world.to_owned(), lineage: None, at_ms, items }
    }

    /// Whether nobody has played in the world. Its servers' own notes do not count.
    pub fn is_empty(&self) -> bool {
        self.items.iter().all(|item| match item {
            Item::Zone(_) => true,
            Item::VersionedValue(it) => it.kind == CONTENT_GROUPS || it.is_bookkeeping(),
            Item::Character(_) | Item::Change(_) | Item::Feed(_) => false,
        })
    }
}

/// Says how much it holds.
impl fmt::Display for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |is: fn(&Item) -> bool| self.items.iter().filter(|it| is(it)).count();
        write!(
            f,
            "characters: {}, records: {}, zones: {}, feed entries: {}",
            count(|it| matches!(it, Item::Character(_))),
            count(|it| matches!(it, Item::VersionedValue(value) if !value.is_bookkeeping())),
            count(|it| matches!(it, Item::Zone(_))),
            count(|it| matches!(it, Item::Feed(_))),
        )
    }
}
