use glam::Vec2;

use crate::walls::Clearing;
use crate::{BodyId, Presence, Profile, Shape};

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
    pub(crate) clearing: Clearing,
    /// During a step: the wish that it follows.
    pub(crate) walk: Vec2,
    /// During a step: it leaves an obstacle instead of walking.
    pub(crate) is_escaping: bool,
    /// During a step: it moves in every stride, and not just in the last.
    pub(crate) is_hurried: bool,
    /// During a step: where it would be without contact. Not kept up for a hard body.
    pub(crate) unpushed: Vec2,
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

    pub(crate) fn shape_at(&self, position: Vec2) -> Shape {
        self.profile.footprint.at(position, self.yaw)
    }
}
