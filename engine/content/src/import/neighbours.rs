//! Portals along the edges that maps share in an LDtk or Tiled world.

use std::collections::BTreeMap;

use glam::{DVec2, Vec2, Vec3};
use static_aabb2d_index::StaticAABB2DIndexBuilder;
use zoned_contact::{Presence, Rect, Shape};
use zoned_ids::Name;

use super::editor_map::WorldPosition;
use super::shape::Extent;
use crate::map::Floor;
use crate::{Map, Portal, Settings};

/// How far a portal reaches in from its edge.
const PORTAL_DEPTH: f32 = 0.01;

/// The gap between a player who has arrived and the edge, which keeps them off the way back.
const ARRIVAL_GAP: f32 = 0.1;

/// Edges that are no more pixels apart than this touch.
const MAX_GAP: f64 = 0.01;

const EDGES: [(&str, Vec2); 4] =
    [("west", Vec2::NEG_X), ("east", Vec2::X), ("north", Vec2::NEG_Y), ("south", Vec2::Y)];

/// Where a zone lies among its neighbours.
pub(crate) struct ZoneLocation {
    pub(super) zone: Name,
    pub(super) position: WorldPosition,
    /// The pixels in a unit.
    pub(super) tile_size: DVec2,
}

impl ZoneLocation {
    fn to_plane(&self, point: Vec2) -> DVec2 {
        self.position.origin + point.as_dvec2() * self.tile_size
    }

    fn to_zone(&self, point: DVec2) -> Vec2 {
        ((point - self.position.origin) / self.tile_size).as_vec2()
    }
}

/// A zone with its place in the world, and its bounds on the plane.
struct Side<'a> {
    location: &'a ZoneLocation,
    extent: Extent,
    floor: Floor<'a>,
}

pub(crate) fn join(maps: &mut [Map], locations: &[ZoneLocation], settings: &Settings) {
    let locations: BTreeMap<_, _> = locations.iter().map(|it| (&it.zone, it)).collect();
    let mut planes = BTreeMap::<_, Vec<_>>::new();
    for map in maps {
        let Some(&location) = locations.get(&map.id) else { continue };
        let extent = Extent {
            min: location.to_plane(map.bounds.min),
            max: location.to_plane(map.bounds.max),
        };
        let side = Side { location, extent, floor: Floor::new(map, settings) };
        planes.entry(&location.position.plane).or_default().push((map, side));
    }
    for plane in planes.into_values() {
        let (maps, sides): (Vec<_>, Vec<_>) = plane.into_iter().unzip();
        let mut builder = StaticAABB2DIndexBuilder::new(sides.len());
        for Extent { min, max } in sides.iter().map(|it| it.extent) {
            builder.add(min.x, min.y, max.x, max.y);
        }
        let index = builder.build().expect("every zone was added");
        for (map, here) in maps.into_iter().zip(&sides) {
            let (min, max) = (here.extent.min - MAX_GAP, here.extent.max + MAX_GAP);
            let mut near = index.query(min.x, min.y, max.x, max.y);
            near.sort_unstable();
            for there in near.into_iter().map(|it| &sides[it]) {
                for (name, outward) in EDGES {
                    map.portals.extend(here.portals_to(there, name, outward, settings));
                }
            }
        }
    }
}

impl Side<'_> {
    /// A portal for each tile of the edge at which a player has room on both sides. A portal has
    /// one arrival, so this is what lets players come out where they went in.
    fn portals_to(
        &self,
        other: &Self,
        name: &str,
        outward: Vec2,
        settings: &Settings,
    ) -> Vec<Portal> {
        let (across, along) = if outward.x == 0.0 { (1, 0) } else { (0, 1) };
        let (ours, theirs) = (self.extent, other.extent);
        let (edge, far_edge) =
            if outward[across] > 0.0 { (ours.max, theirs.min) } else { (ours.min, theirs.max) };
        if (edge[across] - far_edge[across]).abs() > MAX_GAP {
            return Vec::new();
        }
        let [start, end] = [ours.min.max(theirs.min), ours.max.min(theirs.max)]
            .map(|it| self.location.to_zone(it));
        let (step, inset) = (Vec2::AXES[along], outward * (settings.player_radius + ARRIVAL_GAP));

        let portal = |tile: u32| {
            let from = start + step * tile as f32;
            let to = from + step * (end - from)[along].min(1.0);
            let crossings = [from.midpoint(to), from, to].into_iter();
            let arrive = crossings
                .filter(|it| self.floor.has_room(it - inset))
                .map(|it| other.location.to_zone(self.location.to_plane(it)) + inset)
                .find(|it| other.floor.has_room(*it))?;
            let inner = to - outward * PORTAL_DEPTH;
            Some(Portal {
                id: format!("{name}:{}", from[along] + 0.0).into(),
                footprint: Shape::Box(Rect { min: from.min(inner), max: from.max(inner) }),
                presence: Presence::default(),
                to: other.location.zone.clone(),
                arrive: Some(Vec3::new(arrive.x, 0.0, arrive.y)),
                conditions: Vec::new(),
            })
        };
        (0..(end - start)[along].ceil() as u32).filter_map(portal).collect()
    }
}
