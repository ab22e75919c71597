use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};
use zoned_ids::Name;
use zoned_objects::Record;

use super::{Interaction, RecordKey, Saved, ServiceEntry};

/// Numbers the entries of a zone's journal, in the order of their commits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct JournalId(pub u64);

/// Shows which entry's hooks a zone is running. It outlives a zone that panics or hangs in one.
#[derive(Clone, Debug, Default)]
pub struct RunningEntry(Arc<AtomicU64>);

impl RunningEntry {
    /// The entry, if the zone is in one of its hooks.
    pub fn get(&self) -> Option<JournalId> {
        Some(JournalId(self.0.load(Ordering::Relaxed))).filter(|it| it.0 > 0)
    }

    pub(crate) fn set(&self, id: Option<JournalId>) {
        self.0.store(id.unwrap_or_default().0, Ordering::Relaxed);
    }
}

/// What the game's hooks are told of one commit.
///
/// The commit stores it in the zone's journal, and the checkpoint that saves what the hooks made of
/// it deletes it. A zone that starts with entries in its journal calls their hooks again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Announcement {
    /// Who acted, unless the server did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) player: Option<Name>,
    /// The world states that the zone went from and to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) switch: Option<(Name, Name)>,
    /// In the order in which they happened.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) changes: Vec<RecordChange>,
    /// The interaction that the game has taken over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) interaction: Option<Box<Interaction>>,
    /// The call of a service that the commit begins or ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) service: Option<Box<ServiceEntry>>,
    /// The game state that a transaction has given the zone, with the number of that save.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) zone_state: Option<(u64, Saved)>,
    /// The key of the game's call that the commit carried out, if a hook that may be repeated made
    /// that call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) call_key: Option<u64>,
    /// What its hooks' random numbers and the keys of their calls are made from.
    pub(crate) seed: u64,
}

/// One change to one record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RecordChange {
    pub(crate) key: RecordKey,
    #[serde(with = "super::with_revisions::one")]
    pub(crate) record: Record,
    pub(crate) event_ids: Vec<Name>,
    /// Whether a player harms the object by it.
    pub(crate) is_hit: bool,
}
