//! The inputs that wait for one node.
//!
//! Zones take turns, so one with a long backlog does not hold up the others. When the queue is full,
//! the zone with the largest backlog loses it, and the sessions that sent it join again.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use prost::Message;
use rustc_hash::FxHashMap;
use zoned_proto::v1::session_input::Input;
use zoned_proto::v1::{Leave, SessionInput};

const CAPACITY: Size = Size { inputs: 65_536, bytes: 8 << 20 };

/// A batch ends with the input that reaches either number.
const BATCH: Size = Size { inputs: 1024, bytes: 64 << 10 };

#[derive(Default)]
pub(super) struct Queue {
    /// The zone of each session, from its `Join` until it leaves or loses an input. Whatever other
    /// sessions send is ignored, so a node never sees a gap.
    zones: FxHashMap<u64, Arc<str>>,
    /// By zone. None is empty.
    backlogs: FxHashMap<Arc<str>, Backlog>,
    /// The keys of `backlogs`, with the next to be served first.
    turns: VecDeque<Arc<str>>,
    /// Of all the backlogs.
    size: Size,
    /// One for each session that has lost inputs and that the node knows of. A node keeps a session
    /// until its `Leave`, so these are never dropped.
    leaves: Vec<SessionInput>,
}

#[derive(Default)]
struct Backlog {
    inputs: VecDeque<SessionInput>,
    size: Size,
}

#[derive(Clone, Copy, Default)]
struct Size {
    inputs: usize,
    /// As encoded.
    bytes: usize,
}

impl Queue {
    /// How many inputs wait.
    pub(super) fn depth(&self) -> usize {
        self.size.inputs + self.leaves.len()
    }

    /// Returns the sessions that have lost inputs to make room, which must join again.
    pub(super) fn push(&mut self, input: SessionInput) -> Vec<u64> {
        let zone = match &input.input {
            Some(Input::Join(join)) => {
                Some(self.zones.entry(input.session).or_insert(join.zone.as_str().into()).clone())
            }
            Some(Input::Leave(_)) => self.zones.remove(&input.session),
            _ => self.zones.get(&input.session).cloned(),
        };
        let Some(zone) = zone else { return Vec::new() };
        let backlog = self.backlogs.entry(zone).or_insert_with_key(|zone| {
            self.turns.push_back(zone.clone());
            Backlog::default()
        });
        let size = Size::of(&input);
        backlog.inputs.push_back(input);
        backlog.size.add(size);
        self.size.add(size);

        let mut dropped = Vec::new();
        while self.size.inputs > CAPACITY.inputs || self.size.bytes > CAPACITY.bytes {
            dropped.extend(self.drop_largest_backlog());
        }
        dropped
    }

    /// The next inputs to send, with each zone's in their order. It is empty if none wait.
    pub(super) fn take_batch(&mut self) -> Vec<SessionInput> {
        let mut batch = std::mem::take(&mut self.leaves);
        let mut taken = Size::default();
        while taken.inputs < BATCH.inputs
            && taken.bytes < BATCH.bytes
            && let Some(zone) = self.turns.pop_front()
        {
            let backlog = self.backlogs.get_mut(&zone).expect("a zone with a turn has a backlog");
            let input = backlog.inputs.pop_front().expect("no backlog is empty");
            let size = Size::of(&input);
            backlog.size.subtract(size);
            if backlog.inputs.is_empty() {
                self.backlogs.remove(&zone);
            } else {
                self.turns.push_back(zone);
            }
            taken.add(size);
            batch.push(input);
        }
        self.size.subtract(taken);
        batch
    }

    /// Returns the sessions whose inputs were in it.
    fn drop_largest_backlog(&mut self) -> Vec<u64> {
        let share = |turn: &usize| self.backlogs[&self.turns[*turn]].size.share_of_capacity();
        let largest = (0..self.turns.len()).max_by_key(share);
        let zone = largest.and_then(|it| self.turns.remove(it)).expect("the queue is full");
        let backlog = self.backlogs.remove(&zone).expect("a zone with a turn has a backlog");
        self.size.subtract(backlog.size);

        // A session whose `Join` is dropped needs no `Leave`, since the node never hears of it.
        let mut leaves = BTreeMap::new();
        for SessionInput { session, input, .. } in backlog.inputs {
            let leave = leaves.entry(session).or_insert(Some(Leave { is_final: false }));
            match input {
                Some(Input::Join(_)) => *leave = None,
                Some(Input::Leave(sent)) if leave.is_some() => *leave = Some(sent),
                _ => {}
            }
        }
        for (&session, &leave) in &leaves {
            self.zones.remove(&session);
            if let Some(leave) = leave {
                let input = Some(Input::Leave(leave));
                self.leaves.push(SessionInput { session, input, ..SessionInput::default() });
            }
        }
        leaves.into_keys().collect()
    }
}

impl Size {
    fn of(input: &SessionInput) -> Self {
        Self { inputs: 1, bytes: input.encoded_len() }
    }

    fn add(&mut self, other: Self) {
        self.inputs += other.inputs;
        self.bytes += other.bytes;
    }

    fn subtract(&mut self, other: Self) {
        self.inputs -= other.inputs;
        self.bytes -= other.bytes;
    }

    /// The larger of its shares of the two bounds, scaled to a whole number.
    fn share_of_capacity(self) -> u64 {
        let of_inputs = self.inputs as u64 * CAPACITY.bytes as u64;
        let of_bytes = self.bytes as u64 * CAPACITY.inputs as u64;
        of_inputs.max(of_bytes)
    }
}

#[cfg(test)]
mod tests {
    use zoned_proto::v1::{GameMessage, Join, Steer};

    use super::*;

    const QUIET: u64 = 1;
    const BUSY: u64 = 2;

    fn input(session: u64, input: Input) -> SessionInput {
        SessionInput { session, input: Some(input), ..SessionInput::default() }
    }

    fn join(session: u64, zone: &str) -> SessionInput {
        input(session, Input::Join(Join { zone: zone.into(), ..Join::default() }))
    }

    fn steer(session: u64, number: u32) -> SessionInput {
        input(session, Input::Steer(Steer { number, ..Steer::default() }))
    }

    fn large_message(session: u64) -> SessionInput {
        input(session, Input::Game(GameMessage { kind: "noise".into(), payload: vec![0; 8192] }))
    }

    fn leave(session: u64, is_final: bool) -> SessionInput {
        input(session, Input::Leave(Leave { is_final }))
    }

    /// The node has heard of one session in each of two zones.
    fn two_zones() -> Queue {
        let mut queue = Queue::default();
        queue.push(join(QUIET, "cave"));
        queue.push(join(BUSY, "town"));
        assert_eq!(queue.take_batch().len(), 2);
        queue
    }

    /// Returns how many times `input` was pushed before sessions were dropped, and which.
    fn flood(queue: &mut Queue, input: &SessionInput) -> (usize, Vec<u64>) {
        let mut pushes = (1..100_000).map(|count| (count, queue.push(input.clone())));
        pushes.find(|(_, dropped)| !dropped.is_empty()).expect("the queue is bounded")
    }

    #[test]
    fn the_busiest_zone_alone_loses_its_backlog_at_either_bound() {
        for (input, fitting) in [(steer(BUSY, 1), 65_535), (large_message(BUSY), 1022)] {
            let mut queue = two_zones();
            queue.push(steer(QUIET, 1));
            assert_eq!(flood(&mut queue, &input), (fitting + 1, vec![BUSY]));
            queue.push(steer(BUSY, 2));
            queue.push(leave(BUSY, false));
            assert_eq!(queue.take_batch(), [leave(BUSY, false), steer(QUIET, 1)]);
            assert_eq!((queue.depth(), queue.size.bytes), (0, 0));
        }
    }

    #[test]
    fn a_quiet_zone_whose_input_fills_the_queue_keeps_it() {
        let mut queue = two_zones();
        for _ in 0..CAPACITY.inputs {
            queue.push(steer(BUSY, 1));
        }
        assert_eq!(queue.push(steer(QUIET, 1)), [BUSY]);
        assert_eq!(queue.take_batch(), [leave(BUSY, false), steer(QUIET, 1)]);
    }

    #[test]
    fn a_quiet_zone_does_not_wait_behind_a_backlog() {
        let mut queue = two_zones();
        for _ in 0..1000 {
            queue.push(large_message(BUSY));
        }
        queue.push(steer(QUIET, 1));
        let batch = queue.take_batch();
        assert_eq!((batch.len(), &batch[1]), (9, &steer(QUIET, 1)));
    }

    #[test]
    fn the_inputs_of_one_zone_keep_their_order() {
        let mut queue = two_zones();
        let inputs = [steer(BUSY, 1), steer(BUSY, 2), leave(BUSY, true), join(3, "town")];
        for input in inputs.clone() {
            queue.push(input);
        }
        assert_eq!(queue.take_batch(), inputs);
    }

    #[test]
    fn a_dropped_backlog_keeps_the_leaves_of_sessions_that_the_node_knows() {
        let mut queue = two_zones();
        for input in [leave(BUSY, true), join(3, "town"), leave(3, true), join(4, "town")] {
            queue.push(input);
        }
        assert_eq!(flood(&mut queue, &large_message(4)).1, [BUSY, 3, 4]);
        assert_eq!(queue.take_batch(), [leave(BUSY, true)]);
        assert_eq!(Vec::from_iter(queue.zones.into_keys()), [QUIET]);
    }
}
