//! Messages between zones, and between zones and a backend.

use serde::{Deserialize, Serialize};
use zoned_ids::Name;

/// A message on a topic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TopicMessage {
    /// The topic's name.
    pub topic: Name,
    /// The zone that published it, unless the backend did.
    pub zone: Option<Name>,
    /// Whatever the publisher put there.
    pub payload: Vec<u8>,
}

/// What a zone does with a topic.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum TopicCall {
    /// It wants the topic's messages from now on.
    Subscribe(Name),
    /// It no longer does.
    Unsubscribe(Name),
    /// It sends a message.
    Publish(Name, Vec<u8>),
}

impl TopicMessage {
    /// A message as a zone is given it.
    #[doc(hidden)]
    pub fn new(topic: Name, zone: Option<Name>, payload: Vec<u8>) -> Self {
        Self { topic, zone, payload }
    }
}
