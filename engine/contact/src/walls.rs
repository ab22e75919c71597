use std::f32::consts::TAU;

use glam::Vec2;

use crate::slot::Slot;
use crate::tolerances::{MAX_COORDINATE, MAX_STRIDE_RADII};
use crate::{Body, Footprint, Hooks, LayerMatrix, Obstacles, Rect, Shape, Sweep};

/// How much farther than it needs a body looks for obstacles, so that it need not look every tick.
const LOOK_AHEAD: f32 = 4.0;

/// The most parts that one tick's turn of a box is cut into. What remains is dropped.
const MAX_TURN_STEPS: usize = 64;

/// A disc that no obstacle enters, solid or not. Moves within it skip the sweep, to the same
/// result.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Clearing {
    centre: Vec2,
    radius: f32,
}

impl Clearing {
    #[inline]
    fn holds(self, centre: Vec2, radius: f32) -> bool {
        let room = self.radius - radius;
        room > 0.0 && self.centre.distance_squared(centre) < room * room
    }
}

/// The obstacles as each body meets them.
pub(crate) struct Walls<'a, H: ?Sized> {
    pub(crate) obstacles: &'a Obstacles,
    pub(crate) layers: &'a LayerMatrix,
    pub(crate) sweep: &'a mut Sweep,
    pub(crate) stack: &'a mut Vec<usize>,
    pub(crate) hooks: &'a mut H,
}

impl<H: Hooks + ?Sized> Walls<'_, H> {
    /// Where the body of `slot` ends when it is moved from `from` by `delta`.
    #[inline(always)]
    pub(crate) fn slide(&mut self, slot: &Slot, from: Vec2, delta: Vec2) -> Vec2 {
        let footprint = slot.profile.footprint;
        let reach = footprint.outer_radius() + delta.abs().element_sum();
        if delta == Vec2::ZERO || slot.clearing.holds(from, reach) {
            return in_range(from + delta);
        }
        self.sweep(slot, from, delta)
    }

    #[inline(never)]
    fn sweep(&mut self, slot: &Slot, from: Vec2, delta: Vec2) -> Vec2 {
        let footprint = slot.profile.footprint;
        let solid = solid_for(slot, self.obstacles, self.layers, self.hooks);
        in_range(self.sweep.slide(
            self.obstacles,
            solid,
            Body::new(footprint, from, slot.yaw),
            delta,
        ))
    }

    /// The shapes that stop the body of `slot` within `travel` of where it is.
    pub(crate) fn around(&mut self, slot: &Slot, body: Body, travel: f32) -> &[(usize, Shape)] {
        let solid = solid_for(slot, self.obstacles, self.layers, self.hooks);
        self.sweep.gather(self.obstacles, solid, body, travel)
    }

    /// Whether no obstacle is within twice the body's radius of its centre.
    #[inline]
    pub(crate) fn is_in_the_open(&mut self, slot: &mut Slot) -> bool {
        let (centre, needed) = (slot.position, 2.0 * slot.profile.footprint.outer_radius());
        if slot.clearing.holds(centre, needed) {
            return true;
        }
        if slot.clearing.centre != centre || slot.clearing.radius == 0.0 {
            let radius = if self.obstacles.presences().is_empty() {
                4.0 * MAX_COORDINATE
            } else {
                let range = needed + LOOK_AHEAD;
                (self.obstacles.within(Rect::around(centre, Vec2::splat(range)), self.stack))
                    .fold(range, |nearest, (_, it)| nearest.min(it.separation(centre).distance))
            };
            slot.clearing = Clearing { centre, radius };
        }
        slot.clearing.holds(centre, needed)
    }

    /// Moves a body up to `limit` out of what turned solid around it, and says whether it did.
    #[inline]
    pub(crate) fn ease_out(&mut self, slot: &mut Slot, limit: f32) -> bool {
        let footprint = slot.profile.footprint;
        if slot.clearing.holds(slot.position, footprint.outer_radius()) {
            return false;
        }
        let solid = solid_for(slot, self.obstacles, self.layers, self.hooks);
        let body = Body::new(footprint, slot.position, slot.yaw);
        let Some(way_out) = self.sweep.way_out(self.obstacles, solid, body) else { return false };
        slot.position = in_range(slot.position + way_out.clamp_length_max(limit));
        true
    }

    /// Turns a body toward `yaw` the short way. A box backs off from the walls that its corners
    /// swing into, and stops turning where it cannot.
    pub(crate) fn turn(&mut self, slot: &mut Slot, yaw: f32) {
        let footprint = slot.profile.footprint;
        let (inner, outer) = (footprint.inner_radius(), footprint.outer_radius());
        if matches!(footprint, Footprint::Circle { .. }) || self.is_in_the_open(slot) {
            slot.yaw = yaw;
            return;
        }
        let max_angle = 0.5 * MAX_STRIDE_RADII * inner / outer;
        for _ in 0..MAX_TURN_STEPS {
            let rest = libm::remainderf(yaw - slot.yaw, TAU);
            let is_last = rest.abs() <= max_angle;
            let next = if is_last { yaw } else { slot.yaw + max_angle.copysign(rest) };
            let solid = solid_for(slot, self.obstacles, self.layers, self.hooks);
            let body = Body::new(footprint, slot.position, next);
            let Some(position) = self.sweep.make_room(self.obstacles, solid, body, inner) else {
                return;
            };
            (slot.position, slot.yaw) = (in_range(position), next);
            if is_last {
                return;
            }
        }
    }
}

fn solid_for(
    slot: &Slot,
    obstacles: &Obstacles,
    layers: &LayerMatrix,
    hooks: &(impl Hooks + ?Sized),
) -> impl Fn(usize) -> bool {
    let (presence, mask) = (slot.presence(), slot.profile.mask & layers.row(slot.profile.layer));
    move |obstacle| obstacles.stops(obstacle, &presence, mask) && hooks.is_solid(slot.id, obstacle)
}

#[inline]
pub(crate) fn in_range(position: Vec2) -> Vec2 {
    position.clamp(Vec2::splat(-MAX_COORDINATE), Vec2::splat(MAX_COORDINATE))
}
