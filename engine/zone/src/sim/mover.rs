use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_contact::{Bodies, BodyId};

use super::ground::Foothold;
use crate::io::Intent;

/// A mover this near to its target has arrived, in world units.
pub(super) const ARRIVED: f32 = 1e-3;

/// Coordinates of intents are cut to this, so that their lengths stay finite.
const MAX_INTENT: f32 = 1e9;

/// Why calls on a mover's body cannot fail.
pub(super) const HAS_BODY: &str = "a mover has a body, and its numbers are in range";

/// What avatars and pawns have in common.
#[derive(Clone, Debug)]
pub(crate) struct Mover {
    pub(super) body: BodyId,
    /// A copy of the body's, as are `yaw` and `world_states`.
    pub(super) position: Vec3,
    pub(super) yaw: f32,
    pub(super) world_states: u32,
    pub(super) intent: Intent,
    /// In units a second.
    pub(super) speed: f32,
    /// Whether it was told where to face in this tick, and so does not face the way it walks.
    pub(super) is_faced: bool,
    pub(super) foothold: Foothold,
}

impl Mover {
    pub(super) fn new(body: BodyId, position: Vec3, speed: f32) -> Self {
        Self {
            body,
            position,
            yaw: 0.0,
            world_states: zoned_contact::ALL,
            intent: Intent::Stop,
            speed,
            is_faced: false,
            foothold: Foothold::default(),
        }
    }

    pub(crate) fn position(&self) -> Vec3 {
        self.position
    }

    pub(crate) fn yaw(&self) -> f32 {
        self.yaw
    }

    pub(crate) fn world_states(&self) -> u32 {
        self.world_states
    }

    pub(crate) fn intent(&self) -> Intent {
        self.intent
    }

    pub(crate) fn speed(&self) -> f32 {
        self.speed
    }

    /// The move that a direction or a target asks for in a tick.
    pub(super) fn walk(&self, seconds: f32) -> Vec2 {
        let step = self.speed * seconds;
        match self.intent {
            Intent::Direction(direction) => (finite(direction) * step).clamp_length_max(step),
            Intent::Target(target) => (finite(target) - self.position.xz()).clamp_length_max(step),
            Intent::Stop | Intent::Report { .. } => Vec2::ZERO,
        }
    }

    /// Has the body try `wish` in the next step.
    pub(super) fn set_off(&mut self, wish: Vec2, bodies: &mut Bodies) {
        let is_faced = std::mem::take(&mut self.is_faced);
        if wish == Vec2::ZERO {
            return;
        }
        bodies.wish(self.body, wish).expect(HAS_BODY);
        if !is_faced && wish.length_squared() > ARRIVED * ARRIVED {
            bodies.face(self.body, libm::atan2f(wish.x, wish.y)).expect(HAS_BODY);
        }
    }

    /// Catches up with the body.
    pub(super) fn follow(&mut self, bodies: &Bodies) {
        self.position = bodies.position(self.body).expect(HAS_BODY);
        self.yaw = bodies.yaw(self.body).expect(HAS_BODY);
        if matches!(self.intent, Intent::Target(it) if it.distance(self.position.xz()) < ARRIVED) {
            self.intent = Intent::Stop;
        }
    }
}

pub(crate) fn finite(vector: Vec2) -> Vec2 {
    vector.map(|it| if it.is_nan() { 0.0 } else { it.clamp(-MAX_INTENT, MAX_INTENT) })
}
