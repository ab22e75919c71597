use fearless_simd::{Level, dispatch, f32x8, prelude::*, u64x4};
use glam::Vec2;

use crate::broad_phase::Pair;

/// How many constraints are pushed at once. It is the same on every processor.
const LANES: usize = 4;

/// The overlap of a constraint that is never to push.
pub(crate) const NEVER: f32 = -1e30;

/// Asks for two bodies to be pushed apart along a fixed normal.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Constraint {
    pub(crate) pair: Pair,
    /// The unit direction that takes the second body away from the first.
    pub(crate) normal: Vec2,
    /// How far they must part. If it is negative, they may close by that much.
    pub(crate) overlap: f32,
    /// The part of each push that the first body takes.
    pub(crate) share: f32,
}

impl Constraint {
    /// The overlap that is left once the bodies have moved by `pushes`.
    #[inline]
    pub(crate) fn overlap_after(&self, pushes: &[Vec2]) -> f32 {
        let [a, b] = self.pair.map(|index| pushes[index as usize]);
        self.overlap - (b - a).dot(self.normal)
    }
}

/// Constraints, arranged to be pushed [`LANES`] at a time.
///
/// A constraint's rank is one above that of any earlier constraint with which it shares a body.
/// Constraints of one rank are thus independent, and going by rank gives the result of going in
/// the order of the list.
#[derive(Debug, Default)]
pub(crate) struct Batches {
    batches: Vec<Batch>,
    /// For each constraint, its place, counting [`LANES`] to a batch.
    places: Vec<u32>,
    /// For each body, the rank of its next constraint.
    ranks: Vec<u32>,
    /// For each rank, the place of its next constraint.
    ends: Vec<u32>,
}

/// Constraints of one rank, field by field. Each number comes twice, for X and for Z. That is how
/// pushes lie in memory, so nothing needs to be transposed.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
struct Batch {
    first: [u32; LANES],
    second: [u32; LANES],
    normal: [f32; 2 * LANES],
    overlap: [f32; 2 * LANES],
    share: [f32; 2 * LANES],
    /// The sum of the pushes so far, which is as much as a later round may take back.
    pushed: [f32; 2 * LANES],
}

impl Batches {
    /// `ground` is the index after the last body's. It stands for every wall, as the first of a
    /// pair that takes no share, so any number of constraints in a batch may have it.
    pub(crate) fn arrange(&mut self, constraints: &[Constraint], ground: u32) {
        self.ranks.clear();
        self.ranks.resize(ground as usize + 1, 0);
        let ranks = &mut self.ranks[..];
        self.places.clear();
        self.places.extend(constraints.iter().map(|constraint| {
            let [a, b] = constraint.pair.map(|index| index as usize);
            let rank = ranks[a].max(ranks[b]);
            ranks[a] = if a == ground as usize { 0 } else { rank + 1 };
            ranks[b] = rank + 1;
            rank
        }));

        self.ends.clear();
        self.ends.resize(self.ranks.iter().copied().max().unwrap_or(0) as usize, 0);
        for &rank in &self.places {
            self.ends[rank as usize] += 1;
        }
        let mut total = 0;
        for end in &mut self.ends {
            total += std::mem::replace(end, total).next_multiple_of(LANES as u32);
        }

        let idle = Batch { first: [ground; LANES], second: [ground; LANES], ..Batch::default() };
        self.batches.clear();
        self.batches.resize(total as usize / LANES, idle);
        for (constraint, place) in constraints.iter().zip(&mut self.places) {
            let end = &mut self.ends[*place as usize];
            *place = *end;
            *end += 1;
            self.batches[*place as usize / LANES].set(*place as usize % LANES, constraint);
        }
    }

    /// Changes the constraint at `index` in the list to another between the same bodies.
    pub(crate) fn replace(&mut self, index: usize, constraint: &Constraint) {
        let place = self.places[index] as usize;
        self.batches[place / LANES].set(place % LANES, constraint);
    }

    /// Pushes each constraint apart once, by `gain` times its overlap. One that earlier pushes have
    /// left with a gap is drawn back in the same way.
    pub(crate) fn relax(&mut self, level: Level, pushes: &mut [Vec2], gain: f32) {
        dispatch!(level, simd => relax(simd, &mut self.batches, pushes, gain));
    }
}

impl Batch {
    #[inline]
    fn set(&mut self, lane: usize, constraint: &Constraint) {
        self.first[lane] = constraint.pair[0];
        self.second[lane] = constraint.pair[1];
        self.normal.as_chunks_mut().0[lane] = constraint.normal.to_array();
        self.overlap.as_chunks_mut().0[lane] = [constraint.overlap; 2];
        self.share.as_chunks_mut().0[lane] = [constraint.share; 2];
    }
}

/// Only operations that every processor rounds alike may be used here: no fused multiply-add, no
/// estimates, and no `max`, whose zeros differ in sign.
#[inline(always)]
fn relax<S: Simd>(simd: S, batches: &mut [Batch], pushes: &mut [Vec2], gain: f32) {
    let zero = f32x8::splat(simd, 0.0);
    for batch in batches {
        let (first, second) = (batch.first, batch.second);
        let (a, b) = (gather(simd, pushes, first), gather(simd, pushes, second));
        let normal = f32x8::load_array(simd, batch.normal);
        let along = (b - a) * normal;
        let parted = along + f32x8::from_fn(simd, |lane| along[lane ^ 1]);
        let overlap = f32x8::load_array(simd, batch.overlap) - parted;

        let before = f32x8::load_array(simd, batch.pushed);
        let wanted = before + overlap * gain;
        let pushed = wanted.simd_gt(zero).select(wanted, zero);
        batch.pushed = pushed.to_array();

        let push = (pushed - before) * normal;
        let back = push * f32x8::load_array(simd, batch.share);
        scatter(pushes, first, a - back);
        scatter(pushes, second, b + (push - back));
    }
}

#[inline(always)]
fn gather<S: Simd>(simd: S, pushes: &[Vec2], indices: [u32; LANES]) -> f32x8<S> {
    // X and Z are loaded as one word, which halves the loads.
    let word = |lane: usize| {
        let Vec2 { x, y } = pushes[indices[lane] as usize];
        u64::from(x.to_bits()) | u64::from(y.to_bits()) << 32
    };
    u64x4::load_array(simd, [word(0), word(1), word(2), word(3)]).bitcast()
}

#[inline(always)]
fn scatter<S: Simd>(pushes: &mut [Vec2], indices: [u32; LANES], values: f32x8<S>) {
    let values = values.to_array();
    for lane in 0..LANES {
        pushes[indices[lane] as usize] = Vec2::new(values[2 * lane], values[2 * lane + 1]);
    }
}
