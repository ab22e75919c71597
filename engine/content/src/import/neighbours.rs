//! Portals along the edges that maps share in an LDtk or Tiled world.

use glam::{DVec2, Vec2, Vec3};
use zoned_contact::{Presence, Rect, Shape};
use zoned_objects::Name;

use super::figure::Extent;
use super::sketch::Site;
use crate::map::Floor;
use crate::{Map, Portal, Settings};

/// How far a portal reaches in from its edge.
const PORTAL_DEPTH: f32 = 0.01;

/// The gap between a player who has arrived and the edge, which keeps them off the way back.
const ARRIVAL_GAP: f32 = 0.1;

/// Where a zone lies among its neighbours.
pub(crate) struct Plot {
    pub(super) zone: Name,
    pub(super) site: Site,
    /// The pixels in a unit.
    pub(super) tile_size: DVec2,
}

impl Plot {
    fn to_plane(&self, point: Vec2) -> DVec2 {
        self.site.origin + point.as_dvec2() * self.tile_size
    }

    fn to_zone(&self, point: DVec2) -> Vec2 {
        ((point - self.site.origin) / self.tile_size).as_vec2()
    }
}

/// A zone with its plot, and its bounds on the plane.
struct Side<'a> {
    plot: &'a Plot,
    extent: Extent,
    floor: Floor<'a>,
}

pub(crate) fn join(maps: &mut [Map], plots: &[Plot], settings: &Settings) {
    let side = |(index, map): (usize, &Map)| {
        let plot = plots.iter().find(|plot| plot.zone == map.id)?;
        let extent =
            Extent { min: plot.to_plane(map.bounds.min), max: plot.to_plane(map.bounds.max) };
        Some((index, Side { plot, extent, floor: Floor::new(map, settings) }))
    };
    let sides: Vec<_> = maps.iter().enumerate().filter_map(side).collect();
    for (index, here) in &sides {
        for (_, there) in sides.iter().filter(|(_, it)| it.plot.site.plane == here.plot.site.plane)
        {
            for (name, axis, outward) in
                [("west", 0, -1.0), ("east", 0, 1.0), ("north", 1, -1.0), ("south", 1, 1.0)]
            {
                let portals = here.portals_to(there, name, Vec2::AXES[axis] * outward, settings);
                maps[*index].portals.extend(portals);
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
        if (edge[across] - far_edge[across]).abs() > 0.01 {
            return Vec::new();
        }
        let [start, end] =
            [ours.min.max(theirs.min), ours.max.min(theirs.max)].map(|it| self.plot.to_zone(it));
        let (step, inset) = (Vec2::AXES[along], outward * (settings.player_radius + ARRIVAL_GAP));

        let portal = |tile: u32| {
            let from = start + step * tile as f32;
            let to = from + step * (end - from)[along].min(1.0);
            let crossings = [from.midpoint(to), from, to].into_iter();
            let arrive = crossings
                .filter(|it| self.floor.has_room(it - inset))
                .map(|it| other.plot.to_zone(self.plot.to_plane(it)) + inset)
                .find(|it| other.floor.has_room(*it))?;
            let inner = to - outward * PORTAL_DEPTH;
            Some(Portal {
                id: format!("{name}:{}", from[along] + 0.0).into(),
                footprint: Shape::Box(Rect { min: from.min(inner), max: from.max(inner) }),
                presence: Presence::default(),
                to: other.plot.zone.clone(),
                arrive: Some(Vec3::new(arrive.x, 0.0, arrive.y)),
                conditions: Vec::new(),
            })
        };
        (0..(end - start)[along].ceil() as u32).filter_map(portal).collect()
    }
}
