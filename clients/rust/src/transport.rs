//! One connection to a gateway, over gRPC or WebSocket.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_stream::wrappers::ReceiverStream;
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};
use tonic::Streaming;
use tonic::transport::Endpoint;
use zoned_proto::v1::play_service_client::PlayServiceClient;
use zoned_proto::v1::{PlayRequest, PlayResponse, play_request, play_response};

use crate::Error;

const CONNECT_PATIENCE: Duration = Duration::from_secs(5);

const SEND_PATIENCE: Duration = Duration::from_secs(5);

/// The content of a large map can be large.
const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// When this many requests are unwritten, sending waits.
const MAX_UNWRITTEN: usize = 32;

const WRONG_PORT: &str = "it is not a gateway's port for players";

pub(crate) enum Transport {
    Grpc(Option<mpsc::Sender<PlayRequest>>, Box<Streaming<PlayResponse>>),
    WebSocket(Box<WebSocketStream<MaybeTlsStream<TcpStream>>>),
}

type AnyError = Box<dyn std::error::Error + Send + Sync>;

impl Transport {
    pub(crate) async fn connect(url: &str) -> Result<Self, Error> {
        let connecting = timeout(CONNECT_PATIENCE, Self::dial(url)).await;
        let connected = connecting.unwrap_or_else(|_| Err("no answer".into()));
        connected.map_err(|error| {
            Error::Disconnected(format!("cannot connect to {url}: {}", root_cause(&*error)))
        })
    }

    async fn dial(url: &str) -> Result<Self, AnyError> {
        match url.split_once("://") {
            Some(("http", _)) => {
                let channel = Endpoint::from_shared(url.to_owned())?.connect().await?;
                let (requests, stream) = mpsc::channel(MAX_UNWRITTEN);
                let mut client =
                    PlayServiceClient::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES);
                let responses = client.play(ReceiverStream::new(stream)).await.map_err(
                    |status| match status.code() {
                        tonic::Code::Unimplemented => WRONG_PORT.into(),
                        _ => AnyError::from(status),
                    },
                )?;
                Ok(Self::Grpc(Some(requests), Box::new(responses.into_inner())))
            }
            Some(("ws", _)) => {
                match tokio_tungstenite::connect_async_with_config(url, None, true).await {
                    Ok((socket, _)) => Ok(Self::WebSocket(Box::new(socket))),
                    Err(tungstenite::Error::Http(_)) => Err(WRONG_PORT.into()),
                    Err(error) => Err(error.into()),
                }
            }
            _ => Err("the URL must start with http:// for gRPC or ws:// for WebSocket".into()),
        }
    }

    /// A failure shows in [`Self::receive`], after whatever the gateway had to say about it.
    pub(crate) async fn send(&mut self, message: play_request::Message) {
        let request = PlayRequest { message: Some(message) };
        match self {
            Self::Grpc(Some(requests), _) => {
                drop(timeout(SEND_PATIENCE, requests.send(request)).await)
            }
            Self::Grpc(None, _) => {}
            Self::WebSocket(socket) => {
                let json = serde_json::to_string(&request).expect("a request has a JSON form");
                drop(timeout(SEND_PATIENCE, socket.send(Message::text(json))).await);
            }
        }
    }

    /// The next message that this version knows. Safe to cancel.
    pub(crate) async fn receive(&mut self) -> Result<play_response::Message, Error> {
        let lost = |why: &str| {
            Error::Disconnected(format!("the connection to the gateway was lost: {why}"))
        };
        loop {
            let response = match self {
                Self::Grpc(_, responses) => {
                    responses.message().await.map_err(|it| lost(&root_cause(&it)))?
                }
                Self::WebSocket(socket) => {
                    match socket.next().await.transpose().map_err(|it| lost(&root_cause(&it)))? {
                        Some(Message::Binary(frame)) => {
                            return Ok(play_response::Message::Frame(frame));
                        }
                        Some(Message::Text(text)) => Some(
                            serde_json::from_str(&text)
                                .map_err(|it| Error::Protocol(it.to_string()))?,
                        ),
                        Some(Message::Close(_)) | None => None,
                        Some(_) => continue,
                    }
                }
            };
            if let Some(message) = response.ok_or_else(|| lost("it was closed"))?.message {
                return Ok(message);
            }
        }
    }

    /// Closes this side, and waits for the gateway to close its own.
    pub(crate) async fn close(&mut self) {
        match self {
            Self::Grpc(requests, _) => *requests = None,
            Self::WebSocket(socket) => drop(socket.send(Message::Close(None)).await),
        }
        while self.receive().await.is_ok() {}
    }
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    cause
        .downcast_ref::<tonic::Status>()
        .map_or_else(|| cause.to_string(), |status| status.message().to_owned())
}
