//! What a spawner takes from the way that it is drawn.

use glam::DVec2;
use serde_json::{Value as Json, json};

use super::editor_map::Thing;
use super::error::ImportError;
use super::keys::Keys;
use super::level::{NodeRef, Volume, class_of};
use super::roles::conventional_role;
use super::rule::Role;
use super::shape::Extent;

/// An area that is narrower than this is a line.
const MIN_AREA_SIZE: f64 = 0.01;

/// Its class, or its name if the class says only that it is a spawner.
pub(super) fn kind(thing: &Thing) -> Result<String, ImportError> {
    let is_telling = !thing.class.is_empty() && conventional_role(thing) != Some(Role::Spawner);
    let kind = match &thing.node {
        _ if is_telling => thing.class.clone(),
        Some(_) => class_of(&thing.name),
        None => thing.name.clone(),
    };
    Some(kind).filter(|it| !it.is_empty()).ok_or(ImportError::SpawnerWithoutKind)
}

/// A line or a polygon is its route, unless `keys` say otherwise. Any other shape is its area.
pub(super) fn shape(thing: &Thing, offset: DVec2, keys: &Keys, bounds: Extent) -> Json {
    if let Some(Volume { at, size, is_point, .. }) = thing.node.as_ref().map(NodeRef::volume) {
        let radius = if is_point { 0.0 } else { size.x.min(size.z) / 2.0 };
        return json!({"at": at.to_array(), "radius": radius});
    }
    let may_patrol = keys.get("behaviour").is_none_or(|it| it == "patrol");
    if let [shape] = &thing.shapes[..]
        && let Some(route) = shape.moved(offset).round_trip().filter(|_| may_patrol)
    {
        let route: Vec<_> = route.iter().map(DVec2::to_array).collect();
        return json!({"at": route[0], "route": route});
    }
    let area = if is_anywhere(thing, bounds) { bounds } else { thing.extent().moved(offset) };
    let mut shape =
        json!({"at": area.centre().to_array(), "radius": area.size().min_element() / 2.0});
    // A rule that gives a radius or a centre has replaced the area.
    if area.size().min_element() > MIN_AREA_SIZE
        && !keys.contains_key("radius")
        && !keys.contains_key("at")
    {
        shape["drawn_area"] = area.json();
    }
    shape
}

/// Whether it is drawn as an area, in which pawns could wander.
pub(super) fn is_wide(thing: &Thing, bounds: Extent) -> bool {
    match &thing.node {
        Some(node) => !node.volume().is_point,
        None => thing.extent().size().min_element() > 0.0 || is_anywhere(thing, bounds),
    }
}

/// No pawn has room in a map's very corner, and some games put a point there to mean the whole map.
fn is_anywhere(thing: &Thing, bounds: Extent) -> bool {
    thing.is_point() && thing.extent().min == DVec2::ZERO && bounds.min == DVec2::ZERO
}
