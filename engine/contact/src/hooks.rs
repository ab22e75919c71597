use glam::Vec2;

use crate::BodyId;

/// What the caller may decide during a step. `()` takes every default.
///
/// The three resolvers return whether they took the change over. If not, it is applied to the body.
#[expect(unused_variables, reason = "the defaults ignore their arguments")]
pub trait Hooks {
    /// Whether `obstacle` stops `body`. It is asked only if layers, world states and heights let
    /// them meet, and must answer alike throughout a step.
    fn is_solid(&self, body: BodyId, obstacle: usize) -> bool {
        true
    }

    /// Whether two bodies meet. It is asked, lowest id first, of pairs that are near and that every
    /// other filter allows. It may be asked several times in a step, and must answer alike.
    fn may_touch(&self, a: BodyId, b: BodyId) -> bool {
        true
    }

    /// Offers all that contact moves a soft body in this step. Walls already allow for it.
    fn soft_push(&mut self, body: BodyId, push: Vec2) -> bool {
        false
    }

    /// Offers what one contact adds to an impulse body's velocity and spin.
    fn impulse(&mut self, body: BodyId, velocity: Vec2, spin: f32) -> bool {
        false
    }

    /// Offers all that contact moves an impulse body in this step: its rewind and its push.
    fn displace(&mut self, body: BodyId, offset: Vec2) -> bool {
        false
    }
}

impl Hooks for () {}
