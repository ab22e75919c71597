//! A client's game messages, from their arrival until a zone has them.

use std::collections::VecDeque;

use zoned_proto::v1::{GameMessage, Received};

/// Messages that a client may send during one pause.
pub(super) const MAX_DURING_PAUSE: usize = 64;

/// Beyond this many, the oldest is forgotten. Only a zone that has stalled falls so far behind.
const MAX_KEPT: usize = 256;

#[derive(Default)]
pub(super) struct GameMessages {
    /// Oldest first.
    kept: VecDeque<GameMessage>,
    /// How many messages before those have been sent to the current zone.
    earlier: u64,
    since_detachment: usize,
}

impl GameMessages {
    pub(super) fn keep(&mut self, message: GameMessage) {
        self.kept.push_back(message);
        self.since_detachment += 1;
    }

    /// Keeps a copy of a message that is sent to the current zone, and drops those that it has
    /// `received`.
    pub(super) fn keep_sent(&mut self, message: &GameMessage, received: Received) {
        self.kept.push_back(message.clone());
        self.forget_up_to(received.count);
        if self.kept.len() > MAX_KEPT {
            self.forget_up_to(self.earlier + 1);
        }
    }

    /// The session has lost its zone. Unless the count is final, nothing is sent again, since a game
    /// could pay twice for a message that it has had.
    pub(super) fn detach(&mut self, Received { count, is_final }: Received) {
        self.forget_up_to(if is_final { count } else { u64::MAX });
        self.earlier = 0;
        self.since_detachment = 0;
    }

    pub(super) fn is_pause_overrun(&self) -> bool {
        self.since_detachment > MAX_DURING_PAUSE
    }

    /// What a new zone is sent first.
    pub(super) fn waiting(&self) -> impl Iterator<Item = GameMessage> {
        self.kept.iter().cloned()
    }

    fn forget_up_to(&mut self, count: u64) {
        while self.earlier < count && self.kept.pop_front().is_some() {
            self.earlier += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(number: usize) -> GameMessage {
        GameMessage { kind: number.to_string(), payload: Vec::new() }
    }

    /// What the next zone gets of `sent` messages and one in the pause.
    fn carried(sent: usize, count: u64, is_final: bool) -> Vec<usize> {
        let mut messages = GameMessages::default();
        for number in 0..sent {
            let received = Received { count: count.min(number as u64) / 8 * 8, is_final: false };
            messages.keep_sent(&message(number), received);
        }
        messages.detach(Received { count, is_final });
        messages.keep(message(sent));
        messages.waiting().map(|it| it.kind.parse().unwrap()).collect()
    }

    #[test]
    fn only_what_the_last_zone_surely_lacks_goes_to_the_next() {
        assert_eq!(carried(12, 10, true), [10, 11, 12]);
        assert_eq!(carried(12, 8, false), [12]);
        assert_eq!(carried(1000, 999, true), [999, 1000]);
        assert_eq!(carried(1000, 0, true).len(), MAX_KEPT + 1);
    }
}
