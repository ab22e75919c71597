//! A map's shapes, for drawing.

use glam::{Vec2, Vec3};
use tonic::Status;
use zoned_contact::{Rect, Shape};
use zoned_proto::v1::{GetMapRequest, GetMapResponse, Outline, Point};

use crate::router::Router;

impl Router {
    pub(super) async fn get_map(
        &self,
        GetMapRequest { zone }: GetMapRequest,
    ) -> Result<GetMapResponse, Status> {
        let world = self.world();
        let map = world.map_of(&zone).map_err(Status::not_found)?;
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
            objects: super::objects::placements(&world, map)
                .iter()
                .map(|it| (it.id.to_string(), outline(&it.footprint)))
                .collect(),
        })
    }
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
