use serde::{Deserialize, Serialize};
use zoned_ids::{Name, Revision};
use zoned_objects::Record;

use super::snapshot::Snapshot;
use crate::io::{Announcement, Arrival, Container, JournalId, RecordKey};

/// All that a run of a zone begins from, apart from the content and the game's code.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Start {
    /// The zone's name.
    pub name: Name,
    /// The name of its map in the store, if that is not the map's id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stored_as: Option<Name>,
    /// Of its random numbers.
    pub seed: u64,
    /// The cluster's clock.
    pub now_ms: u64,
    /// Its stored `per_instance` and `global` records.
    #[serde(with = "crate::io::with_revisions::many")]
    pub records: Vec<(RecordKey, Record)>,
    /// Its drops and containers.
    pub containers: Vec<(Revision, Container)>,
    /// From its last owner, or else from its last checkpoint.
    pub snapshot: Snapshot,
    /// What its journal holds: the commits that the snapshot's game has not heard of.
    pub journal: Vec<(JournalId, Announcement)>,
    /// Those of the snapshot's players who could be claimed again.
    pub arrivals: Vec<Arrival>,
}
