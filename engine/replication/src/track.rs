//! When a mover needs a new segment.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use zoned_wire::{Layout, Quantizer, SegmentCode, Space};

use crate::changes::Parts;

/// An entity that has come to rest is put right if it is off by this share of the tolerance.
const RESTING_SHARE: f64 = 1.0 / 16.0;

/// An archetype's layout, with its motion worked out for one zone.
pub(crate) struct Rules {
    pub(crate) layout: Arc<Layout>,
    pub(crate) quantizer: Quantizer,
    tick_s: f64,
    tolerance_squared: f64,
    /// A longer step in one tick is a teleport.
    max_step_squared: f64,
    heartbeat_ticks: u32,
}

/// The segment that an entity's observers have.
#[derive(Clone, Copy, Default)]
pub(crate) struct Track {
    pub(crate) code: SegmentCode,
    /// The low bits of its first tick. The heartbeat renews a moving one long before they wrap.
    start: u32,
}

impl Rules {
    pub(crate) fn new(layout: Arc<Layout>, space: &Space) -> Self {
        let (motion, tick_s) = (layout.motion(), f64::from(space.tick_ms) / 1000.0);
        Self {
            quantizer: Quantizer::new(space, motion),
            tick_s,
            tolerance_squared: motion.map_or(0.0, |it| f64::from(it.tolerance).powi(2)),
            max_step_squared: motion.map_or(0.0, |it| (it.max_speed * tick_s).powi(2)),
            heartbeat_ticks: motion.map_or(0, |it| it.heartbeat_ms / space.tick_ms),
            layout,
        }
    }

    /// All that can change about an entity of the archetype.
    pub(crate) fn parts(&self) -> Parts {
        Parts { segment: self.quantizer.has_motion(), groups: self.layout.public_groups() }
    }
}

impl Track {
    pub(crate) fn resting(rules: &Rules, at: Vec3) -> Self {
        let origin = rules.quantizer.encode_position(at);
        Self { code: SegmentCode { origin, velocity: [0; 3] }, start: 0 }
    }

    /// A resting segment is as good as new, however long it has lasted.
    #[inline]
    pub(crate) fn age(&self, tick: u64) -> u32 {
        if self.code.is_at_rest() { 0 } else { (tick as u32).wrapping_sub(self.start) }
    }

    /// Follows one tick's step, and says whether that took a new segment. It judges by drift, never
    /// by a change of velocity, which the rounding of floats causes all the time.
    #[inline]
    pub(crate) fn follow(&mut self, rules: &Rules, from: Vec3, to: Vec3, tick: u64) -> bool {
        let (by, age) = (&rules.quantizer, self.age(tick));
        let way = by.decode_velocity(self.code.velocity) * (f64::from(age) * rules.tick_s);
        let drift = (by.decode_position(self.code.origin) + way).distance_squared(to.as_dvec3());
        let step = to.as_dvec3() - from.as_dvec3();
        let is_teleport = step.length_squared() > rules.max_step_squared;
        let is_due = if from == to {
            !self.code.is_at_rest() || drift > rules.tolerance_squared * RESTING_SHARE.powi(2)
        } else {
            drift > rules.tolerance_squared || is_teleport || age >= rules.heartbeat_ticks.max(1)
        };
        is_due
            && self.renew(by, to, if is_teleport { DVec3::ZERO } else { step / rules.tick_s }, tick)
    }

    fn renew(&mut self, by: &Quantizer, at: Vec3, velocity: DVec3, tick: u64) -> bool {
        let code =
            SegmentCode { origin: by.encode_position(at), velocity: by.encode_velocity(velocity) };
        let before = std::mem::replace(self, Self { code, start: tick as u32 });
        code != before.code || !code.is_at_rest()
    }
}
