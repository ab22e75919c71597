//! Convex hulls, which is what engines make of a mesh that is marked as convex collision.

use glam::Vec3;
use parry3d::transformation::try_convex_hull;

use crate::Triangle;
use crate::mesh::vector;

/// The triangles around `points`, facing outwards. Points without any area between them have none.
pub fn convex_hull(points: &[Vec3]) -> Vec<Triangle> {
    if !points.iter().all(|it| it.abs().cmplt(Vec3::splat(1e9)).all()) {
        return Vec::new();
    }
    let points: Vec<_> = points.iter().copied().map(vector).collect();
    let (corners, faces) = try_convex_hull(&points).unwrap_or_default();
    let corner = |index: u32| Vec3::from(corners[index as usize].to_array());
    faces.into_iter().map(|it| it.map(corner)).collect()
}
