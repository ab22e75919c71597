//! The ids by which a zone's parts name things to each other.

use serde::{Deserialize, Serialize};

slotmap::new_key_type! {
    /// A player's stay in one zone. It is never reused, so a stale id finds nobody.
    pub struct PlayerId;

    /// An entity that game code spawned. It is never reused, so a stale id finds nothing.
    pub struct PawnId;
}

/// An object of the zone whose [`Scene`](crate::Scene) returned it. It means nothing in another, or
/// after a restart: save its [`Placement::id`](crate::Placement::id) instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub(crate) usize);

/// Anything in a zone. Calls that take one take any of the three ids too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Entity {
    /// A player's avatar.
    Player(PlayerId),
    /// Something that the server drives.
    Pawn(PawnId),
    /// A level object.
    Object(ObjectId),
}

impl From<PlayerId> for Entity {
    fn from(id: PlayerId) -> Self {
        Self::Player(id)
    }
}

impl From<PawnId> for Entity {
    fn from(id: PawnId) -> Self {
        Self::Pawn(id)
    }
}

impl From<ObjectId> for Entity {
    fn from(id: ObjectId) -> Self {
        Self::Object(id)
    }
}

/// One connection of one player to this zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SessionId(pub u64);

/// Pairs a call with its [`Game::call_finished`](crate::Game::call_finished).
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct CallId(pub(crate) u64);

/// Numbers the commits of one run of a zone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CommitId(pub u64);
