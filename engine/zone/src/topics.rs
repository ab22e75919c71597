//! The topics that the game listens to, and what it publishes.

use std::collections::BTreeSet;

use zoned_ids::{MAX_TOPIC_PAYLOAD_BYTES, Name, check_name};

use crate::error::SceneError;
use crate::io::TopicCall;

/// The most topics that one zone listens to.
const MAX_SUBSCRIPTIONS: usize = 1024;

/// The most messages that one zone publishes in a tick.
const MAX_MESSAGES_PER_TICK: usize = 256;

#[derive(Default)]
pub(crate) struct Topics {
    subscriptions: BTreeSet<Name>,
    /// Those that have yet to leave the zone, in order.
    calls: Vec<TopicCall>,
    published_in_tick: usize,
}

impl Topics {
    pub(crate) fn is_subscribed(&self, topic: &str) -> bool {
        self.subscriptions.contains(topic)
    }

    pub(crate) fn subscribe(&mut self, topic: &str) -> Result<(), SceneError> {
        let topic = checked(topic)?;
        if self.is_subscribed(&topic) {
            return Ok(());
        } else if self.subscriptions.len() >= MAX_SUBSCRIPTIONS {
            let fault = format!("a zone listens to at most {MAX_SUBSCRIPTIONS} topics");
            return Err(SceneError::Invalid(fault));
        }
        self.subscriptions.insert(topic.clone());
        self.calls.push(TopicCall::Subscribe(topic));
        Ok(())
    }

    pub(crate) fn unsubscribe(&mut self, topic: &str) {
        self.calls.extend(self.subscriptions.take(topic).map(TopicCall::Unsubscribe));
    }

    pub(crate) fn publish(&mut self, topic: &str, payload: &[u8]) -> Result<(), SceneError> {
        let (topic, bytes) = (checked(topic)?, payload.len());
        if bytes > MAX_TOPIC_PAYLOAD_BYTES {
            let fault = format!(
                "a topic's message has at most {MAX_TOPIC_PAYLOAD_BYTES} bytes, not {bytes}"
            );
            return Err(SceneError::Invalid(fault));
        } else if self.published_in_tick >= MAX_MESSAGES_PER_TICK {
            let fault =
                format!("a zone publishes at most {MAX_MESSAGES_PER_TICK} messages in a tick");
            return Err(SceneError::Invalid(fault));
        }
        self.published_in_tick += 1;
        self.calls.push(TopicCall::Publish(topic, payload.into()));
        Ok(())
    }

    /// The calls of the tick that is ending.
    pub(crate) fn end_tick(&mut self) -> impl Iterator<Item = TopicCall> {
        self.published_in_tick = 0;
        self.calls.drain(..)
    }
}

fn checked(topic: &str) -> Result<Name, SceneError> {
    check_name(topic).map_err(|fault| SceneError::Invalid(format!("a topic's name {fault}")))?;
    Ok(topic.into())
}
