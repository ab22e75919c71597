//! Sessions over WebSocket: frames as binary messages, and all else as proto3 JSON text.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use zoned_proto::v1::{PlayRequest, PlayResponse, play_response};

use crate::Gateway;
use crate::session::{self, MAX_MESSAGE_BYTES, Transport};

/// The default would cost each connection 128 KiB.
const READ_BUFFER_BYTES: usize = 4096;

/// How long a client has to answer the closing handshake.
const CLOSE_PATIENCE: Duration = Duration::from_secs(2);

pub(crate) async fn upgrade(
    State(gateway): State<Arc<Gateway>>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let upgrade = upgrade.read_buffer_size(READ_BUFFER_BYTES);
    upgrade.max_message_size(MAX_MESSAGE_BYTES).max_frame_size(MAX_MESSAGE_BYTES).on_upgrade(
        async move |mut socket| {
            session::run(&gateway, &mut socket).await;
            // Dropping a socket with unread input resets it, which could lose the last message.
            let _ = tokio::time::timeout(CLOSE_PATIENCE, async {
                let _ = socket.send(Message::Close(None)).await;
                while let Some(Ok(_)) = socket.recv().await {}
            })
            .await;
        },
    )
}

impl Transport for WebSocket {
    async fn receive(&mut self) -> Option<Result<PlayRequest, String>> {
        loop {
            return Some(match self.recv().await? {
                Ok(Message::Text(text)) => serde_json::from_str(&text)
                    .map_err(|error| format!("not a PlayRequest: {error}")),
                Ok(Message::Binary(_)) => {
                    Err("a client sends JSON text, not binary messages".into())
                }
                Ok(Message::Ping(_) | Message::Pong(_)) => continue,
                Ok(Message::Close(_)) => return None,
                Err(error) => Err(error.to_string()),
            });
        }
    }

    async fn send(&mut self, message: play_response::Message) -> bool {
        let message = match message {
            play_response::Message::Frame(frame) => Ok(Message::Binary(frame)),
            other => {
                serde_json::to_string(&PlayResponse { message: Some(other) }).map(Message::text)
            }
        };
        let Ok(message) = message else { return false };
        Self::send(self, message).await.is_ok()
    }
}
