use glam::Vec3;
use serde::{Deserialize, Serialize};
use zoned_ids::{Fence, Holder, Name, Revision};
use zoned_objects::{Character, Holding, ItemChanges, Refusal, Stack};

use super::{Announcement, Done, Fact, JournalId, Key, SavedState, Ticket, Value};
use crate::ids::CommitId;

/// A change that must be stored whole before it takes effect.
#[derive(Clone, Debug, PartialEq)]
pub struct Commit {
    /// Pairs the settlement with it.
    pub id: CommitId,
    /// The request that it carries out.
    pub request: RequestId,
    /// What a retry of that request is told.
    pub done: Done,
    /// The players who take part. The one who acts is first.
    pub actors: Vec<Actor>,
    /// Everything that the decision rests on, as the zone knew or assumed it.
    pub reads: Vec<(Key, Revision)>,
    /// What to write.
    pub writes: Vec<(Key, Value)>,
    /// What to tell the studio's backend.
    pub feed: Vec<FeedEntry>,
    /// What to add to the zone's journal.
    pub journal: Option<(JournalId, Announcement)>,
}

/// What tells a retry from a new request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RequestId {
    /// The actor's request of this number, in this login.
    Player(Name, u32),
    /// An operator's request.
    Admin {
        /// Its id.
        id: Name,
        /// See [`AdminRequest::is_one_off`](super::AdminRequest::is_one_off).
        is_one_off: bool,
    },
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
    pub fence: Fence,
    /// The revision that the decision rests on.
    pub revision: Revision,
    /// The character afterwards, if it changes.
    pub character: Option<Character>,
    /// Where it goes, if it leaves the zone.
    pub destination: Option<Destination>,
    /// Its game state, if the commit saves that.
    pub state: Option<SavedState>,
    /// Whether the player may be in another zone, which must then be told of a change.
    pub is_absent: bool,
}

/// Where a transfer takes a player.
#[derive(Clone, Debug, PartialEq)]
pub struct Destination {
    /// A zone's name, or with a `holder` the prefix of an instance's.
    pub zone: Name,
    /// Whose instance is meant. The store makes it if they have none.
    pub holder: Option<Holder>,
    /// The player's party, which overflow keeps together.
    pub party: Vec<Name>,
    /// Where to arrive, if not at the spawn.
    pub position: Option<Vec3>,
    /// The game state that the character takes along.
    pub state: SavedState,
}

/// The grants, costs and events of one transition, or one holder's part in a transaction.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct FeedEntry {
    /// When it was decided, in Unix milliseconds.
    pub at_ms: u64,
    /// Where.
    pub zone: Name,
    /// Who acted, unless the server did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub player: Option<Name>,
    /// On which object, drop or container. It is empty for a player's part in a transaction.
    pub placement: Name,
    /// The transition's id, the custom rule's name, or the grant's key.
    pub transition: Name,
    /// What the player got.
    pub grants: Vec<Stack>,
    /// What the player paid.
    pub costs: Vec<Stack>,
    /// What became of unique items.
    #[serde(flatten)]
    pub items: ItemChanges,
    /// The transition's events.
    pub event_ids: Vec<Name>,
    /// Under which id and why, if an operator gave or took the items.
    #[serde(flatten)]
    pub ticket: Option<Ticket>,
}

impl FeedEntry {
    /// Itself with what a transaction has done to `holding`.
    #[must_use]
    pub fn of(self, holding: &Holding) -> Self {
        let (grants, costs) = (holding.grants.clone(), holding.costs.clone());
        Self { grants, costs, items: holding.item_changes(), ..self }
    }

    /// Whether it tells of any item, counted or unique.
    pub fn has_items(&self) -> bool {
        !(self.grants.is_empty() && self.costs.is_empty() && self.items.is_empty())
    }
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
    /// The character of the actor at this index has been claimed since, and nothing was written.
    ActorFenced(usize),
    /// Somebody else has written that character since, and nothing was written.
    ActorChanged(usize),
    /// The transfer has nowhere to go or a game's record has changed, and nothing was written.
    Refused(Refusal),
    /// The batch never reached the store. It is said of the batch's first commit.
    Unavailable,
}
