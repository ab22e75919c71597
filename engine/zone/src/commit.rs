use serde::{Deserialize, Serialize};
use zoned_objects::{Character, Name, Refusal, Revision, Stack};

use crate::{CharacterFence, Destination, Done, Fact, Key, Value};

/// A change that must be stored whole before it takes effect.
#[derive(Clone, Debug, PartialEq)]
pub struct Commit {
    /// Pairs the settlement with it.
    pub id: CommitId,
    /// The request that it carries out.
    pub request: RequestId,
    /// What a retry of that request is told.
    pub done: Done,
    /// The player who acts, if one does.
    pub actor: Option<Actor>,
    /// Everything that the decision rests on, as the zone knew or assumed it.
    pub reads: Vec<(Key, Revision)>,
    /// What to write.
    pub writes: Vec<(Key, Value)>,
    /// What to tell the studio's backend.
    pub feed: Vec<FeedEntry>,
}

/// Numbers the commits of one run of a zone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CommitId(pub u64);

/// What tells a retry from a new request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RequestId {
    /// The actor's request of this number, in this login.
    Player(Name, u32),
    /// An id that an operator chose.
    Admin(Name),
    /// The commit's own id, for what the zone does unasked.
    Own {
        /// Every commit before this one is settled.
        oldest_open: CommitId,
    },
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
    /// Where it goes, if it leaves the zone.
    pub destination: Option<Destination>,
}

/// The grants, costs and events of one transition.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FeedEntry {
    /// When it was decided, in Unix milliseconds.
    pub at_ms: u64,
    /// Where.
    pub zone: Name,
    /// Who acted, unless the server did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub player: Option<Name>,
    /// On which object. It is empty for a grant from game code.
    pub placement: Name,
    /// The transition's id, the custom rule's name, or the grant's key.
    pub transition: Name,
    /// What the player got.
    pub grants: Vec<Stack>,
    /// What the player paid.
    pub costs: Vec<Stack>,
    /// The transition's events.
    pub event_ids: Vec<Name>,
    /// Under which id and why, if an operator gave or took the items.
    #[serde(flatten)]
    pub ticket: Option<crate::Ticket>,
}

/// The final answer to a [`Commit`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Settlement {
    /// It is stored.
    Applied,
    /// An earlier commit carried out the same request, with this result.
    Repeated(Done),
    /// These had moved on, and nothing was written.
    Conflict(Vec<Fact>),
    /// The request is too old to tell from a retry, and nothing was written.
    Expired,
    /// The actor's character has been claimed since, and nothing was written.
    ActorFenced,
    /// The transfer has nowhere to go, and nothing was written.
    Refused(Refusal),
    /// It never reached the store.
    Unavailable,
}
