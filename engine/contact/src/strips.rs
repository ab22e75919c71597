use std::ops::ControlFlow;

use glam::Vec2;

use crate::Rect;
use crate::buckets::Buckets;

/// The height of a strip in mean radii. Taller strips hold fewer copies, but take longer to scan.
const STRIP_RADII: f32 = 6.0;

/// Left edges are sorted as two digits of at most this many bits.
const MAX_DIGIT_BITS: u32 = 11;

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
    /// Each disc's first column, and its place in the list.
    order: [Vec<(u32, u32)>; 2],
    buckets: Buckets,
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
        let bits = (discs.len().ilog2() + 1).clamp(6, MAX_DIGIT_BITS);
        let columns = ((1u32 << (2 * bits)) - 2) as f32;
        self.origin = min;
        self.scale =
            Vec2::new(columns / size.x, (count / (STRIP_RADII * radii)).min(count / size.y));

        self.ends.resize(self.cell(max).1 + 1, 0);
        self.order[0].clear();
        for (place, disc) in discs.iter().enumerate() {
            let ((left, low), (_, high)) = self.cells(disc.bounds());
            self.order[0].push((left, place as u32));
            self.ends[low..=high].iter_mut().for_each(|count| *count += 1);
        }
        let mut total = 0;
        for end in &mut self.ends {
            total += std::mem::replace(end, total);
        }
        let ([order, spare], digits) = (&mut self.order, 1 << bits);
        self.buckets.sort(order, spare, digits, |it| it.0 as usize & (digits - 1));
        self.buckets.sort(spare, order, digits, |it| it.0 as usize >> bits);

        self.entries.resize(total as usize, Entry::default());
        for &(_, place) in &self.order[0] {
            let disc = discs[place as usize];
            let ((left, low), (right, high)) = self.cells(disc.bounds());
            for (above, end) in self.ends[low..=high].iter_mut().enumerate() {
                self.entries[*end as usize] =
                    Entry { disc, left, right, rightmost: 0, is_lowest: above == 0 };
                *end += 1;
            }
        }
        let mut start = 0;
        for &end in &self.ends {
            let mut rightmost = 0;
            for entry in &mut self.entries[start..end as usize] {
                rightmost = rightmost.max(entry.right);
                entry.rightmost = rightmost;
            }
            start = end as usize;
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
        let cell = (point - self.origin) * self.scale;
        (cell.x as u32, cell.y as u32 as usize)
    }
}
