//! A character's way into a zone, and its position there.

use crate::{Cell, Fence, Reply};

/// A player who wants to enter a zone.
#[derive(Clone, Debug)]
pub struct Login {
    /// Who.
    pub player: String,
    /// Names the login, within which request numbers are unique.
    pub id: String,
    /// The login has entered before, and must give way if another has since.
    pub resume: bool,
    /// A zone that no longer exists, which the character may be taken from. Otherwise it enters
    /// only the zone that it is assigned to.
    pub rescue_from: Option<String>,
}

/// The answer to a [`Login`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// The zone has the character.
    Entered(Entered),
    /// The player has logged in again since.
    Superseded,
    /// The character is assigned to another zone.
    Elsewhere,
    /// The zone has a new owner.
    ZoneFenced,
}

/// A character that a zone has just claimed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entered {
    /// The zone's right to write it.
    pub fence: Fence,
    /// Its value. At revision 0 that is empty.
    pub character: Cell,
    /// Its last checkpoint in this zone, or where its transfer put it.
    pub position: Option<Vec<u8>>,
    /// The replies to its latest commits, oldest first.
    pub replies: Vec<Reply>,
}

/// A character as anyone may read it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredCharacter {
    /// The zone that it is in, or was last.
    pub zone: String,
    /// Its value.
    pub character: Cell,
}

/// One character's part of a checkpoint.
#[derive(Clone, Debug)]
pub struct Position {
    /// Whose.
    pub player: String,
    /// The zone's right to write it.
    pub fence: Fence,
    /// Where the player stands.
    pub value: Vec<u8>,
}
