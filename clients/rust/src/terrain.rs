//! What stops the avatar, as far as a client knows.

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_contact::{Obstacle, Obstacles, Rect, Shape};
use zoned_wire::content::{self, Content};
use zoned_wire::{Footprint, ObjectView, Replica};

/// A map's walls, indexed in the content's order.
pub(crate) struct Terrain(Obstacles);

impl Terrain {
    pub(crate) fn new(content: &Content) -> Self {
        let walls = content.walls.iter().map(|wall| {
            let shapes = wall.shapes.iter().filter_map(wall_shape);
            Obstacle::from(shapes.filter(|shape| shape.validate().is_ok()).collect::<Vec<_>>())
        });
        Self(Obstacles::new(walls).unwrap_or_default())
    }

    /// The bounds, walls and objects within `reach` of `at` that are solid for the avatar.
    pub(crate) fn around(&self, replica: &Replica, at: Vec3, reach: f32, now_ms: u64) -> Obstacles {
        let (own, space) = (replica.own(), replica.zone().space);
        let stops = |layer: u8, [bottom, top]: [f32; 2]| {
            own.layers.unbounded_shr(layer.into()) & 1 == 1
                && bottom < at.y + own.heights[1]
                && at.y + own.heights[0] < top
        };
        let mut stack = Vec::new();
        let walls = self.0.within(Rect::around(at.xz(), Vec2::splat(reach)), &mut stack).filter(
            |(index, _)| {
                let wall = &replica.content().walls[*index];
                let [bottom, top] = wall.heights;
                wall.world_states & own.world_states != 0
                    && stops(
                        wall.layer,
                        [bottom.unwrap_or(f32::NEG_INFINITY), top.unwrap_or(f32::INFINITY)],
                    )
            },
        );
        let objects = (replica
            .objects()
            .filter(|it| it.state.solid && stops(it.layer, it.heights)))
        .filter_map(|object| object_shape(object, now_ms))
        .filter(|shape| shape.validate().is_ok() && shape.separation(at.xz()).distance <= reach);
        let bounds = Rect { min: space.min.xz(), max: space.max.xz() }.enclosure();
        Obstacles::new(walls.map(|(_, shape)| *shape).chain(objects).chain(bounds))
            .unwrap_or_default()
    }
}

fn wall_shape(shape: &content::Shape) -> Option<Shape> {
    Some(match *shape {
        content::Shape::Box { min, max } => Shape::Box(Rect { min: min.into(), max: max.into() }),
        content::Shape::Circle { centre, radius } => {
            Shape::Circle { centre: centre.into(), radius }
        }
        content::Shape::RotatedBox { centre, half, axis } => {
            Shape::RotatedBox { centre: centre.into(), half: half.into(), axis: axis.into() }
        }
        content::Shape::Triangle { corners } => Shape::Triangle(corners.map(Vec2::from)),
        _ => return None,
    })
}

fn object_shape(object: &ObjectView, now_ms: u64) -> Option<Shape> {
    let centre = object.position(now_ms).xz();
    Some(match object.footprint {
        Footprint::Box(size) => Shape::Box(Rect::around(centre, size / 2.0)),
        Footprint::Circle(radius) => Shape::Circle { centre, radius },
        Footprint::RotatedBox(size, yaw) => Shape::rotated_box(centre, size / 2.0, yaw),
        _ => return None,
    })
}
