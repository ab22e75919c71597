use glam::Vec2;

/// Finds moving points by cell. Its size follows the number of points, not the area they cover.
#[derive(Debug, Default)]
pub struct Grid {
    cells_per_unit: f32,
    /// Sorted, so that neighbouring cells of a row lie together.
    entries: Vec<(Cell, usize)>,
}

/// Row, then column.
type Cell = (i32, i32);

impl Grid {
    /// Indexes `points` for finding those within `range` of a place.
    pub fn rebuild(&mut self, range: f32, points: impl Iterator<Item = Vec2>) {
        self.cells_per_unit = range.recip();
        self.entries.clear();
        for (index, point) in points.enumerate() {
            self.entries.push((self.cell(point), index));
        }
        self.entries.sort_unstable();
    }

    /// The index of every point in range of `point`, and of some that are a little farther.
    pub fn near(&self, point: Vec2) -> impl Iterator<Item = usize> {
        let (row, column) = self.cell(point);
        (row - 1..=row + 1).flat_map(move |row| {
            let start = self.entries.partition_point(|(cell, _)| *cell < (row, column - 1));
            self.entries[start..]
                .iter()
                .take_while(move |(cell, _)| *cell <= (row, column + 1))
                .map(|(_, index)| *index)
        })
    }

    fn cell(&self, point: Vec2) -> Cell {
        let cell = (point * self.cells_per_unit).floor();
        (cell.y as i32, cell.x as i32)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn finds_what_brute_force_finds(
            points in vec((-20f32..20.0, -20f32..20.0).prop_map(Vec2::from), 1..40),
            range in 0.5f32..15.0,
        ) {
            let mut grid = Grid::default();
            grid.rebuild(range, points.iter().copied());
            for point in &points {
                let in_range = |index: &usize| points[*index].distance(*point) < range;
                let mut found: Vec<_> = grid.near(*point).filter(in_range).collect();
                found.sort_unstable();
                prop_assert_eq!(found, (0..points.len()).filter(in_range).collect::<Vec<_>>());
            }
        }
    }
}
