//! Points and footprints as zone files write them.

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_contact::tolerances::MAX_COORDINATE;
use zoned_contact::{Rect, Shape};

use crate::reader::{Table, Value};

/// How far above or below 0 anything may be. Frames carry heights within this range.
pub const MAX_HEIGHT: f32 = 8192.0;

const MIN_SIZE: f32 = 0.001;

/// `[x, z]` or `[x, y, z]`.
pub(crate) fn point(value: &Value<'_>) -> Option<Vec3> {
    let (x, y, z) = match value.list()?.as_slice() {
        [x, z] => (coordinate(x), Some(0.0), coordinate(z)),
        [x, y, z] => (coordinate(x), y.number(-MAX_HEIGHT..=MAX_HEIGHT), coordinate(z)),
        _ => return value.expected("[x, z] or [x, y, z]"),
    };
    Some(Vec3::new(x?, y?, z?))
}

/// `{"min": [x, z], "max": [x, z]}`.
pub(crate) fn rect(value: &Value<'_>) -> Option<Rect> {
    let table = value.table()?;
    let [min, max] = ["min", "max"].map(|key| table.require(key, |it| pair(it, coordinate)));
    let (min, max) = (min?, max?);
    if min.cmplt(max).all() {
        Some(Rect { min, max })
    } else {
        value.error(format!("\"min\" {min} must be below \"max\" {max} on both axes"))
    }
}

/// The centre under `at`, and the footprint that `size` or `radius` gives it.
pub(crate) fn footprint(table: &Table<'_>) -> Option<(Vec3, Shape)> {
    let length = |value: &Value<'_>| value.number(MIN_SIZE..=MAX_COORDINATE);
    let at = table.require("at", point);
    let centre = at.unwrap_or_default().xz();
    let shape = match table.exactly_one(&["size", "radius"])? {
        (0, size) => Shape::Box(Rect::around(centre, pair(&size, length)? / 2.0)),
        (_, radius) => Shape::Circle { centre, radius: length(&radius)? },
    };
    Some((at?, shape))
}

fn coordinate(value: &Value<'_>) -> Option<f32> {
    value.number(-MAX_COORDINATE..=MAX_COORDINATE)
}

fn pair(value: &Value<'_>, number: impl Fn(&Value<'_>) -> Option<f32>) -> Option<Vec2> {
    match value.list()?.as_slice() {
        [x, z] => number(x).zip(number(z)).map(Vec2::from),
        _ => value.expected("[x, z]"),
    }
}

/// The area that `rects` cover, counting overlaps once.
pub fn union_area(rects: &[Rect]) -> f64 {
    let mut edges: Vec<_> = rects.iter().flat_map(|rect| [rect.min.x, rect.max.x]).collect();
    edges.sort_by(f32::total_cmp);
    edges.dedup();
    let mut rects = rects.to_vec();
    rects.sort_by(|a, b| a.min.y.total_cmp(&b.min.y));

    let mut area = 0.0;
    for strip in edges.windows(2) {
        let mut covered_to = f32::MIN;
        for rect in rects.iter().filter(|rect| rect.min.x <= strip[0] && strip[1] <= rect.max.x) {
            let depth = (rect.max.y - rect.min.y.max(covered_to)).max(0.0);
            area += f64::from(depth) * f64::from(strip[1] - strip[0]);
            covered_to = covered_to.max(rect.max.y);
        }
    }
    area
}
