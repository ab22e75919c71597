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
    ruler: Ruler,
    /// Where each strip ends in `entries`.
    ends: Vec<u32>,
    entries: Vec<Entry>,
    /// As listed, and from left to right.
    spans: [Vec<Span>; 2],
    rightmost: Vec<u32>,
    buckets: Buckets,
}

/// Turns places into columns and strips.
#[derive(Clone, Copy, Debug, Default)]
struct Ruler {
    origin: Vec2,
    /// Columns and strips per world unit.
    scale: Vec2,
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
        let scale =
            Vec2::new(columns / size.x, (count / (STRIP_RADII * radii)).min(count / size.y));
        self.ruler = Ruler { origin: min, scale };

        // `ends` first holds how many more discs each strip has than the one below.
        self.ends.resize(self.ruler.cell(max).1 + 2, 0);
        let (ruler, ends) = (self.ruler, &mut self.ends[..]);
        self.spans[0].clear();
        self.spans[0].extend(discs.iter().zip(0..u32::MAX).map(|(disc, place)| {
            let ((left, low), (right, high)) = ruler.cells(disc.bounds());
            ends[low] = ends[low].wrapping_add(1);
            ends[high + 1] = ends[high + 1].wrapping_sub(1);
            Span { left, right, strips: [low as u32, high as u32], place }
        }));
        let (mut total, mut count) = (0, 0u32);
        for end in &mut self.ends {
            count = count.wrapping_add(std::mem::replace(end, total));
            total += count;
        }
        let (column_count, [spans, sorted]) =
            (self.ruler.cell(max).0 as usize + 1, &mut self.spans);
        self.buckets.sort(spans, sorted, column_count, |span| span.left as usize);
        self.fill(discs, total as usize);
    }

    /// Deals the sorted spans out to the strips, each of which starts at its place in `ends`.
    fn fill(&mut self, discs: &[Disc], total: usize) {
        self.entries.resize(total + 1, Entry::default());
        self.rightmost.clear();
        self.rightmost.resize(self.ends.len(), 0);
        let (entries, ends) = (&mut self.entries[..], &mut self.ends[..]);
        let rightmosts = &mut self.rightmost[..ends.len()];
        for &Span { left, right, strips, place } in &self.spans[1] {
            let ([low, high], disc) = (strips.map(|it| it as usize), discs[place as usize]);
            let mut deal = |strip: usize, is_in: bool| {
                let rightmost = rightmosts[strip].max(right * u32::from(is_in));
                let at = select_unpredictable(is_in, ends[strip] as usize, total);
                entries[at] = Entry { disc, left, right, rightmost, is_lowest: strip == low };
                rightmosts[strip] = rightmost;
                ends[strip] += u32::from(is_in);
            };
            deal(low, true);
            // Whether a disc reaches a second strip is a toss-up, so that entry is always written,
            // if only to the spare place at the end.
            deal(low + 1, low < high);
            (low + 2..high + 1).for_each(|strip| deal(strip, true));
        }
    }

    /// Gives `visit` every pair of touching discs once, in batches, lower index first.
    pub(crate) fn pairs(
        &self,
        mut visit: impl FnMut(&[[u32; 2]]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut visit = |batch: &mut [[u32; 2]]| {
            batch.iter_mut().for_each(|it| *it = [it[0].min(it[1]), it[0].max(it[1])]);
            visit(batch)
        };
        let (mut batch, mut count) = ([[0; 2]; 256], 0);
        for strip in (0..self.ends.len()).map(|strip| self.strip(strip)) {
            for (place, a) in strip.iter().enumerate() {
                for b in strip[place + 1..].iter().take_while(|b| b.left <= a.right) {
                    // Written and then kept or not, because a branch here is unpredictable.
                    batch[count] = [a.disc.index, b.disc.index];
                    count += usize::from((a.is_lowest | b.is_lowest) & a.disc.touches(&b.disc));
                    if count >= batch.len() {
                        visit(&mut batch)?;
                        count = 0;
                    }
                }
            }
        }
        visit(&mut batch[..count])
    }

    /// Every disc whose bounds touch `area`, once, and some that are a little farther.
    pub(crate) fn near(&self, area: Rect) -> impl Iterator<Item = &Disc> {
        let ((left, low), (right, high)) = self.ruler.cells(area);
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
}

impl Ruler {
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
