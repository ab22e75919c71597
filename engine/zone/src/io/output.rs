use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use zoned_ids::{Name, Revision};
use zoned_objects::{Item, Refusal};
use zoned_wire::Document;

use super::{
    Checkpoint, Commit, GameRecordKey, PartyCall, ServiceCall, TopicCall, Watch, ZoneCall,
};
use crate::ids::{CallId, SessionId};

/// What one step or decision produced. The caller empties it before the next.
#[derive(Debug, Default)]
pub struct Outputs {
    /// The step's frames or the decision's patches, end to end.
    pub frames: Vec<u8>,
    /// For each session in the order that it must hear them: events, frame or patch, items, game
    /// messages and replies.
    pub messages: Vec<(SessionId, Message)>,
    /// Batches of commits. Each commit may rest on those before it in its batch, so the store takes
    /// them in order and stops at the first that fails. Each batch must be settled.
    pub batches: Vec<Vec<Commit>>,
    /// The answers to admin calls, by number.
    pub admin_answers: Vec<(u64, Outcome)>,
    /// Changes in what the zone needs to hear about, in order.
    pub watches: Vec<Watch>,
    /// A change to a party. It must be answered before the zone gives another.
    pub party: Option<PartyCall>,
    /// The players whose characters the zone needs to have read. Each must be answered.
    pub character_reads: Vec<Name>,
    /// The game's records that it wants read. Each must be answered.
    pub record_reads: Vec<(CallId, GameRecordKey)>,
    /// Calls for the game's services. Each must be answered.
    pub service_calls: Vec<ServiceCall>,
    /// Calls for other zones, by number. Each must be answered.
    pub zone_calls: Vec<(u64, ZoneCall)>,
    /// What the game does with topics, in order.
    pub topic_calls: Vec<TopicCall>,
    /// Positions and game state to save.
    pub checkpoint: Option<Checkpoint>,
}

/// Something for one session.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// A schema or content that the session's first frame names.
    Document(Arc<Document>),
    /// A frame, as its place in [`Outputs::frames`].
    Frame(Range<usize>),
    /// The fields that have changed since the last frame, as their place in [`Outputs::frames`].
    Patch(Range<usize>),
    /// News of the player's unique items.
    Items(ItemNews),
    /// The answer to the request of this number.
    Reply(u32, Outcome),
    /// Something that happened in view.
    Event(Event),
    /// From the game's code.
    Game(GameMessage),
    /// The game has been given one more of the session's messages.
    Received,
    /// The session's last message.
    Dismissed(Dismissal),
}

/// Some of a player's unique items. A session is sent all of them first, and then those that change.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ItemNews {
    /// Whether it is the session's first.
    pub is_first: bool,
    /// Those that are new to the client, or have changed.
    pub changed: Vec<Arc<Item>>,
    /// The ids of those that have gone.
    pub removed: Vec<Name>,
    /// Whether the client has all of them for the first time with this.
    pub is_last: bool,
}

/// A message from a game's server code to its client code.
#[derive(Clone, Debug, PartialEq)]
pub struct GameMessage {
    /// What the game calls it.
    pub kind: Name,
    /// Whatever the game put there.
    pub payload: Arc<[u8]>,
}

/// Something that happened, named by content or by game code.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// Its name.
    pub id: Name,
    /// The object concerned.
    pub placement: Option<Name>,
    /// Who caused it.
    pub player: Option<Name>,
    /// Why, for an event that reports a refusal. For a switch of world state, the new one.
    pub reason: Option<Name>,
}

/// Why a zone stops serving a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dismissal {
    /// A newer login controls the player.
    TakenOver,
    /// A transfer has assigned the character to another zone.
    Moved,
    /// The character has been claimed since. Joining again settles who has it.
    Fenced,
    /// The client has stopped acknowledging frames.
    TooSlow,
}

/// How a request ended.
pub type Outcome = Result<Done, Refusal>;

/// What a committed request did. The store remembers it for retries.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Done {
    /// An object took a verb.
    Interacted {
        /// Its new object state.
        state: Name,
        /// Its new value.
        value: i32,
        /// Its new revision.
        revision: Revision,
    },
    /// A reset changed this many objects.
    Reset(u32),
    /// This many objects are present.
    Counted(u32),
    /// A portal took the actor.
    Travelled,
    /// Something other than an object changed.
    Changed,
}

/// What a call of the game's has found or done.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// The object's record, after the call.
    #[non_exhaustive]
    Object {
        /// Its object state.
        state: Name,
        /// Its value.
        value: i32,
        /// Its revision.
        revision: Revision,
    },
    /// A reset changed this many objects.
    Reset(u32),
    /// This many objects are present.
    Count(u32),
}

impl Done {
    pub(crate) fn into_answer(self) -> Option<Answer> {
        match self {
            Self::Interacted { state, value, revision } => {
                Some(Answer::Object { state, value, revision })
            }
            Self::Reset(count) => Some(Answer::Reset(count)),
            Self::Counted(count) => Some(Answer::Count(count)),
            Self::Travelled | Self::Changed => None,
        }
    }
}
