//! Messages between zones, and between zones and a backend.
//!
//! A message is appended to one of a few short logs, chosen by its topic, and an invalidation tells
//! the processes that listen. So all of them hear a topic in one order, and a zone that moves goes on
//! from its place. Nothing waits for replicas, and upkeep drops a message after a few seconds.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{Notify, watch};
use tokio::time::sleep;
use xxhash_rust::xxh3::xxh3_64;
use zoned_ids::Name;

use crate::backend::Found;
use crate::rules::keys::TOPIC_LOGS;
use crate::rules::topic_logs::{self, CAPACITY, append, read};
use crate::{Invalidation, Result, Store};

/// The pause before a log is read again from a store that was away.
const RETRY_PAUSE: Duration = Duration::from_millis(200);

/// One message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    /// What listeners ask for.
    pub topic: Name,
    /// The zone that published it, unless the backend did.
    pub zone: Option<Name>,
    /// Whatever the publisher put there.
    pub payload: Bytes,
}

/// One process's copy of the logs that it listens to, so that it reads each message once.
pub struct Topics {
    store: Arc<Store>,
    logs: [Log; TOPIC_LOGS],
    is_wanted: Notify,
}

struct Log {
    recent: watch::Sender<Recent>,
    is_stale: Notify,
}

#[derive(Default)]
struct Recent {
    /// Oldest first, each with its position.
    messages: VecDeque<(u64, Message)>,
    end: u64,
    /// How often the log has been found to end before it did, as after a failover, and where it last
    /// did.
    rewinds: u64,
    rewound_to: u64,
}

/// Hears one topic.
pub struct Listener {
    topic: Name,
    position: u64,
    rewinds: u64,
    recent: watch::Receiver<Recent>,
}

fn log_of(topic: &str) -> usize {
    (xxh3_64(topic.as_bytes()) % TOPIC_LOGS as u64) as usize
}

/// Publishes `messages`, in order within each topic.
///
/// # Errors
/// The store failed, and any of them may have been published.
pub async fn publish(store: &Store, messages: &[Message]) -> Result<()> {
    let mut entries = [const { Vec::new() }; TOPIC_LOGS];
    for message in messages {
        let mut entry = Vec::new();
        ciborium::into_writer(message, &mut entry).expect("a message is plain data");
        entries[log_of(&message.topic)].push(Bytes::from(entry));
    }
    let logs = entries.into_iter().enumerate().filter(|(_, it)| !it.is_empty());
    let appending = Vec::from_iter(logs.map(|(log, it)| append(&store.world, log, it)));
    join_all(appending).await.into_iter().collect()
}

impl Topics {
    /// It hears nothing until [`Topics::relay`] runs.
    pub fn new(store: Arc<Store>) -> Self {
        let log = |_| Log { recent: watch::Sender::default(), is_stale: Notify::new() };
        Self { store, logs: std::array::from_fn(log), is_wanted: Notify::new() }
    }

    /// Listens from now on, or from the position of an earlier listener.
    ///
    /// # Errors
    /// The store failed.
    pub async fn listen(&self, topic: &str, from: Option<u64>) -> Result<Listener> {
        let log = &self.logs[log_of(topic)];
        let end = read(&self.store.world, log_of(topic), 0, 0).await?.kept.end;
        let recent = log.recent.subscribe();
        let rewinds = recent.borrow().rewinds;
        self.is_wanted.notify_one();
        log.is_stale.notify_one();
        Ok(Listener {
            topic: topic.into(),
            position: from.unwrap_or(end).min(end),
            rewinds,
            recent,
        })
    }

    /// Keeps the listeners supplied. It leaves the store alone until there is one.
    pub async fn relay(&self) -> Infallible {
        self.is_wanted.notified().await;
        tokio::select! {
            never = self.follow_invalidations() => never,
            mut never = join_all((0..TOPIC_LOGS).map(|log| self.follow(log))) => never.remove(0),
        }
    }

    async fn follow_invalidations(&self) -> Infallible {
        let mark_all = || self.logs.iter().for_each(|it| it.is_stale.notify_one());
        loop {
            if let Ok(mut invalidations) = self.store.invalidations().await {
                mark_all();
                loop {
                    match invalidations.recv().await {
                        Ok(Invalidation::Changed(key)) => {
                            if let Some(log) = topic_logs::named_by(&key) {
                                self.logs[log].is_stale.notify_one();
                            }
                        }
                        Ok(Invalidation::Gap) | Err(RecvError::Lagged(_)) => mark_all(),
                        Err(RecvError::Closed) => break,
                    }
                }
            }
            sleep(RETRY_PAUSE).await;
        }
    }

    async fn follow(&self, log: usize) -> Infallible {
        let Log { recent, is_stale } = &self.logs[log];
        loop {
            is_stale.notified().await;
            if recent.receiver_count() == 0 {
                continue;
            }
            let from = recent.borrow().end;
            match read(&self.store.world, log, from, 2 * CAPACITY).await {
                Ok(found) => recent.send_modify(|it| it.take_in(found)),
                Err(_) => {
                    sleep(RETRY_PAUSE).await;
                    is_stale.notify_one();
                }
            }
        }
    }
}

impl Recent {
    fn take_in(&mut self, Found { entries, kept, .. }: Found) {
        if kept.end < self.end {
            self.rewinds += 1;
            self.rewound_to = kept.end;
        }
        self.end = kept.end;
        self.messages.retain(|(position, _)| kept.contains(position));
        let parse = |(position, entry): (u64, Bytes)| {
            Some((position, ciborium::from_reader(&*entry).ok()?))
        };
        self.messages.extend(entries.into_iter().filter_map(parse));
    }
}

impl Listener {
    /// Where it is in its topic. Another listener can go on from here.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Waits for the next messages, of which there is at least one. It is safe to cancel.
    pub async fn next(&mut self) -> Vec<Message> {
        loop {
            let messages = self.take_new();
            if !messages.is_empty() {
                return messages;
            } else if self.recent.changed().await.is_err() {
                // The process is exiting.
                return std::future::pending().await;
            }
        }
    }

    fn take_new(&mut self) -> Vec<Message> {
        let recent = self.recent.borrow_and_update();
        if std::mem::replace(&mut self.rewinds, recent.rewinds) != recent.rewinds {
            self.position = self.position.min(recent.rewound_to);
        }
        let first = recent.messages.partition_point(|(position, _)| *position < self.position);
        self.position = self.position.max(recent.end);
        let new = recent.messages.range(first..).map(|(_, it)| it);
        new.filter(|it| it.topic == self.topic).cloned().collect()
    }
}
