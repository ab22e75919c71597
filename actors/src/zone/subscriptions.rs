//! Carries out what a zone does with topics, and posts their messages to its mailbox.

use std::collections::BTreeMap;
use std::sync::Arc;

use ractor::ActorRef;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::{AbortHandle, JoinSet};
use zoned_ids::Name;
use zoned_store::topics::{self, Listener};
use zoned_zone::{TopicCall, TopicMessage};

use super::message::Message;
use crate::host::Host;
use crate::storage::retry_forever;

/// How many ticks' messages may wait for the store. Those of later ticks are dropped.
const MAX_TICKS_BEHIND: usize = 64;

/// Where a zone is in each topic that it listens to.
pub(super) type Positions = BTreeMap<Name, u64>;

/// The next messages of one topic, which may be none.
pub(super) struct Heard {
    pub(super) topic: Name,
    /// Where they end.
    pub(super) position: u64,
    pub(super) messages: Vec<TopicMessage>,
    /// The topic's later messages wait until it is given back.
    pub(super) permit: Option<OwnedSemaphorePermit>,
}

/// The topics of one run of a zone. What it has published is still sent after it is dropped.
pub(super) struct Subscriptions {
    host: Arc<Host>,
    zone: Name,
    mailbox: ActorRef<Message>,
    tasks: JoinSet<()>,
    listeners: BTreeMap<Name, AbortHandle>,
    positions: Positions,
    /// From a handover, for the subscriptions that the zone makes in its first step.
    inherited: Positions,
    /// Its task starts with the first message, since most zones publish none.
    publisher: Option<mpsc::Sender<Batch>>,
}

/// One tick's messages. They wait until that tick's subscriptions have started, so the zone hears
/// its own.
struct Batch {
    messages: Vec<topics::Message>,
    /// It closes when they have.
    starting: mpsc::Receiver<()>,
}

impl Subscriptions {
    pub(super) fn new(
        host: Arc<Host>,
        zone: Name,
        mailbox: ActorRef<Message>,
        inherited: Positions,
    ) -> Self {
        Self {
            host,
            zone,
            mailbox,
            tasks: JoinSet::new(),
            listeners: BTreeMap::new(),
            positions: Positions::new(),
            inherited,
            publisher: None,
        }
    }

    /// Carries out the calls of one step.
    pub(super) fn start(&mut self, calls: Vec<TopicCall>) {
        let mut inherited = std::mem::take(&mut self.inherited);
        if calls.is_empty() {
            return;
        }
        while self.tasks.try_join_next().is_some() {}
        let (is_starting, starting) = mpsc::channel(1);
        let mut messages = Vec::new();
        for call in calls {
            match call {
                TopicCall::Subscribe(topic) => {
                    let from = inherited.remove(&topic);
                    self.subscribe(topic, from, is_starting.clone());
                }
                TopicCall::Unsubscribe(topic) => {
                    self.positions.remove(&topic);
                    self.listeners.remove(&topic).inspect(AbortHandle::abort);
                }
                TopicCall::Publish(topic, payload) => {
                    let (zone, payload) = (Some(self.zone.clone()), payload.into());
                    messages.push(topics::Message { topic, zone, payload });
                }
            }
        }
        self.publish(Batch { messages, starting });
    }

    /// Notes that the zone has taken a topic's messages up to `position`.
    pub(super) fn advance(&mut self, topic: Name, position: u64) {
        if self.listeners.contains_key(&topic) {
            self.positions.insert(topic, position);
        }
    }

    /// For a handover.
    pub(super) fn positions(&self) -> Positions {
        self.inherited.clone().into_iter().chain(self.positions.clone()).collect()
    }

    fn subscribe(&mut self, topic: Name, from: Option<u64>, is_starting: mpsc::Sender<()>) {
        self.positions.extend(from.map(|it| (topic.clone(), it)));
        let (host, mailbox, name) = (self.host.clone(), self.mailbox.clone(), topic.clone());
        let listening = async move {
            let listener = retry_forever(|| host.topics.listen(&name, from)).await;
            drop(is_starting);
            pass_on(name, listener, mailbox).await;
        };
        self.listeners.insert(topic, self.tasks.spawn_on(listening, &self.host.io));
    }

    fn publish(&mut self, batch: Batch) {
        let publisher = self.publisher.get_or_insert_with(|| {
            let (publisher, batches) = mpsc::channel(MAX_TICKS_BEHIND);
            self.host.io.spawn(publish_all(self.host.clone(), self.zone.clone(), batches));
            publisher
        });
        if publisher.try_send(batch).is_err() {
            tracing::debug!(zone = &*self.zone, "messages are dropped, since the store is behind");
        }
    }
}

/// It first says where it starts, so that a handover knows that before any message has come.
async fn pass_on(topic: Name, mut listener: Listener, mailbox: ActorRef<Message>) {
    let permits = Arc::new(Semaphore::new(1));
    let (mut messages, mut permit) = (Vec::new(), None);
    loop {
        let heard = Heard { topic: topic.clone(), position: listener.position(), messages, permit };
        drop(mailbox.cast(Message::Heard(heard)));
        permit = permits.clone().acquire_owned().await.ok();
        let next = listener.next().await.into_iter();
        messages = next.map(|it| TopicMessage::new(it.topic, it.zone, it.payload.into())).collect();
    }
}

/// A message is not sent again after a failure, since it may have got through.
async fn publish_all(host: Arc<Host>, zone: Name, mut batches: mpsc::Receiver<Batch>) {
    while let Some(Batch { messages, mut starting }) = batches.recv().await {
        starting.recv().await;
        if let Err(error) = topics::publish(&host.store, &messages).await {
            tracing::debug!(zone = &*zone, "messages may not have been published: {error}");
        }
    }
}
