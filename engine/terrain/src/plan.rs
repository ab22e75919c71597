//! What to bake for.

use zoned_contact::{Heights, Profile, Shape};

use crate::Filter;

/// What bodies can walk on. Lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// The steepest ground, in degrees.
    pub max_slope: f32,
    /// The highest stair.
    pub step_height: f32,
    /// The height of a body whose profile gives none.
    pub body_height: f32,
    /// The finest detail that a navigation mesh follows.
    pub voxel_size: f32,
}

/// A body as the triangles meet it: upright, round, and standing on its position.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Size {
    /// Half its width.
    pub radius: f32,
    /// How far it reaches above its feet.
    pub height: f32,
}

/// An object that may be solid. Polygons end at its edge, so that a path can avoid it while it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Blocker {
    /// The number by which [`Navmesh::route`](crate::Navmesh::route) asks about it.
    pub object: usize,
    /// The ground that it covers.
    pub shape: Shape,
    /// The heights that it fills.
    pub heights: Heights,
}

/// All that a [`Terrain`](crate::Terrain) depends on, apart from its triangles.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// What can be walked on.
    pub limits: Limits,
    /// The doors and other objects that may be in the way.
    pub blockers: Vec<Blocker>,
    /// The bodies to bake for, of which there must be one. Each has the parts that it meets.
    pub bodies: Vec<(Size, Filter)>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_slope: 50.0, step_height: 0.5, body_height: 1.8, voxel_size: 0.1 }
    }
}

impl Limits {
    /// `profile`, with a bottom at its feet and a top at `body_height` where it leaves those open.
    /// Otherwise bodies on different floors would meet.
    #[must_use]
    pub fn bounded(&self, profile: Profile) -> Profile {
        let or = |end: f32, otherwise: f32| if end.is_finite() { end } else { otherwise };
        let bottom = or(profile.heights.bottom(), 0.0);
        let top = or(profile.heights.top(), bottom + self.body_height);
        profile.with_heights(Heights::new(bottom, top).unwrap_or(profile.heights))
    }

    /// The size of a body of `profile`. A box may turn, so it counts as the circle around it.
    pub fn size_of(&self, profile: &Profile) -> Size {
        let top = self.bounded(*profile).heights.top();
        Size { radius: profile.footprint.outer_radius(), height: top.max(self.voxel_size) }
    }

    /// The least Y of the unit normal of ground that can be walked on.
    pub(crate) fn min_normal_y(&self) -> f32 {
        // The margin admits a ramp that was modelled at exactly the limit.
        libm::cosf(self.max_slope.to_radians()) - 1e-4
    }
}
