//! Joins the polygons of all tiles into one graph.

use std::collections::BTreeMap;

use glam::Vec2;

use super::{Link, Polygon, Side, Tile};
use crate::View;

/// A side of a polygon that lies on the border of its tile.
#[derive(Clone, Copy)]
struct Border {
    polygon: usize,
    ends: [Vec2; 2],
}

/// The polygons with their links and islands. Ground that differs by more than `step` is not linked.
pub(super) fn join(tiles: &[&Tile], view: View<'_>, step: f32) -> Vec<Polygon> {
    let mut polygons = Vec::new();
    // By the axis that they run along and the bits of their other coordinate, and then by direction.
    let mut borders = BTreeMap::<_, [Vec<Border>; 2]>::new();
    for tile in tiles {
        let first = polygons.len() as u32;
        for part in *tile {
            let mut links = Vec::new();
            for (ends @ [a, b], side) in part.surface.sides().zip(&part.sides) {
                match *side {
                    Side::Wall => {}
                    Side::Inner(index) => links.push(Link { to: first + u32::from(index), ends }),
                    Side::Border => {
                        let axis = usize::from(a.x == b.x);
                        let line = borders.entry((axis, a[1 - axis].to_bits())).or_default();
                        let border = Border { polygon: polygons.len(), ends };
                        line[usize::from(a[axis] > b[axis])].push(border);
                    }
                }
            }
            polygons.push(Polygon { surface: part.surface.clone(), links, island: u32::MAX });
        }
    }

    for ((axis, _), [rising, falling]) in borders {
        for (one, other) in rising.iter().flat_map(|one| falling.iter().map(move |it| (one, it))) {
            let [start, end] = [one.ends[0].max(other.ends[1]), one.ends[1].min(other.ends[0])];
            let ground =
                |it: &Border| polygons[it.polygon].surface.ground(start.midpoint(end), view);
            if start[axis] < end[axis] && (ground(one).y - ground(other).y).abs() <= step {
                let link = |to: &Border, ends| Link { to: to.polygon as u32, ends };
                polygons[one.polygon].links.push(link(other, [start, end]));
                polygons[other.polygon].links.push(link(one, [end, start]));
            }
        }
    }
    number_islands(&mut polygons);
    polygons
}

/// Gives each island the index of its first polygon.
fn number_islands(polygons: &mut [Polygon]) {
    for first in 0..polygons.len() as u32 {
        let mut open = vec![first];
        while let Some(index) = open.pop() {
            let polygon = &mut polygons[index as usize];
            if polygon.island == u32::MAX {
                polygon.island = first;
                open.extend(polygon.links.iter().map(|it| it.to));
            }
        }
    }
}
