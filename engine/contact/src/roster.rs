use crate::Resolution;
use crate::slot::Slot;
use crate::strips::{Disc, Strips};
use crate::tolerances::{MAX_STRIDE_RADII, MAX_STRIDES};

/// How far from its start a fast body disturbs others, in multiples of its travel: its own way,
/// and as much again for those that it shoves.
const WAKE: f32 = 2.0;

/// Decides who moves in which stride of a step.
///
/// A body that could skip past another in one move is fast. It and the bodies around it are
/// hurried: they move a part of their way in each stride. All others move once, in the last, so
/// one fast body does not multiply the cost of the whole zone.
#[derive(Debug, Default)]
pub(crate) struct Roster {
    /// The slots of all bodies, in order.
    pub(crate) everyone: Vec<u32>,
    /// The slots of the hurried bodies, in order.
    pub(crate) hurried: Vec<u32>,
    /// The slots of the soft and impulse bodies, in order.
    pub(crate) resolved: Vec<u32>,
    pub(crate) strides: u32,
    wakes: Vec<Disc>,
    strips: Strips,
}

impl Roster {
    pub(crate) fn clear(&mut self) {
        self.everyone.clear();
        self.hurried.clear();
        self.resolved.clear();
        self.wakes.clear();
        self.strides = 1;
    }

    #[inline]
    pub(crate) fn add(&mut self, slot: &mut Slot, seconds: f32) {
        let (index, footprint) = (slot.id.index() as u32, slot.profile.footprint);
        let (travel, stride) = (slot.travel(seconds), MAX_STRIDE_RADII * footprint.inner_radius());
        self.everyone.push(index);
        if slot.profile.resolution != Resolution::Hard {
            self.resolved.push(index);
        }
        slot.is_hurried = false;
        if slot.meets_bodies() && travel.length_squared() > stride * stride {
            let distance = travel.length();
            self.strides = self.strides.max(((distance / stride).ceil() as u32).min(MAX_STRIDES));
            let radius = 2.0 * footprint.outer_radius() + WAKE * distance;
            self.wakes.push(Disc { centre: slot.position, radius, index });
        }
    }

    /// Marks the hurried bodies, once all were added.
    pub(crate) fn finish(&mut self, slots: &mut [Slot], seconds: f32) {
        if self.wakes.is_empty() {
            return;
        }
        self.strips.rebuild(&self.wakes);
        for &index in &self.everyone {
            let slot = &mut slots[index as usize];
            let radius = slot.profile.footprint.outer_radius() + slot.travel(seconds).length();
            let own = Disc { centre: slot.position, radius, index };
            slot.is_hurried =
                slot.meets_bodies() && self.strips.near(own.bounds()).any(|it| it.touches(&own));
            self.hurried.extend(slot.is_hurried.then_some(index));
        }
    }
}
