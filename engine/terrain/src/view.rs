//! Rays, casts and overlaps against triangles.

use glam::{Quat, Vec3, Vec3Swizzles};
use parry3d::bounding_volume::BoundingVolume;
use parry3d::math::Pose;
use parry3d::query::details::intersection_test_support_map_support_map;
use parry3d::query::{PointQuery, Ray, RayCast};
use parry3d::shape::{self, Cuboid, SupportMap};
use zoned_contact::{Heights, Shape};

use crate::mesh::{aabb, normal, vector};
use crate::{Mesh, Triangle};

/// A sphere that is this near to a triangle touches it.
const TOUCHING: f32 = 1e-4;

/// Bounds the steps of a cast that only grazes a triangle.
const MAX_APPROACHES: usize = 32;

/// A line of sight ends this far short of its target, which may hang flush on a wall.
const SIGHT_GAP: f32 = 0.1;

/// The triangles of a [`Mesh`] that one body or query meets.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(crate) mesh: &'a Mesh,
    /// One bit for each part.
    pub(crate) parts: u64,
}

/// The first triangle in the way of a cast.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// How far the cast went.
    pub distance: f32,
    /// Where the triangle was touched.
    pub point: Vec3,
    /// The unit normal there, on the side that the cast came from.
    pub normal: Vec3,
}

impl<'a> View<'a> {
    /// The first triangle on a ray. `direction` must be a unit vector.
    pub fn raycast(self, origin: Vec3, direction: Vec3, max_distance: f32) -> Option<Hit> {
        let ray = Ray::new(vector(origin), vector(direction));
        let cast = |index, limit| shape_of(self.get(index)?).cast_local_ray(&ray, limit, true);
        let (index, distance) = self.mesh.tree.cast_ray(&ray, max_distance.min(f32::MAX), cast)?;
        let front = normal(&self.mesh.triangles[index as usize]);
        let normal = if front.dot(direction) > 0.0 { -front } else { front };
        Some(Hit { distance, point: origin + direction * distance, normal })
    }

    /// The first triangle that a sphere touches as its centre follows such a ray.
    pub fn sphere_cast(
        self,
        origin: Vec3,
        radius: f32,
        direction: Vec3,
        max_distance: f32,
    ) -> Option<Hit> {
        if radius <= TOUCHING {
            return self.raycast(origin, direction, max_distance);
        }
        let ray = Ray::new(vector(origin), vector(direction));
        let cast = |index, limit| approach(self.get(index)?, origin, radius, direction, limit);
        let (index, distance) = self.mesh.tree.find_best(
            max_distance.min(f32::MAX),
            |node, limit| {
                node.aabb().loosened(radius).cast_local_ray(&ray, limit, true).unwrap_or(f32::MAX)
            },
            cast,
        )?;
        let centre = origin + direction * distance;
        let point = nearest_point(&self.mesh.triangles[index as usize], centre);
        Some(Hit { distance, point, normal: (centre - point).normalize_or(-direction) })
    }

    /// Whether a sphere touches any triangle.
    pub fn touches_sphere(self, centre: Vec3, radius: f32) -> bool {
        let touches = |it| nearest_point(it, centre).distance(centre) <= radius;
        self.any([centre - radius, centre + radius], touches)
    }

    /// Whether a box that is turned by `yaw` touches any triangle.
    pub fn touches_box(self, centre: Vec3, half: Vec3, yaw: f32) -> bool {
        let (unturn, cuboid) = (Quat::from_rotation_y(-yaw), Cuboid::new(vector(half)));
        let reach = Vec3::splat(half.xz().length()).with_y(half.y);
        self.any([centre - reach, centre + reach], |triangle| {
            intersect(&cuboid, &triangle.map(|it| unturn * (it - centre)))
        })
    }

    /// Whether no triangle lies between two points.
    pub fn sees(self, from: Vec3, to: Vec3) -> bool {
        let (direction, length) = (to - from).normalize_and_length();
        length <= SIGHT_GAP || self.raycast(from, direction, length - SIGHT_GAP).is_none()
    }

    /// Whether a body that is `height` tall and stands at `feet` sees the near side of an object.
    /// It looks from its head and its waist, at the object's top and middle.
    pub fn sees_object(self, feet: Vec3, height: f32, shape: &Shape, heights: Heights) -> bool {
        let separation = shape.separation(feet.xz());
        let side = feet.xz() - separation.normal * separation.distance.max(0.0);
        let levels = [0.9, 0.5];
        levels.into_iter().map(|it| feet + Vec3::Y * height * it).any(|eye| {
            let [bottom, top] = [heights.bottom(), heights.top()];
            let at = |share| bottom + (top - bottom) * share;
            let target = |share| if (top - bottom).is_finite() { at(share) } else { eye.y };
            levels.into_iter().any(|it| self.sees(eye, Vec3::new(side.x, target(it), side.y)))
        })
    }

    /// The indices of the triangles whose own boxes touch the box between two corners.
    pub(crate) fn indices_within(self, corners: [Vec3; 2]) -> Vec<u32> {
        let area = aabb(corners);
        self.mesh.tree.intersect_aabb(&area).filter(|it| self.get(*it).is_some()).collect()
    }

    /// Whether `test` holds for any of those triangles.
    pub(crate) fn any(self, corners: [Vec3; 2], test: impl FnMut(&'a Triangle) -> bool) -> bool {
        self.mesh.tree.intersect_aabb(&aabb(corners)).filter_map(|it| self.get(it)).any(test)
    }

    fn get(self, index: u32) -> Option<&'a Triangle> {
        let is_met = self.parts >> self.mesh.part_of[index as usize] & 1 == 1;
        is_met.then(|| &self.mesh.triangles[index as usize])
    }
}

pub(crate) fn nearest_point(triangle: &Triangle, to: Vec3) -> Vec3 {
    shape_of(triangle).project_local_point(vector(to), true).point.to_array().into()
}

pub(crate) fn intersect(convex: &impl SupportMap, triangle: &Triangle) -> bool {
    intersection_test_support_map_support_map(&Pose::IDENTITY, convex, &shape_of(triangle))
}

fn shape_of(triangle: &Triangle) -> shape::Triangle {
    let [a, b, c] = triangle.map(vector);
    shape::Triangle::new(a, b, c)
}

/// How far a sphere goes before it touches `triangle`. The gap is convex in the distance gone, so
/// Newton's method never oversteps.
fn approach(triangle: &Triangle, from: Vec3, radius: f32, way: Vec3, limit: f32) -> Option<f32> {
    let mut gone = 0.0;
    for _ in 0..MAX_APPROACHES {
        let centre = from + way * gone;
        let (towards, distance) = (nearest_point(triangle, centre) - centre).normalize_and_length();
        if distance <= radius + TOUCHING {
            break;
        }
        let closing = towards.dot(way);
        gone += (distance - radius) / closing;
        if closing <= 0.0 || gone > limit {
            return None;
        }
    }
    Some(gone)
}
