use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use zoned_objects::{Name, Refusal, Revision};

use crate::{CallId, Checkpoint, Commit, Document, Party, SessionId, Watch};

/// What one step produced. The caller empties it before the next.
#[derive(Debug, Default)]
pub struct Outputs {
    /// The step's frames, end to end.
    pub frames: Vec<u8>,
    /// For each session in the order that it must hear them: events, frame, game messages and
    /// replies.
    pub messages: Vec<(SessionId, Message)>,
    /// Each must be settled.
    pub commits: Vec<Commit>,
    /// The answers to admin calls, by number.
    pub admin_answers: Vec<(u64, Outcome)>,
    /// Changes in what the zone needs to hear about, in order.
    pub watches: Vec<Watch>,
    /// Parties to store, in order. Each must be answered.
    pub party_calls: Vec<(CallId, Party)>,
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
    /// The answer to the request of this number.
    Reply(u32, Outcome),
    /// Something that happened in view.
    Event(Event),
    /// From the game's code.
    Game(GameMessage),
    /// The session's last message.
    Dismissed(Dismissal),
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
    /// A portal took the actor.
    Travelled,
    /// Something other than an object changed.
    Changed,
}
