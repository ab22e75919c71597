//! The outputs that wait for one gateway.
//!
//! Each zone has a queue of its own, and the queues take turns. So a zone with much to say delays
//! only its own players, and if the outbox overflows, only they have to join again.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use zoned_actors::Delivery;
use zoned_ids::Name;
use zoned_objects::MAX_ITEM_BYTES;

/// What may wait for one gateway. The bytes leave room for a game's largest message to some
/// thousands of players at once.
const MAX_QUEUED: Size = Size { outputs: 65_536, bytes: 256 << 20 };

/// A batch ends once it has reached this, and so does one zone's turn in it.
const BATCH: Size = Size { outputs: 1024, bytes: 256 << 10 };
const TURN: Size = Size { outputs: 64, bytes: 16 << 10 };

/// Roughly what an output takes apart from a frame or a payload.
const OVERHEAD_BYTES: usize = 128;

const OVERFLOWED: &str = "the zone has sent more than its gateway's link can hold";

/// One message of one session.
pub(super) struct Output {
    pub(super) session: u64,
    pub(super) delivery: Delivery,
}

/// The outbox is beyond its bounds, and detaching one zone's sessions has not mended that.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Overflow;

#[derive(Default)]
pub(super) struct Outbox {
    /// The zone of each session that has yet to get its last output.
    sessions: FxHashMap<u64, Name>,
    /// Only for the zones that have outputs waiting.
    queues: FxHashMap<Name, ZoneQueue>,
    /// The keys of `queues`, in the order of their next turns.
    turns: VecDeque<Name>,
    size: Size,
}

#[derive(Default)]
struct ZoneQueue {
    outputs: VecDeque<Output>,
    size: Size,
}

#[derive(Clone, Copy, Default)]
struct Size {
    outputs: usize,
    bytes: usize,
}

impl Outbox {
    /// From now on `session` can be sent outputs, until its last.
    pub(super) fn add_session(&mut self, session: u64, zone: Name) {
        self.sessions.insert(session, zone);
    }

    pub(super) fn remove_session(&mut self, session: u64) {
        self.sessions.remove(&session);
    }

    pub(super) fn len(&self) -> usize {
        self.size.outputs
    }

    /// Nothing is queued for a session after one of its outputs has been dropped, so it never sees
    /// a gap.
    pub(super) fn push(&mut self, output: Output) -> Result<(), Overflow> {
        let Some(zone) = self.sessions.get(&output.session) else { return Ok(()) };
        let queue = self.queues.entry(zone.clone()).or_insert_with(|| {
            self.turns.push_back(zone.clone());
            ZoneQueue::default()
        });
        if output.is_last() {
            self.sessions.remove(&output.session);
        }
        self.size.add(output.queued_size());
        queue.push(output);
        if self.size.exceeds(MAX_QUEUED) {
            self.detach_busiest_zone();
        }
        if self.size.exceeds(MAX_QUEUED) { Err(Overflow) } else { Ok(()) }
    }

    /// The next outputs to send, which is none only if none waits.
    pub(super) fn next_batch(&mut self) -> Vec<Output> {
        let mut batch = Vec::new();
        let mut batch_size = Size::default();
        while !batch_size.reaches(BATCH)
            && let Some(zone) = self.turns.pop_front()
        {
            let queue = self.queues.get_mut(&zone).expect("a zone with a turn has a queue");
            let mut turn_size = Size::default();
            while !turn_size.reaches(TURN)
                && let Some(output) = queue.pop()
            {
                self.size.subtract(output.queued_size());
                turn_size.add(output.sent_size());
                batch.push(output);
            }
            batch_size.add(turn_size);
            if queue.outputs.is_empty() {
                self.queues.remove(&zone);
            } else {
                self.turns.push_back(zone);
            }
        }
        batch
    }

    /// Leaves each session that waits in the largest queue with only a last output. One that has
    /// its own keeps it, so that a player who has been kicked does not join again.
    fn detach_busiest_zone(&mut self) {
        let has_too_many = self.size.outputs > MAX_QUEUED.outputs;
        let weight = |it: &ZoneQueue| if has_too_many { it.size.outputs } else { it.size.bytes };
        let Some(queue) = self.queues.values_mut().max_by_key(|it| weight(it)) else { return };
        let dropped = std::mem::take(queue);
        self.size.subtract(dropped.size);
        for output in dropped.outputs {
            if output.is_last() {
                queue.push(output);
            } else if self.sessions.remove(&output.session).is_some() {
                queue.push(Output { delivery: Delivery::Detached(OVERFLOWED.into()), ..output });
            }
        }
        self.size.add(queue.size);
    }
}

impl ZoneQueue {
    fn push(&mut self, output: Output) {
        self.size.add(output.queued_size());
        self.outputs.push_back(output);
    }

    fn pop(&mut self) -> Option<Output> {
        self.outputs.pop_front().inspect(|it| self.size.subtract(it.queued_size()))
    }
}

impl Output {
    fn is_last(&self) -> bool {
        use Delivery::{Closed, Crashed, Detached, HandedOver};
        matches!(self.delivery, Closed(..) | Detached(_) | Crashed | HandedOver(_))
    }

    /// Documents and items are their zone's own, and are copied only when they are sent. If they
    /// counted, a crowd that logs in together could overflow the outbox on each attempt.
    fn queued_size(&self) -> Size {
        let bytes = match &self.delivery {
            Delivery::Frame(bytes) | Delivery::Patch(bytes) => bytes.len(),
            Delivery::Game(message) => message.kind.len() + message.payload.len(),
            _ => 0,
        };
        Size { outputs: 1, bytes: OVERHEAD_BYTES + bytes }
    }

    fn sent_size(&self) -> Size {
        let mut size = self.queued_size();
        if let Delivery::Document(document) = &self.delivery {
            size.bytes += document.json.len();
        } else if let Delivery::Items(news) = &self.delivery {
            size.bytes += news.changed.len() * MAX_ITEM_BYTES;
        }
        size
    }
}

impl Size {
    fn add(&mut self, other: Self) {
        self.outputs += other.outputs;
        self.bytes += other.bytes;
    }

    fn subtract(&mut self, other: Self) {
        self.outputs -= other.outputs;
        self.bytes -= other.bytes;
    }

    fn reaches(self, limit: Self) -> bool {
        self.outputs >= limit.outputs || self.bytes >= limit.bytes
    }

    fn exceeds(self, limit: Self) -> bool {
        self.outputs > limit.outputs || self.bytes > limit.bytes
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use zoned_zone::{Document, GameMessage};

    use super::*;

    /// Sessions 1 and 2 are in the town, and 3 is in the cave.
    fn outbox() -> Outbox {
        let mut outbox = Outbox::default();
        for (session, zone) in [(1, "town"), (2, "town"), (3, "cave")] {
            outbox.add_session(session, zone.into());
        }
        outbox
    }

    fn send(outbox: &mut Outbox, session: u64, count: usize, bytes: usize) {
        let message = GameMessage { kind: "news".into(), payload: vec![0; bytes].into() };
        for _ in 0..count {
            outbox.push(Output { session, delivery: Delivery::Game(message.clone()) }).unwrap();
        }
    }

    /// Each output's session, and whether it is the last.
    fn drain(outbox: &mut Outbox) -> Vec<(u64, bool)> {
        let batches = std::iter::from_fn(|| Some(outbox.next_batch()).filter(|it| !it.is_empty()));
        batches.flatten().map(|it| (it.session, it.is_last())).collect()
    }

    #[test]
    fn a_quiet_zone_waits_for_one_turn_of_a_busy_one() {
        for (count, bytes, ahead) in [(50_000, 0, TURN.outputs), (1000, 64 << 10, 1)] {
            let mut outbox = outbox();
            send(&mut outbox, 1, count, bytes);
            send(&mut outbox, 3, 1, 0);
            assert_eq!(outbox.next_batch().iter().position(|it| it.session == 3), Some(ahead));
        }
    }

    #[test]
    fn a_zones_outputs_keep_their_order_across_turns() {
        let mut outbox = outbox();
        let sent = Vec::from_iter((0..3000).map(|it| (1 + u64::from(it % 7 == 0), false)));
        for (session, _) in &sent {
            send(&mut outbox, *session, 1, 0);
            send(&mut outbox, 3, 1, 0);
        }
        let mut received = drain(&mut outbox);
        received.retain(|(session, _)| *session != 3);
        assert_eq!((received, outbox.len()), (sent, 0));
    }

    #[test]
    fn too_many_outputs_or_bytes_detach_only_the_sessions_that_wait_in_the_busiest_zone() {
        for (count, bytes) in [(70_000, 0), (5000, 64 << 10)] {
            let mut outbox = outbox();
            send(&mut outbox, 3, 2, 0);
            send(&mut outbox, 1, count, bytes);
            send(&mut outbox, 2, 1, 0);
            assert_eq!(drain(&mut outbox), [(3, false), (3, false), (1, true), (2, false)]);
        }
    }

    #[test]
    fn a_session_that_was_closed_hears_that_even_after_an_overflow() {
        let mut outbox = outbox();
        send(&mut outbox, 2, 1, 0);
        let delivery = Delivery::Closed("kicked", String::new());
        outbox.push(Output { session: 2, delivery }).unwrap();
        send(&mut outbox, 1, 70_000, 0);
        let batch = outbox.next_batch();
        assert_eq!(Vec::from_iter(batch.iter().map(|it| it.session)), [2, 1]);
        assert!(matches!(batch[0].delivery, Delivery::Closed("kicked", _)));
    }

    #[test]
    fn a_crowd_that_logs_in_gets_a_large_document_one_batch_at_a_time() {
        let mut outbox = Outbox::default();
        let mut document = Document::from(&zoned_wire::Schema::default());
        document.json = " ".repeat(1 << 20);
        let document = Arc::new(document);
        for session in 0..1000 {
            outbox.add_session(session, "town".into());
            let delivery = Delivery::Document(document.clone());
            outbox.push(Output { session, delivery }).unwrap();
        }
        assert_eq!(outbox.next_batch().len(), 1);
        assert_eq!(drain(&mut outbox), Vec::from_iter((1..1000).map(|it| (it, false))));
    }

    #[test]
    fn last_outputs_are_bounded_too() {
        let mut outbox = Outbox::default();
        let overflows = (0..70_000).position(|session| {
            outbox.add_session(session, "town".into());
            outbox.push(Output { session, delivery: Delivery::Crashed }).is_err()
        });
        assert_eq!(overflows, Some(MAX_QUEUED.outputs));
    }
}
