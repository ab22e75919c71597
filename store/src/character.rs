//! A character's way into a zone, and its position there.

use crate::{EntryRefusal, Fence, Reply, Room, ValueKey, VersionedValue};

/// A player who wants to enter a zone.
#[derive(Clone, Debug, Default)]
pub struct Login {
    /// Who.
    pub player: String,
    /// Names the login, within which request numbers are unique.
    pub id: String,
    /// The login has entered before, and must give way if another has since.
    pub resume: bool,
    /// Names the client's connection. A login has a new one each time that it is resumed.
    pub connection: u64,
    /// The connection has entered before, and must give way if another has since.
    pub rejoin: bool,
    /// A zone that cannot run, which the character may be taken from. Otherwise it enters only the
    /// zone that it is assigned to.
    pub rescue_from: Option<String>,
    /// The zone's cap, if it has one.
    pub room: Option<Room>,
}

/// The answer to a [`Login`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// The zone has the character.
    Entered(Entered),
    /// The player has logged in again since.
    Superseded,
    /// The login has entered before, and its character is no longer stored.
    Erased,
    /// The login has been resumed on another connection since.
    Reconnected,
    /// The character is assigned to another zone, perhaps just now, to an overflow copy.
    Elsewhere,
    /// There is no room for the player.
    Barred(EntryRefusal),
    /// The zone has a new owner.
    ZoneFenced,
}

/// A character that a zone has just claimed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entered {
    /// The zone's right to write it.
    pub fence: Fence,
    /// Its value. At revision 0 that is empty.
    pub character: VersionedValue,
    /// Its last checkpoint in this zone, or where its transfer put it.
    pub position: Option<Vec<u8>>,
    /// Its game state, from whichever zone saved it last.
    pub state: Vec<u8>,
    /// The replies to its latest commits, oldest first.
    pub replies: Vec<Reply>,
}

/// A character as anyone may read it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredCharacter {
    /// The zone that it is in, or was last.
    pub zone: String,
    /// Its value.
    pub character: VersionedValue,
    /// Its latest fence. A commit that shows it is refused if the player has entered a zone since.
    pub fence: Fence,
    /// Its game state, as it was last saved.
    pub state: Vec<u8>,
}

/// Positions, game state, and values that the zone no longer needs. It never writes inventory,
/// flags or records.
#[derive(Clone, Debug, Default)]
pub struct Checkpoint {
    /// Rises with each checkpoint under one fence.
    pub number: u64,
    /// The zone's game state, if it has changed.
    pub state: Option<Vec<u8>>,
    /// The characters that have changed.
    pub positions: Vec<Position>,
    /// Values to delete. Each is then as if it had never been written, at revision 0. Nobody gets
    /// an invalidation, so they must be values that only this zone reads.
    pub deletions: Vec<ValueKey>,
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
    /// The character's game state, if it has changed.
    pub state: Option<Vec<u8>>,
    /// The character's revision when that state was taken.
    pub revision: u64,
    /// Whether the player has gone, and so gives up their reservation.
    pub has_left: bool,
}
