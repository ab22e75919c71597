use std::ops::{ControlFlow, Range};

use fearless_simd::{f32x16, prelude::*, u32x16};
use glam::Vec2;

use super::Disc;

/// How many entries one disc is tested against at once.
const LANES: usize = 16;

const LANE_NUMBERS: [u32; LANES] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// How many pairs are collected before they are handed on.
const BATCH: usize = 256;

/// Takes a batch of pairs as two lists of indices: the lower of each pair, and the higher.
pub(super) type Visit<'a> = dyn FnMut(&[u32], &[u32]) -> ControlFlow<()> + 'a;

/// The discs of all strips, one strip after another. Each field has a list of its own, so that
/// neighbours load as one vector, and [`LANES`] spare places, so that the last ones do too.
#[derive(Debug, Default)]
pub(super) struct Entries {
    xs: Vec<f32>,
    zs: Vec<f32>,
    radii: Vec<f32>,
    /// Twice the disc's index, plus 1 in its lowest strip. Two discs are paired in the lowest strip
    /// that they share, which is the lowest of one of them.
    tags: Vec<u32>,
}

impl Entries {
    pub(super) fn resize(&mut self, count: usize) {
        for list in [&mut self.xs, &mut self.zs, &mut self.radii] {
            list.resize(count + LANES, 0.0);
        }
        self.tags.resize(count + LANES, 0);
    }

    /// Fills the entries from the first on. Each disc comes with whether it is in its lowest strip.
    pub(super) fn fill(&mut self, discs: impl Iterator<Item = (Disc, bool)>) {
        let places = self.xs.iter_mut().zip(&mut self.zs).zip(&mut self.radii).zip(&mut self.tags);
        for ((((x, z), radius), tag), (disc, is_lowest)) in places.zip(discs) {
            *x = disc.centre.x;
            *z = disc.centre.y;
            *radius = disc.radius;
            *tag = 2 * disc.index + u32::from(is_lowest);
        }
    }

    #[inline]
    pub(super) fn disc(&self, place: usize) -> Disc {
        let centre = Vec2::new(self.xs[place], self.zs[place]);
        Disc { centre, radius: self.radii[place], index: self.tags[place] / 2 }
    }

    pub(super) fn is_lowest(&self, place: usize) -> bool {
        self.tags[place] % 2 == 1
    }

    /// Gives `visit` the touching pairs of `strips`, each of which is sorted by the `column` of its
    /// discs' left edges.
    #[inline(always)]
    pub(super) fn pairs<S: Simd>(
        &self,
        simd: S,
        strips: impl Iterator<Item = Range<usize>>,
        column: impl Fn(f32) -> u32,
        visit: &mut Visit<'_>,
    ) -> ControlFlow<()> {
        let size = self.tags.len();
        let (xs, zs, radii) = (&self.xs[..size], &self.zs[..size], &self.radii[..size]);
        let (mut lower, mut higher, mut count) = ([0; BATCH + LANES], [0; BATCH + LANES], 0);
        for strip in strips {
            for own in strip.clone() {
                let mut next = own + 1;
                loop {
                    let window = next..next + LANES;
                    let x = f32x16::from_slice(simd, &xs[window.clone()]) - xs[own];
                    let z = f32x16::from_slice(simd, &zs[window.clone()]) - zs[own];
                    let reach = f32x16::from_slice(simd, &radii[window.clone()]) + radii[own];
                    let tags = u32x16::from_slice(simd, &self.tags[window]);
                    let is_pair = (x * x + z * z).simd_le(reach * reach)
                        & ((tags | self.tags[own]) & 1).simd_eq(1)
                        & u32x16::load_array(simd, LANE_NUMBERS).simd_lt((strip.end - next) as u32);

                    let (others, index) = ((tags >> 1).compress(is_pair), self.tags[own] / 2);
                    others.min(index).store_slice(&mut lower[count..count + LANES]);
                    others.max(index).store_slice(&mut higher[count..count + LANES]);
                    count += is_pair.to_bitmask().count_ones() as usize;
                    if count >= BATCH {
                        visit(&lower[..count], &higher[..count])?;
                        count = 0;
                    }

                    next += LANES;
                    if next >= strip.end
                        || column(xs[next] - radii[next]) > column(xs[own] + radii[own])
                    {
                        break;
                    }
                }
            }
        }
        visit(&lower[..count], &higher[..count])
    }
}
