//! The updates that all views of a crowd share.

use std::collections::VecDeque;

use super::pace::Flow;
use crate::Entities;
use crate::changes::Parts;
use crate::composer::write_parts;
use crate::entity_set::{EntitySet, WORD, members};

/// Changes wait here, and merge, until their entity's turn comes. They then go into that tick's
/// block of records, of which each view copies the part that it holds.
#[derive(Default)]
pub(super) struct FarUpdates {
    /// By entity: what has changed since it was last in a block.
    waiting: Vec<Parts>,
    /// Each entity that waits, with the tick of its first change, oldest first.
    queue: VecDeque<(u32, u64)>,
    /// The remainder of dividing the queue among ticks.
    remainder: u64,
    flow: Flow,
    /// The entities that have changed in this tick.
    pub(super) changed: EntitySet,
    /// The entities in this tick's block.
    pub(super) due: EntitySet,
    block: Vec<u8>,
    /// Where each entity's records start in the block, and then where the block ends.
    starts: Vec<u32>,
}

impl FarUpdates {
    /// Takes this tick's changes, and leaves the block empty.
    pub(super) fn gather(&mut self, entities: &Entities) {
        let count = entities.proxies.len();
        self.waiting.resize(count, Parts::default());
        self.changed.reset(count);
        self.due.reset(count);
        self.block.clear();
        let mut has_dropped = false;
        for change in &entities.changes.list[1..] {
            let waiting = &mut self.waiting[change.entity as usize];
            // An entity with variants differs between views, so no block can speak of it.
            if change.is_withdrawn || entities.proxies[change.entity as usize].is_scoped {
                has_dropped |= !std::mem::take(waiting).is_empty();
            } else if !change.parts.is_empty() {
                if waiting.is_empty() {
                    self.queue.push_back((change.entity, entities.tick));
                    self.flow.queued += 1;
                }
                *waiting |= change.parts;
                self.changed.insert(change.entity);
            }
        }
        if has_dropped {
            self.queue.retain(|(entity, _)| !self.waiting[*entity as usize].is_empty());
        }
    }

    /// Fills the block, so that no change waits longer than `delay_ticks`.
    pub(super) fn encode(&mut self, entities: &Entities, delay_ticks: u64) {
        // Each tick takes at least its share, or entities that changed together would stay in step.
        let length = self.remainder + self.queue.len() as u64;
        let share = (length / (delay_ticks + 1)) as usize;
        self.remainder = length % (delay_ticks + 1);
        let overdue = self.queue.partition_point(|(_, since)| since + delay_ticks <= entities.tick);
        let count = share.max(overdue).min(self.queue.len());
        self.queue.drain(..count).for_each(|(entity, _)| self.due.insert(entity));
        self.flow.sent += count;

        self.starts.clear();
        for entity in self.due.iter() {
            self.starts.resize(entity as usize + 1, self.block.len() as u32);
            let parts = std::mem::take(&mut self.waiting[entity as usize]);
            write_parts(&mut self.block, entities, entity, parts, &[]);
        }
        self.starts.resize(self.due.words.len() * WORD + 1, self.block.len() as u32);
    }

    pub(super) fn waiting(&self, entity: u32) -> Parts {
        self.waiting[entity as usize]
    }

    pub(super) fn is_anything_waiting(&self) -> bool {
        !self.queue.is_empty()
    }

    /// What has gone through the queue since this was last asked.
    pub(super) fn take_flow(&mut self) -> Flow {
        std::mem::take(&mut self.flow)
    }

    /// Appends the block's records of the entities in `held`. A view that holds them all takes the
    /// block in one piece.
    pub(super) fn copy(&self, held: &EntitySet, out: &mut Vec<u8>) {
        let start_of = |entity: usize| self.starts[entity] as usize;
        let mut run_start = 0;
        for (index, (due, held)) in self.due.words.iter().zip(&held.words).enumerate() {
            if due & !held != 0 {
                out.extend_from_slice(&self.block[run_start..start_of(index * WORD)]);
                for entity in members(index, due & held).map(|it| it as usize) {
                    out.extend_from_slice(&self.block[start_of(entity)..start_of(entity + 1)]);
                }
                run_start = start_of((index + 1) * WORD);
            }
        }
        out.extend_from_slice(&self.block[run_start..]);
    }
}
