use glam::Vec2;

use crate::Hooks;
use crate::links::Links;
use crate::member::{Member, parting_direction};
use crate::pairing::Pair;
use crate::slot::Slot;
use crate::surroundings::Surroundings;
use crate::tolerances::TOUCHING;
use crate::walls::Walls;

/// Rounds of pushing. The overlap left in a pile is in inverse proportion to their number.
const ROUNDS: usize = 14;

/// Links overshoot by this factor, which carries pressure through a pile in far fewer rounds.
/// Nearer to 2, the pile rings.
const GAIN: f32 = 1.7;

/// The last rounds do not overshoot, so that they leave no gaps. Nor does the first, which thus
/// settles a lone pair.
const CLOSING_ROUNDS: usize = 2;

/// Packed circles have three pairs each. A heap with more than this gets fewer rounds, as it will
/// not settle in one tick anyway.
const PAIRS_PER_BODY: usize = 5;

/// Centres nearer than this give no direction.
const SAME_SPOT: f32 = 1e-6;

/// Pushes overlapping bodies apart, one pair after another, in rounds.
///
/// A link pushes along a fixed normal, which makes a round cheap and keeps a body under pressure
/// from squirting out sideways.
///
/// It keeps nothing from tick to tick. Pairs are taken in the order of their ids, which does not
/// change as they move, so a pile under steady pressure repeats its pushes and comes to rest.
#[derive(Debug, Default)]
pub(crate) struct Solver {
    /// Pairs of circles in the open, which need no sweep.
    links: Links,
    /// Pairs of circles near an obstacle, and the overlap that each may keep.
    walled: Vec<(Pair, f32)>,
    /// The same for pairs with a box.
    boxed: Vec<(Pair, f32)>,
    surroundings: Surroundings,
}

impl Solver {
    pub(crate) fn clear(&mut self, member_count: usize) {
        self.links.clear(member_count);
        self.walled.clear();
        self.boxed.clear();
        self.surroundings.clear(member_count);
    }

    /// Asks for `pair` to overlap by no more than `kept`.
    #[inline(always)]
    pub(crate) fn add(&mut self, pair: Pair, [a, b]: [&Member; 2], offset: Vec2, kept: f32) {
        if a.inverse_weight + b.inverse_weight == 0.0 {
            return;
        }
        let is_plain =
            |it: &Member| it.is_circle & (it.is_in_the_open | (it.inverse_weight == 0.0));
        if is_plain(a) & is_plain(b) {
            let distance = a.radius + b.radius - kept;
            let length = offset.length_squared().sqrt();
            let normal = if length < SAME_SPOT {
                parting_direction(pair[1])
            } else {
                offset * length.recip()
            };
            self.links.add(pair, normal, distance, share(a, b));
        } else if a.is_circle & b.is_circle {
            self.walled.push((pair, kept));
        } else {
            self.boxed.push((pair, kept));
        }
    }

    /// Moves `positions`. Those of members in the open are not swept, which the caller makes up
    /// for.
    pub(crate) fn run(
        &mut self,
        positions: &mut [Vec2],
        members: &[Member],
        slots: &[Slot],
        walls: &mut Walls<'_, impl Hooks + ?Sized>,
    ) {
        self.links.arrange();
        let pair_count = (self.links.len() + self.walled.len() + self.boxed.len()).max(1);
        let rounds = (ROUNDS * PAIRS_PER_BODY * members.len()).div_ceil(pair_count).min(ROUNDS);
        let mut slide = |index: usize, from, delta| {
            self.surroundings.slide(walls, (index, &slots[members[index].id.index()]), from, delta)
        };
        for round in 0..rounds {
            let overshoots = round > 0 && round + CLOSING_ROUNDS < rounds;
            self.links.relax(positions, if overshoots { GAIN } else { 1.0 });
            let mut any_swept = false;
            // A pile of boxes has no links to overshoot for it, so its pairs get two turns.
            for &(pair, kept) in self.boxed.iter().chain(&self.walled).chain(&self.boxed) {
                any_swept |= push_swept(pair, kept, positions, members, slots, &mut slide);
            }
            let may_stop = !any_swept && (round == 0 || self.links.len() == 0);
            if may_stop && !self.links.any_overlaps(positions, TOUCHING) {
                return;
            }
        }
    }
}

fn share(a: &Member, b: &Member) -> f32 {
    a.inverse_weight / (a.inverse_weight + b.inverse_weight)
}

/// Parts a pair through the wall sweep, and says whether it had to. A body that a wall holds
/// leaves its share to the other.
fn push_swept(
    pair: Pair,
    kept: f32,
    positions: &mut [Vec2],
    members: &[Member],
    slots: &[Slot],
    mut slide: impl FnMut(usize, Vec2, Vec2) -> Vec2,
) -> bool {
    let [a, b] = pair.map(|index| index as usize);
    let offset = positions[b] - positions[a];
    let reach = members[a].radius + members[b].radius - kept - TOUCHING;
    if offset.length_squared() >= reach * reach {
        return false;
    }
    let gap = members[a].separation(&members[b], offset, slots);
    let mut depth = -gap.distance - kept;
    if depth <= TOUCHING {
        return false;
    }
    let first_share = share(&members[a], &members[b]);
    for (index, share, sign) in [(a, first_share, -1.0), (b, 1.0, 1.0), (a, 1.0, -1.0)] {
        if depth > TOUCHING && members[index].inverse_weight > 0.0 {
            let (from, away) = (positions[index], gap.normal * sign);
            positions[index] = slide(index, from, away * depth * share);
            depth -= (positions[index] - from).dot(away);
        }
    }
    true
}
