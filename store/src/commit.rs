//! The one step that changes records and characters.

use serde::{Deserialize, Serialize};

use crate::{EntryRefusal, Fence, INSTANCE_GROUPS, Room, Target, ZoneFence};

/// A login's request this many numbers behind its latest commit is refused as expired.
pub const REQUEST_WINDOW: u32 = 16;

/// The replies kept for each character. Fewer than this can follow a request that is
/// still inside the window, so such a request is always found if it ran.
pub(crate) const REMEMBERED_REPLIES: usize = 2 * REQUEST_WINDOW as usize;

/// Invalidations that may wait for one listener. Beyond it the listener is told that it has lagged.
pub(crate) const MAX_UNREAD_INVALIDATIONS: usize = 4096;

/// The values that one owner has for one map. They are loaded together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RecordGroup {
    /// The kind of owner, such as `player`.
    pub kind: String,
    /// The owner's name.
    pub owner: String,
    /// The map's id, or empty for what belongs to no map.
    pub map: String,
}

/// The group in which `zone` keeps its replies to operators, each named by its request's id.
pub fn admin_replies(zone: &str, is_one_off: bool) -> RecordGroup {
    // No map's id starts with a space.
    let map = if is_one_off { " one-off requests" } else { " requests" };
    RecordGroup { kind: INSTANCE_GROUPS.into(), owner: zone.into(), map: map.into() }
}

/// Names one stored value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ValueKey {
    /// The group that it is in.
    pub group: RecordGroup,
    /// Its name there.
    pub name: String,
}

/// A stored value. One that was never written is empty and at revision 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VersionedValue {
    /// Rises by 1 with each write.
    pub revision: u64,
    /// Opaque to the store.
    pub value: Vec<u8>,
}

/// A change to be made whole or not at all.
#[derive(Clone, Debug, Default)]
pub struct Commit {
    /// The zone that makes it. Values that no zone owns, such as parties, are written without one.
    pub zone: Option<ZoneFence>,
    /// The characters that it rests on and may change, each once. A player's request has that
    /// player's first.
    pub characters: Vec<CharacterWrite>,
    /// What tells it from a repeat.
    pub request: Request,
    /// What a repeat of the request is answered with.
    pub reply: Vec<u8>,
    /// The values that it rests on, each with the revision that was read.
    pub reads: Vec<(ValueKey, u64)>,
    /// The values to write, each at most once.
    pub writes: Vec<Write>,
    /// Entries to add to the feed, beside those of its characters.
    pub feed: Vec<Vec<u8>>,
}

/// A value to be stored under a key.
#[derive(Clone, Debug)]
pub struct Write {
    /// Where it goes.
    pub key: ValueKey,
    /// What is stored there. No bytes at all delete the value, which is then at revision 0 again.
    pub value: Vec<u8>,
    /// Whether others may hold a copy, and so get an [`Invalidation`].
    pub is_shared: bool,
}

/// A notice that a copy may be out of date. It is no more than that: the truth is read again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Invalidation {
    /// This shared value has been written.
    Changed(ValueKey),
    /// Invalidations may have been lost, so every copy is in doubt.
    Gap,
}

impl Invalidation {
    /// Reads a published message. Anyone may have sent it.
    pub(crate) fn parse(message: &[u8]) -> Self {
        serde_json::from_slice(message).map_or(Self::Gap, Self::Changed)
    }
}

/// Who asked for a commit, and so where it is remembered.
#[derive(Clone, Debug, Default)]
pub enum Request {
    /// A player. It is remembered with the commit's first character.
    Player {
        /// The login's id.
        login: String,
        /// The request's number within the login.
        number: u32,
    },
    /// An operator. It is remembered among the [`admin_replies`] of the commit's zone, until a
    /// checkpoint deletes it or the zone is released.
    Admin {
        /// Unique within the zone. A repeat is found whatever its `is_one_off`.
        id: String,
        /// Keeps the reply in a group apart, for requests that the zone will soon forget.
        is_one_off: bool,
    },
    /// The zone itself. It is remembered under the zone's fence for as long as it may be resent.
    Own {
        /// Unique under the fence.
        number: u64,
        /// The zone has settled every commit below this number.
        oldest_open: u64,
    },
    /// Someone who reads again after a lost answer, and needs no memory.
    #[default]
    Unnamed,
}

/// A character's part in a commit.
#[derive(Clone, Debug)]
pub struct CharacterWrite {
    /// Whose.
    pub player: String,
    /// The zone's right to write it.
    pub fence: Fence,
    /// The revision that was read.
    pub revision: u64,
    /// Its new value, if it changes.
    pub value: Option<Vec<u8>>,
    /// Its new game state, if that changes. It does not raise the revision, and a transfer's own
    /// state takes its place. It outdates every checkpoint of an earlier revision.
    pub state: Option<Vec<u8>>,
    /// Assigns it to another zone, which voids the fence.
    pub transfer: Option<Transfer>,
    /// Entries about the player for the feed, which keeps each player's in order.
    pub feed: Vec<Vec<u8>>,
    /// A change to add to the player's [history](crate::history).
    pub history: Option<Vec<u8>>,
}

impl CharacterWrite {
    /// One that rests on the character, and changes nothing.
    pub fn unchanged(player: &str, fence: Fence, revision: u64) -> Self {
        Self {
            player: player.into(),
            fence,
            revision,
            value: None,
            state: None,
            transfer: None,
            feed: Vec::new(),
            history: None,
        }
    }
}

/// Where a character goes.
#[derive(Clone, Debug)]
pub struct Transfer {
    /// The only zone that it can then enter.
    pub to: Target,
    /// That zone's cap, if it has one.
    pub room: Option<Room>,
    /// Its position there, if it has one.
    pub position: Option<Vec<u8>>,
    /// Its game state as it leaves.
    pub state: Vec<u8>,
}

/// The remembered answer to a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    pub(crate) request_id: String,
    /// As the commit gave it.
    pub value: Vec<u8>,
}

/// The answer to a [`Commit`]. Only `Applied` has written anything.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Committed {
    /// It is stored.
    Applied,
    /// The request has been carried out before, with this reply.
    Repeated(Vec<u8>),
    /// The request's number is outside [`REQUEST_WINDOW`].
    Expired,
    /// The zone has been claimed since.
    ZoneFenced,
    /// The character at this index has been claimed or erased since.
    CharacterFenced(usize),
    /// The character at this index has been written since, under the same fence.
    CharacterChanged(usize),
    /// These values are no longer as they were read.
    Conflict(Vec<(ValueKey, VersionedValue)>),
    /// The transfer has nowhere to go.
    Barred(EntryRefusal),
    /// Its batch ended before it: the batch was full, or the commit met an error. Sent first in a
    /// batch, it runs or gives that error. A single commit never has this answer.
    NotTried,
}

impl Commit {
    /// Whether `answer` says that this very commit is stored, now or before.
    pub(crate) fn is_stored_by(&self, answer: &Committed) -> bool {
        match answer {
            Committed::Applied => true,
            Committed::Repeated(reply) => *reply == self.reply,
            _ => false,
        }
    }

    /// The write that remembers an operator's request.
    pub(crate) fn admin_reply(&self) -> Option<Write> {
        let Request::Admin { id, is_one_off } = &self.request else { return None };
        let group = admin_replies(&self.zone.as_ref()?.zone, *is_one_off);
        let key = ValueKey { group, name: id.clone() };
        Some(Write { key, value: self.reply.clone(), is_shared: false })
    }
}

impl Request {
    /// The one line of text that names the request in a list of replies.
    pub(crate) fn id(&self) -> Option<String> {
        match self {
            Self::Player { login, number } => Some(format!("{}/{number}", login.escape_default())),
            Self::Admin { .. } | Self::Own { .. } | Self::Unnamed => None,
        }
    }
}

impl Reply {
    /// The request's number, if `login` made it.
    pub fn number_in(&self, login: &str) -> Option<u32> {
        let (made_by, number) = self.request_id.rsplit_once('/')?;
        number.parse().ok().filter(|_| made_by.chars().eq(login.escape_default()))
    }
}
