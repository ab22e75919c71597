use std::cell::Cell;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_contact::tolerances::SKIN;
use zoned_contact::{Obstacles, Presence, Profile, Rect, Shape, Stance};
use zoned_terrain::Terrain;

use super::ground::{Footing, Walker};
use crate::{Map, Settings};

/// The most points that a search tries along each axis.
const MAX_SAMPLES: f32 = 256.0;

/// The most points that the searches around a map's portals try in all.
const MAX_PORTAL_SAMPLES: u32 = 1_000_000;

/// The most points that the searches for room in one map try in all.
const MAX_ROOM_SAMPLES: u32 = 4_000_000;

/// The finest step of a search for room. The centres and edges of tiles are multiples of it.
const ROOM_STEP: f32 = 0.25;

/// Where in a map a player has room.
pub(crate) struct Floor<'a> {
    settings: &'a Settings,
    walls: Obstacles,
    terrain: Option<Arc<Terrain>>,
    bounds: Rect,
    world_state: usize,
    portal_samples: Cell<u32>,
    room_samples: Cell<u32>,
}

impl<'a> Floor<'a> {
    pub(crate) fn new(map: &Map, settings: &'a Settings) -> Self {
        // The shapes of a map that has been read are sound.
        let walls = Obstacles::enclosed(map.walls.clone(), map.bounds).unwrap_or_default();
        Self {
            settings,
            walls,
            terrain: map.terrain.clone(),
            bounds: map.bounds,
            world_state: map.world_state,
            portal_samples: Cell::new(0),
            room_samples: Cell::new(0),
        }
    }

    /// A body of `profile` in a 3D level. Of several world states it is in the one that the zone
    /// starts in, or else the first. Without a profile, it is a player.
    pub(super) fn walker(&self, body: Option<(Profile, u32)>) -> Option<Walker<'_>> {
        let (profile, states) = body.unwrap_or((self.settings.player_profile, u32::MAX));
        let has_start = states >> self.world_state & 1 == 1;
        let state = if has_start { self.world_state } else { states.trailing_zeros() as usize };
        Some(Walker::new(self.terrain.as_ref()?, self.settings, &profile, state))
    }

    /// Where a player stands who is put at `at`, which on a flat map is just there.
    pub(crate) fn land(&self, at: Vec3, has_height: bool) -> Result<Vec3, Footing> {
        self.walker(None).map_or(Ok(at), |it| it.land(at, has_height))
    }

    pub(crate) fn has_room(&self, at: Vec2) -> bool {
        self.bounds.contains(at) && self.walls.has_room(&self.stance(at), |_| true)
    }

    /// What is in the way of a player who arrives at `at`, in words that follow the point. Unless
    /// their body `is_known`, a player is a point.
    pub(crate) fn obstruction(&self, at: Vec3, is_known: bool) -> Option<String> {
        let body = (self.settings.player_profile, 1 << self.world_state);
        self.obstruction_of("a player", at, is_known.then_some(body))
    }

    /// Whether a player can arrive at `at`.
    pub(crate) fn admits(&self, at: Vec3) -> bool {
        self.obstruction(at, true).is_none()
    }

    /// Room for a player beside `at`, if that lies at a wall's edge and not within it.
    pub(crate) fn step_aside(&self, at: Vec3) -> Option<Vec3> {
        let body = (self.settings.player_profile, 1 << self.world_state);
        let reach = Vec2::splat(self.settings.player_radius + ROOM_STEP);
        let is_outside_walls = self.obstruction(at, false).is_none();
        is_outside_walls.then(|| self.nearest_room(at, Rect::around(at.xz(), reach), Some(body)))?
    }

    /// A point of `area` with room for `body`, from the smallest square around `at` that has one.
    pub(super) fn nearest_room(
        &self,
        at: Vec3,
        area: Rect,
        body: Option<(Profile, u32)>,
    ) -> Option<Vec3> {
        let reach = (area.max - at.xz()).max(at.xz() - area.min).max_element();
        let step = ROOM_STEP * (reach / (ROOM_STEP * MAX_SAMPLES)).ceil().max(1.0);
        let centre = (at.xz() / step).round() * step;
        let rings = 0..=(reach / step).ceil() as i32;
        rings.take_while(|_| self.room_samples.get() < MAX_ROOM_SAMPLES).find_map(|ring| {
            self.room_samples.update(|it| it + 8 * ring as u32);
            let sides =
                (-ring..=ring).flat_map(|it| [[it, -ring], [it, ring], [-ring, it], [ring, it]]);
            sides
                .map(|[x, z]| centre + step * Vec2::new(x as f32, z as f32))
                .filter(|it| area.contains(*it) && self.bounds.contains(*it))
                .map(|it| Vec3::new(it.x, at.y, it.y))
                .filter(|it| self.obstruction_of("", *it, body).is_none())
                .min_by(|a, b| a.distance_squared(at).total_cmp(&b.distance_squared(at)))
        })
    }

    /// [`Self::obstruction`] for `whom`, a body with a profile and a mask of world states.
    pub(super) fn obstruction_of(
        &self,
        whom: &str,
        at: Vec3,
        body: Option<(Profile, u32)>,
    ) -> Option<String> {
        let radius = body.map_or(0.0, |(profile, _)| profile.footprint.inner_radius());
        if !self.bounds.grown(2.0 * SKIN - radius).contains(at.xz()) {
            let Rect { min, max } = self.bounds;
            return Some(format!("leaves no room for {whom} inside the bounds {min} to {max}"));
        }
        let layers = &self.settings.contact.layers;
        let stance = body.map(|(profile, states)| Stance::new(&profile, (at, 0.0), states, layers));
        let blocks = |(wall, shape): &(usize, &Shape)| match &stance {
            Some(stance) => stance.meets(&self.walls.presences()[*wall]) && stance.is_in(shape),
            None => shape.separation(at.xz()).distance < -2.0 * SKIN,
        };
        let reach = Vec2::splat(stance.as_ref().map_or(0.0, |it| it.body.outer_radius()));
        let mut stack = Vec::new();
        let near = self.walls.within(Rect::around(at.xz(), reach), &mut stack);
        let Rect { min, max } = near.filter(blocks).min_by_key(|(wall, _)| *wall)?.1.bounds();
        Some(format!("puts {whom} in the wall from {min} to {max}"))
    }

    /// The middle of the free tile that is nearest to the middle of the map.
    pub(crate) fn middle(&self) -> Option<Vec2> {
        let Rect { min, max } = self.bounds;
        let (centre, step) = (min.midpoint(max), ((max - min) / MAX_SAMPLES).ceil());
        let mut points: Vec<_> = lattice(min + 0.5, max, step).collect();
        points.sort_by(|a, b| a.distance_squared(centre).total_cmp(&b.distance_squared(centre)));
        points.into_iter().find(|it| self.has_room(*it))
    }

    /// Whether `shape` lies so deep in walls that are always there that no player could touch it.
    /// Once the map's samples are spent, nothing does.
    pub(crate) fn buries(&self, shape: &Shape) -> bool {
        let radius = self.settings.player_radius;
        let area = shape.bounds().grown(1.25 * radius);
        let step = ((area.max - area.min) / MAX_SAMPLES).max_element().max(radius / 4.0);
        let is_lasting = |wall: usize| self.walls.presences()[wall] == Presence::default();
        let is_inside = self.bounds.contains(area.min.midpoint(area.max));
        is_inside
            && !lattice(area.min, area.max, Vec2::splat(step)).any(|at| {
                self.portal_samples.update(|it| it + 1);
                self.portal_samples.get() > MAX_PORTAL_SAMPLES
                    || shape.separation(at).distance <= radius + 2.0 * step
                        && self.bounds.contains(at)
                        && self.walls.has_room(&self.stance(at), is_lasting)
            })
    }

    fn stance(&self, at: Vec2) -> Stance {
        let Settings { player_profile, contact, .. } = self.settings;
        Stance::new(
            player_profile,
            (Vec3::new(at.x, 0.0, at.y), 0.0),
            1 << self.world_state,
            &contact.layers,
        )
    }
}

fn lattice(min: Vec2, max: Vec2, step: Vec2) -> impl Iterator<Item = Vec2> {
    let [columns, rows] = ((max - min) / step).to_array().map(|it| it as u32);
    (0..=rows).flat_map(move |row| {
        (0..=columns).map(move |column| min + step * Vec2::new(column as f32, row as f32))
    })
}
