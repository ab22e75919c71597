//! Warns of the objects and portals of a 3D level that no player can walk to.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_contact::{Presence, Shape};
use zoned_ids::Name;

use crate::catalog::Catalog;
use crate::map::Walker;
use crate::reader::Document;
use crate::{Map, Settings, Severity};

/// The most points of a footprint, along each axis, that places are looked for around.
const MAX_SAMPLES: f32 = 8.0;

/// The ground that players can walk to in one world state.
struct Region<'a> {
    walker: Walker<'a>,
    world_state: usize,
    islands: BTreeSet<u32>,
}

/// `documents` has the document of each map by its id, and `templates` each prefix's template.
pub(super) fn check(
    maps: &[Map],
    documents: &BTreeMap<Name, &Document>,
    templates: &BTreeMap<Name, Name>,
    settings: &Settings,
    catalog: Option<&Catalog>,
) {
    let mut arrivals = BTreeMap::<_, Vec<_>>::new();
    for portal in maps.iter().flat_map(|it| &it.portals) {
        let zone = templates.get(&portal.to).unwrap_or(&portal.to);
        arrivals.entry(zone).or_default().extend(portal.arrive);
    }
    for map in maps.iter().filter(|it| it.terrain.is_some()) {
        // A spawn without ground would make everything look out of reach.
        let Some(document) = documents.get(&map.id).filter(|it| !it.has_errors()) else { continue };
        let starts = [arrivals.remove(&map.id).unwrap_or_default(), vec![map.spawn]].concat();
        let regions = regions(map, &starts, settings);
        let warn = |kind: &str, id: &Name| {
            let message =
                format!("{kind} {id:?}: cannot be reached on foot from the spawn or an arrival");
            document.report(Severity::Warning, 0, Some(id.clone()), message);
        };
        for object in map.objects.iter().filter(|it| it.path.is_none()) {
            let definition = catalog.and_then(|it| it.definitions.get(&object.definition));
            let reach = definition.and_then(|it| it.reach).unwrap_or(settings.objects.reach);
            let reach = reach + settings.objects.reach_slack;
            let (footprint, presence) = (&object.footprint, object.presence);
            let reaches = |it: &Region<'_>| {
                it.reaches(footprint, presence, object.at.y, reach)
                    || it.touches(footprint, presence)
            };
            if !regions.iter().any(reaches) {
                warn("object", &object.id);
            }
        }
        for portal in &map.portals {
            if !regions.iter().any(|it| it.touches(&portal.footprint, portal.presence)) {
                warn("portal", &portal.id);
            }
        }
    }
}

fn regions<'a>(map: &'a Map, starts: &[Vec3], settings: &Settings) -> Vec<Region<'a>> {
    let region = |world_state| {
        let walker =
            Walker::new(map.terrain.as_ref()?, settings, &settings.player_profile, world_state);
        let island = |start: &Vec3| {
            let place = walker.navmesh.locate(walker.land(*start, true).ok()?)?;
            Some(walker.navmesh.island(place))
        };
        let islands = starts.iter().filter_map(island).collect();
        Some(Region { walker, world_state, islands })
    };
    (0..settings.vocabulary.world_states.len()).filter_map(region).collect()
}

impl Region<'_> {
    /// Whether a player can use an object that stands at the height `y`.
    fn reaches(&self, footprint: &Shape, presence: Presence, y: f32, reach: f32) -> bool {
        let (view, height) = (self.walker.probe.view(), self.walker.probe.size().height);
        self.any_place(footprint, presence, reach, |feet, distance| {
            Vec2::new(distance, feet.y - y).length() <= reach
                && view.sees_object(feet, height, footprint, presence.heights)
        })
    }

    /// Whether a player's body can overlap something.
    fn touches(&self, footprint: &Shape, presence: Presence) -> bool {
        let size = self.walker.probe.size();
        self.any_place(footprint, presence, size.radius, |feet, _| {
            feet.y <= presence.heights.top() && feet.y + size.height >= presence.heights.bottom()
        })
    }

    /// Whether `test` holds for a place within `reach` of `footprint`, given its distance from that.
    fn any_place(
        &self,
        footprint: &Shape,
        presence: Presence,
        reach: f32,
        test: impl Fn(Vec3, f32) -> bool,
    ) -> bool {
        let navmesh = &self.walker.navmesh;
        let area = footprint.bounds().grown(reach / 2.0);
        let counts = (area.max - area.min).ceil().clamp(Vec2::splat(2.0), Vec2::splat(MAX_SAMPLES));
        let step = (area.max - area.min) / counts;
        let [columns, rows] = counts.to_array().map(|it| it as u8);
        let cells = (0..=rows)
            .flat_map(|row| (0..=columns).map(move |it| Vec2::new(it.into(), row.into())));
        let points = cells.map(|it| area.min + it * step);
        let places = points.flat_map(|it| navmesh.floors(it, reach + step.max_element()));
        presence.world_states >> self.world_state & 1 == 1
            && places.filter(|it| self.islands.contains(&navmesh.island(*it))).any(|place| {
                let distance = footprint.separation(place.at.xz()).distance.max(0.0);
                distance <= reach && test(place.at, distance)
            })
    }
}
