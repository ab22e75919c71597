use std::ops::ControlFlow;

use fearless_simd::Level;

use super::buckets::Buckets;
use super::strips::{Disc, Strips};

/// Pairs that a filter turns down cost no check, but even they are limited: to this many for each
/// check of the budget, or to [`MIN_REFUSALS`] if that is more.
const REFUSALS_PER_CHECK: usize = 8;

const MIN_REFUSALS: usize = 1 << 16;

/// Two indices, the lower first.
pub(crate) type Pair = [u32; 2];

/// Finds the pairs to check, within a budget.
#[derive(Debug, Default)]
pub(crate) struct Pairing {
    /// Sorted, unless [`Pairing::find`] ran out and no turn was taken.
    pub(crate) pairs: Vec<Pair>,
    strips: Strips,
    spare: Vec<Pair>,
    partners: Vec<u32>,
    buckets: Buckets,
}

struct Budget {
    checks: usize,
    refusals: usize,
}

impl Budget {
    fn new(checks: usize) -> Self {
        Self { checks, refusals: (checks * REFUSALS_PER_CHECK).max(MIN_REFUSALS) }
    }

    fn spend(&mut self, is_check: bool) -> ControlFlow<()> {
        let left = if is_check { &mut self.checks } else { &mut self.refusals };
        left.checked_sub(1).map_or(ControlFlow::Break(()), |rest| {
            *left = rest;
            ControlFlow::Continue(())
        })
    }
}

impl Pairing {
    /// Finds the allowed pairs of touching discs, whose indices must be their places in the list.
    /// Says whether all of them fitted in `max_checks`.
    pub(crate) fn find(
        &mut self,
        level: Level,
        discs: &[Disc],
        max_checks: usize,
        allowed: impl Fn(Pair) -> bool,
    ) -> bool {
        self.strips.rebuild(discs);
        self.pairs.clear();
        let mut budget = Budget::new(max_checks);
        let outcome = self.strips.pairs(level, &mut |lower, higher| {
            lower.iter().zip(higher).try_for_each(|(&a, &b)| {
                let pair = [a, b];
                let is_allowed = allowed(pair);
                budget.spend(is_allowed)?;
                if is_allowed {
                    self.pairs.push(pair);
                }
                ControlFlow::Continue(())
            })
        });
        if outcome.is_break() {
            return false;
        }
        self.buckets.sort(&self.pairs, &mut self.spare, discs.len(), |pair| pair[1] as usize);
        self.buckets.sort(&self.spare, &mut self.pairs, discs.len(), |pair| pair[0] as usize);
        true
    }

    /// After [`Pairing::find`] ran out, takes the pairs in order from `start` instead, wrapping
    /// around, and returns the first that did not fit. Unlike the order of the strips, this order
    /// holds while bodies move, so every pair gets its turn.
    pub(crate) fn take_turn(
        &mut self,
        discs: &[Disc],
        max_checks: usize,
        start: Pair,
        allowed: impl Fn(Pair) -> bool,
    ) -> Pair {
        self.strips.prepare_search();
        self.pairs.clear();
        let (mut budget, count) = (Budget::new(max_checks), discs.len() as u32);
        let later = (start[0]..count).map(|a| (a, if a == start[0] { start[1] } else { 0 }..count));
        let earlier = (0..count.min(start[0] + 1))
            .map(|a| (a, 0..if a == start[0] { start[1] } else { count }));
        let mut next = start;
        'turn: for (a, range) in later.chain(earlier) {
            let disc = &discs[a as usize];
            let near = self.strips.near(disc.bounds()).filter(|other| disc.touches(other));
            self.partners.clear();
            self.partners.extend(near.map(|it| it.index).filter(|b| a < *b && range.contains(b)));
            self.partners.sort_unstable();
            for pair in self.partners.iter().map(|&b| [a, b]) {
                let is_allowed = allowed(pair);
                if budget.spend(is_allowed).is_break() {
                    next = pair;
                    break 'turn;
                }
                if is_allowed {
                    self.pairs.push(pair);
                }
            }
        }
        let wrapped = self.pairs.partition_point(|pair| *pair >= start);
        self.pairs.rotate_left(wrapped);
        next
    }
}
