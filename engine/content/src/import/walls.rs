use std::collections::BTreeMap;

use glam::{DAffine2, DVec2};
use i_overlay::core::fill_rule::FillRule;
use serde_json::{Value as Json, json};

use super::editor_map::Thing;
use super::error::ImportError;
use super::keys::Keys;
use super::polygon::{self, simple_pieces};
use super::shape::{DrawnShape, Extent};

/// The most boxes in a zone before they are merged.
const MAX_BOXES: usize = 4_000_000;

/// The most corners that a zone's walls may have once they are.
const MAX_CORNERS: usize = 1_000_000;

/// The thickness of a wall that is drawn as a line.
const LINE_WIDTH: f64 = 0.01;

/// Edges are rounded to this, so that those of neighbouring tiles are equal.
const PRECISION: f64 = 1.0 / 65_536.0;

/// Hexagons and diamonds are merged within squares of this many units. Larger pieces would have
/// long, thin triangles, whose boxes slow contact down.
const BLOCK_SIZE: f64 = 8.0;

/// A zone's walls, as its file would list them.
#[derive(Default)]
pub(super) struct Walls {
    /// Boxes that may be merged, since they have the same place in the file and the same keys.
    boxes: BTreeMap<(usize, String), (Keys, Vec<Extent>)>,
    others: Vec<(usize, Json)>,
    box_count: usize,
    corner_count: usize,
}

impl Walls {
    /// Adds `shape` in each place of `thing`.
    pub(super) fn add(
        &mut self,
        thing: &Thing,
        shape: &DrawnShape,
        keys: &Keys,
    ) -> Result<(), ImportError> {
        let places = thing.places();
        match shape {
            DrawnShape::Point(_) => return Ok(()),
            DrawnShape::Line(points) => return self.add_line(thing, points, keys),
            _ if shape.is_flat() => return self.add_line(thing, &shape.corners(), keys),
            _ if shape.is_upright_box() => {
                self.box_count += places.len();
                if !self.is_overfull() {
                    let like = self.boxes.entry((thing.offset, json!(keys).to_string()));
                    let (extent, (_, boxes)) =
                        (shape.extent(), like.or_insert_with(|| (keys.clone(), Vec::new())));
                    boxes.extend(places.iter().map(|it| extent.moved(*it)));
                }
                return Ok(());
            }
            DrawnShape::Polygon(cell) if thing.is_tile() && thing.colliders.is_empty() => {
                self.add_cells(thing, cell, keys);
                return Ok(());
            }
            _ => {}
        }
        let is_polygon = shape.footprint().is_none();
        let corners = if is_polygon { shape.corners() } else { Vec::new() };
        self.corner_count += corners.len().max(4) * places.len();
        if self.is_overfull() {
            return Ok(());
        }
        for place in places {
            if let Some(footprint) = shape.moved(*place).footprint() {
                self.others.push((thing.offset, with(footprint, keys)));
                continue;
            }
            let outline: Vec<_> = corners.iter().map(|it| it + place).collect();
            let pieces = match polygon::check(&outline) {
                Ok(()) => vec![outline],
                // The editors leave open what an outline goes around twice.
                Err(zoned_contact::Error::Polygon(_)) => {
                    simple_pieces(&[outline], FillRule::EvenOdd)
                }
                Err(other) => return Err(other.into()),
            };
            if pieces.is_empty() {
                // It has no area, and the editors show it as a line.
                return self.add_line(thing, &corners, keys);
            }
            self.add_polygons(thing, &pieces, keys);
        }
        Ok(())
    }

    /// The whole cells of a staggered grid.
    fn add_cells(&mut self, thing: &Thing, cell: &[DVec2], keys: &Keys) {
        self.box_count += thing.cells.len();
        let mut blocks = BTreeMap::<_, Vec<_>>::new();
        for place in thing.cells.iter().filter(|_| !self.is_overfull()) {
            let block = (place / BLOCK_SIZE).floor().to_array().map(|it| it as i64);
            blocks
                .entry(block)
                .or_default()
                .push(cell.iter().map(|it| snapped(it + place)).collect());
        }
        for outlines in blocks.values() {
            let pieces = simple_pieces(outlines, FillRule::NonZero);
            self.corner_count += pieces.iter().map(Vec::len).sum::<usize>();
            if self.is_overfull() {
                return;
            }
            self.add_polygons(thing, &pieces, keys);
        }
    }

    fn add_polygons(&mut self, thing: &Thing, outlines: &[Vec<DVec2>], keys: &Keys) {
        for outline in outlines {
            let corners: Vec<_> = outline.iter().map(DVec2::to_array).collect();
            self.others.push((thing.offset, with(json!({"polygon": corners}), keys)));
        }
    }

    fn add_line(
        &mut self,
        thing: &Thing,
        points: &[DVec2],
        keys: &Keys,
    ) -> Result<(), ImportError> {
        for (from, to) in points.iter().zip(&points[1..]).filter(|(from, to)| from != to) {
            // It runs on past both ends, which closes the joints.
            let along = (to - from).normalize_or(DVec2::X) * LINE_WIDTH;
            let corner = from - (along + along.perp()) / 2.0;
            let stroke = DAffine2::from_cols(to - from + along, along.perp(), corner);
            self.add(thing, &DrawnShape::Box(stroke), keys)?;
        }
        Ok(())
    }

    fn is_overfull(&self) -> bool {
        self.box_count > MAX_BOXES || self.corner_count > MAX_CORNERS
    }

    /// Each wall with its offset in the map's file.
    pub(super) fn finish(mut self) -> Result<Vec<(usize, Json)>, ImportError> {
        for ((offset, _), (keys, boxes)) in std::mem::take(&mut self.boxes) {
            let merged = if self.is_overfull() { break } else { merge(boxes) };
            self.corner_count += 4 * merged.len();
            if !self.is_overfull() {
                self.others.extend(merged.into_iter().map(|it| (offset, with(it.json(), &keys))));
            }
        }
        if self.is_overfull() {
            return Err(ImportError::TooManyWalls {
                max_boxes: MAX_BOXES,
                max_corners: MAX_CORNERS,
            });
        }
        Ok(self.others)
    }
}

/// `shape` with `keys`, which win.
pub(super) fn with(mut shape: Json, keys: &Keys) -> Json {
    if let Json::Object(fields) = &mut shape {
        if keys.contains_key("size") || keys.contains_key("radius") {
            fields.retain(|key, _| key != "size" && key != "radius");
        }
        fields.extend(keys.clone());
    }
    shape
}

fn snapped(point: DVec2) -> DVec2 {
    (point / PRECISION).round() * PRECISION + 0.0
}

/// Joins boxes into rows, and rows into blocks.
fn merge(mut boxes: Vec<Extent>) -> Vec<Extent> {
    for Extent { min, max } in &mut boxes {
        [*min, *max] = [*min, *max].map(snapped);
    }
    for (along, across) in [(0, 1), (1, 0)] {
        let order = |it: &Extent| [it.min[across], it.max[across], it.min[along]];
        boxes.sort_unstable_by(|a, b| {
            order(a).partial_cmp(&order(b)).unwrap_or(std::cmp::Ordering::Equal)
        });
        boxes.dedup_by(|next, run| {
            let joins = order(next)[..2] == order(run)[..2] && next.min[along] <= run.max[along];
            if joins {
                *run = run.union(*next);
            }
            joins
        });
    }
    boxes
}
