use glam::Vec3;

use super::Scene;
use crate::error::SceneError;
use crate::sim::{Found, Hit, Query, Querying};

/// # Queries
///
/// Queries see each footprint drawn out over its heights, and the triangles of a 3D level. One fails
/// if a number is not finite or is out of range, if a name is unknown, or if the asker has gone.
impl Scene {
    /// The first thing on a ray. `direction` may have any length but 0.
    pub fn raycast(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        query: Query<'_>,
    ) -> Result<Option<Hit>, SceneError> {
        self.sphere_cast(origin, 0.0, direction, max_distance, query)
    }

    /// The first thing that a sphere touches as its centre follows a ray.
    pub fn sphere_cast(
        &self,
        origin: Vec3,
        radius: f32,
        direction: Vec3,
        max_distance: f32,
        query: Query<'_>,
    ) -> Result<Option<Hit>, SceneError> {
        self.querying(query).sphere_cast(origin, radius, direction, max_distance)
    }

    /// All that a sphere touches, each once and in order.
    pub fn overlap_sphere(
        &self,
        centre: Vec3,
        radius: f32,
        query: Query<'_>,
    ) -> Result<Vec<Found>, SceneError> {
        self.querying(query).overlap_sphere(centre, radius)
    }

    /// All that a box touches, each once and in order.
    pub fn overlap_box(
        &self,
        centre: Vec3,
        size: Vec3,
        yaw: f32,
        query: Query<'_>,
    ) -> Result<Vec<Found>, SceneError> {
        self.querying(query).overlap_box(centre, size, yaw)
    }

    fn querying<'a>(&'a self, query: Query<'a>) -> Querying<'a> {
        Querying { query, bodies: self.sim.bodies(), records: &self.records }
    }
}
