use serde::Serialize;
use zoned_objects::{Character, Name, Owner, Record, Revision, Stack};

use crate::{CharacterFence, Done};

/// A change that must be stored whole before it takes effect.
#[derive(Clone, Debug, PartialEq)]
pub struct Commit {
    /// Pairs the settlement with it.
    pub id: CommitId,
    /// The request that it carries out.
    pub request: RequestId,
    /// What a retry of that request is told.
    pub done: Done,
    /// Every record that the decision rests on, as the zone knew it.
    pub reads: Vec<(RecordKey, Revision)>,
    /// The records to write.
    pub writes: Vec<(RecordKey, Record)>,
    /// What to tell the studio's backend.
    pub feed: Vec<FeedEntry>,
}

/// Numbers the commits of one run of a zone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CommitId(pub u64);

/// What tells a retry from a new request.
#[derive(Clone, Debug, PartialEq)]
pub enum RequestId {
    /// A player's request.
    Player {
        /// The login that made it.
        login: Name,
        /// Its number in that login.
        number: u32,
        /// The character, with which the request is remembered.
        actor: Actor,
    },
    /// An id that an operator chose.
    Admin(Name),
}

/// A character's part in a commit.
#[derive(Clone, Debug, PartialEq)]
pub struct Actor {
    /// Whose character.
    pub player: Name,
    /// The zone's right to write it.
    pub fence: CharacterFence,
    /// The revision that the decision rests on.
    pub revision: Revision,
    /// The character afterwards, if it changes.
    pub character: Option<Character>,
}

/// Names a record within one map.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordKey {
    /// Whose it is.
    pub owner: Owner,
    /// Which object's.
    pub placement: Name,
}

/// The grants, costs and events of one transition.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FeedEntry {
    /// When it was decided, in Unix milliseconds.
    pub at_ms: u64,
    /// Where.
    pub zone: Name,
    /// Who acted.
    pub player: Name,
    /// On which object.
    pub placement: Name,
    /// The transition's id.
    pub transition: Name,
    /// What the player got.
    pub grants: Vec<Stack>,
    /// What the player paid.
    pub costs: Vec<Stack>,
    /// The transition's events.
    pub event_ids: Vec<Name>,
}

/// The final answer to a [`Commit`].
#[derive(Clone, Debug, PartialEq)]
pub enum Settlement {
    /// It is stored.
    Applied,
    /// An earlier commit carried out the same request, with this result.
    Repeated(Done),
    /// These records had moved on, and nothing was written.
    Conflict(Vec<(RecordKey, Record)>),
    /// The request is too old to tell from a retry, and nothing was written.
    Expired,
    /// The actor's character has been claimed since, and nothing was written.
    ActorFenced,
    /// It never reached the store.
    Unavailable,
}
