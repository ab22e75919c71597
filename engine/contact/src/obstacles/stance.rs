use glam::{Vec3, Vec3Swizzles};

use crate::tolerances::TRAPPED_DEPTH;
use crate::{Body, Heights, LayerMatrix, Presence, Profile, Shape};

/// A body as it stands somewhere, or as it would: for asking what it meets without moving it.
#[derive(Clone, Copy, Debug)]
pub struct Stance {
    /// Its outline on the ground.
    pub body: Body,
    /// Its layer, world states and heights.
    pub presence: Presence,
    /// The layers that it meets, by its own mask and the matrix.
    pub mask: u32,
}

impl Stance {
    /// A body of `profile` at `position`.
    pub fn new(
        profile: &Profile,
        (position, yaw): (Vec3, f32),
        world_states: u32,
        layers: &LayerMatrix,
    ) -> Self {
        let heights = profile.heights.raised(position.y);
        Self {
            body: Body::new(profile.footprint, position.xz(), yaw),
            presence: Presence { layer: profile.layer, world_states, heights },
            mask: profile.mask & layers.row(profile.layer),
        }
    }

    /// The same body, drawn out over all the heights that it passes in rising by `rise`.
    pub(crate) fn stretched(mut self, rise: f32) -> Self {
        let (from, to) = (self.presence.heights, self.presence.heights.raised(rise));
        let whole = Heights::new(from.bottom().min(to.bottom()), from.top().max(to.top()));
        self.presence.heights = whole.unwrap_or(from);
        self
    }

    /// Whether layers, world states and heights let it meet something at `presence`.
    pub fn meets(&self, presence: &Presence) -> bool {
        presence.is_met_by(&self.presence, self.mask)
    }

    /// Whether it is deeper in `shape` than a body that rests against it.
    pub fn is_in(&self, shape: &Shape) -> bool {
        self.body.gap(shape).distance < -TRAPPED_DEPTH
    }
}
