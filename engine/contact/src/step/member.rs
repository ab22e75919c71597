use glam::Vec2;

use crate::bodies::Slot;
use crate::broad_phase::Pair;
use crate::geometry::TurnedBox;
use crate::{ALL, BodyId, Footprint, LayerMatrix, Presence, Resolution, Separation, Shape};

/// Radians between the directions in which bodies on the very same spot part.
const GOLDEN_ANGLE: f32 = 2.399_963;

/// Centres nearer than this give no direction.
const SAME_SPOT: f32 = 1e-6;

/// Who a member is, and how it is treated.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub(crate) id: BodyId,
    pub(crate) is_box: bool,
    pub(crate) is_substepped: bool,
    pub(crate) takes_impulses: bool,
}

/// What is read of a member for each of its pairs. Pairs come in no order of place, so their time
/// goes into waiting for memory unless this is small.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ball {
    pub(crate) position: Vec2,
    /// That of the smallest circle around the body.
    pub(crate) radius: f32,
    pub(crate) inverse_weight: f32,
}

/// The bodies that meet each other in a substep. Each list has one item for each, lowest id first.
#[derive(Debug, Default)]
pub(crate) struct Members {
    pub(crate) list: Vec<Member>,
    pub(crate) balls: Vec<Ball>,
    /// Empty if there is no box.
    boxes: Vec<TurnedBox>,
    /// Empty if all meet each other.
    filters: Vec<Filter>,
    common: Common,
    pub(crate) any_is_box: bool,
    pub(crate) any_takes_impulses: bool,
}

#[derive(Clone, Copy, Debug)]
struct Filter {
    presence: Presence,
    mask: u32,
}

/// What the filters of all members have in common, which shows whether any pair needs filtering.
#[derive(Debug)]
struct Common {
    /// The layers that any member is on.
    layers: u32,
    mask: u32,
    world_states: u32,
    /// The highest bottom and the lowest top.
    bottom: f32,
    top: f32,
}

impl Default for Common {
    fn default() -> Self {
        Self { layers: 0, mask: ALL, world_states: ALL, bottom: f32::MIN, top: f32::MAX }
    }
}

impl Filter {
    #[inline]
    fn of(slot: &Slot, layers: &LayerMatrix) -> Self {
        Self { presence: slot.presence(), mask: slot.mask(layers) }
    }
}

impl Members {
    pub(crate) fn clear(&mut self) {
        self.list.clear();
        self.balls.clear();
        self.boxes.clear();
        self.filters.clear();
        self.common = Common::default();
        self.any_is_box = false;
        self.any_takes_impulses = false;
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, slot: &Slot, position: Vec2, layers: &LayerMatrix) {
        let profile = &slot.profile;
        let member = Member {
            id: slot.id,
            is_box: matches!(profile.footprint, Footprint::Box { .. }),
            is_substepped: slot.is_substepped,
            takes_impulses: profile.resolution == Resolution::Impulse && !profile.immovable,
        };
        self.list.push(member);
        self.balls.push(Ball {
            position,
            radius: profile.footprint.outer_radius(),
            inverse_weight: profile.inverse_weight(),
        });
        self.any_is_box |= member.is_box;
        self.any_takes_impulses |= member.takes_impulses;

        let (Filter { presence, mask }, common) = (Filter::of(slot, layers), &mut self.common);
        common.layers |= presence.layer.bit();
        common.mask &= mask;
        common.world_states &= presence.world_states;
        if presence.heights.bottom() > common.bottom {
            common.bottom = presence.heights.bottom();
        }
        if presence.heights.top() < common.top {
            common.top = presence.heights.top();
        }
    }

    /// Fills the lists that are not always needed, once all members were added.
    pub(crate) fn finish(&mut self, slots: &[Slot], layers: &LayerMatrix) {
        let common = &self.common;
        let all_meet = common.layers & !common.mask == 0
            && common.world_states != 0
            && common.bottom < common.top;
        let slots = self.list.iter().map(|member| &slots[member.id.index()]);
        if !all_meet {
            self.filters.extend(slots.clone().map(|slot| Filter::of(slot, layers)));
        }
        if self.any_is_box {
            self.boxes.extend(slots.map(|slot| match slot.profile.footprint {
                Footprint::Box { half } => TurnedBox::new(half, slot.yaw),
                Footprint::Circle { .. } => TurnedBox::default(),
            }));
        }
    }

    #[inline]
    pub(crate) fn of(&self, pair: Pair) -> [&Member; 2] {
        [&self.list[pair[0] as usize], &self.list[pair[1] as usize]]
    }

    #[inline]
    pub(crate) fn balls_of(&self, pair: Pair) -> [Ball; 2] {
        [self.balls[pair[0] as usize], self.balls[pair[1] as usize]]
    }

    /// From the first one's centre to the second one's.
    #[inline]
    pub(crate) fn offset(&self, pair: Pair) -> Vec2 {
        let [a, b] = self.balls_of(pair);
        b.position - a.position
    }

    /// Whether each of the two is a box.
    #[inline(always)]
    pub(crate) fn are_boxes(&self, pair: Pair) -> [bool; 2] {
        if !self.any_is_box {
            return [false; 2];
        }
        let [a, b] = self.of(pair);
        [a.is_box, b.is_box]
    }

    /// Whether layers, world states and heights let the two meet.
    #[inline]
    pub(crate) fn meet(&self, pair: Pair) -> bool {
        if self.filters.is_empty() {
            return true;
        }
        let [a, b] = pair.map(|index| &self.filters[index as usize]);
        a.presence.is_met_by(&b.presence, b.mask) & (b.presence.layer.bit() & a.mask != 0)
    }

    /// The depth of the overlap if the second one's centre lies at `offset` from the first one's.
    #[inline(always)]
    pub(crate) fn depth(&self, pair: Pair, offset: Vec2) -> f32 {
        let [first, second] = pair.map(|index| index as usize);
        match self.are_boxes(pair) {
            [false, false] => self.ball_depth(pair, offset),
            [true, true] => -self.boxes[first].gap(&self.boxes[second], offset),
            _ => -self.separation(pair, offset).distance,
        }
    }

    /// The gap at such an `offset`, and the direction that takes the second one away.
    #[inline(always)]
    pub(crate) fn separation(&self, pair: Pair, offset: Vec2) -> Separation {
        let [first, second] = pair.map(|index| index as usize);
        let circle =
            |index: usize, centre| Shape::Circle { centre, radius: self.balls[index].radius };
        let found = match self.are_boxes(pair) {
            [false, false] => return self.ball_separation(pair, offset),
            [true, true] => self.boxes[first].separation(&self.boxes[second], offset),
            [true, false] => {
                self.boxes[first].at(Vec2::ZERO).separation_of(&circle(second, offset))
            }
            [false, true] => {
                circle(first, Vec2::ZERO).separation_of(&self.boxes[second].at(offset))
            }
        };
        if offset == Vec2::ZERO {
            return Separation { normal: parting_direction(self.list[second].id), ..found };
        }
        found
    }

    /// [`Members::depth`] as if both were round.
    #[inline(always)]
    fn ball_depth(&self, pair: Pair, offset: Vec2) -> f32 {
        let [a, b] = self.balls_of(pair);
        a.radius + b.radius - offset.length_squared().sqrt()
    }

    /// [`Members::separation`] as if both were round.
    #[inline(always)]
    fn ball_separation(&self, pair: Pair, offset: Vec2) -> Separation {
        let length = offset.length_squared().sqrt();
        let normal = if length < SAME_SPOT {
            parting_direction(self.of(pair)[1].id)
        } else {
            offset / length
        };
        Separation { distance: -self.ball_depth(pair, offset), normal }
    }
}

#[cold]
fn parting_direction(id: BodyId) -> Vec2 {
    let (sin, cos) = libm::sincosf(id.index() as f32 * GOLDEN_ANGLE);
    Vec2::new(cos, sin)
}
