use glam::Vec2;

use crate::{BodyId, LayerMatrix, Presence, Profile, Shape};

/// All that is kept of one body.
#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub(crate) id: BodyId,
    pub(crate) is_live: bool,
    pub(crate) position: Vec2,
    pub(crate) y: f32,
    pub(crate) yaw: f32,
    pub(crate) velocity: Vec2,
    pub(crate) spin: f32,
    pub(crate) wish: Vec2,
    pub(crate) wished_yaw: Option<f32>,
    /// 0 while it is withdrawn.
    pub(crate) world_states: u32,
    /// A plain circle of `bare_radius` unless `has_profile`.
    pub(crate) profile: Profile,
    pub(crate) has_profile: bool,
    pub(crate) bare_radius: f32,
    /// It was removed or lost its profile since the last step, so its contacts end.
    pub(crate) is_severed: bool,
    pub(crate) clearance: Clearance,
    /// During a step: the wish that it follows.
    pub(crate) walk: Vec2,
    /// During a step: it leaves an obstacle instead of walking.
    pub(crate) is_escaping: bool,
    /// During a step: it moves in every substep, and not just in the last.
    pub(crate) is_substepped: bool,
    /// During a step: where it would be without contact. Not kept up for a hard body.
    pub(crate) unpushed: Vec2,
    /// During a step: what the impulses that its resolver has taken over add to its velocity and
    /// spin. Later contacts of the step reckon with that, or they would offer the same again.
    pub(crate) taken_velocity: Vec2,
    pub(crate) taken_spin: f32,
}

impl Slot {
    pub(crate) fn meets_bodies(&self) -> bool {
        self.has_profile && !self.profile.debris
    }

    /// The way it tries to go in a tick.
    pub(crate) fn travel(&self, seconds: f32) -> Vec2 {
        let is_still = self.is_escaping | (self.world_states == 0);
        if is_still { Vec2::ZERO } else { self.walk + self.velocity * seconds }
    }

    pub(crate) fn presence(&self) -> Presence {
        Presence {
            layer: self.profile.layer,
            world_states: self.world_states,
            heights: self.profile.heights.raised(self.y),
        }
    }

    /// The layers that it meets, by its own mask and the matrix.
    #[inline]
    pub(crate) fn mask(&self, layers: &LayerMatrix) -> u32 {
        self.profile.mask & layers.row(self.profile.layer)
    }

    pub(crate) fn shape_at(&self, position: Vec2) -> Shape {
        self.profile.footprint.at(position, self.yaw)
    }
}

/// A disc that no obstacle enters, solid or not. Moves within it skip the sweep, to the same
/// result.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Clearance {
    pub(crate) centre: Vec2,
    pub(crate) radius: f32,
}

impl Clearance {
    #[inline]
    pub(crate) fn holds(self, centre: Vec2, radius: f32) -> bool {
        let room = self.radius - radius;
        room > 0.0 && self.centre.distance_squared(centre) < room * room
    }
}
