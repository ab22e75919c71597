//! Listens to the partitions' channels.
//!
//! Each primary gets a connection of its own for this. When a slot moves, Redis ends its
//! subscription with a message that a shared connection would take for some call's answer.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use futures_util::future::{join_all, try_join_all};
use redis::aio::MultiplexedConnection;
use redis::{PushInfo, PushKind, Value, cmd};
use tokio::sync::{Mutex, broadcast};

use super::layout::Layout;
use super::primary::Primary;
use crate::backend::Partition;
use crate::commit::MAX_UNREAD_INVALIDATIONS;
use crate::{Invalidation, Result};

pub(super) struct Subscriptions {
    sender: broadcast::Sender<Invalidation>,
    listeners: Mutex<Vec<Listener>>,
}

struct Listener {
    primary: Arc<Primary>,
    partitions: Vec<Partition>,
    redis: MultiplexedConnection,
    has_ended: Arc<AtomicBool>,
}

impl Subscriptions {
    pub(super) fn new() -> Self {
        Self {
            sender: broadcast::Sender::new(MAX_UNREAD_INVALIDATIONS),
            listeners: Mutex::default(),
        }
    }

    pub(super) fn receiver(&self) -> broadcast::Receiver<Invalidation> {
        self.sender.subscribe()
    }

    pub(super) fn are_wanted(&self) -> bool {
        self.sender.receiver_count() > 0
    }

    pub(super) fn report_gap(&self) {
        drop(self.sender.send(Invalidation::Gap));
    }

    /// Listens to each partition on the primary that it is listed with. Wherever it has to begin
    /// anew, it reports the gap before.
    pub(super) async fn follow(
        &self,
        layout: &Layout,
        shares: Vec<(Arc<Primary>, Vec<Partition>)>,
    ) -> Result<()> {
        let mut listeners = self.listeners.lock().await;
        let mut earlier = std::mem::take(&mut *listeners);
        let following = shares.into_iter().map(|(primary, partitions)| {
            let is_same =
                |it: &Listener| Arc::ptr_eq(&it.primary, &primary) && it.partitions == partitions;
            let kept = earlier.iter().position(is_same).map(|index| earlier.swap_remove(index));
            async move {
                if let Some(mut listener) = kept
                    && !listener.has_ended.load(SeqCst)
                    && cmd("PING").exec_async(&mut listener.redis).await.is_ok()
                {
                    return Ok(listener);
                }
                let listener = self.listen(layout, primary, partitions).await?;
                self.report_gap();
                Ok(listener)
            }
        });
        let followed: Vec<Result<_>> = join_all(Vec::from_iter(following)).await;
        let failure = followed.iter().find_map(|it| it.as_ref().err()).cloned();
        listeners.extend(followed.into_iter().flatten());
        failure.map_or(Ok(()), Err)
    }

    async fn listen(
        &self,
        layout: &Layout,
        primary: Arc<Primary>,
        partitions: Vec<Partition>,
    ) -> Result<Listener> {
        let has_ended = Arc::new(AtomicBool::new(false));
        let (ending, sender) = (has_ended.clone(), self.sender.clone());
        let relay = move |push: PushInfo| match (push.kind, &*push.data) {
            (PushKind::Message | PushKind::SMessage, [_, Value::BulkString(message)]) => {
                drop(sender.send(Invalidation::parse(message)));
            }
            (PushKind::Disconnection | PushKind::SUnsubscribe, _) => ending.store(true, SeqCst),
            _ => {}
        };
        let redis = primary.connect_again(relay).await?;
        let command = if layout.is_cluster() { "SSUBSCRIBE" } else { "SUBSCRIBE" };
        let subscribing = partitions.iter().map(|partition| {
            let (mut redis, channel) = (redis.clone(), layout.header(*partition));
            async move { cmd(command).arg(channel).exec_async(&mut redis).await }
        });
        try_join_all(subscribing).await.map_err(|error| primary.refusal(&error))?;
        Ok(Listener { primary, partitions, redis, has_ended })
    }
}
