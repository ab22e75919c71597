//! One connection to a gateway, over gRPC or WebSocket.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tokio_stream::wrappers::ReceiverStream;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{self, Message};
use tonic::Streaming;
use tonic::transport::{ClientTlsConfig, Endpoint};
use zoned_proto::v1::play_service_client::PlayServiceClient;
use zoned_proto::v1::{PlayRequest, PlayResponse, play_request, play_response};

use crate::{Error, Options};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

const SEND_TIMEOUT: Duration = Duration::from_secs(5);

/// The content of a large map can be large.
const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// When this many requests are unwritten, sending waits.
const MAX_UNWRITTEN: usize = 32;

/// The default is 128 KiB, all of which is cleared before each read.
const READ_BUFFER_BYTES: usize = 1024;

pub(crate) enum Transport {
    Grpc(Option<mpsc::Sender<PlayRequest>>, Box<Streaming<PlayResponse>>),
    WebSocket(Box<WebSocketStream<Box<dyn Stream>>>),
}

/// A connection, with or without TLS.
pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// Why connecting failed, where no library has an error for it.
#[derive(Debug, thiserror::Error)]
enum DialError {
    #[error("no answer")]
    Timeout,
    #[error("the URL must start with http[s]:// for gRPC or ws[s]:// for WebSocket")]
    UnknownScheme,
    #[error("it is not a gateway's port for players")]
    WrongPort,
    /// With the reason as the server has worded it.
    #[error("{0}")]
    Refused(String),
}

impl Transport {
    pub(crate) async fn connect(url: &str, options: &Options) -> Result<Self, Error> {
        let connecting = timeout(CONNECT_TIMEOUT, Self::dial(url, options)).await;
        let connected = connecting.unwrap_or_else(|_| Err(DialError::Timeout.into()));
        connected.map_err(|error| {
            Error::Disconnected(format!("cannot connect to {url}: {}", root_cause(&*error)))
        })
    }

    async fn dial(url: &str, options: &Options) -> Result<Self, AnyError> {
        #[cfg(test)]
        if let Some(listener) = &options.listener {
            return Ok(Self::WebSocket(Box::new(listener.dial().await?)));
        }
        match url.split_once("://") {
            Some(("http", _)) => Self::dial_grpc(url, None).await,
            Some(("https", _)) => Self::dial_grpc(url, Some(options)).await,
            Some(("ws", _)) => Self::dial_websocket(url, None).await,
            Some(("wss", _)) => Self::dial_websocket(url, Some(options)).await,
            _ => Err(DialError::UnknownScheme.into()),
        }
    }

    async fn dial_grpc(url: &str, tls: Option<&Options>) -> Result<Self, AnyError> {
        let mut endpoint = Endpoint::from_shared(url.to_owned())?;
        if let Some(options) = tls {
            let config = ClientTlsConfig::new().trust_anchors(options.roots()?.roots.clone());
            endpoint = endpoint
                .tls_config(options.tls_name.iter().fold(config, ClientTlsConfig::domain_name))?;
        }
        let (requests, stream) = mpsc::channel(MAX_UNWRITTEN);
        let mut client = PlayServiceClient::new(endpoint.connect().await?)
            .max_decoding_message_size(MAX_MESSAGE_BYTES);
        let responses = client.play(ReceiverStream::new(stream)).await.map_err(|status| {
            match status.code() {
                tonic::Code::Unimplemented => DialError::WrongPort.into(),
                _ => AnyError::from(status),
            }
        })?;
        Ok(Self::Grpc(Some(requests), Box::new(responses.into_inner())))
    }

    async fn dial_websocket(url: &str, tls: Option<&Options>) -> Result<Self, AnyError> {
        let request = url.into_client_request()?;
        let host = request.uri().host().unwrap_or_default().trim_matches(['[', ']']);
        let stream = TcpStream::connect((
            host,
            request.uri().port_u16().unwrap_or(if tls.is_some() { 443 } else { 80 }),
        ))
        .await?;
        stream.set_nodelay(true)?;
        let stream: Box<dyn Stream> = match tls {
            Some(options) => {
                let name =
                    ServerName::try_from(options.tls_name.as_deref().unwrap_or(host).to_owned())?;
                Box::new(
                    TlsConnector::from(Arc::new(options.client_config()?))
                        .connect(name, stream)
                        .await?,
                )
            }
            None => Box::new(stream),
        };
        let config =
            tungstenite::protocol::WebSocketConfig::default().read_buffer_size(READ_BUFFER_BYTES);
        match tokio_tungstenite::client_async_with_config(request, stream, Some(config)).await {
            Ok((socket, _)) => Ok(Self::WebSocket(Box::new(socket))),
            // A gateway says in a line of plain text why it refuses.
            Err(tungstenite::Error::Http(response)) => {
                let is_plain = response
                    .headers()
                    .get("content-type")
                    .is_some_and(|it| it.as_bytes().starts_with(b"text/plain"));
                let body = String::from_utf8_lossy(response.body().as_deref().unwrap_or_default());
                let line = body.lines().next().filter(|_| is_plain);
                let error = match line {
                    Some(line) => DialError::Refused(line.into()),
                    None if response.status().as_u16() >= 429 => {
                        DialError::Refused(response.status().to_string())
                    }
                    None => DialError::WrongPort,
                };
                Err(error.into())
            }
            Err(error) => Err(error.into()),
        }
    }

    /// A failure shows in [`Self::receive`], after whatever the gateway had to say about it.
    pub(crate) async fn send(&mut self, message: play_request::Message) {
        let request = PlayRequest { message: Some(message) };
        match self {
            Self::Grpc(Some(requests), _) => {
                drop(timeout(SEND_TIMEOUT, requests.send(request)).await)
            }
            Self::Grpc(None, _) => {}
            Self::WebSocket(socket) => {
                let json = serde_json::to_string(&request).expect("a request has a JSON form");
                drop(timeout(SEND_TIMEOUT, socket.send(Message::text(json))).await);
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
