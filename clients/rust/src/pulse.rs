use std::time::Duration;

use tokio::time::Instant;
use zoned_proto::v1::play_request::Message;
use zoned_proto::v1::{Ack, Ping};

/// Four acknowledgements a second are enough, and each costs the gateway a read.
const ACK_DELAY: Duration = Duration::from_millis(240);

const PING_INTERVAL: Duration = Duration::from_secs(2);

const MAX_SILENCE: Duration = Duration::from_secs(10);

/// What a connection says by itself: acknowledgements and pings.
pub(crate) struct Pulse {
    ack: Option<(Instant, u64)>,
    /// The number of the last ping, and when it was sent.
    ping: (u32, Option<Instant>),
    heard: Instant,
}

impl Pulse {
    pub(crate) fn new() -> Self {
        Self { ack: None, ping: (0, None), heard: Instant::now() }
    }

    pub(crate) fn note_message(&mut self) {
        self.heard = Instant::now();
    }

    pub(crate) fn note_frame(&mut self, tick: u64) {
        self.ack = Some((self.ack.map_or(self.heard + ACK_DELAY, |(due, _)| due), tick));
    }

    /// The next zone counts its own ticks.
    pub(crate) fn note_pause(&mut self) {
        self.ack = None;
    }

    pub(crate) fn round_trip(&self, number: u32) -> Option<Duration> {
        self.ping.1.filter(|_| number == self.ping.0).map(|sent| self.heard - sent)
    }

    /// When the connection counts as lost, unless something comes.
    pub(crate) fn deadline(&self) -> Instant {
        self.heard + MAX_SILENCE
    }

    /// When [`Pulse::beat`] is due.
    pub(crate) fn next_beat(&self) -> Instant {
        let ping = self.ping.1.map_or(self.heard, |sent| sent + PING_INTERVAL);
        self.ack.map_or(ping, |(due, _)| due.min(ping))
    }

    pub(crate) fn beat(&mut self) -> Message {
        let now = Instant::now();
        if let Some((_, tick)) = self.ack.take_if(|(due, _)| *due <= now) {
            return Message::Ack(Ack { tick });
        }
        self.ping = (self.ping.0.wrapping_add(1), Some(now));
        Message::Ping(Ping { number: self.ping.0 })
    }
}
