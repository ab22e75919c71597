//! A map's shapes, for drawing.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use tonic::Status;
use zoned_contact::{Rect, Shape};
use zoned_content::{Map, Placement, World};
use zoned_proto::v1::{GetMapRequest, GetMapResponse, Outline, Point};

use super::status::not_found;
use crate::live_world::LiveWorld;

pub(super) struct Maps {
    world: Arc<LiveWorld>,
}

impl Maps {
    pub(super) fn new(world: Arc<LiveWorld>) -> Self {
        Self { world }
    }

    pub(super) async fn get_map(
        &self,
        GetMapRequest { zone }: GetMapRequest,
    ) -> Result<GetMapResponse, Status> {
        let world = self.world.get();
        let map = world.map_of(&zone).map_err(not_found)?;
        let on_ground = |it: Vec2| point(Vec3::new(it.x, 0.0, it.y));
        Ok(GetMapResponse {
            map: map.id.to_string(),
            min: on_ground(map.bounds.min),
            max: on_ground(map.bounds.max),
            spawn: point(map.spawn),
            walls: map.walls.iter().flat_map(|wall| &wall.shapes).map(outline).collect(),
            portals: map
                .portals
                .iter()
                .map(|it| (it.id.to_string(), outline(&it.footprint)))
                .collect(),
            objects: placements(&world, map)
                .iter()
                .map(|it| (it.id.to_string(), outline(&it.footprint)))
                .collect(),
        })
    }
}

/// The placements that the world's settings let a zone have.
pub(super) fn placements<'a>(world: &World, map: &'a Map) -> &'a [Placement] {
    let settings = &world.settings.objects;
    if settings.enabled && (settings.in_instances || !map.template) { &map.objects } else { &[] }
}

pub(super) fn point(Vec3 { x, y, z }: Vec3) -> Option<Point> {
    Some(Point { x, y, z })
}

fn outline(shape: &Shape) -> Outline {
    let (corners, radius) = match *shape {
        Shape::Box(Rect { min, max }) => {
            (vec![min, min.with_x(max.x), max, max.with_x(min.x)], 0.0)
        }
        Shape::Circle { centre, radius } => (vec![centre], radius),
        Shape::RotatedBox { centre, half, axis } => {
            let corners = [-half, half.with_y(-half.y), half, half.with_x(-half.x)];
            (corners.map(|it| centre + axis.rotate(it)).into(), 0.0)
        }
        Shape::Triangle(corners) => (corners.into(), 0.0),
    };
    Outline { points: corners.iter().flat_map(Vec2::to_array).collect(), radius }
}
