//! The far end of a client's connections, in memory.

use futures_util::{FutureExt, SinkExt, StreamExt};
use serde_json::Value;
use tokio::io::DuplexStream;
use tokio::sync::{mpsc, oneshot};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::Role;

use crate::transport::Stream;

/// A client's attempt to connect. Dropping it refuses the client.
pub(super) type Attempt = oneshot::Sender<DuplexStream>;

/// Where a client's attempts to connect go.
#[derive(Clone, Debug)]
pub(crate) struct Listener(pub(super) mpsc::UnboundedSender<Attempt>);

impl Listener {
    pub(crate) async fn dial(
        &self,
    ) -> Result<WebSocketStream<Box<dyn Stream>>, oneshot::error::RecvError> {
        let (attempt, accepted) = oneshot::channel();
        drop(self.0.send(attempt));
        let stream: Box<dyn Stream> = Box::new(accepted.await?);
        Ok(WebSocketStream::from_raw_socket(stream, Role::Client, None).await)
    }
}

pub(super) struct Connection {
    socket: WebSocketStream<DuplexStream>,
    unchecked: Vec<Value>,
    last_steer: Value,
    last_ack: Value,
}

impl Connection {
    pub(super) async fn accept(attempt: Attempt) -> Self {
        let (near, far) = tokio::io::duplex(1 << 20);
        attempt.send(far).unwrap();
        let socket = WebSocketStream::from_raw_socket(near, Role::Server, None).await;
        Self { socket, unchecked: Vec::new(), last_steer: Value::Null, last_ack: Value::Null }
    }

    pub(super) async fn say(&mut self, message: Message) {
        self.socket.send(message).await.unwrap();
    }

    /// What the client has sent since the last call, in the form that the scenarios use.
    pub(super) fn take_sent(&mut self) -> Value {
        self.read();
        std::mem::take(&mut self.unchecked).into()
    }

    pub(super) fn acknowledged(&mut self) -> Value {
        self.read();
        // JSON has a 64-bit integer as a string.
        self.last_ack["tick"].as_str().map(|it| it.parse::<u64>().unwrap()).into()
    }

    fn read(&mut self) {
        while let Some(Some(Ok(Message::Text(text)))) = self.socket.next().now_or_never() {
            let mut message: Value = serde_json::from_str(&text).unwrap();
            if let Some(known) = message.pointer_mut("/hello/knownDocuments") {
                known.as_array_mut().unwrap().sort_by_key(Value::to_string);
            }
            if let Some(ack) = message.get("ack") {
                self.last_ack = ack.clone();
            } else if let Some(steer) = message.get("steer") {
                if std::mem::replace(&mut self.last_steer, steer.clone()) != *steer {
                    self.unchecked.push(message);
                }
            } else if message.get("ping").is_none() {
                self.unchecked.push(message);
            }
        }
    }
}
