//! Sessions over a bidirectional gRPC stream.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use prost::Message;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Code, Request, Response, Status, Streaming};
use zoned_ports::Peer;
use zoned_proto::v1::play_service_server::PlayService;
use zoned_proto::v1::{PlayRequest, PlayResponse, play_response};

use super::poll_on_wake::PollOnWake;
use super::session::Sessions;
use super::transport::{ReceiveError, Received, Transport};

pub(super) const NAME: &str = "grpc";

/// Enough for one tick's messages to leave in one write. When it is full, the session waits.
const MAX_UNWRITTEN: usize = 8;

/// How long after its requests a cancelled stream may take to drop its responses.
const CANCEL_DELAY: Duration = Duration::from_millis(10);

pub(super) struct Service(pub(super) Arc<Sessions>);

struct Stream<'a> {
    sessions: &'a Sessions,
    requests: PollOnWake<Streaming<PlayRequest>>,
    /// Boxed, since a channel keeps room for 32 messages or more, whatever its bound.
    responses: mpsc::Sender<Box<play_response::Message>>,
}

#[tonic::async_trait]
impl PlayService for Service {
    type PlayStream = BoxStream<'static, Result<PlayResponse, Status>>;

    async fn play(
        &self,
        request: Request<Streaming<PlayRequest>>,
    ) -> Result<Response<Self::PlayStream>, Status> {
        let (responses, stream) = mpsc::channel(MAX_UNWRITTEN);
        let (sessions, peer) = (self.0.clone(), request.extensions().get::<Peer>().cloned());
        let requests = PollOnWake::new(request.into_inner());
        tokio::spawn(async move {
            sessions.run(&mut Stream { sessions: &sessions, requests, responses }).await;
            drop(peer);
        });
        let stream = ReceiverStream::new(stream).map(|it| Ok(PlayResponse { message: Some(*it) }));
        Ok(Response::new(stream.boxed()))
    }
}

impl Transport for Stream<'_> {
    const NAME: &'static str = NAME;

    async fn receive(&mut self) -> Received {
        match self.requests.next().await.transpose() {
            Ok(Some(message)) => {
                self.sessions.bytes().note_received(message.encoded_len());
                Some(Ok(message))
            }
            // tonic reports a cancelled stream like a finished one. A proxy cancels when it loses the client.
            Ok(None) => {
                let cancelled = tokio::time::timeout(CANCEL_DELAY, self.responses.closed()).await;
                cancelled.ok().map(|()| Err(ReceiveError::Cancelled))
            }
            Err(status) if status.code() == Code::OutOfRange => {
                Some(Err(ReceiveError::TooLarge { max_bytes: self.sessions.max_message_bytes() }))
            }
            Err(status) => Some(Err(ReceiveError::Grpc(status))),
        }
    }

    /// tonic puts whatever is waiting into one write.
    async fn send(&mut self, message: play_response::Message, _: bool) -> bool {
        self.sessions.bytes().note_sent(message.encoded_len());
        self.responses.send(Box::new(message)).await.is_ok()
    }
}
