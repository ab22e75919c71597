use super::Scene;
use crate::error::SceneError;

/// # Topics
///
/// A topic carries messages to every zone that listens to it, and to and from your backend. All
/// hear them in one order, and none twice. They are not stored: a crash or an outage may lose some,
/// and a zone without players hears none.
impl Scene {
    /// Has [`Game::topic_message`](crate::Game::topic_message) called for each message on `topic` from
    /// the end of this tick on. Subscriptions are not saved, so make them in
    /// [`Game::started`](crate::Game::started) or [`Game::joined`](crate::Game::joined). After a
    /// handover, those go on where the last node left off.
    ///
    /// # Errors
    /// The name is unfit, or the zone listens to 1,024 topics.
    pub fn subscribe(&mut self, topic: &str) -> Result<(), SceneError> {
        self.topics.subscribe(topic)
    }

    /// Stops listening to `topic`.
    pub fn unsubscribe(&mut self, topic: &str) {
        self.topics.unsubscribe(topic);
    }

    /// Sends a message to all who listen to `topic`, this zone included.
    ///
    /// # Errors
    /// The name is unfit, the payload is over 4 KiB, or the zone has published 256 messages in this
    /// tick.
    pub fn publish(&mut self, topic: &str, payload: &[u8]) -> Result<(), SceneError> {
        self.topics.publish(topic, payload)
    }
}
