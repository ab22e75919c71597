use glam::Vec2;

use crate::slot::Slot;
use crate::{BodyId, Footprint, LayerMatrix, Presence, Resolution, Separation};

/// Radians between the directions in which bodies on the very same spot part.
const GOLDEN_ANGLE: f32 = 2.399_963;

/// What a stride reads of a body for each of its pairs, packed closer than in its slot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub(crate) id: BodyId,
    pub(crate) radius: f32,
    pub(crate) inverse_weight: f32,
    pub(crate) is_circle: bool,
    pub(crate) is_in_the_open: bool,
    pub(crate) is_hurried: bool,
    pub(crate) takes_impulses: bool,
    presence: Presence,
    mask: u32,
}

impl Member {
    #[inline]
    pub(crate) fn new(slot: &Slot, layers: &LayerMatrix, is_in_the_open: bool) -> Self {
        let profile = &slot.profile;
        Self {
            id: slot.id,
            radius: profile.footprint.outer_radius(),
            inverse_weight: profile.inverse_weight(),
            is_circle: matches!(profile.footprint, Footprint::Circle { .. }),
            is_in_the_open,
            is_hurried: slot.is_hurried,
            takes_impulses: profile.resolution == Resolution::Impulse && !profile.immovable,
            presence: slot.presence(),
            mask: profile.mask & layers.row(profile.layer),
        }
    }

    #[inline]
    pub(crate) fn meets(&self, other: &Self) -> bool {
        self.presence.is_met_by(&other.presence, other.mask)
            & (other.presence.layer.bit() & self.mask != 0)
    }

    /// The depth of the overlap with `other`, whose centre lies at `offset` from this one's.
    #[inline]
    pub(crate) fn depth(&self, other: &Self, offset: Vec2, slots: &[Slot]) -> f32 {
        if self.is_circle & other.is_circle {
            self.radius + other.radius - offset.length_squared().sqrt()
        } else {
            -self.separation(other, offset, slots).distance
        }
    }

    /// The gap to `other` at `offset`, and the direction that takes `other` away.
    #[inline]
    pub(crate) fn separation(&self, other: &Self, offset: Vec2, slots: &[Slot]) -> Separation {
        let length = offset.length_squared().sqrt();
        if self.is_circle && other.is_circle && length > 0.0 {
            let distance = length - self.radius - other.radius;
            return Separation { distance, normal: offset / length };
        }
        let [a, b] = [self, other].map(|member| &slots[member.id.index()]);
        let mut found = a.shape_at(Vec2::ZERO).separation_of(&b.shape_at(offset));
        if offset == Vec2::ZERO {
            found.normal = parting_direction(other.id.index() as u32);
        }
        found
    }
}

#[cold]
pub(crate) fn parting_direction(index: u32) -> Vec2 {
    let (sin, cos) = libm::sincosf(index as f32 * GOLDEN_ANGLE);
    Vec2::new(cos, sin)
}
