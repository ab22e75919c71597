//! What the tables hold. Rows are protobuf, so a later version can add fields.

use std::collections::BTreeMap;

use prost::{Enumeration, Message};

use crate::{Cell, Fence};

#[derive(Message)]
pub(super) struct ZoneRow {
    #[prost(uint64, tag = "1")]
    pub(super) epoch: u64,
    #[prost(fixed64, tag = "2")]
    pub(super) token: u64,
    #[prost(fixed64, tag = "3")]
    pub(super) incarnation: u64,
    #[prost(uint64, tag = "4")]
    pub(super) checkpoint: u64,
    #[prost(message, repeated, tag = "5")]
    pub(super) replies: Vec<ReplyRow>,
    /// The zone's own commits that it may still send again.
    #[prost(uint64, repeated, tag = "6")]
    pub(super) own: Vec<u64>,
    #[prost(enumeration = "Phase", tag = "7")]
    pub(super) phase: i32,
    #[prost(uint64, tag = "8")]
    pub(super) phase_ms: u64,
    #[prost(bytes, optional, tag = "9")]
    pub(super) snapshot: Option<Vec<u8>>,
    /// Until when each player has a seat.
    #[prost(btree_map = "string, uint64", tag = "10")]
    pub(super) seats: BTreeMap<String, u64>,
    /// The kind and name of an instance's holder.
    #[prost(string, repeated, tag = "11")]
    pub(super) holder: Vec<String>,
    #[prost(bytes, tag = "12")]
    pub(super) state: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub(super) enum Phase {
    Unloaded = 0,
    /// Since `phase_ms`.
    Placed = 1,
    Running = 2,
    /// Until `phase_ms`.
    Quarantined = 3,
}

#[derive(Message)]
pub(super) struct CharacterRow {
    #[prost(uint64, tag = "1")]
    pub(super) epoch: u64,
    #[prost(fixed64, tag = "2")]
    pub(super) token: u64,
    #[prost(string, tag = "3")]
    pub(super) zone: String,
    #[prost(string, tag = "4")]
    pub(super) login: String,
    #[prost(uint32, tag = "5")]
    pub(super) last_request: u32,
    #[prost(uint64, tag = "6")]
    pub(super) revision: u64,
    #[prost(bytes, tag = "7")]
    pub(super) value: Vec<u8>,
    #[prost(bytes, optional, tag = "8")]
    pub(super) position: Option<Vec<u8>>,
    #[prost(message, repeated, tag = "9")]
    pub(super) replies: Vec<ReplyRow>,
    #[prost(fixed64, tag = "10")]
    pub(super) connection: u64,
    #[prost(bytes, tag = "11")]
    pub(super) state: Vec<u8>,
}

#[derive(Message)]
pub(super) struct ReplyRow {
    #[prost(string, tag = "1")]
    pub(super) request_id: String,
    #[prost(bytes, tag = "2")]
    pub(super) value: Vec<u8>,
}

impl ZoneRow {
    pub(super) fn holds(&self, fence: Fence) -> bool {
        self.phase() == Phase::Running && self.fence() == fence
    }

    pub(super) fn fence(&self) -> Fence {
        Fence { epoch: self.epoch, token: self.token }
    }
}

impl CharacterRow {
    pub(super) fn fence(&self) -> Fence {
        Fence { epoch: self.epoch, token: self.token }
    }

    pub(super) fn cell(&self) -> Cell {
        Cell { revision: self.revision, value: self.value.clone() }
    }
}
