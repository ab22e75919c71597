//! What a session needs of a connection, whichever protocol it speaks.

use tonic::Status;
use zoned_proto::v1::PlayRequest;
use zoned_proto::v1::play_response::Message as ToClient;
use zoned_telemetry::metrics::{self, BoundCounter, Label};

use crate::proto_json::JsonError;

/// A client's next message or what is wrong with it, and `None` once the client has said goodbye.
pub(super) type Received = Option<Result<PlayRequest, ReceiveError>>;

/// A client's connection, over gRPC or WebSocket.
pub(super) trait Transport: Send {
    /// As a metric's label.
    const NAME: &str;

    /// Safe to cancel.
    fn receive(&mut self) -> impl Future<Output = Received> + Send;

    /// Says whether the client is still there. While there `is_more`, the message may wait to share
    /// a write with the next. So a gateway that falls behind pays less for each.
    fn send(&mut self, message: ToClient, is_more: bool) -> impl Future<Output = bool> + Send;
}

/// Why a connection has no message to give.
#[derive(Debug, thiserror::Error)]
pub(super) enum ReceiveError {
    #[error("a message is at most {max_bytes} bytes")]
    TooLarge { max_bytes: usize },
    #[error("the stream was cancelled")]
    Cancelled,
    #[error("{}", .0.message())]
    Grpc(Status),
    #[error("not a PlayRequest: {0}")]
    Json(#[from] JsonError),
    #[error("a client sends JSON text, not binary messages")]
    Binary,
    #[error("{0}")]
    WebSocket(axum::BoxError),
}

/// Counts the bytes of all clients' messages.
pub(super) struct ClientBytes {
    received: BoundCounter<u64>,
    sent: BoundCounter<u64>,
}

impl ClientBytes {
    /// Both series start at 0, so that their first rise shows.
    pub(super) fn new() -> Self {
        let counter = |direction| {
            let counter = metrics::get().client_bytes.bind(&[Label::new("direction", direction)]);
            counter.add(0);
            counter
        };
        Self { received: counter("in"), sent: counter("out") }
    }

    pub(super) fn note_received(&self, bytes: usize) {
        self.received.add(bytes as u64);
    }

    pub(super) fn note_sent(&self, bytes: usize) {
        self.sent.add(bytes as u64);
    }
}
