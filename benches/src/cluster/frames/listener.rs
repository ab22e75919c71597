//! Clients that count frames without decoding them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use futures_util::future::BoxFuture;
use futures_util::{SinkExt, StreamExt};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use zoned_proto::PROTOCOL_VERSION;
use zoned_proto::v1::play_service_client::PlayServiceClient;
use zoned_proto::v1::{Ack, Hello, PlayRequest, hello, play_request, play_response};

use crate::cluster::{Result, bare};

const FRAMES_PER_ACK: usize = 5;

#[derive(Clone, Copy)]
pub enum Transport {
    Tcp,
    WebSocket,
    Grpc,
}

/// What all the listeners have heard, and whether they answer.
#[derive(Default)]
pub struct Audience {
    pub frames: AtomicU64,
    pub bytes: AtomicU64,
    pub acknowledges: AtomicBool,
}

struct Listener {
    audience: Arc<Audience>,
    /// Starts at its index, so that listeners answer in different ticks.
    frames: usize,
}

type Listening = BoxFuture<'static, Result<()>>;

impl Transport {
    pub async fn connect(
        self,
        address: &str,
        index: usize,
        audience: Arc<Audience>,
    ) -> Result<Listening> {
        let credential = Some(hello::Credential::Name(format!("listener-{index}")));
        let hello = Hello { protocol_version: PROTOCOL_VERSION, credential, ..Hello::default() };
        let hello = PlayRequest { message: Some(play_request::Message::Hello(hello)) };
        let listener = Listener { audience, frames: index };
        match self {
            Self::Tcp => listener.over_tcp(address).await,
            Self::WebSocket => listener.over_websocket(address, &hello).await,
            Self::Grpc => listener.over_grpc(address, hello).await,
        }
    }
}

impl Listener {
    /// Counts a frame, and returns the acknowledgement if one is due.
    fn hear(&mut self, frame: &[u8]) -> Option<PlayRequest> {
        self.frames += 1;
        self.audience.frames.fetch_add(1, Ordering::Relaxed);
        self.audience.bytes.fetch_add(frame.len() as u64, Ordering::Relaxed);
        let is_due = self.frames.is_multiple_of(FRAMES_PER_ACK);
        let ack = play_request::Message::Ack(Ack { tick: self.frames as u64 });
        (is_due && self.audience.acknowledges.load(Ordering::Relaxed))
            .then_some(PlayRequest { message: Some(ack) })
    }

    async fn over_tcp(mut self, address: &str) -> Result<Listening> {
        let (mut stream, mut frame) = (dial(address).await?, bare::FRAME);
        Ok(Box::pin(async move {
            loop {
                stream.read_exact(&mut frame).await?;
                if let Some(ack) = self.hear(&frame) {
                    stream.write_all(&serde_json::to_vec(&ack)?).await?;
                }
            }
        }))
    }

    async fn over_websocket(mut self, address: &str, hello: &PlayRequest) -> Result<Listening> {
        let (url, config) =
            (format!("ws://{address}"), WebSocketConfig::default().read_buffer_size(4096));
        let (mut socket, _) =
            tokio_tungstenite::client_async_with_config(url, dial(address).await?, Some(config))
                .await?;
        socket.send(Message::text(serde_json::to_string(hello)?)).await?;
        Ok(Box::pin(async move {
            while let Some(message) = socket.next().await {
                if let Message::Binary(frame) = message?
                    && let Some(ack) = self.hear(&frame)
                {
                    socket.send(Message::text(serde_json::to_string(&ack)?)).await?;
                }
            }
            Ok(())
        }))
    }

    async fn over_grpc(mut self, address: &str, hello: PlayRequest) -> Result<Listening> {
        let (requests, stream) = mpsc::channel(1);
        requests.send(hello).await?;
        let mut client = PlayServiceClient::connect(format!("http://{address}")).await?;
        let mut responses = client.play(ReceiverStream::new(stream)).await?.into_inner();
        Ok(Box::pin(async move {
            while let Some(response) = responses.message().await? {
                if let Some(play_response::Message::Frame(frame)) = response.message
                    && let Some(ack) = self.hear(&frame)
                {
                    requests.send(ack).await?;
                }
            }
            Ok(())
        }))
    }
}

async fn dial(address: &str) -> Result<TcpStream> {
    let stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}
