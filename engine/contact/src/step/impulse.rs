use glam::Vec2;

use crate::bodies::Slot;
use crate::geometry::Hull;
use crate::tolerances::{CORNER_RADIUS, MAX_RATE, SKIN};
use crate::{Hooks, Options, Resolution, Shape};

/// What a contact does to two bodies. Turning is counted from X toward Z, which is against yaw.
#[derive(Clone, Copy, Default)]
struct Impulse {
    /// Given to the second body, and taken from the first.
    linear: Vec2,
    turning: [f32; 2],
}

struct Side {
    velocity: Vec2,
    turning: f32,
    /// From the centre to the point of contact.
    arm: Vec2,
    inverse_mass: f32,
    inverse_inertia: f32,
}

impl Impulse {
    /// `size` along `direction` at the point of contact.
    fn along([a, b]: &[Side; 2], direction: Vec2, size: f32) -> Self {
        let linear = direction * size;
        let turning = |side: &Side| side.arm.perp_dot(linear) * side.inverse_inertia;
        Self { linear, turning: [-turning(a), turning(b)] }
    }

    /// The velocity of the second body against the first at the point of contact, afterwards.
    fn slip(&self, [a, b]: &[Side; 2]) -> Vec2 {
        let at_contact = |side: &Side, linear: Vec2, turning: f32| {
            side.velocity + linear * side.inverse_mass + side.arm.perp() * (side.turning + turning)
        };
        at_contact(b, self.linear, self.turning[1]) - at_contact(a, -self.linear, self.turning[0])
    }

    /// The greatest part of this impulse that adds no energy. A clamped spin would otherwise let a
    /// spinning body drive another without slowing down.
    fn harmless_part(&self, sides: &[Side; 2]) -> f32 {
        let [a, b] = sides;
        let mut slope = self.linear.dot(b.velocity - a.velocity);
        let mut curve = self.linear.length_squared() * (a.inverse_mass + b.inverse_mass);
        for (side, change) in sides.iter().zip(self.turning) {
            if side.inverse_inertia > 0.0 {
                slope += side.turning * change / side.inverse_inertia;
                curve += change * change / side.inverse_inertia;
            } else {
                // An immovable body that spins does work, as a motor would.
                let sign = if std::ptr::eq(side, a) { -1.0 } else { 1.0 };
                slope += sign * side.turning * side.arm.perp_dot(self.linear);
            }
        }
        if curve > 0.0 { (-2.0 * slope / curve).clamp(0.0, 1.0) } else { 0.0 }
    }
}

/// Exchanges an impulse between two touching bodies, the second at `offset` from the first, if
/// they are closing along `normal`. Both weights count, but only impulse bodies are changed.
/// Says whether they were closing.
pub(crate) fn collide(
    pair: [&mut Slot; 2],
    offset: Vec2,
    normal: Vec2,
    seconds: f32,
    options: &Options,
    hooks: &mut (impl Hooks + ?Sized),
) -> bool {
    let point = contact_point(&pair[0].shape_at(Vec2::ZERO), &pair[1].shape_at(offset), normal);
    let side = |slot: &Slot, arm| Side {
        velocity: slot.travel(seconds) / seconds + slot.taken_velocity,
        turning: -(slot.spin + slot.taken_spin),
        arm: if options.angular_response { arm } else { Vec2::ZERO },
        inverse_mass: slot.profile.inverse_weight(),
        inverse_inertia: slot.profile.inverse_weight() / slot.profile.footprint.inertia(),
    };
    let sides = [side(pair[0], point), side(pair[1], point - offset)];
    let mobility = |direction: Vec2| -> f32 {
        let lever = |side: &Side| side.arm.perp_dot(direction);
        sides.iter().map(|it| it.inverse_mass + lever(it) * lever(it) * it.inverse_inertia).sum()
    };

    let closing = -Impulse::default().slip(&sides).dot(normal);
    if closing <= 0.0 {
        return false;
    }
    let head_on = (1.0 + options.restitution) * closing / mobility(normal);
    let (tangent, grip) = (normal.perp(), options.friction * head_on);
    let sliding = Impulse::along(&sides, normal, head_on).slip(&sides).dot(tangent);
    let sideways = (-sliding / mobility(tangent)).clamp(-grip, grip);

    let mut impulse = Impulse::along(&sides, normal * head_on + tangent * sideways, 1.0);
    let ceiling = options.max_spin_change;
    impulse.turning = impulse.turning.map(|change| change.clamp(-ceiling, ceiling));
    let part = impulse.harmless_part(&sides);
    for (index, (slot, sign)) in pair.into_iter().zip([-1.0, 1.0]).enumerate() {
        let velocity = impulse.linear * (sign * part * sides[index].inverse_mass);
        deliver(slot, velocity, -impulse.turning[index] * part, hooks);
    }
    true
}

/// Bounces an impulse body off the walls, which kept it from going the way `blocked`.
pub(crate) fn bounce(
    slot: &mut Slot,
    blocked: Vec2,
    options: &Options,
    hooks: &mut (impl Hooks + ?Sized),
) {
    if blocked.length_squared() > SKIN * SKIN {
        let into_wall = blocked.normalize();
        let closing = (slot.velocity + slot.taken_velocity).dot(into_wall).max(0.0);
        deliver(slot, into_wall * (-(1.0 + options.restitution) * closing), 0.0, hooks);
    }
}

fn deliver(slot: &mut Slot, velocity: Vec2, spin: f32, hooks: &mut (impl Hooks + ?Sized)) {
    let takes_impulses = slot.profile.resolution == Resolution::Impulse && !slot.profile.immovable;
    if !takes_impulses || (velocity == Vec2::ZERO && spin == 0.0) {
        return;
    }
    if hooks.impulse(slot.id, velocity, spin) {
        slot.taken_velocity += velocity;
        slot.taken_spin += spin;
    } else {
        slot.velocity = (slot.velocity + velocity).map(|it| it.clamp(-MAX_RATE, MAX_RATE));
        slot.spin = (slot.spin + spin).clamp(-MAX_RATE, MAX_RATE);
    }
}

/// The middle of the stretch along which the two shapes face each other.
fn contact_point(a: &Shape, b: &Shape, normal: Vec2) -> Vec2 {
    let tangent = normal.perp();
    let front = |shape: &Shape, direction: Vec2| {
        let hull = Hull::of(shape);
        let corners = hull.corners().iter();
        let reach = corners.clone().map(|it| it.dot(direction)).fold(f32::MIN, f32::max);
        let (low, high) = (corners.filter(|it| it.dot(direction) >= reach - CORNER_RADIUS))
            .map(|it| it.dot(tangent))
            .fold((f32::MAX, f32::MIN), |(low, high), it| (low.min(it), high.max(it)));
        let radius = if let Shape::Circle { radius, .. } = shape { *radius } else { 0.0 };
        (reach + radius, low, high)
    };
    let ((a_reach, a_low, a_high), (b_reach, b_low, b_high)) =
        (front(a, normal), front(b, -normal));
    normal * ((a_reach - b_reach) / 2.0) + tangent * ((a_low.max(b_low) + a_high.min(b_high)) / 2.0)
}
