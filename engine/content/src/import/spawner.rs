//! What a spawner takes from the way that it is drawn.

use glam::DVec2;
use serde_json::{Value as Json, json};

use super::casting::conventional_role;
use super::keys::{Fault, Keys};
use super::mapping::Role;
use super::sketch::Thing;

/// Its class, or its name if the class says only that it is a spawner.
pub(super) fn kind(thing: &Thing) -> Result<&str, Fault> {
    let is_telling = !thing.class.is_empty() && conventional_role(thing) != Some(Role::Spawner);
    match if is_telling { &*thing.class } else { &*thing.name } {
        "" => Err("is a spawner with neither a \"kind\" nor a name".to_owned()),
        kind => Ok(kind),
    }
}

/// A line or a polygon is its route, unless `keys` say otherwise. Any other figure is its area.
pub(super) fn shape(thing: &Thing, offset: DVec2, keys: &Keys) -> Json {
    let may_patrol = keys.get("behaviour").is_none_or(|it| it == "patrol");
    if let [figure] = &thing.figures[..]
        && let Some(route) = figure.moved(offset).round_trip().filter(|_| may_patrol)
    {
        let route: Vec<_> = route.iter().map(DVec2::to_array).collect();
        return json!({"at": route[0], "route": route});
    }
    let extent = thing.extent().moved(offset);
    json!({"at": extent.centre().to_array(), "radius": extent.size().min_element() / 2.0})
}
