use crate::BodyId;
use crate::bodies::Slot;
use crate::broad_phase::Pair;

/// A change in who touches whom. `a` is always the lower id.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// Two bodies came to touch.
    Began {
        /// The lower id.
        a: BodyId,
        /// The higher id.
        b: BodyId,
        /// How deep they overlapped before they were pushed apart.
        depth: f32,
    },
    /// Two bodies parted, may no longer meet, or one was removed or lost its profile.
    Ended {
        /// The lower id.
        a: BodyId,
        /// The higher id.
        b: BodyId,
    },
}

/// A pair that was found close enough to go on touching.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    pub(crate) ids: [BodyId; 2],
    pub(crate) depth: f32,
    /// Whether it was also close enough to begin.
    pub(crate) may_begin: bool,
}

/// Remembers which pairs touch, and turns the difference between two ticks into events.
#[derive(Debug, Default)]
pub(crate) struct Touches {
    /// Sorted.
    pub(crate) pairs: Vec<[BodyId; 2]>,
    pub(crate) candidates: Vec<Candidate>,
    pub(crate) events: Vec<Event>,
    spare: Vec<[BodyId; 2]>,
}

impl Touches {
    pub(crate) fn contains(&self, ids: [BodyId; 2]) -> bool {
        self.pairs.binary_search(&ids).is_ok()
    }

    pub(crate) fn end_severed(&mut self, slots: &mut [Slot]) {
        self.pairs.retain(|&[a, b]| {
            let ends = slots[a.index()].is_severed || slots[b.index()].is_severed;
            self.events.extend(ends.then_some(Event::Ended { a, b }));
            !ends
        });
        slots.iter_mut().for_each(|slot| slot.is_severed = false);
    }

    /// Sorts the candidates of several substeps, and keeps the deepest of each pair.
    pub(crate) fn merge_candidates(&mut self) {
        self.candidates.sort_unstable_by_key(|candidate| order(candidate.ids));
        self.candidates.dedup_by(|other, kept| {
            let is_same = other.ids == kept.ids;
            if is_same {
                kept.depth = kept.depth.max(other.depth);
                kept.may_begin |= other.may_begin;
            }
            is_same
        });
    }

    /// Compares the candidates, which must be sorted, with the tick before. A pair that was not
    /// sighted ends only if `was_checked` accepts the indices of its slots.
    pub(crate) fn conclude(&mut self, was_checked: impl Fn(Pair) -> bool) {
        std::mem::swap(&mut self.pairs, &mut self.spare);
        self.pairs.clear();
        let mut before = self.spare.iter().copied().peekable();
        let mut candidates = self.candidates.drain(..);
        loop {
            let candidate = candidates.next();
            let limit = candidate.map_or(u64::MAX, |it| order(it.ids));
            while let Some(ids @ [a, b]) = before.next_if(|ids| order(*ids) < limit) {
                if was_checked(ids.map(|id| id.index() as u32)) {
                    self.events.push(Event::Ended { a, b });
                } else {
                    self.pairs.push(ids);
                }
            }
            let Some(Candidate { ids: ids @ [a, b], depth, may_begin }) = candidate else { return };
            if before.next_if_eq(&ids).is_some() {
                self.pairs.push(ids);
            } else if may_begin {
                self.events.push(Event::Began { a, b, depth: depth.max(0.0) });
                self.pairs.push(ids);
            }
        }
    }
}

fn order([a, b]: [BodyId; 2]) -> u64 {
    (a.index() as u64) << 32 | b.index() as u64
}
