use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use zoned_objects::{Character, Name, Record, Refusal, Revision};

use crate::{
    AdminCall, CallId, CommitId, Done, Fact, Order, Party, RecordKey, SavedState, Settlement, Topic,
};

/// Something that a zone is told between two steps.
#[derive(Debug, Serialize, Deserialize)]
pub enum Input {
    /// A player's character has been claimed and loaded.
    Join(Box<Arrival>),
    /// A session has ended.
    Leave(SessionId),
    /// A session has lost its client. Its avatar stops, and stays until it leaves or joins again.
    Disconnect(SessionId),
    /// A session that came with a handover has its client back, under a new id.
    Reconnect {
        /// The id that it had.
        earlier: SessionId,
        /// The id from now on.
        session: SessionId,
    },
    /// A player wants to move differently.
    Steer {
        /// Whose avatar.
        session: SessionId,
        /// Echoed to the client once applied.
        number: u32,
        /// How to move.
        intent: Intent,
    },
    /// A client has applied the frames up to a tick.
    Ack {
        /// Whose client.
        session: SessionId,
        /// The last frame's.
        tick: u64,
    },
    /// A client has a message for the game's code.
    Game {
        /// Whose client.
        session: SessionId,
        /// What the game calls it.
        kind: String,
        /// Whatever the client put there.
        payload: Vec<u8>,
    },
    /// A player asks for something, and gets a reply.
    Request {
        /// Who asks.
        session: SessionId,
        /// Unique within the player's login.
        number: u32,
        /// The zone that the client meant, or empty for any.
        zone: String,
        /// What for.
        action: Action,
    },
    /// An operator asks for a change, and gets an answer.
    Admin(AdminCall, Order),
    /// The store has answered a commit.
    Settled(CommitId, Settlement),
    /// The store has been read for something that the zone watches.
    Learned {
        /// What was found.
        facts: Vec<Fact>,
        /// The topics that were read whole.
        loaded: Vec<Topic>,
    },
    /// A party that game code asked for has been stored, or has not.
    PartySet(CallId, Result<(), Refusal>),
}

/// One connection of one player to this zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SessionId(pub u64);

/// The zone's right to write a character. The zone only orders and echoes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CharacterFence {
    /// Rises each time the character enters a zone.
    pub epoch: u64,
    /// Tells two grants of one epoch apart.
    pub token: u64,
}

/// All that the store holds of a player who enters.
#[derive(Debug, Serialize, Deserialize)]
pub struct Arrival {
    /// The session that brought the player.
    pub session: SessionId,
    /// Who it is.
    pub player: Name,
    /// The login whose request numbers the session continues.
    pub login: Name,
    /// The fence that entering took.
    pub fence: CharacterFence,
    /// What the player carries.
    pub character: Character,
    /// The character's revision.
    pub revision: Revision,
    /// Where the player last stood in this zone.
    pub position: Option<Vec3>,
    /// The character's game state.
    pub state: SavedState,
    /// The player's party, unless they are alone.
    pub party: Option<Party>,
    /// The revision of that membership.
    pub membership: Revision,
    /// The records of the player and of their party, for this map.
    #[serde(with = "crate::recording::with_revisions::many")]
    pub records: Vec<(RecordKey, Record)>,
    /// The login's latest committed requests by number, oldest first.
    pub answers: Vec<(u32, Done)>,
}

/// How a player wants to move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Intent {
    /// Not at all.
    #[default]
    Stop,
    /// This way along X and Z, at full speed for a length of 1 or more.
    Direction(Vec2),
    /// Straight to this point.
    Target(Vec2),
    /// To where the client's own character controller has put them, if that is plausible.
    Report {
        /// The place.
        position: Vec3,
        /// Without one, the player faces the way they walk.
        yaw: Option<f32>,
    },
}

/// What a request asks for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    /// Apply a verb to an object.
    Interact {
        /// The object's id in the map.
        placement: String,
        /// Without one, the definition's own.
        verb: Option<String>,
        /// For a custom rule.
        payload: Vec<u8>,
    },
    /// Return the zone's objects to their initial state.
    Reset,
}
