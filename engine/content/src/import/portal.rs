//! Where a portal leads, from the ways in which a map can say so.

use glam::{DVec2, dvec2};
use serde_json::json;
use zoned_contact::tolerances::MAX_COORDINATE;

use super::editor_map::EditorMap;
use super::error::ImportError;
use super::keys::{Keys, Resolver, plain};
use super::property::{Properties, Property};
use crate::LookupError;

/// The keys that say where a player arrives: at a point or object, on a tile, or at a pixel.
pub(super) const ARRIVAL_KEYS: [&str; 3] = ["arrive", "arrive_tile", "arrive_pixel"];

/// A portal's keys as a zone file has them. `to` may be a zone, a map's file or an object.
///
/// If `may_mean_tile`, the numbers in `arrive` come from the map's properties.
pub(super) fn resolve<'a>(
    resolver: &Resolver<'a>,
    home: &'a EditorMap,
    mut keys: Properties,
    may_mean_tile: bool,
) -> Result<Keys, ImportError> {
    let to = keys.remove("to");
    let [arrive, tile, pixel] = ARRIVAL_KEYS.map(|key| keys.remove(key));
    let mut keys = resolver.resolve(home, &keys)?;
    let (mut zone, arrive) = match to {
        Some(object @ Property::Object { .. }) => {
            let (editor_map, _) = resolver.follow(home, &object)?;
            (Some(resolver.zone_id(&editor_map.name).to_owned()), arrive.or(Some(object)))
        }
        to => {
            let name = to.and_then(|it| it.text());
            (name.map(|it| resolver.zone_named(home, &it)).transpose()?, arrive)
        }
    };
    let destination = zone.as_deref().map_or(Some(home), |it| resolver.imported(it));
    let imported = |zone: &Option<String>| {
        destination.ok_or_else(|| unknown_zone(resolver, zone.as_deref().unwrap_or_default()))
    };
    let centre = |tile: DVec2| destination.map_or(tile + 0.5, |it| it.grid.centre_of(tile));

    let arrival = match (tile, pixel, arrive) {
        (Some(tile), ..) => Some(within_range(centre(pair("arrive_tile", &tile)?.floor()))?),
        (_, Some(pixel), _) => {
            Some(within_range(imported(&zone)?.grid.point_at(pair("arrive_pixel", &pixel)?))?)
        }
        (.., Some(point @ (Property::Point(_) | Property::Trail(..)))) => Some(plain(&point)),
        (.., Some(Property::List(xyz))) if xyz.len() == 3 => Some(plain(&Property::List(xyz))),
        (.., Some(list @ Property::List(_))) => {
            let point = pair("arrive", &list)?;
            if may_mean_tile && point == point.floor() {
                keys.insert("tile_centre".to_owned(), within_range(centre(point))?);
            }
            Some(within_range(point)?)
        }
        (.., Some(object)) => {
            let (editor_map, thing) = resolver.follow(imported(&zone)?, &object)?;
            zone.get_or_insert_with(|| resolver.zone_id(&editor_map.name).to_owned());
            Some(thing.point())
        }
        (.., None) => None,
    };
    let zone = zone.filter(|it| !it.is_empty()).ok_or(ImportError::PortalWithoutDestination)?;
    keys.insert("to".to_owned(), zone.into());
    keys.extend(arrival.map(|it| ("arrive".to_owned(), it)));
    Ok(keys)
}

fn unknown_zone(resolver: &Resolver<'_>, zone: &str) -> ImportError {
    ImportError::UnknownZone(LookupError::unknown("imported zone", zone, resolver.hints()))
}

/// Two numbers, as a list or as text such as `3,4`.
fn pair(key: &'static str, value: &Property) -> Result<DVec2, ImportError> {
    numbers(value).ok_or_else(|| ImportError::NotAPair { key, found: plain(value).to_string() })
}

pub(super) fn numbers(value: &Property) -> Option<DVec2> {
    let texts: Vec<_> = match value {
        Property::List(items) => items.iter().map(Property::text).collect::<Option<_>>()?,
        _ => {
            let text = value.text()?;
            text.split([',', ' ']).filter(|it| !it.is_empty()).map(Into::into).collect()
        }
    };
    let [x, y] = &texts[..] else { return None };
    Some(dvec2(x.parse().ok()?, y.parse().ok()?)).filter(|it| it.is_finite())
}

fn within_range(point: DVec2) -> Result<serde_json::Value, ImportError> {
    if point.abs().max_element() > MAX_COORDINATE.into() {
        return Err(ImportError::ArrivalOutOfRange(point));
    }
    Ok(json!(point.to_array()))
}
