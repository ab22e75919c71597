//! The one step that changes records and characters.

use crate::{Fence, ZoneFence};

/// The cells that one owner has for one map. They are loaded together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shelf {
    /// The kind of owner, such as `player`.
    pub kind: String,
    /// The owner's name.
    pub owner: String,
    /// The map's id.
    pub map: String,
}

/// Names one stored value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CellKey {
    /// Where it lies.
    pub shelf: Shelf,
    /// Its name there.
    pub name: String,
}

/// A stored value. One that was never written is empty and at revision 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cell {
    /// Rises by 1 with each write.
    pub revision: u64,
    /// Opaque to the store.
    pub value: Vec<u8>,
}

/// A change to be made whole or not at all.
#[derive(Clone, Debug)]
pub struct Commit {
    /// The zone that makes it.
    pub zone: ZoneFence,
    /// The request that it carries out.
    pub request: Request,
    /// What a repeat of the request is answered with.
    pub reply: Vec<u8>,
    /// The cells that it rests on, each with the revision that was read.
    pub reads: Vec<(CellKey, u64)>,
    /// The cells to write, each at most once.
    pub writes: Vec<(CellKey, Vec<u8>)>,
    /// Entries to add to the feed.
    pub feed: Vec<Vec<u8>>,
}

/// Who asked for a commit.
#[derive(Clone, Debug)]
pub enum Request {
    /// A player. The reply is remembered with the character.
    Player {
        /// The login's id.
        login: String,
        /// The request's number within the login.
        number: u32,
        /// The character's part in the commit.
        character: CharacterWrite,
    },
    /// The server, under this id. The reply is remembered with the zone.
    Server(String),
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
    /// The request's number is outside [`REQUEST_WINDOW`](crate::REQUEST_WINDOW).
    Expired,
    /// The zone has been claimed since.
    ZoneFenced,
    /// The character has been claimed or written since.
    CharacterFenced,
    /// These cells are no longer as they were read.
    Conflict(Vec<(CellKey, Cell)>),
}

impl Request {
    /// One line of text.
    pub(crate) fn id(&self) -> String {
        match self {
            Self::Player { login, number, .. } => format!("{}/{number}", login.escape_default()),
            Self::Server(id) => id.escape_default().to_string(),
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
