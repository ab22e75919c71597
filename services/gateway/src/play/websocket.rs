//! Sessions over WebSocket: frames as binary messages, and all else as proto3 JSON text.

use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::extract::State;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use futures_util::{SinkExt, StreamExt};
use tokio_tungstenite::tungstenite;
use zoned_ports::Peer;
use zoned_proto::v1::{Closed, PlayResponse, play_response};

use super::poll_on_wake::PollOnWake;
use super::session::Sessions;
use super::transport::{ReceiveError, Received, Transport};
use crate::proto_json;

pub(super) const NAME: &str = "websocket";

/// Cleared before each read, and the default is 128 KiB. Most of what clients send is under 100.
const READ_BUFFER_BYTES: usize = 512;

/// Messages that wait to share a write go out when there are this many bytes of them.
const WRITE_BUFFER_BYTES: usize = 4096;

/// How long a client has to answer the closing handshake.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

/// The first of the codes that WebSocket leaves to applications.
const SESSION_CLOSED: u16 = 4000;

/// As much text as a close frame holds.
const MAX_CLOSE_BYTES: usize = 123;

struct Socket<'a> {
    sessions: &'a Sessions,
    /// For after the last message.
    close_frame: Option<CloseFrame>,
    stream: PollOnWake<&'a mut WebSocket>,
}

pub(super) async fn upgrade(
    State(sessions): State<Arc<Sessions>>,
    Extension(peer): Extension<Peer>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let upgrade = upgrade.read_buffer_size(READ_BUFFER_BYTES).write_buffer_size(WRITE_BUFFER_BYTES);
    let limit = sessions.max_message_bytes();
    upgrade.max_message_size(limit).max_frame_size(limit).on_upgrade(async move |mut socket| {
        let stream = PollOnWake::new(&mut socket);
        let mut transport = Socket { sessions: &sessions, close_frame: None, stream };
        sessions.run(&mut transport).await;
        let Socket { close_frame, .. } = transport;
        // Dropping a socket with unread input resets it, which could lose the last message.
        let _ = tokio::time::timeout(CLOSE_TIMEOUT, async {
            let _ = socket.send(Message::Close(close_frame)).await;
            while let Some(Ok(_)) = socket.recv().await {}
        })
        .await;
        drop(peer);
    })
}

/// Says `closed` again, since Godot drops a message that it reads together with the close.
fn close_frame(Closed { reason, message }: &Closed) -> CloseFrame {
    let mut text = format!("{reason}: {message}");
    text.truncate(text.floor_char_boundary(MAX_CLOSE_BYTES));
    CloseFrame { code: SESSION_CLOSED, reason: text.into() }
}

impl Transport for Socket<'_> {
    const NAME: &'static str = NAME;

    async fn receive(&mut self) -> Received {
        loop {
            return Some(match self.stream.next().await? {
                Ok(Message::Text(text)) => {
                    self.sessions.bytes().note_received(text.len());
                    proto_json::read("PlayRequest", text.as_bytes()).map_err(ReceiveError::Json)
                }
                Ok(Message::Binary(_)) => Err(ReceiveError::Binary),
                Ok(Message::Ping(_) | Message::Pong(_)) => continue,
                Ok(Message::Close(_)) => return None,
                Err(error) => {
                    let error = error.into_inner();
                    if let Some(tungstenite::Error::Capacity(_)) = error.downcast_ref() {
                        Err(ReceiveError::TooLarge { max_bytes: self.sessions.max_message_bytes() })
                    } else {
                        Err(ReceiveError::WebSocket(error))
                    }
                }
            });
        }
    }

    async fn send(&mut self, message: play_response::Message, is_more: bool) -> bool {
        if let play_response::Message::Closed(closed) = &message {
            self.close_frame = Some(close_frame(closed));
        }
        let (length, message) = match message {
            play_response::Message::Frame(frame) => (frame.len(), Message::Binary(frame)),
            other => match serde_json::to_string(&PlayResponse { message: Some(other) }) {
                Ok(json) => (json.len(), Message::text(json)),
                Err(_) => return false,
            },
        };
        self.sessions.bytes().note_sent(length);
        let socket = self.stream.get_mut();
        socket.feed(message).await.is_ok() && (is_more || socket.flush().await.is_ok())
    }
}
