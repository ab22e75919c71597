use std::hint::select_unpredictable;
use std::ops::{ControlFlow, Range};

use fearless_simd::{Level, dispatch};
use glam::Vec2;

use super::buckets::Buckets;
use super::entries::{Entries, Visit};
use crate::Rect;

/// The height of a strip in mean radii. Taller strips hold fewer copies, but take longer to scan.
const STRIP_RADII: f32 = 8.0;

/// Edges are rounded to columns, of which this many fit in the mean radius.
const COLUMNS_PER_RADIUS: f32 = 4.0;

/// On a sparse map the columns are wider, so that counting them stays cheap.
const MAX_COLUMNS_PER_DISC: f32 = 8.0;

/// What [`Strips`] holds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Disc {
    pub(crate) centre: Vec2,
    pub(crate) radius: f32,
    pub(crate) index: u32,
}

impl Disc {
    pub(crate) fn touches(&self, other: &Self) -> bool {
        let reach = self.radius + other.radius;
        self.centre.distance_squared(other.centre) <= reach * reach
    }

    pub(crate) fn bounds(&self) -> Rect {
        Rect::around(self.centre, Vec2::splat(self.radius))
    }
}

/// The broadphase: the plane cut into strips along X, each listing its discs from left to right.
///
/// A disc is listed in every strip that it reaches. Strips are as tall as several mean discs and
/// no more numerous than the discs, so memory follows the number of discs whatever their sizes
/// and however far apart they lie.
#[derive(Debug, Default)]
pub(crate) struct Strips {
    grid: GridScale,
    /// Where each strip ends in `entries`.
    ends: Vec<u32>,
    entries: Entries,
    /// For each entry, the greatest X that its strip's discs reach so far.
    rightmost: Vec<f32>,
    /// For each entry, twice its disc's place in the list, plus 1 in the disc's lowest strip.
    dealt: Vec<u32>,
    /// As listed, and from left to right.
    spans: [Vec<Span>; 2],
    buckets: Buckets,
}

/// Turns places into columns and strips.
#[derive(Clone, Copy, Debug, Default)]
struct GridScale {
    origin: Vec2,
    /// Columns and strips per world unit.
    scale: Vec2,
}

/// The first column, and the first and last strip, of the disc at `place` in the list.
#[derive(Clone, Copy, Debug, Default)]
struct Span {
    left: u32,
    strips: [u32; 2],
    place: u32,
}

impl Strips {
    pub(crate) fn rebuild(&mut self, discs: &[Disc]) {
        self.ends.clear();
        if discs.is_empty() {
            return;
        }
        let (mut min, mut max, mut radii) = (Vec2::MAX, Vec2::MIN, 0.0);
        for disc in discs {
            min = min.min(disc.bounds().min);
            max = max.max(disc.bounds().max);
            radii += disc.radius;
        }
        let (count, size) = (discs.len() as f32, max - min);
        let columns =
            (size.x * COLUMNS_PER_RADIUS * count / radii).min(MAX_COLUMNS_PER_DISC * count);
        let scale =
            Vec2::new(columns / size.x, (count / (STRIP_RADII * radii)).min(count / size.y));
        self.grid = GridScale { origin: min, scale };

        // `ends` first holds how many more discs each strip has than the one below.
        self.ends.resize(self.grid.cell(max).1 + 2, 0);
        let (grid, ends) = (self.grid, &mut self.ends[..]);
        self.spans[0].clear();
        self.spans[0].extend(discs.iter().zip(0..u32::MAX).map(|(disc, place)| {
            let ((left, low), (_, high)) = grid.cells(disc.bounds());
            ends[low] = ends[low].wrapping_add(1);
            ends[high + 1] = ends[high + 1].wrapping_sub(1);
            Span { left, strips: [low as u32, high as u32], place }
        }));
        let (mut total, mut count) = (0, 0u32);
        for end in &mut self.ends {
            count = count.wrapping_add(std::mem::replace(end, total));
            total += count;
        }
        let (column_count, [spans, sorted]) = (self.grid.cell(max).0 as usize + 1, &mut self.spans);
        self.buckets.sort(spans, sorted, column_count, |span| span.left as usize);
        self.deal(total as usize);
        self.fill(discs);
    }

    /// Deals the sorted spans out to the strips, each of which starts at its place in `ends`.
    fn deal(&mut self, total: usize) {
        self.dealt.resize(total + 1, 0);
        let (dealt, ends) = (&mut self.dealt[..], &mut self.ends[..]);
        for &Span { strips, place, .. } in &self.spans[1] {
            let [low, high] = strips.map(|it| it as usize);
            let mut deal = |strip: usize, is_in: bool| {
                let at = select_unpredictable(is_in, ends[strip] as usize, total);
                dealt[at] = 2 * place + u32::from(strip == low);
                ends[strip] += u32::from(is_in);
            };
            deal(low, true);
            // Whether a disc reaches a second strip is a toss-up, so that entry is always written,
            // if only to the spare place at the end.
            deal(low + 1, low < high);
            (low + 2..high + 1).for_each(|strip| deal(strip, true));
        }
        self.dealt.truncate(total);
    }

    fn fill(&mut self, discs: &[Disc]) {
        self.entries.resize(self.dealt.len());
        self.entries.fill(self.dealt.iter().map(|&it| (discs[it as usize / 2], it % 2 == 1)));
        self.rightmost.clear();
    }

    /// Makes [`Strips::near`] work, which [`Strips::pairs`] does not need.
    pub(crate) fn prepare_search(&mut self) {
        self.rightmost.clear();
        for index in 0..self.ends.len() {
            let mut rightmost = f32::MIN;
            self.rightmost.extend(self.strip(index).map(|place| {
                rightmost = rightmost.max(self.entries.disc(place).bounds().max.x);
                rightmost
            }));
        }
    }

    /// Gives `visit` every pair of touching discs once, in batches.
    pub(crate) fn pairs(&self, level: Level, visit: &mut Visit<'_>) -> ControlFlow<()> {
        let (strips, grid) = ((0..self.ends.len()).map(|index| self.strip(index)), self.grid);
        dispatch!(level, simd => self.entries.pairs(simd, strips, |x| grid.column(x), visit))
    }

    /// Every disc whose bounds touch `area`, once, and some that are a little farther.
    pub(crate) fn near(&self, area: Rect) -> impl Iterator<Item = Disc> {
        let ((left, low), (right, high)) = self.grid.cells(area);
        (low..self.ends.len().min(high + 1)).flat_map(move |index| {
            let strip = self.strip(index);
            let passed =
                self.rightmost[strip.clone()].partition_point(|&x| self.grid.column(x) < left);
            strip
                .skip(passed)
                .map(|place| (self.entries.disc(place), self.entries.is_lowest(place)))
                .take_while(move |(disc, _)| self.grid.column(disc.bounds().min.x) <= right)
                .filter(move |&(_, is_lowest)| is_lowest || index == low)
                .map(|(disc, _)| disc)
                .filter(move |disc| self.grid.column(disc.bounds().max.x) >= left)
        })
    }

    #[inline]
    fn strip(&self, index: usize) -> Range<usize> {
        let start = index.checked_sub(1).map_or(0, |below| self.ends[below]);
        start as usize..self.ends[index] as usize
    }
}

impl GridScale {
    #[inline]
    fn column(self, x: f32) -> u32 {
        self.cell(Vec2::new(x, 0.0)).0
    }

    #[inline]
    fn cells(self, area: Rect) -> ((u32, usize), (u32, usize)) {
        (self.cell(area.min), self.cell(area.max))
    }

    /// The column and the strip. What lies before the first counts as in it.
    #[inline]
    fn cell(self, point: Vec2) -> (u32, usize) {
        // Adding 2^23 leaves the rounded value in the low bits, which is much faster than a cast.
        const SHIFT: f32 = (1 << 23) as f32;
        let cell =
            ((point - self.origin) * self.scale).clamp(Vec2::ZERO, Vec2::splat(SHIFT)) + SHIFT;
        let [column, strip] = cell.to_array().map(|it| it.to_bits() - SHIFT.to_bits());
        (column, strip as usize)
    }
}
