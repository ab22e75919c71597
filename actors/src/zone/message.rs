use tokio::sync::{OwnedSemaphorePermit, oneshot};
use zoned_store::Login;
use zoned_telemetry::Span;
use zoned_zone::{Account, AdminRequest, Input, Outcome, Scene, SessionId};

use super::sink::SessionSink;
use super::subscriptions::Heard;
use crate::lifecycle::Move;
use crate::storage::{AdmissionError, ZoneStoreError};

/// What a zone actor is sent.
///
/// Those without a permit answer something that had one, come from the zone's own timers, or have a
/// sender that waits for the answer.
pub(super) enum Message {
    Join {
        session: SessionId,
        login: Login,
        account: Account,
        sink: SessionSink,
        permit: OwnedSemaphorePermit,
    },
    Leave(SessionId),
    /// The session has ended, and its client may come back.
    Disconnect(SessionId),
    /// Comes just before the request of this number, if that is being traced.
    Trace(SessionId, u32, Span),
    Input(Input, Option<OwnedSemaphorePermit>),
    Admin {
        request: AdminRequest,
        span: Span,
        /// `None` if the request's player is neither here nor entering.
        answer: oneshot::Sender<Option<Outcome>>,
        permit: OwnedSemaphorePermit,
    },
    Kick {
        player: String,
        message: String,
        /// Whether the player was here, or `None` while their connection is on its way here.
        answer: oneshot::Sender<Option<bool>>,
        _permit: OwnedSemaphorePermit,
    },
    Inspect {
        read: Box<dyn FnOnce(&Scene) + Send>,
        _permit: OwnedSemaphorePermit,
    },
    /// Answered once the zone has been loaded.
    Probe(oneshot::Sender<()>),
    /// The sender is dropped when the attempt is over.
    HandOver(Move, oneshot::Sender<()>),
    Heard(Heard),
    NotAdmitted(SessionId, AdmissionError),
    /// The checkpoint of this number is stored.
    Checkpointed(u64),
    StoreFailed(ZoneStoreError),
    /// From the tick timer of this number.
    Timer(u64),
    DecisionDue,
    ReviewDue,
}
