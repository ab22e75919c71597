use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_contact::{Obstacles, Shape};
use zoned_content::{MAX_HEIGHT, Map, Placement, World};
use zoned_objects::{Definition, Name, Record};
use zoned_wire::Space;

/// Pushes can move a player faster than it walks.
const MAX_SPEED_FACTOR: f32 = 2.0;

/// The part of a zone that never changes. An object is known by its index in the map.
pub(crate) struct Level {
    pub(crate) map: Map,
    pub(crate) objects: Vec<Object>,
    /// The objects in order, then the walls and the bounds.
    pub(crate) obstacles: Obstacles,
    pub(crate) space: Space,
    indices: BTreeMap<Name, usize>,
}

pub(crate) struct Object {
    pub(crate) placement: Placement,
    pub(crate) definition: Arc<Definition>,
    /// What every owner without a record of its own sees.
    pub(crate) initial: Record,
}

impl Level {
    pub(crate) fn new(world: &World, map: &Map) -> Self {
        let objects = map.objects.iter().map(|placement| {
            let definition = world.definitions[&placement.definition].clone();
            Object {
                placement: placement.clone(),
                initial: definition.initial_record(),
                definition,
            }
        });
        let shapes = (map.objects.iter().map(|placement| placement.footprint))
            .chain(map.walls.iter().copied().map(Shape::Box))
            .chain(map.bounds.enclosure());
        let corner = |ground: Vec2, height| Vec3::new(ground.x, height, ground.y);
        Self {
            objects: objects.collect(),
            obstacles: Obstacles::new(shapes.collect()),
            space: Space {
                min: corner(map.bounds.min, -MAX_HEIGHT),
                max: corner(map.bounds.max, MAX_HEIGHT),
                max_speed: world.settings.player_speed * MAX_SPEED_FACTOR,
                tick_ms: world.settings.tick_ms,
            },
            indices: map
                .objects
                .iter()
                .enumerate()
                .map(|(index, it)| (it.id.clone(), index))
                .collect(),
            map: map.clone(),
        }
    }

    pub(crate) fn find(&self, placement: &str) -> Option<usize> {
        self.indices.get(placement).copied()
    }
}

impl Object {
    /// The distance from `point` to the footprint, which lies at the placement's height.
    pub(crate) fn distance(&self, point: Vec3) -> f32 {
        let along_ground = self.placement.footprint.separation(point.xz()).distance.max(0.0);
        Vec2::new(along_ground, point.y - self.placement.at.y).length()
    }
}
