//! Checks that each portal leads to a zone, and to a point there that has room for a player.

use std::collections::BTreeMap;

use glam::{Vec3, Vec3Swizzles};
use zoned_ids::Name;

use super::map_index::MapIndex;
use crate::map::{Floor, PortalReference, has_height};
use crate::{BrokenPortals, Map, Settings};

/// What a portal needs before players can take it.
pub(super) enum Repair {
    Close,
    ArriveAt(Vec3),
}

/// By the portal's zone, and then its id.
pub(super) type Repairs = BTreeMap<Name, BTreeMap<Name, Repair>>;

pub(super) fn check(
    index: &MapIndex<'_>,
    templates: &BTreeMap<Name, Option<&Map>>,
    settings: &Settings,
    broken: BrokenPortals,
) -> Repairs {
    let mut repairs = Repairs::new();
    let mut note = |portal: &PortalReference<'_>, repair: Option<Repair>| {
        if let Some(repair) = repair {
            repairs.entry(portal.zone.clone()).or_default().insert(portal.id.clone(), repair);
        }
    };
    let closing = || (broken == BrokenPortals::Close).then_some(Repair::Close);

    let (mut routes, mut floors) = (Vec::new(), BTreeMap::new());
    let portals = index.references.portals.iter();
    for portal in portals.filter(|it| !it.to.document().has_too_many_errors()) {
        let Some(to) = portal.to.as_text() else { continue };
        match templates.get(to).map_or_else(|| index.look_up(to), |it| Ok(*it)) {
            Ok(Some(map)) => {
                floors.entry(&map.id).or_insert_with(|| Floor::new(map, settings));
                routes.push((portal, map));
            }
            Ok(None) => {}
            Err(fault) => {
                portal.to.note(broken.problem(fault));
                note(portal, closing());
            }
        }
    }

    let means_tiles = routes.iter().any(|(portal, map)| means_a_tile(portal, &floors[&map.id]));
    for (portal, map) in routes {
        let floor = &floors[&map.id];
        let Some((place, written)) = &portal.arrival else {
            index.check_spawn(map, floor);
            continue;
        };
        let written = &match floor.land(*written, has_height(place)) {
            Ok(at) => at,
            Err(fault) => {
                place.note(broken.problem(format!("in zone {:?}, \"arrive\" {fault}", map.id)));
                note(portal, closing());
                continue;
            }
        };
        note(portal, map.terrain.is_some().then_some(Repair::ArriveAt(*written)));
        let centre = portal.tile_centre.filter(|it| means_tiles && floor.admits(*it));
        if let Some(centre) = centre {
            note(portal, Some(Repair::ArriveAt(centre)));
        } else if let Some(obstruction) = floor.obstruction(*written, true) {
            let fault = format!("in zone {:?}, \"arrive\" {obstruction}", map.id);
            let repair = match floor.step_aside(*written).filter(|_| place.document().is_restated())
            {
                Some(at) => {
                    place.warn(format!("{fault}, so they arrive at {}", at.xz()));
                    Some(Repair::ArriveAt(at))
                }
                None => {
                    place.note(broken.problem(fault));
                    closing()
                }
            };
            note(portal, repair);
        }
    }
    repairs
}

/// Whether the arrival makes sense only as a tile. If so, that is reported.
fn means_a_tile(portal: &PortalReference<'_>, floor: &Floor<'_>) -> bool {
    let (Some((place, corner)), Some(centre)) = (&portal.arrival, portal.tile_centre) else {
        return false;
    };
    let is_tile = !floor.admits(*corner) && floor.admits(centre);
    if is_tile {
        place.warn(format!(
            "the point {} has no room for a player, so the whole numbers that rules put in \
             \"arrive\" are taken for tiles; write arrive_tile in the rule to say so",
            corner.xz()
        ));
    }
    is_tile
}

pub(super) fn repair(maps: &mut [Map], repairs: &Repairs) {
    for map in maps {
        let Some(repairs) = repairs.get(&map.id) else { continue };
        map.portals.retain_mut(|portal| match repairs.get(&portal.id) {
            Some(Repair::Close) => false,
            Some(Repair::ArriveAt(at)) => {
                portal.arrive = Some(*at);
                true
            }
            None => true,
        });
    }
}
