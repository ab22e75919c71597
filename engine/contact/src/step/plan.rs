use crate::Resolution;
use crate::bodies::Slot;
use crate::broad_phase::{Disc, Strips};
use crate::tolerances::{MAX_SUBSTEP_RADII, MAX_SUBSTEPS};

/// How far from its start a fast body disturbs others, in multiples of its travel: its own way,
/// and as much again for those that it shoves.
const WAKE: f32 = 2.0;

/// Decides who moves in which substep of a step.
///
/// A body that could skip past another in one move is fast. It and the bodies around it are
/// substepped: they move a part of their way in each substep. All others move once, in the last, so
/// one fast body does not multiply the cost of the whole zone.
#[derive(Debug, Default)]
pub(crate) struct SubstepPlan {
    /// The slots of all bodies, in order.
    pub(crate) everyone: Vec<u32>,
    /// The slots of the substepped bodies, in order.
    pub(crate) substepped: Vec<u32>,
    /// The slots of the soft and impulse bodies, in order.
    pub(crate) resolved: Vec<u32>,
    pub(crate) substeps: u32,
    wakes: Vec<Disc>,
    strips: Strips,
}

impl SubstepPlan {
    pub(crate) fn clear(&mut self) {
        self.everyone.clear();
        self.substepped.clear();
        self.resolved.clear();
        self.wakes.clear();
        self.substeps = 1;
    }

    #[inline]
    pub(crate) fn add(&mut self, slot: &mut Slot, seconds: f32) {
        let (index, footprint) = (slot.id.index() as u32, slot.profile.footprint);
        let (travel, limit) = (slot.travel(seconds), MAX_SUBSTEP_RADII * footprint.inner_radius());
        self.everyone.push(index);
        if slot.profile.resolution != Resolution::Hard {
            self.resolved.push(index);
        }
        slot.is_substepped = false;
        if slot.meets_bodies() && travel.length_squared() > limit * limit {
            let distance = travel.length();
            self.substeps = self.substeps.max(((distance / limit).ceil() as u32).min(MAX_SUBSTEPS));
            let radius = 2.0 * footprint.outer_radius() + WAKE * distance;
            self.wakes.push(Disc { centre: slot.position, radius, index });
        }
    }

    /// Marks the substepped bodies, once all were added.
    pub(crate) fn finish(&mut self, slots: &mut [Slot], seconds: f32) {
        if self.wakes.is_empty() {
            return;
        }
        self.strips.rebuild(&self.wakes);
        self.strips.prepare_search();
        for &index in &self.everyone {
            let slot = &mut slots[index as usize];
            let radius = slot.profile.footprint.outer_radius() + slot.travel(seconds).length();
            let own = Disc { centre: slot.position, radius, index };
            slot.is_substepped =
                slot.meets_bodies() && self.strips.near(own.bounds()).any(|it| it.touches(&own));
            if slot.is_substepped {
                self.substepped.push(index);
            }
        }
    }
}
