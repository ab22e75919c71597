use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use zoned_ids::{Fence, Name, Revision};
use zoned_objects::{Character, Item, Record, Refusal};

use super::{
    Account, AdminRequest, Done, Fact, GameRecord, Membership, Outcome, RecordKey, SavedState,
    ServiceAnswer, ServiceCallId, Settlement, TopicMessage, WatchKey,
};
use crate::ids::{CallId, CommitId, SessionId};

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
    /// A session's client takes patches, so its replies need not wait for a tick.
    AllowPatches(SessionId),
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
    /// An operator asks for a change, and gets an answer under this number.
    Admin(u64, AdminRequest),
    /// The store has answered a batch, and names the commit that it ended with. Every commit before
    /// that one is stored, and none after it was tried.
    Settled(CommitId, Settlement),
    /// The store has been read for something that the zone watches.
    Learned {
        /// What was found.
        facts: Vec<Fact>,
        /// The groups that were read whole.
        loaded: Vec<WatchKey>,
    },
    /// The zone's change to a party has been stored, or has not.
    PartyChanged(Result<(), Refusal>),
    /// A service that the zone has called has answered, or will not.
    ServiceAnswered(ServiceCallId, ServiceAnswer),
    /// Another zone has answered the call of this number, or has not in time.
    ZoneAnswered(u64, Outcome),
    /// These have been published on a topic that the zone has subscribed to.
    Published(Vec<TopicMessage>),
    /// A game's record has been read for this call, unless it is damaged.
    GameRecord(CallId, Option<Box<GameRecord>>),
    /// A character that the zone asked for has been read, or is no longer stored.
    Character(Name, Option<Box<StoredCharacter>>),
}

/// A character as the store has it now.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredCharacter {
    /// Its latest fence.
    pub fence: Fence,
    /// What the player carries.
    pub character: Character,
    /// The player's unique items.
    pub items: Vec<Item>,
    /// The character's revision.
    pub revision: Revision,
    /// Whether it is still assigned to this zone.
    pub is_here: bool,
}

/// All that the store holds of a player who enters.
#[derive(Debug, Serialize, Deserialize)]
pub struct Arrival {
    /// The session that brought the player.
    pub session: SessionId,
    /// Who it is.
    pub player: Name,
    /// What their token says.
    pub account: Account,
    /// The login whose request numbers the session continues.
    pub login: Name,
    /// The fence that entering took.
    pub fence: Fence,
    /// What the player carries.
    pub character: Character,
    /// The player's unique items.
    pub items: Vec<Item>,
    /// The character's revision.
    pub revision: Revision,
    /// Where the player last stood in this zone.
    pub position: Option<Vec3>,
    /// The character's game state.
    pub state: SavedState,
    /// The player's party and invitations.
    pub membership: Membership,
    /// The revision of those.
    pub membership_revision: Revision,
    /// The records of the player and of their party, for this map.
    #[serde(with = "super::with_revisions::many")]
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
    /// Do that in the zone of this name, which may be another.
    ResetZone(String),
}
