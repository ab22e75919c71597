use glam::Vec2;

use crate::tolerances::{MAX_COORDINATE, SKIN};
use crate::{Error, Rect, Shape};

impl Shape {
    /// Merges the solid tiles of a grid into few boxes. `solid` takes a column and a row, and tile
    /// (0, 0) has its lowest corner at `origin`.
    pub fn tiles(
        origin: Vec2,
        tile_size: Vec2,
        [columns, rows]: [usize; 2],
        solid: impl Fn(usize, usize) -> bool,
    ) -> Result<Vec<Self>, Error> {
        let corner = |column, row| origin + tile_size * Vec2::new(column as f32, row as f32);
        Error::check("a tile's width", tile_size.x, SKIN, MAX_COORDINATE)?;
        Error::check("a tile's length", tile_size.y, SKIN, MAX_COORDINATE)?;
        Error::check_corner(origin)?;
        Error::check_corner(corner(columns, rows))?;

        let mut boxes = Vec::new();
        // For each column, the first row that no box covers yet.
        let mut covered_to = vec![0; columns];
        for row in 0..rows {
            for first in 0..columns {
                let is_open = |&column: &usize| covered_to[column] <= row && solid(column, row);
                let end = first + (first..columns).take_while(is_open).count();
                if end == first {
                    continue;
                }
                let is_full = |&row: &usize| (first..end).all(|column| solid(column, row));
                let end_row = row + (row..rows).take_while(is_full).count();
                covered_to[first..end].fill(end_row);
                boxes.push(Self::Box(Rect { min: corner(first, row), max: corner(end, end_row) }));
            }
        }
        Ok(boxes)
    }
}
