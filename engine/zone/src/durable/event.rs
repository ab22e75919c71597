use zoned_ids::{Fence, Name, Revision};
use zoned_objects::Refusal;

use super::plan::Plan;
use crate::ids::{CallId, PlayerId, SessionId};
use crate::io::{Announcement, Fact, JournalId, Outcome, SavedState};

/// Something that has come of a request, for the caller to act on in order.
pub(crate) enum Event {
    /// A commit has been stored, and takes effect.
    Stored(Box<Stored>),
    /// Somebody else has written this.
    Learned(Fact),
    /// A transfer has sent the player's character, which had this fence, to another zone.
    Moved {
        player: Name,
        fence: Fence,
        /// The game state that it has taken along.
        carried: SavedState,
    },
    /// Somebody else has written the player's character, which is at this revision or a later one.
    Written {
        player: Name,
        revision: Revision,
    },
    /// The store has refused this fence.
    Fenced {
        player: Name,
        fence: Fence,
    },
    /// Whether the player must stand still for a transfer.
    Held {
        player: Name,
        is_held: bool,
    },
    Reply {
        session: SessionId,
        number: u32,
        outcome: Outcome,
    },
    AdminAnswer {
        number: u64,
        outcome: Outcome,
    },
    CallFinished {
        call: CallId,
        key: Option<u64>,
        outcome: Outcome,
    },
    /// The journal cannot take this entry of a service's call.
    NotJournaled(Box<Announcement>),
    PortalRefused {
        player: PlayerId,
        portal: usize,
        refusal: Refusal,
    },
    /// A touch that the player did not bring about has been refused. They may still make it their own.
    TouchDeferred {
        player: PlayerId,
        object: usize,
    },
}

/// A plan that the store has taken.
pub(crate) struct Stored {
    pub(crate) plan: Plan,
    /// Where its announcement is stored, unless it has none or the zone keeps no journal.
    pub(crate) journal_id: Option<JournalId>,
    /// The session and number of the client's request that it carries out.
    pub(crate) client_request: Option<(SessionId, u32)>,
    /// Whether another player may have brought it about, rather than its actor.
    pub(crate) is_passive: bool,
    pub(crate) resets_instance: bool,
}
