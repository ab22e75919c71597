use std::collections::BTreeMap;

use glam::{DAffine2, DVec2};
use serde_json::{Value as Json, json};
use zoned_contact::Shape;

use super::figure::{Extent, Figure};
use super::keys::{Fault, Keys};
use super::sketch::Thing;

/// The most boxes in a zone before they are merged.
const MAX_BOXES: usize = 4_000_000;

/// The most corners that a zone's walls may have once they are.
const MAX_CORNERS: usize = 1_000_000;

/// The thickness of a wall that is drawn as a line.
const LINE_WIDTH: f64 = 0.01;

/// Edges are rounded to this, so that those of neighbouring tiles are equal.
const PRECISION: f64 = 1.0 / 65_536.0;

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
    /// Adds `figure` in each place of `thing`.
    pub(super) fn add(&mut self, thing: &Thing, figure: &Figure, keys: &Keys) -> Result<(), Fault> {
        let places = thing.places();
        match figure {
            Figure::Point(_) => return Err("is a point, which cannot be a wall".to_owned()),
            Figure::Line(points) => return self.add_line(thing, points, keys),
            _ if figure.is_flat() => return self.add_line(thing, &figure.corners(), keys),
            _ if figure.is_upright_box() => {
                self.box_count += places.len();
                if !self.is_overfull() {
                    let like = self.boxes.entry((thing.offset, json!(keys).to_string()));
                    let (extent, (_, boxes)) =
                        (figure.extent(), like.or_insert_with(|| (keys.clone(), Vec::new())));
                    boxes.extend(places.iter().map(|it| extent.moved(*it)));
                }
                return Ok(());
            }
            _ => {}
        }
        let is_polygon = figure.footprint().is_none();
        let corners = if is_polygon { figure.corners() } else { Vec::new() };
        self.corner_count += corners.len().max(4) * places.len();
        if self.is_overfull() {
            return Ok(());
        }
        if is_polygon {
            let outline: Vec<_> = corners.iter().map(|it| it.as_vec2()).collect();
            Shape::polygon(&outline).map_err(|error| format!("cannot be a wall: {error}"))?;
        }
        for place in places {
            let moved = corners.iter().map(|it| (it + place).to_array());
            let polygon = || json!({"polygon": Vec::from_iter(moved)});
            let shape = figure.moved(*place).footprint().unwrap_or_else(polygon);
            self.others.push((thing.offset, with(shape, keys)));
        }
        Ok(())
    }

    fn add_line(&mut self, thing: &Thing, points: &[DVec2], keys: &Keys) -> Result<(), Fault> {
        for (from, to) in points.iter().zip(&points[1..]).filter(|(from, to)| from != to) {
            // It runs on past both ends, which closes the joints.
            let along = (to - from).normalize_or(DVec2::X) * LINE_WIDTH;
            let corner = from - (along + along.perp()) / 2.0;
            let stroke = DAffine2::from_cols(to - from + along, along.perp(), corner);
            self.add(thing, &Figure::Box(stroke), keys)?;
        }
        Ok(())
    }

    fn is_overfull(&self) -> bool {
        self.box_count > MAX_BOXES || self.corner_count > MAX_CORNERS
    }

    /// Each wall with its offset in the map's file.
    pub(super) fn finish(mut self) -> Result<Vec<(usize, Json)>, Fault> {
        for ((offset, _), (keys, boxes)) in std::mem::take(&mut self.boxes) {
            let merged = if self.is_overfull() { break } else { merge(boxes) };
            self.corner_count += 4 * merged.len();
            if !self.is_overfull() {
                self.others.extend(merged.into_iter().map(|it| (offset, with(it.json(), &keys))));
            }
        }
        if self.is_overfull() {
            return Err(format!(
                "its walls have more than {MAX_BOXES} boxes, \
                 or more than {MAX_CORNERS} corners once merged"
            ));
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

/// Joins boxes into rows, and rows into blocks.
fn merge(mut boxes: Vec<Extent>) -> Vec<Extent> {
    for Extent { min, max } in &mut boxes {
        [*min, *max] = [*min, *max].map(|it| (it / PRECISION).round() * PRECISION + 0.0);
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
