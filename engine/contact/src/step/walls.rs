use std::f32::consts::TAU;

use glam::Vec2;

use super::wall_cache::WallCache;
use crate::bodies::Slot;
use crate::obstacles::slide_among;
use crate::tolerances::{MAX_COORDINATE, MAX_SUBSTEP_RADII, TRAPPED_DEPTH};
use crate::{Body, Footprint, Hooks, LayerMatrix, Obstacles, Rect, Shape, Sweep};

/// How far beyond twice its radius a body knows its surroundings, to cover a usual tick's way.
const REACH: f32 = 0.3;

/// The most parts that one tick's turn of a box is cut into. What remains is dropped.
const MAX_TURN_STEPS: usize = 64;

/// The obstacles as each body meets them.
pub(crate) struct Walls<'a, H: ?Sized> {
    pub(crate) obstacles: &'a Obstacles,
    pub(crate) layers: &'a LayerMatrix,
    pub(crate) sweep: &'a mut Sweep,
    pub(crate) cache: &'a mut WallCache,
    pub(crate) hooks: &'a mut H,
}

impl<H: Hooks + ?Sized> Walls<'_, H> {
    /// Finds the walls around a body at the start of a step, and says whether there may be any.
    /// Bodies must come lowest id first.
    #[inline(always)]
    pub(crate) fn look_around(&mut self, slot: &mut Slot) -> bool {
        let needed = 2.0 * slot.profile.footprint.outer_radius() + REACH;
        if slot.clearance.holds(slot.position, needed) {
            return false;
        }
        let solid = solid_for(slot, self.obstacles, self.layers, self.hooks);
        if let Some(clearance) = self.cache.look_around(self.obstacles, slot, needed, solid) {
            slot.clearance = clearance;
        }
        true
    }

    /// Where the body of `slot` ends when it is moved from `from` by `delta`.
    #[inline(always)]
    pub(crate) fn slide(&mut self, slot: &Slot, from: Vec2, delta: Vec2) -> Vec2 {
        let footprint = slot.profile.footprint;
        let reach = footprint.outer_radius() + delta.abs().element_sum();
        if slot.clearance.holds(from, reach) {
            return in_range(from + delta);
        }
        self.sweep(slot, from, delta)
    }

    #[inline(never)]
    fn sweep(&mut self, slot: &Slot, from: Vec2, delta: Vec2) -> Vec2 {
        if delta == Vec2::ZERO {
            return from;
        }
        let (footprint, to) = (slot.profile.footprint, from + delta);
        let radius = footprint.outer_radius();
        let shapes = self.around(slot, from, radius + delta.length());
        if !any_reaches(shapes, Rect { min: from.min(to) - radius, max: from.max(to) + radius }) {
            return in_range(to);
        }
        in_range(slide_among(shapes, Body::new(footprint, from, slot.yaw), delta))
    }

    /// The shapes that stop the body of `slot` within `reach` of `centre`, and some that are farther.
    #[inline]
    pub(crate) fn around(&mut self, slot: &Slot, centre: Vec2, reach: f32) -> &[(usize, Shape)] {
        if slot.clearance.holds(centre, reach) {
            return &[];
        }
        let solid = solid_for(slot, self.obstacles, self.layers, self.hooks);
        let area = Rect::around(centre, Vec2::splat(reach));
        self.cache.within(self.obstacles, slot.id.index(), area, solid)
    }

    /// Whether nothing that stops the body is within twice its radius of its centre.
    fn is_in_the_open(&mut self, slot: &Slot) -> bool {
        let (centre, needed) = (slot.position, 2.0 * slot.profile.footprint.outer_radius());
        let mut shapes = self.around(slot, centre, needed).iter();
        shapes.all(|(_, shape)| shape.separation(centre).distance > needed)
    }

    /// Moves a body up to `limit` out of what turned solid around it, and says whether it did.
    #[inline]
    pub(crate) fn ease_out(&mut self, slot: &mut Slot, limit: f32) -> bool {
        let footprint = slot.profile.footprint;
        let radius = footprint.outer_radius();
        let shapes = self.around(slot, slot.position, radius);
        if !any_reaches(shapes, Rect::around(slot.position, Vec2::splat(radius))) {
            return false;
        }
        let body = Body::new(footprint, slot.position, slot.yaw);
        if shapes.iter().all(|(_, shape)| body.gap(shape).distance >= -TRAPPED_DEPTH) {
            return false;
        }
        let solid = solid_for(slot, self.obstacles, self.layers, self.hooks);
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
        let max_angle = 0.5 * MAX_SUBSTEP_RADII * inner / outer;
        for _ in 0..MAX_TURN_STEPS {
            let rest = libm::remainderf(yaw - slot.yaw, TAU);
            let is_last = rest.abs() <= max_angle;
            let next = if is_last { yaw } else { slot.yaw + max_angle.copysign(rest) };
            let solid = solid_for(slot, self.obstacles, self.layers, self.hooks);
            let body = Body::new(footprint, slot.position, next);
            let Some(position) = self.sweep.make_room(self.obstacles, solid, body, inner) else {
                return;
            };
            slot.position = in_range(position);
            slot.yaw = next;
            if is_last {
                return;
            }
        }
    }
}

/// Whether the bounds of any shape touch `area`. Most bodies near a wall are not at it, and this
/// rules them out without a square root.
#[inline]
fn any_reaches(shapes: &[(usize, Shape)], area: Rect) -> bool {
    shapes.iter().fold(false, |any, (_, shape)| any | shape.bounds().touches(area))
}

fn solid_for(
    slot: &Slot,
    obstacles: &Obstacles,
    layers: &LayerMatrix,
    hooks: &(impl Hooks + ?Sized),
) -> impl Fn(usize) -> bool {
    let (presence, mask) = (slot.presence(), slot.mask(layers));
    move |obstacle| obstacles.stops(obstacle, &presence, mask) && hooks.is_solid(slot.id, obstacle)
}

#[inline]
pub(crate) fn in_range(position: Vec2) -> Vec2 {
    if position.length_squared() < MAX_COORDINATE * MAX_COORDINATE {
        return position;
    }
    std::hint::cold_path();
    position.clamp(Vec2::splat(-MAX_COORDINATE), Vec2::splat(MAX_COORDINATE))
}
