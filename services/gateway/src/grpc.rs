//! Sessions over a bidirectional gRPC stream.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use prost::Message;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Code, Request, Response, Status, Streaming};
use zoned_ports::Peer;
use zoned_proto::v1::play_service_server::PlayService;
use zoned_proto::v1::{PlayRequest, PlayResponse, play_response};

use crate::Gateway;
use crate::session::{self, Transport};
use crate::wakeful::Wakeful;

pub(crate) const NAME: &str = "grpc";

/// Enough for one tick's messages to leave in one write. When it is full, the session waits.
const MAX_UNWRITTEN: usize = 8;

/// How long after its requests a cancelled stream may take to drop its responses.
const CANCEL_DELAY: Duration = Duration::from_millis(10);

pub(crate) struct Service(pub(crate) Arc<Gateway>);

struct Stream<'a> {
    gateway: &'a Gateway,
    requests: Wakeful<Streaming<PlayRequest>>,
    responses: mpsc::Sender<Result<PlayResponse, Status>>,
}

#[tonic::async_trait]
impl PlayService for Service {
    type PlayStream = ReceiverStream<Result<PlayResponse, Status>>;

    async fn play(
        &self,
        request: Request<Streaming<PlayRequest>>,
    ) -> Result<Response<Self::PlayStream>, Status> {
        let (responses, stream) = mpsc::channel(MAX_UNWRITTEN);
        let (gateway, peer) = (self.0.clone(), request.extensions().get::<Peer>().cloned());
        let requests = Wakeful::new(request.into_inner());
        tokio::spawn(async move {
            session::run(&gateway, &mut Stream { gateway: &gateway, requests, responses }).await;
            drop(peer);
        });
        Ok(Response::new(ReceiverStream::new(stream)))
    }
}

impl Transport for Stream<'_> {
    const NAME: &'static str = NAME;

    async fn receive(&mut self) -> Option<Result<PlayRequest, String>> {
        match self.requests.next().await.transpose() {
            Ok(Some(message)) => {
                self.gateway.bytes_in.add(message.encoded_len() as u64);
                Some(Ok(message))
            }
            // tonic reports a cancelled stream like a finished one. A proxy cancels when it loses the client.
            Ok(None) => {
                let cancelled = tokio::time::timeout(CANCEL_DELAY, self.responses.closed()).await;
                cancelled.ok().map(|()| Err("the stream was cancelled".into()))
            }
            Err(status) if status.code() == Code::OutOfRange => {
                Some(Err(self.gateway.limits.too_large()))
            }
            Err(status) => Some(Err(status.message().to_owned())),
        }
    }

    /// tonic puts whatever is waiting into one write.
    async fn send(&mut self, message: play_response::Message, _: bool) -> bool {
        self.gateway.bytes_out.add(message.encoded_len() as u64);
        self.responses.send(Ok(PlayResponse { message: Some(message) })).await.is_ok()
    }
}
