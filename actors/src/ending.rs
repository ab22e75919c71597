//! Why a zone stops.

use std::time::Duration;

use zoned_zone::{SnapshotError, StartError};

use crate::storage::{OpenError, ReadError, ZoneStoreError};

/// Why a zone no longer runs on this node. The message follows the zone's name.
#[derive(Debug, thiserror::Error)]
pub enum Ending {
    /// It has given itself up.
    #[error(transparent)]
    Departed(Departure),
    /// It never got its claim.
    #[error(transparent)]
    NotOpened(OpenError),
    /// It has lost its claim, or can no longer trust its copies of stored values.
    #[error(transparent)]
    Store(#[from] ZoneStoreError),
    /// Starting it again may well end the same way.
    #[error(transparent)]
    Crashed(#[from] Crash),
    /// A call of its game code has not returned within this time.
    #[error("its game code has not returned for {} ms", .0.as_millis())]
    Hung(Duration),
}

/// How a zone gives itself up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Departure {
    /// To another node.
    #[error("it has been handed over")]
    HandedOver,
    /// To start again on this node.
    #[error("it is restarting from a snapshot")]
    Restarting,
    /// A static zone has been empty for long enough.
    #[error("it is empty")]
    Unloaded,
    /// An instance has been empty for long enough.
    #[error("it has been released")]
    Released,
}

/// An ending that counts against a zone's restarts.
#[derive(Debug, thiserror::Error)]
pub enum Crash {
    /// A record that all its players share cannot be read.
    #[error(transparent)]
    Record(ReadError),
    /// The game state of its last checkpoint cannot be read.
    #[error("its checkpoint {0}")]
    Checkpoint(SnapshotError),
    /// The engine refused to start it.
    #[error(transparent)]
    Start(StartError),
    /// It panicked with this message.
    #[error("{0}")]
    Panic(String),
    /// Its actor was stopped from outside.
    #[error("it was killed")]
    Killed,
}

impl From<OpenError> for Ending {
    fn from(error: OpenError) -> Self {
        match error {
            OpenError::Unreadable(error) => Crash::Record(error).into(),
            error => Self::NotOpened(error),
        }
    }
}
