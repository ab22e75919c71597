//! A backend's side of topics.

use std::convert::Infallible;
use std::sync::Arc;

use futures_util::stream::{self, BoxStream, StreamExt};
use tonic::Status;
use zoned_ids::MAX_TOPIC_PAYLOAD_BYTES;
use zoned_proto::v1::*;
use zoned_store::Store;
use zoned_store::topics::{self, Message};

use super::status::{check, unavailable};

pub(super) type Messages = BoxStream<'static, Result<WatchTopicResponse, Status>>;

pub(super) struct Topics {
    store: Arc<Store>,
    listeners: topics::Topics,
}

impl Topics {
    pub(super) fn new(store: Arc<Store>) -> Self {
        Self { listeners: topics::Topics::new(store.clone()), store }
    }

    /// Keeps the watchers supplied.
    pub(super) async fn relay(&self) -> Infallible {
        self.listeners.relay().await
    }

    pub(super) async fn publish(
        &self,
        PublishRequest { topic, payload }: PublishRequest,
    ) -> Result<PublishResponse, Status> {
        check("the topic's name", &topic)?;
        if payload.len() > MAX_TOPIC_PAYLOAD_BYTES {
            return Err(Status::invalid_argument(format!(
                "a topic's message has at most {MAX_TOPIC_PAYLOAD_BYTES} bytes, not {}",
                payload.len()
            )));
        }
        let message = Message { topic: topic.into(), zone: None, payload: payload.into() };
        topics::publish(&self.store, &[message]).await.map_err(unavailable)?;
        Ok(PublishResponse {})
    }

    pub(super) async fn watch_topic(
        &self,
        WatchTopicRequest { topic }: WatchTopicRequest,
    ) -> Result<Messages, Status> {
        check("the topic's name", &topic)?;
        let listener = self.listeners.listen(&topic, None).await.map_err(unavailable)?;
        let rest = stream::unfold(listener, |mut listener| async move {
            let messages = listener.next().await.into_iter().map(|it| TopicMessage {
                zone: it.zone.as_deref().unwrap_or_default().into(),
                payload: it.payload.into(),
            });
            Some((WatchTopicResponse { messages: messages.collect() }, listener))
        });
        Ok(stream::iter([WatchTopicResponse::default()]).chain(rest).map(Ok).boxed())
    }
}
