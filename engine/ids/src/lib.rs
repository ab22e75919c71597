//! The ids and names that the engine, the store and the services share.
//!
//! This crate is internal to zoned, and any release may change it. Only what `zoned` re-exports is
//! promised, and only under those names.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// An id from content, or the name of a player or zone. Cloning one allocates nothing.
pub type Name = std::sync::Arc<str>;

/// The longest [`Name`], in bytes.
pub const MAX_NAME_BYTES: usize = 128;

/// Why a text cannot be a [`Name`]. The message follows the name, as in "the player's name is empty".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NameError {
    /// It has no characters.
    #[error("is empty")]
    Empty,
    /// It has more than 128 bytes.
    #[error("is longer than {MAX_NAME_BYTES} bytes")]
    TooLong,
    /// It has white space at either end.
    #[error("starts or ends with a space")]
    Padded,
    /// It has a character that cannot be printed.
    #[error("contains a control character")]
    ControlCharacter,
}

/// Checks that `name` can serve as a [`Name`].
///
/// # Errors
/// The first thing that is wrong with it.
pub fn check_name(name: &str) -> Result<(), NameError> {
    if name.is_empty() {
        Err(NameError::Empty)
    } else if name.len() > MAX_NAME_BYTES {
        Err(NameError::TooLong)
    } else if name.trim() != name {
        Err(NameError::Padded)
    } else if name.contains(char::is_control) {
        Err(NameError::ControlCharacter)
    } else {
        Ok(())
    }
}

/// Counts the writes to a stored value. One that was never written is at 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Revision(pub u64);

impl Revision {
    /// The revision after one more write.
    #[must_use]
    #[doc(hidden)]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// The right to write a zone or a character. Every write shows one, and only the latest holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fence {
    /// Rises each time a node claims the zone, or the character enters a zone.
    pub epoch: u64,
    /// Random, because a promoted replica can issue an epoch twice.
    pub token: u64,
}

impl FromStr for Fence {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (epoch, token) = text.split_once('/').unwrap_or_default();
        Ok(Self { epoch: epoch.parse()?, token: token.parse()? })
    }
}

impl fmt::Display for Fence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.epoch, self.token)
    }
}

/// Whose an instance is, and so who finds it again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Holder {
    /// The party of this name.
    Party(Name),
    /// This player, while in no party.
    Solo(Name),
    /// Whoever is sent with this key.
    Key(Name),
}

impl Holder {
    /// The kind and the name that its instances are stored under.
    pub fn stored_as(&self) -> (&'static str, &str) {
        match self {
            Self::Party(name) => ("party", name),
            Self::Solo(name) => ("solo", name),
            Self::Key(name) => ("key", name),
        }
    }
}

/// The most bytes of a topic's message, from a zone or from a backend.
pub const MAX_TOPIC_PAYLOAD_BYTES: usize = 4096;

/// A change to one party. A player who joins it leaves any other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PartyChange {
    /// These are its only members.
    Set(Vec<Name>),
    /// These join it.
    Add(Vec<Name>),
    /// These leave it, or lose their invitations to it.
    Remove(Vec<Name>),
    /// This player may join it.
    Invite(Name),
    /// This player joins it, if they have been invited.
    Accept(Name),
}

impl PartyChange {
    /// The players whom it names.
    pub fn players(&self) -> &[Name] {
        match self {
            Self::Set(players) | Self::Add(players) | Self::Remove(players) => players,
            Self::Invite(player) | Self::Accept(player) => std::slice::from_ref(player),
        }
    }
}
