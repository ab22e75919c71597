//! Points and footprints as zone files write them.

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_contact::tolerances::MAX_COORDINATE;
use zoned_contact::{ALL, Heights, Presence, Rect, Shape};

use super::{Table, Value};

/// How far above or below 0 anything may be. Frames carry heights within this range.
pub const MAX_HEIGHT: f32 = 8192.0;

const MIN_SIZE: f32 = 0.001;

/// In radians. Anything greater was meant as degrees.
const MAX_YAW: f32 = 6.3;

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
    corners(&value.table()?)
}

/// The box between `min` and `max`.
pub(crate) fn corners(table: &Table<'_>) -> Option<Rect> {
    let [min, max] = ["min", "max"].map(|key| table.require(key, |it| pair(it, coordinate)));
    let (min, max) = (min?, max?);
    if min.cmplt(max).all() {
        Some(Rect { min, max })
    } else {
        table.whole().error(format!("\"min\" {min} must be below \"max\" {max} on both axes"))
    }
}

/// The centre under `at`, and the footprint that `size` and `yaw`, or `radius`, give it.
pub(crate) fn footprint(table: &Table<'_>) -> Option<(Vec3, Shape)> {
    let at = table.require("at", point);
    let yaw = table.read("yaw", |it| it.number(-MAX_YAW..=MAX_YAW)).filter(|yaw| *yaw != 0.0);
    let centre = at.unwrap_or_default().xz();
    let shape = match (table.exactly_one(&["size", "radius"])?, yaw) {
        ((0, size), None) => Shape::Box(Rect::around(centre, pair(&size, length)? / 2.0)),
        ((0, size), Some(yaw)) => Shape::rotated_box(centre, pair(&size, length)? / 2.0, yaw),
        ((_, radius), _) => Shape::Circle { centre, radius: length(&radius)? },
    };
    Some((at?, shape))
}

/// The `layer`, `world_states` and `heights` of something that stands at the height `y`.
pub(crate) fn presence(table: &Table<'_>, y: f32) -> Presence {
    let layer = table.read("layer", Value::layer).unwrap_or_default();
    Presence { layer, ..extent(table, y) }
}

/// [`presence`] for something that has no layer.
pub(crate) fn extent(table: &Table<'_>, y: f32) -> Presence {
    Presence {
        world_states: table.read("world_states", Value::world_state_mask).unwrap_or(ALL),
        heights: table.read("heights", heights).unwrap_or_default().raised(y),
        ..Presence::default()
    }
}

/// `[bottom, top]`. An end is left open with `null`, or in TOML with `inf`.
pub(crate) fn heights(value: &Value<'_>) -> Option<Heights> {
    let end = |end: &Value<'_>, open: f32| {
        if end.is_null() { Some(open) } else { end.number(f32::NEG_INFINITY..=f32::INFINITY) }
    };
    let (bottom, top) = match value.list()?.as_slice() {
        [bottom, top] => (end(bottom, f32::NEG_INFINITY), end(top, f32::INFINITY)),
        _ => return value.expected("[bottom, top]"),
    };
    Heights::new(bottom?, top?).map_or_else(|error| value.error(error), Some)
}

pub(crate) fn coordinate(value: &Value<'_>) -> Option<f32> {
    value.number(-MAX_COORDINATE..=MAX_COORDINATE)
}

pub(crate) fn length(value: &Value<'_>) -> Option<f32> {
    value.number(MIN_SIZE..=MAX_COORDINATE)
}

pub(crate) fn pair(value: &Value<'_>, number: impl Fn(&Value<'_>) -> Option<f32>) -> Option<Vec2> {
    match value.list()?.as_slice() {
        [x, z] => number(x).zip(number(z)).map(Vec2::from),
        _ => value.expected("[x, z]"),
    }
}
