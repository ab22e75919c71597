use glam::{Vec2, Vec3Swizzles};

use crate::spot::{Kind, Spot};

/// A member, and a cell's start in case there are as many cells.
pub(crate) const BYTES_PER_MEMBER: usize = size_of::<Member>() + size_of::<u32>();

/// The entities of one kind, sorted by cell, so that a run of cells in a row is one slice.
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
        [0, 1].map(|axis| (cell[axis] as u32).min(self.count[axis] - 1))
    }

    #[inline]
    fn index(&self, [column, row]: [u32; 2]) -> usize {
        (row * self.count[0] + column) as usize
    }
}

impl Grid {
    /// Cells are `size` wide, or wider if there would be more of them than members.
    pub(crate) fn rebuild(&mut self, spots: &[Spot], kind: Kind, size: f32) {
        let chosen = || (0..).zip(spots).filter(|(_, spot)| spot.kind == kind);
        let (mut min, mut max, mut count, mut extent) = (Vec2::MAX, Vec2::MIN, 0, 0.0);
        for (_, spot) in chosen() {
            (min, max) = (min.min(spot.position.xz()), max.max(spot.position.xz()));
            (count, extent) = (count + 1, if spot.extent > extent { spot.extent } else { extent });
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
        (self.cells, self.max_extent) = (cells, extent);

        // A counting sort. Each cell's entry is its end at first, and counts down to its start.
        self.starts.clear();
        self.starts.resize((cells.count[0] * cells.count[1]) as usize + 1, 0);
        for (_, spot) in chosen() {
            self.starts[cells.index(cells.at(spot.position.xz()))] += 1;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        for (entity, spot) in chosen() {
            let start = &mut self.starts[cells.index(cells.at(spot.position.xz()))];
            *start -= 1;
            self.members[*start as usize] = Member { position: spot.position.xz(), entity };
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
        if self.members.is_empty() {
            return &[];
        }
        let (cells, radius, mut found) = (self.cells, radius + self.max_extent, 0);
        let (low, high) = (cells.at(centre - radius), cells.at(centre + radius));
        for row in low[1]..=high[1] {
            let [first, last] = [low[0], high[0]].map(|column| cells.index([column, row]));
            let members =
                &self.members[self.starts[first] as usize..self.starts[last + 1] as usize];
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
}
