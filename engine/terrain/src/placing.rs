//! Finds the floor that an author means by a point.

use glam::{Vec2, Vec3};

use crate::mesh::normal;
use crate::{Probe, View};

/// The most surfaces that are looked at above one point.
const MAX_SURFACES: usize = 256;

/// A ray goes on from this far behind what it has hit.
const GAP: f32 = 0.01;

impl View<'_> {
    /// Whether `point` is inside a mesh: above it and on all four sides are the backs of triangles.
    pub fn encloses(self, point: Vec3) -> bool {
        let ways = [Vec3::Y, Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z];
        ways.into_iter().all(|way| self.meets_a_back(point, way))
    }

    /// Whether `point` is under the ground: the first thing above it is the back of a triangle.
    pub fn is_underground(self, point: Vec3) -> bool {
        self.meets_a_back(point, Vec3::Y)
    }

    /// A surface that is modelled from both sides has no back.
    fn meets_a_back(self, from: Vec3, way: Vec3) -> bool {
        self.raycast(from, way, f32::MAX).is_some_and(|hit| {
            !self.any([hit.point - GAP, hit.point + GAP], |it| normal(it).dot(hit.normal) > 0.99)
        })
    }
}

impl Probe<'_> {
    /// Whether a body can be put at `feet`, which is neither through a triangle nor inside a mesh.
    pub fn fits(&self, feet: Vec3) -> bool {
        self.has_room(feet) && !self.view.encloses(feet + Vec3::Y * self.size.height / 2.0)
    }

    /// The height of the lowest floor at `point` on which a body fits. A floor that lies under the
    /// ground comes last.
    pub fn lowest_floor(&self, point: Vec2) -> Option<f32> {
        let start = Vec3::new(point.x, self.view.mesh.bounds()[1].y + 1.0, point.y);
        let below = |from: &Vec3| {
            self.view.raycast(*from - Vec3::Y * GAP, Vec3::NEG_Y, f32::MAX).map(|it| it.point)
        };
        let surfaces = std::iter::successors(below(&start), below).take(MAX_SURFACES);
        let is_floor = |feet: &Vec3| {
            let is_level = |it: &crate::Triangle| normal(it).y > 0.0;
            self.view.any([*feet - GAP, *feet + GAP], is_level)
                && self.support(*feet, GAP).is_some_and(|it| it.is_walkable)
                && self.fits(*feet)
        };
        let floors: Vec<_> = surfaces.filter(is_floor).collect();
        let is_open = |feet: &&Vec3| !self.view.is_underground(**feet + Vec3::Y * self.step);
        floors.iter().rfind(is_open).or(floors.last()).map(|it| it.y)
    }
}
