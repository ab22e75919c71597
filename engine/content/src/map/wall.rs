use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_contact::{Obstacle, Rect, Shape};

use super::warn_if_outside;
use crate::reader::geometry::{coordinate, corners, footprint, length, pair, point, presence};
use crate::reader::{Table, Value};

/// The characters of a tile grid.
const SOLID: char = '#';
const OPEN: [char; 2] = ['.', ' '];

/// A box, a turned box, a circle, a polygon or a grid of tiles, told apart by their keys.
pub(super) fn read(value: &Value<'_>, bounds: Option<Rect>) -> Option<Obstacle> {
    let table = value.table()?;
    let pieces = if let Some(outline) = table.optional("polygon") {
        polygon(&outline).map(|shapes| (0.0, shapes))
    } else if let Some(rows) = table.optional("tiles") {
        tiles(&table, &rows)
    } else if ["at", "size", "radius"].into_iter().any(|key| table.has(key)) {
        footprint(&table).map(|(at, shape)| (at.y, vec![shape]))
    } else {
        corners(&table).map(|rect| (0.0, vec![Shape::Box(rect)]))
    };
    let presence = presence(&table, pieces.as_ref().map_or(0.0, |(y, _)| *y));
    let (_, shapes) = pieces?;
    let union = |a: Rect, b: Rect| Rect { min: a.min.min(b.min), max: a.max.max(b.max) };
    if let Some(area) = shapes.iter().map(Shape::bounds).reduce(union) {
        warn_if_outside(value, area, bounds);
    }
    Some(Obstacle { shapes, presence })
}

fn polygon(value: &Value<'_>) -> Option<Vec<Shape>> {
    let outline: Vec<_> = value.list()?.iter().map(|it| pair(it, coordinate)).collect();
    let outline: Vec<_> = outline.into_iter().collect::<Option<_>>()?;
    Shape::polygon(&outline).map_or_else(|error| value.error(error), Some)
}

/// Rows of text, the first at the lowest Z. Returns the grid's Y too.
fn tiles(table: &Table<'_>, rows: &Value<'_>) -> Option<(f32, Vec<Shape>)> {
    let origin = table.read("origin", point).unwrap_or(Vec3::ZERO);
    let size = table.read("tile_size", |it| pair(it, length)).unwrap_or(Vec2::ONE);
    let grid: Vec<_> = rows.list()?.iter().map(row).collect();
    let grid: Vec<_> = grid.into_iter().collect::<Option<_>>()?;
    let columns = grid.first().map_or(0, Vec::len);
    if let Some(odd) = grid.iter().position(|row| row.len() != columns) {
        let (number, found) = (odd + 1, grid[odd].len());
        return rows.error(format!("row {number} has {found} tiles, and the first has {columns}"));
    }
    Shape::tiles(origin.xz(), size, [columns, grid.len()], |column, row| grid[row][column])
        .map_or_else(|error| rows.error(error), |shapes| Some((origin.y, shapes)))
}

fn row(value: &Value<'_>) -> Option<Vec<bool>> {
    let text = value.text()?;
    match text.chars().find(|it| *it != SOLID && !OPEN.contains(it)) {
        Some(odd) => value.error(format!("a tile is '#' for solid or '.' for open, not {odd:?}")),
        None => Some(text.chars().map(|it| it == SOLID).collect()),
    }
}
