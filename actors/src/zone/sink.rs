use std::sync::Arc;

use bytes::Bytes;
use zoned_store::Node;
use zoned_zone::{Dismissal, Document, Event, GameMessage, ItemNews, Outcome};

use super::shared::Shared;
use crate::ending::Ending;
use crate::host::LoadCounter;
use crate::storage::AdmissionError;

/// What a session hears from its zone.
#[derive(Debug)]
pub enum Delivery {
    /// A schema or content that the next frame names.
    Document(Arc<Document>),
    /// A packed frame.
    Frame(Bytes),
    /// The fields that have changed since the last frame, ahead of a reply.
    Patch(Bytes),
    /// News of the player's unique items.
    Items(ItemNews),
    /// The answer to the request of this number.
    Reply(u32, Outcome),
    /// Something that happened in view.
    Event(Event),
    /// From the game's code.
    Game(GameMessage),
    /// The game has been given this many of the session's messages. If the count is final, it has
    /// had no others and will have none, so those can be sent to the session's next zone.
    Received {
        /// Since the session joined.
        count: u64,
        /// Whether the session's last delivery follows.
        is_final: bool,
    },
    /// The session is over, for a reason that programs know and a message that people read.
    Closed(&'static str, String),
    /// This zone no longer serves the session, which may join again.
    Detached(String),
    /// Like `Detached`, because the zone has crashed. The player should hear of it.
    Crashed,
    /// Like `Detached`, because the zone is moving to this node.
    HandedOver(Node),
}

impl From<AdmissionError> for Delivery {
    fn from(error: AdmissionError) -> Self {
        match error.close_reason() {
            Some(reason) => Self::Closed(reason, error.to_string()),
            None => Self::Detached(error.to_string()),
        }
    }
}

/// When a session that was only displaced joins again, the store says whether it is the latest.
impl From<Dismissal> for Delivery {
    fn from(dismissal: Dismissal) -> Self {
        match dismissal {
            Dismissal::TooSlow => {
                Self::Closed("too_slow", "the client has stopped acknowledging frames".into())
            }
            Dismissal::TakenOver => AdmissionError::TakenOver.into(),
            Dismissal::Moved => Self::Detached("the player has moved on".into()),
            Dismissal::Fenced => Self::Detached("the character has been claimed since".into()),
        }
    }
}

/// A gateway keeps each game message until it hears that the zone has it. It hears that of this many
/// at a time.
const MESSAGES_PER_RECEIPT: u64 = 8;

type Outlet = Box<dyn Fn(Delivery) + Send + Sync>;

/// A zone's end of a session.
///
/// Dropping it detaches the session. So every way in which a zone can end, a panic and an unread
/// mailbox included, tells its sessions.
pub(super) struct SessionSink {
    outlet: Option<Outlet>,
    zone: Arc<Shared>,
    received: u64,
    takes_patches: bool,
    _load: LoadCounter,
}

impl SessionSink {
    pub(super) fn new(zone: Arc<Shared>, takes_patches: bool, outlet: Outlet) -> Self {
        Self { outlet: Some(outlet), received: 0, takes_patches, _load: zone.load().clone(), zone }
    }

    pub(super) fn takes_patches(&self) -> bool {
        self.takes_patches
    }

    pub(super) fn deliver(&self, delivery: Delivery) {
        if let Some(outlet) = &self.outlet {
            outlet(delivery);
        }
    }

    /// Notes that the game has been given one more of the session's messages.
    pub(super) fn count_message(&mut self) {
        self.received += 1;
        if self.received.is_multiple_of(MESSAGES_PER_RECEIPT) {
            self.deliver(Delivery::Received { count: self.received, is_final: false });
        }
    }

    /// Only for when the zone has counted every message that its game has been given.
    pub(super) fn send_final_count(&self) {
        self.deliver(Delivery::Received { count: self.received, is_final: true });
    }

    /// Ends the session with `last`, or in silence if its other end has gone.
    pub(super) fn end(mut self, last: Option<Delivery>) {
        if let Some((outlet, last)) = self.outlet.take().zip(last) {
            outlet(last);
        }
    }
}

impl Drop for SessionSink {
    fn drop(&mut self) {
        // After any other ending, the game may have had messages that were never counted.
        if self.zone.ending().is_some_and(|it| matches!(**it, Ending::Departed(_))) {
            self.send_final_count();
        }
        if let Some(outlet) = self.outlet.take() {
            outlet(match (self.zone.ending().map(Arc::as_ref), self.zone.successor()) {
                (Some(Ending::Crashed(_) | Ending::Hung(_)) | None, _) => Delivery::Crashed,
                (_, Some(node)) => Delivery::HandedOver(node.clone()),
                _ => Delivery::Detached(self.zone.stopped().to_string()),
            });
        }
    }
}
