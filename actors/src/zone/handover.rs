//! What a zone leaves in the store for its next claim.

use serde::{Deserialize, Serialize};
use zoned_store::value::{DecodeError, decode, encode};
use zoned_zone::{Snapshot, SnapshotError};

use super::sessions::SavedSession;
use super::subscriptions::Positions;

/// It is stored on one line, and the engine's snapshot follows.
#[derive(Serialize, Deserialize)]
pub(super) struct Handover {
    pub(super) at_ms: u64,
    #[serde(rename = "guests")]
    pub(super) sessions: Vec<SavedSession>,
    #[serde(default, skip_serializing_if = "Positions::is_empty")]
    pub(super) topics: Positions,
}

/// Why a handover cannot be read. The message follows the words "the snapshot".
#[derive(Debug, thiserror::Error)]
pub(super) enum HandoverError {
    #[error("is damaged")]
    NoFirstLine,
    #[error(transparent)]
    Sessions(#[from] DecodeError),
    #[error(transparent)]
    Snapshot(#[from] SnapshotError),
}

impl Handover {
    pub(super) fn write(&self, snapshot: &[u8]) -> Vec<u8> {
        [&encode(self), &b"\n"[..], snapshot].concat()
    }

    pub(super) fn read(bytes: &[u8]) -> Result<(Self, Snapshot), HandoverError> {
        let line_end = bytes.iter().position(|it| *it == b'\n');
        let line_end = line_end.ok_or(HandoverError::NoFirstLine)?;
        Ok((decode(&bytes[..line_end])?, Snapshot::read(&bytes[line_end + 1..])?))
    }
}
