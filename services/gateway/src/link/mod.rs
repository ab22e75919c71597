//! The gateway's end of the stream that carries all its sessions with one node.

mod acks;
mod queue;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use futures_channel::mpsc;
use futures_util::{Stream, StreamExt, stream};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tonic::{Code, Status};
use zoned_proto::v1::play_response::Message as ToClient;
use zoned_proto::v1::session_input::Input;
use zoned_proto::v1::session_output::Output;
use zoned_proto::v1::{
    Closed, HandedOver, Join, Leave, LinkRequest, Received, SessionInput, SessionOutput,
};
use zoned_store::Node;
use zoned_telemetry::{Span, metrics};

use self::acks::Acks;
use self::queue::Queue;
use crate::dialler::{NodeClient, describe};

/// Outputs that may wait for one client. One more ends its session as too slow.
const MAX_UNSENT: usize = 1024;

pub(crate) struct Link {
    client: NodeClient,
    queue: Mutex<Queue>,
    has_inputs: Notify,
    acks: Arc<Acks>,
    sessions: Mutex<FxHashMap<u64, mpsc::Sender<Incoming>>>,
    last_session: AtomicU64,
    /// Cancelled to end the link, and when it has ended.
    stopped: CancellationToken,
    ending: OnceLock<Arc<LinkLost>>,
}

/// One stay of one session in one zone. Dropping it ends the session there.
///
/// Each stay has a new id, so whatever an earlier owner still sends finds nobody.
pub(crate) struct Attachment {
    link: Arc<Link>,
    id: u64,
    incoming: mpsc::Receiver<Incoming>,
    /// Taken from those, and not yet given out.
    peeked: Option<Delivery>,
    received: Received,
    is_final: bool,
}

enum Incoming {
    Delivery(Delivery),
    Received(Received),
}

/// What a session hears from a link.
pub(crate) enum Delivery {
    /// To be passed on to the client.
    Message(ToClient),
    /// The session is over.
    Closed(Closed),
    /// The session must be routed again.
    Detached(Detachment),
}

/// Why a zone no longer serves a session.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Detachment {
    /// With the reason as the node has worded it.
    #[error("{0}")]
    ByNode(String),
    #[error("the zone has been handed over")]
    HandedOver(Node),
    #[error("the zone has crashed")]
    Crashed,
    #[error("the node sent an unknown message")]
    UnknownMessage,
    #[error("the zone's players send more than its node takes")]
    LinkFull,
    #[error(transparent)]
    LinkLost(Arc<LinkLost>),
}

/// Why a link has ended.
#[derive(Debug, thiserror::Error)]
#[error("{}", describe(.node, .status))]
pub(crate) struct LinkLost {
    node: Node,
    status: Status,
}

impl Link {
    /// Sessions can attach at once. If connecting fails, they are detached. `on_end` is called
    /// when the link has ended, for whatever reason.
    pub(crate) fn open(
        node: &Node,
        client: NodeClient,
        on_end: impl FnOnce(&Node) + Send + 'static,
    ) -> Arc<Self> {
        let link = Arc::new(Self {
            client,
            queue: Mutex::default(),
            has_inputs: Notify::new(),
            acks: Arc::default(),
            sessions: Mutex::default(),
            last_session: 0.into(),
            stopped: CancellationToken::new(),
            ending: OnceLock::new(),
        });
        let (running, node) = (link.clone().run(node.clone()), node.clone());
        tokio::spawn(async move {
            running.await;
            on_end(&node);
        });
        link
    }

    /// For admin calls, which share the link's connection.
    pub(crate) fn client(&self) -> NodeClient {
        self.client.clone()
    }

    /// Ends the link to a node whose lease has lapsed.
    pub(crate) fn abandon(&self) {
        self.stopped.cancel();
    }

    pub(crate) fn is_broken(&self) -> bool {
        self.ending.get().is_some()
    }

    pub(crate) fn attach(self: Arc<Self>, join: Join) -> Attachment {
        let id = self.last_session.fetch_add(1, Ordering::Relaxed) + 1;
        // Unlike tokio's, this channel keeps no room while it is empty. It holds one over its bound.
        let (sender, incoming) = mpsc::channel(MAX_UNSENT - 1);
        {
            // Checked under the lock, so that the link's last sweep cannot miss this session.
            let mut sessions = self.sessions.lock();
            if !self.is_broken() {
                sessions.insert(id, sender);
            }
        }
        let received = Received::default();
        let attachment =
            Attachment { link: self, id, incoming, peeked: None, received, is_final: false };
        attachment.send(Input::Join(join));
        attachment
    }

    async fn run(self: Arc<Self>, node: Node) {
        let requests = self.clone().requests();
        let status = tokio::select! {
            biased;
            () = self.stopped.cancelled() => Status::unavailable("its lease has lapsed"),
            status = self.exchange(requests) => status,
        };
        let ending = self.ending.get_or_init(|| Arc::new(LinkLost { node, status }));
        if ending.status.code() == Code::Unauthenticated {
            tracing::error!("{ending}");
        } else {
            tracing::debug!("{ending}");
        }
        self.stopped.cancel();
        self.sessions.lock().clear();
    }

    /// Carries batches both ways until the stream fails.
    async fn exchange(&self, requests: impl Stream<Item = LinkRequest> + Send + 'static) -> Status {
        let mut responses = match self.client().link(requests).await {
            Ok(response) => response.into_inner(),
            Err(status) => return status,
        };
        loop {
            match responses.message().await {
                Ok(Some(batch)) => self.dispatch(batch.outputs),
                Ok(None) => return Status::unavailable("it has closed the link"),
                Err(status) => return status,
            }
        }
    }

    /// The connection owns these, and keeps its stream open for as long as they last.
    fn requests(self: Arc<Self>) -> impl Stream<Item = LinkRequest> + Send + 'static {
        let stopped = self.stopped.clone().cancelled_owned();
        let acks = self.acks.clone().batches();
        let batches = stream::select(self.batches(), acks);
        batches.map(|inputs| LinkRequest { inputs }).take_until(stopped)
    }

    fn batches(self: Arc<Self>) -> impl Stream<Item = Vec<SessionInput>> {
        stream::unfold((self, metrics::get().queue("link")), async |(link, mut depth)| {
            loop {
                let batch = {
                    let mut queue = link.queue.lock();
                    depth.set(queue.depth());
                    queue.take_batch()
                };
                if !batch.is_empty() {
                    return Some((batch, (link, depth)));
                }
                link.has_inputs.notified().await;
            }
        })
    }

    fn enqueue(&self, input: SessionInput) {
        let dropped = self.queue.lock().push(input);
        self.has_inputs.notify_one();
        if !dropped.is_empty() {
            let sessions = dropped.len();
            tracing::warn!(
                sessions,
                "a node is too far behind, so its busiest zone's sessions rejoin"
            );
        }
        for session in dropped {
            if let Some(mut sender) = self.sessions.lock().remove(&session) {
                // Without room for this, the session ends as too slow.
                let _ =
                    sender.try_send(Incoming::Delivery(Delivery::Detached(Detachment::LinkFull)));
            }
        }
    }

    /// It never waits for a client, so a slow one holds up nobody else.
    fn dispatch(&self, outputs: Vec<SessionOutput>) {
        let mut sessions = self.sessions.lock();
        for SessionOutput { session, output } in outputs {
            if let Some((sender, output)) = sessions.get_mut(&session).zip(output)
                && sender.try_send(output.into()).is_err()
            {
                sessions.remove(&session);
            }
        }
    }
}

impl From<Output> for Incoming {
    fn from(output: Output) -> Self {
        Self::Delivery(match output {
            Output::Play(response) => match response.message {
                Some(ToClient::Closed(closed)) => Delivery::Closed(closed),
                Some(message) => Delivery::Message(message),
                None => Delivery::Detached(Detachment::UnknownMessage),
            },
            Output::Detached(why) => Delivery::Detached(Detachment::ByNode(why)),
            Output::HandedOver(HandedOver { name, incarnation, address }) => {
                Delivery::Detached(Detachment::HandedOver(Node { name, incarnation, address }))
            }
            Output::Received(received) => return Self::Received(received),
            Output::Crashed(_) => Delivery::Detached(Detachment::Crashed),
        })
    }
}

impl Attachment {
    pub(crate) fn send(&self, input: Input) {
        self.send_traced(input, &Span::default());
    }

    pub(crate) fn send_traced(&self, input: Input, span: &Span) {
        if let Input::Ack(ack) = input {
            return self.link.acks.note(self.id, ack);
        }
        let traceparent = span.traceparent();
        self.link.enqueue(SessionInput { session: self.id, input: Some(input), traceparent });
    }

    /// The client has said goodbye, so its avatar need not wait for it.
    pub(crate) fn leave_for_good(mut self) {
        self.is_final = true;
    }

    /// How far the zone had got with the session's game messages, as of the last delivery.
    pub(crate) fn received(&self) -> Received {
        self.received
    }

    /// Whether another delivery is waiting.
    pub(crate) fn has_more(&mut self) -> bool {
        while self.peeked.is_none()
            && let Ok(incoming) = self.incoming.try_recv()
        {
            self.note(incoming);
        }
        self.peeked.is_some()
    }

    /// Safe to cancel.
    pub(crate) async fn next(&mut self) -> Delivery {
        while self.peeked.is_none()
            && let Some(incoming) = self.incoming.next().await
        {
            self.note(incoming);
        }
        // A session's queue is closed when the link ends, or when the queue overflows.
        self.peeked.take().unwrap_or_else(|| match self.link.ending.get() {
            Some(ending) => Delivery::Detached(Detachment::LinkLost(ending.clone())),
            None => Delivery::Closed(Closed {
                reason: "too_slow".into(),
                message: "the client has fallen too far behind".into(),
            }),
        })
    }

    fn note(&mut self, incoming: Incoming) {
        match incoming {
            Incoming::Delivery(delivery) => self.peeked = Some(delivery),
            Incoming::Received(received) => self.received = received,
        }
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.link.sessions.lock().remove(&self.id);
        self.send(Input::Leave(Leave { is_final: self.is_final }));
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use tokio::net::TcpListener;
    use zoned_proto::v1::{PlayResponse, Pong};

    use super::*;
    use crate::dialler::Dialler;

    #[tokio::test]
    async fn a_client_that_does_not_read_is_closed_and_the_next_still_hears() {
        let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = silent.local_addr().unwrap().to_string();
        let node = Node { name: "a".into(), incarnation: 1, address };
        let client = Dialler { cluster_secret: None, tls: None }.dial(&node).unwrap();
        let link = Link::open(&node, client, |_| ());
        let [mut slow, mut other] = [(); 2].map(|()| link.clone().attach(Join::default()));

        let pong = PlayResponse { message: Some(ToClient::Pong(Pong { number: 1 })) };
        let output = |session| SessionOutput { session, output: Some(Output::Play(pong.clone())) };
        let mut outputs = vec![output(slow.id); MAX_UNSENT + 1];
        outputs.push(output(other.id));
        link.dispatch(outputs);

        assert!(matches!(other.next().now_or_never(), Some(Delivery::Message(_))));
        for _ in 0..MAX_UNSENT {
            assert!(matches!(slow.next().await, Delivery::Message(_)));
        }
        assert!(matches!(slow.next().await, Delivery::Closed(it) if it.reason == "too_slow"));
        assert!(!link.is_broken());
    }
}
