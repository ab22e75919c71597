use zoned_content::LookupError;
use zoned_store::value::DecodeError;
use zoned_store::{EntryRefusal, StoreError};
use zoned_zone::Key;

/// The store may fail, and what it holds may be unreadable.
pub(super) type Loaded<T> = zoned_store::Result<Result<T, ReadError>>;

/// Why something that the store holds cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// A value that the zone has seen is no longer there.
    #[error("the stored value of {0:?} has gone from the store")]
    Missing(Key),
    /// A record, receipt, round or membership cannot be decoded.
    #[error("the stored value of {0:?} {1}")]
    Value(Key, DecodeError),
    /// A character cannot be decoded.
    #[error("the stored character {0}")]
    Character(DecodeError),
    /// One of a character's unique items cannot be decoded.
    #[error("a stored item {0}")]
    Item(DecodeError),
    /// The remembered answer to a request cannot be decoded.
    #[error("a stored reply {0}")]
    Reply(DecodeError),
    /// An entry of the zone's journal cannot be decoded.
    #[error("an entry of its journal {0}")]
    Journal(DecodeError),
}

/// Why a zone could not be claimed and loaded.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    /// The world has no map for it.
    #[error(transparent)]
    UnknownZone(#[from] LookupError),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The node of this name owns it.
    #[error("node {0:?} has it")]
    OwnedBy(String),
    /// The claiming node, of this name, has no lease.
    #[error("the lease of node {0:?} has lapsed")]
    NoLease(String),
    /// It kept crashing or hanging.
    #[error("it is quarantined")]
    Quarantined,
    /// It is an instance that no longer exists.
    #[error("it has been released")]
    Released,
    /// A record that all its players share cannot be read.
    #[error(transparent)]
    Unreadable(#[from] ReadError),
}

/// Why a zone that is running cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum ZoneStoreError {
    /// Another claim has replaced the zone's.
    #[error("it has been claimed since")]
    Fenced,
    /// A revision has fallen below one that the zone has seen.
    #[error("the store has gone back to an earlier state")]
    RolledBack,
    /// Something that the zone depends on cannot be read.
    #[error(transparent)]
    Unreadable(#[from] ReadError),
}

/// Why a player did not get into a zone.
#[derive(Debug, thiserror::Error)]
pub enum AdmissionError {
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The zone takes nobody now.
    #[error("{0}")]
    Refused(EntryRefusal),
    /// The character is assigned to another zone.
    #[error("the character is in another zone")]
    Elsewhere,
    /// A later login has the character.
    #[error("the player has logged in elsewhere")]
    TakenOver,
    /// A later connection has the login.
    #[error("the login has been resumed on another connection")]
    Reconnected,
    /// An operator has erased the player.
    #[error("the player's character is no longer stored")]
    Erased,
    /// The character, or one of its records, cannot be read.
    #[error(transparent)]
    Unreadable(#[from] ReadError),
    /// Another claim has replaced the zone's, so the zone cannot go on.
    #[error("{}", ZoneStoreError::Fenced)]
    ZoneFenced,
}

impl AdmissionError {
    /// The reason with which the client's session is closed. Without one, another attempt may do
    /// better.
    pub(crate) fn close_reason(&self) -> Option<&'static str> {
        match self {
            Self::Refused(EntryRefusal::ZoneFull | EntryRefusal::ClusterFull) => Some("zone_full"),
            Self::TakenOver => Some("taken_over"),
            Self::Reconnected => Some("unavailable"),
            Self::Erased => Some("kicked"),
            Self::Unreadable(_) => Some("unreadable_state"),
            Self::Store(_) | Self::Refused(_) | Self::Elsewhere | Self::ZoneFenced => None,
        }
    }
}
