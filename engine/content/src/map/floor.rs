use glam::{Vec2, Vec3};
use zoned_contact::{Obstacles, Presence, Rect, Shape, Stance};

use crate::{Map, Settings};

/// The most points that a search tries along each axis.
const MAX_SAMPLES: f32 = 256.0;

/// Where in a map a player has room.
pub(crate) struct Floor<'a> {
    settings: &'a Settings,
    walls: Obstacles,
    bounds: Rect,
    world_state: usize,
}

impl<'a> Floor<'a> {
    pub(crate) fn new(map: &Map, settings: &'a Settings) -> Self {
        // The shapes of a map that has been read are sound.
        let walls = Obstacles::enclosed(map.walls.clone(), map.bounds).unwrap_or_default();
        Self { settings, walls, bounds: map.bounds, world_state: map.world_state }
    }

    pub(crate) fn has_room(&self, at: Vec2) -> bool {
        self.bounds.contains(at) && self.walls.has_room(&self.stance(at), |_| true)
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
    pub(crate) fn buries(&self, shape: &Shape) -> bool {
        let radius = self.settings.player_radius;
        let area = shape.bounds().grown(1.25 * radius);
        let step = ((area.max - area.min) / MAX_SAMPLES).max_element().max(radius / 4.0);
        let is_lasting = |wall: usize| self.walls.presences()[wall] == Presence::default();
        let is_inside = self.bounds.contains(area.min.midpoint(area.max));
        is_inside
            && !lattice(area.min, area.max, Vec2::splat(step)).any(|at| {
                shape.separation(at).distance <= radius + 2.0 * step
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
