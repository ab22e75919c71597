use std::time::Duration;

use tokio::time::Instant;
use zoned_proto::v1::play_request::Message;
use zoned_proto::v1::{Ack, Ping};

/// Four acknowledgements a second are enough, and each costs the gateway a read. One goes out with
/// the first frame after this long, while the process is awake anyway.
const ACK_INTERVAL: Duration = Duration::from_millis(240);

/// How long an acknowledgement waits for such a frame.
const MAX_ACK_DELAY: Duration = Duration::from_millis(250);

const PING_INTERVAL: Duration = Duration::from_secs(2);

const MAX_SILENCE: Duration = Duration::from_secs(10);

/// What a connection says by itself: acknowledgements and pings.
pub(crate) struct Pulse {
    /// By when to acknowledge, and which tick.
    ack: Option<(Instant, u64)>,
    acknowledged: Instant,
    /// The number of the last ping, and when it was sent.
    ping: (u32, Option<Instant>),
    heard: Instant,
}

impl Pulse {
    pub(crate) fn new() -> Self {
        let now = Instant::now();
        Self { ack: None, acknowledged: now, ping: (0, None), heard: now }
    }

    pub(crate) fn note_message(&mut self) {
        self.heard = Instant::now();
    }

    pub(crate) fn note_frame(&mut self, tick: u64) {
        let latest = self.ack.map_or(self.heard + MAX_ACK_DELAY, |(due, _)| due);
        let is_time = self.acknowledged + ACK_INTERVAL <= self.heard;
        self.ack = Some((if is_time { self.heard } else { latest }, tick));
    }

    /// The next zone counts its own ticks.
    pub(crate) fn note_pause(&mut self) {
        self.ack = None;
    }

    pub(crate) fn round_trip(&self, number: u32) -> Option<Duration> {
        self.ping.1.filter(|_| number == self.ping.0).map(|sent| self.heard - sent)
    }

    /// Whether the connection counts as lost.
    pub(crate) fn is_silent(&self) -> bool {
        self.heard + MAX_SILENCE <= Instant::now()
    }

    /// When [`Pulse::beat`] next has something.
    pub(crate) fn next_beat(&self) -> Instant {
        self.ack.map_or(self.next_ping(), |(due, _)| due.min(self.next_ping()))
    }

    pub(crate) fn beat(&mut self, now: Instant) -> Option<Message> {
        if let Some((_, tick)) = self.ack.take_if(|(due, _)| *due <= now) {
            self.acknowledged = now;
            return Some(Message::Ack(Ack { tick }));
        }
        (self.next_ping() <= now).then(|| {
            self.ping = (self.ping.0.wrapping_add(1), Some(now));
            Message::Ping(Ping { number: self.ping.0 })
        })
    }

    fn next_ping(&self) -> Instant {
        self.ping.1.map_or(self.heard, |sent| sent + PING_INTERVAL)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The times in milliseconds at which frames that come at `arrivals_ms` are acknowledged.
    fn acks_ms(arrivals_ms: &[u64]) -> Vec<u64> {
        let mut pulse = Pulse::new();
        let start = pulse.heard;
        let is_acknowledged = |ms: &u64| {
            let now = start + Duration::from_millis(*ms);
            if arrivals_ms.contains(ms) {
                pulse.heard = now;
                pulse.note_frame(*ms);
            }
            matches!(pulse.beat(now), Some(Message::Ack(_)))
        };
        (0..=1100).filter(is_acknowledged).collect()
    }

    #[test]
    fn steady_frames_carry_four_acknowledgements_a_second_and_a_last_one_is_not_forgotten() {
        assert_eq!(acks_ms(&Vec::from_iter((50..=1000).step_by(50))), [250, 500, 750, 1000]);
        assert_eq!(acks_ms(&[300, 350]), [300, 600]);
    }
}
