use std::hint::select_unpredictable;
use std::ops::ControlFlow;

use glam::Vec2;

use crate::Rect;
use crate::buckets::Buckets;

/// The height of a strip in mean radii. Taller strips hold fewer copies, but take longer to scan.
const STRIP_RADII: f32 = 4.0;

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
    origin: Vec2,
    /// Columns and strips per world unit.
    scale: Vec2,
    /// Where each strip ends in `entries`.
    ends: Vec<u32>,
    entries: Vec<Entry>,
    /// As listed, and from left to right.
    spans: [Vec<Span>; 2],
    rightmost: Vec<u32>,
    buckets: Buckets,
}

/// The first and last column and strip of the disc at `place` in the list.
#[derive(Clone, Copy, Debug, Default)]
struct Span {
    left: u32,
    right: u32,
    strips: [u32; 2],
    place: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    disc: Disc,
    left: u32,
    right: u32,
    /// The greatest `right` of the strip so far.
    rightmost: u32,
    /// Whether this is the disc's lowest strip. Two things are paired in the lowest strip that
    /// they share, which is the lowest of one of them.
    is_lowest: bool,
}

impl Strips {
    pub(crate) fn rebuild(&mut self, discs: &[Disc]) {
        self.ends.clear();
        if discs.is_empty() {
            return;
        }
        let (mut min, mut max, mut radii) = (Vec2::MAX, Vec2::MIN, 0.0);
        for disc in discs {
            (min, max) = (min.min(disc.bounds().min), max.max(disc.bounds().max));
            radii += disc.radius;
        }
        let (count, size) = (discs.len() as f32, max - min);
        let columns =
            (size.x * COLUMNS_PER_RADIUS * count / radii).min(MAX_COLUMNS_PER_DISC * count);
        self.origin = min;
        self.scale =
            Vec2::new(columns / size.x, (count / (STRIP_RADII * radii)).min(count / size.y));

        // `ends` first holds how many more discs each strip has than the one below.
        self.ends.resize(self.cell(max).1 + 2, 0);
        self.spans[0].clear();
        for (place, disc) in discs.iter().enumerate() {
            let ((left, low), (right, high)) = self.cells(disc.bounds());
            let strips = [low as u32, high as u32];
            self.spans[0].push(Span { left, right, strips, place: place as u32 });
            self.ends[low] = self.ends[low].wrapping_add(1);
            self.ends[high + 1] = self.ends[high + 1].wrapping_sub(1);
        }
        let (mut total, mut count) = (0, 0u32);
        for end in &mut self.ends {
            count = count.wrapping_add(std::mem::replace(end, total));
            total += count;
        }
        let (column_count, [spans, sorted]) = (self.cell(max).0 as usize + 1, &mut self.spans);
        self.buckets.sort(spans, sorted, column_count, |span| span.left as usize);
        self.fill(discs, total as usize);
    }

    /// Deals the sorted spans out to the strips, each of which starts at its place in `ends`.
    fn fill(&mut self, discs: &[Disc], total: usize) {
        self.entries.resize(total + 1, Entry::default());
        self.rightmost.clear();
        self.rightmost.resize(self.ends.len(), 0);
        for &Span { left, right, strips, place } in &self.spans[1] {
            let ([low, high], disc) = (strips.map(|it| it as usize), discs[place as usize]);
            // Whether a disc reaches a second strip is a toss-up, so that entry is always written,
            // if only to the spare place at the end.
            for strip in low..high.max(low + 1) + 1 {
                let is_in = strip <= high;
                let rightmost = self.rightmost[strip].max(right * u32::from(is_in));
                let at = select_unpredictable(is_in, self.ends[strip] as usize, total);
                self.entries[at] = Entry { disc, left, right, rightmost, is_lowest: strip == low };
                self.rightmost[strip] = rightmost;
                self.ends[strip] += u32::from(is_in);
            }
        }
    }

    /// Gives `visit` every pair of touching discs once, in batches, lower index first.
    pub(crate) fn pairs(
        &self,
        mut visit: impl FnMut(&[[u32; 2]]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (mut batch, mut count) = ([[0; 2]; 256], 0);
        for strip in (0..self.ends.len()).map(|strip| self.strip(strip)) {
            for (place, a) in strip.iter().enumerate() {
                for b in strip[place + 1..].iter().take_while(|b| b.left <= a.right) {
                    // Written and then kept or not, because a branch here is unpredictable.
                    batch[count] = [a.disc.index.min(b.disc.index), a.disc.index.max(b.disc.index)];
                    count += usize::from((a.is_lowest | b.is_lowest) & a.disc.touches(&b.disc));
                    if count == batch.len() {
                        visit(&batch)?;
                        count = 0;
                    }
                }
            }
        }
        visit(&batch[..count])
    }

    /// Every disc whose bounds touch `area`, once, and some that are a little farther.
    pub(crate) fn near(&self, area: Rect) -> impl Iterator<Item = &Disc> {
        let ((left, low), (right, high)) = self.cells(area);
        (low..self.ends.len().min(high + 1)).flat_map(move |index| {
            let strip = self.strip(index);
            strip[strip.partition_point(|entry| entry.rightmost < left)..]
                .iter()
                .take_while(move |entry| entry.left <= right)
                .filter(move |entry| entry.right >= left && (entry.is_lowest || index == low))
                .map(|entry| &entry.disc)
        })
    }

    fn strip(&self, index: usize) -> &[Entry] {
        let start = index.checked_sub(1).map_or(0, |below| self.ends[below]);
        &self.entries[start as usize..self.ends[index] as usize]
    }

    fn cells(&self, area: Rect) -> ((u32, usize), (u32, usize)) {
        (self.cell(area.min), self.cell(area.max))
    }

    /// The column and the strip. What lies before the first counts as in it.
    fn cell(&self, point: Vec2) -> (u32, usize) {
        // Adding 2^23 leaves the rounded value in the low bits, which is much faster than a cast.
        const SHIFT: f32 = (1 << 23) as f32;
        let cell =
            ((point - self.origin) * self.scale).clamp(Vec2::ZERO, Vec2::splat(SHIFT)) + SHIFT;
        let [column, strip] = cell.to_array().map(|it| it.to_bits() - SHIFT.to_bits());
        (column, strip as usize)
    }
}
