use glam::{Vec2, Vec3Swizzles};

use crate::proxy::{Kind, Proxy};
use crate::ranked::Ranked;

/// A member, and a cell's start in case there are as many cells.
pub(crate) const BYTES_PER_MEMBER: usize = size_of::<Member>() + size_of::<u32>();

/// The entities of some kinds, sorted by cell, so that a run of cells in a row is one slice.
#[derive(Default)]
pub(crate) struct Grid {
    members: Vec<Member>,
    /// Where each cell's members start, and then where the last one's end.
    starts: Vec<u32>,
    cells: Cells,
    max_extent: f32,
}

#[derive(Clone, Copy, Default)]
struct Member {
    position: Vec2,
    entity: u32,
}

#[derive(Clone, Copy, Default)]
struct Cells {
    min: Vec2,
    per_unit: f32,
    /// Columns and rows.
    count: [u32; 2],
}

impl Cells {
    #[inline]
    fn at(&self, point: Vec2) -> [u32; 2] {
        let cell = (point - self.min) * self.per_unit;
        [(cell.x as u32).min(self.count[0] - 1), (cell.y as u32).min(self.count[1] - 1)]
    }

    #[inline]
    fn index(&self, [column, row]: [u32; 2]) -> usize {
        (row * self.count[0] + column) as usize
    }
}

impl Grid {
    /// Cells are `size` wide, or wider if there would be more of them than members.
    pub(crate) fn rebuild(
        &mut self,
        proxies: &[Proxy],
        is_chosen: impl Fn(Kind) -> bool,
        size: f32,
    ) {
        let chosen = || (0..).zip(proxies).filter(|(_, proxy)| is_chosen(proxy.kind));
        let (mut min, mut max, mut count, mut extent) = (Vec2::MAX, Vec2::MIN, 0, 0.0);
        for (_, proxy) in chosen() {
            min = min.min(proxy.position.xz());
            max = max.max(proxy.position.xz());
            count += 1;
            if proxy.extent > extent {
                extent = proxy.extent;
            }
        }
        self.members.reserve_exact(usize::saturating_sub(count, self.members.len()));
        self.members.resize(count, Member::default());
        if count == 0 {
            return;
        }

        let span = max - min;
        let size = size
            .max((span.x * span.y / count as f32).sqrt())
            .max(span.max_element() / count as f32);
        let cells = Cells {
            min,
            per_unit: size.recip(),
            count: (span / size).to_array().map(|it| it as u32 + 1),
        };
        self.cells = cells;
        self.max_extent = extent;

        // A counting sort. Each cell's entry is its end at first, and counts down to its start.
        self.starts.clear();
        self.starts.resize((cells.count[0] * cells.count[1]) as usize + 1, 0);
        for (_, proxy) in chosen() {
            self.starts[cells.index(cells.at(proxy.position.xz()))] += 1;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        for (entity, proxy) in chosen() {
            let start = &mut self.starts[cells.index(cells.at(proxy.position.xz()))];
            *start -= 1;
            self.members[*start as usize] = Member { position: proxy.position.xz(), entity };
        }
    }

    /// The entities that may be within `radius` of `centre`, given their extents. They are written
    /// into `scratch`.
    pub(crate) fn near<'a>(
        &self,
        centre: Vec2,
        radius: f32,
        scratch: &'a mut Vec<u32>,
    ) -> &'a [u32] {
        let (radius, mut found) = (radius + self.max_extent, 0);
        for members in self.rows(centre, radius) {
            if scratch.len() < found + members.len() {
                scratch.resize(found + members.len(), 0);
            }
            // About half pass, so a branch here would be mispredicted all the time.
            for member in members {
                scratch[found] = member.entity;
                found += usize::from(member.position.distance_squared(centre) <= radius * radius);
            }
        }
        &scratch[..found]
    }

    /// The wanted entities whose centres are within `radius`, ranked by the square of their
    /// distance. They are written into `scratch`.
    pub(crate) fn within<'a>(
        &self,
        centre: Vec2,
        radius: f32,
        is_wanted: impl Fn(u32) -> bool,
        scratch: &'a mut Vec<Ranked>,
    ) -> &'a mut [Ranked] {
        scratch.resize(self.members.len(), Ranked::default());
        let (scratch, mut found) = (&mut scratch[..], 0);
        for members in self.rows(centre, radius) {
            for member in members {
                let distance_squared = member.position.distance_squared(centre);
                scratch[found] = Ranked::new(distance_squared, member.entity);
                found +=
                    usize::from((distance_squared <= radius * radius) & is_wanted(member.entity));
            }
        }
        &mut scratch[..found]
    }

    /// The members of the cells that a square around `centre` touches, row by row.
    #[inline]
    fn rows(&self, centre: Vec2, radius: f32) -> impl Iterator<Item = &[Member]> {
        let cells = self.cells;
        let (rows, columns) = if self.members.is_empty() {
            (0..0, [0, 0])
        } else {
            let (low, high) = (cells.at(centre - radius), cells.at(centre + radius));
            (low[1]..high[1] + 1, [low[0], high[0]])
        };
        rows.map(move |row| {
            let (first, last) = (cells.index([columns[0], row]), cells.index([columns[1], row]));
            &self.members[self.starts[first] as usize..self.starts[last + 1] as usize]
        })
    }
}
