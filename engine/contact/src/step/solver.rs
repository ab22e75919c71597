use fearless_simd::Level;
use glam::Vec2;

use super::constraints::{Batches, Constraint, NEVER};
use super::member::Members;
use super::planes::Planes;
use super::walls::Walls;
use crate::bodies::Slot;
use crate::tolerances::TOUCHING;
use crate::{Body, Hooks};

/// Rounds of pushing. The overlap left in a pile is in inverse proportion to their number.
const ROUNDS: usize = 14;

/// Constraints overshoot by this factor, which carries pressure through a pile in far fewer rounds.
/// Nearer to 2, the pile rings.
const GAIN: f32 = 1.7;

/// The last rounds do not overshoot, so that they leave no gaps. Nor does the first, which thus
/// settles a lone pair.
const CLOSING_ROUNDS: usize = 2;

/// Packed circles have three pairs each. A heap with more than this gets fewer rounds, as it will
/// not settle in one tick anyway.
const PAIRS_PER_BODY: usize = 5;

/// A body that takes more than this share of a push is too light to pass a wall's answer on.
const LIGHT_SHARE: f32 = 0.6;

/// Pushes overlapping bodies apart, one pair after another, in rounds. Circles, boxes and walls all
/// become the same kind of constraint.
///
/// A constraint pushes along a fixed normal, which makes a round cheap and keeps a body under
/// pressure from squirting out sideways.
///
/// It keeps nothing from tick to tick. Pairs are taken in the order of their ids, which does not
/// change as they move, so a pile under steady pressure repeats its pushes and comes to rest.
#[derive(Debug, Default)]
pub(crate) struct Solver {
    /// One for each pair, which the caller lists. [`Solver::run`] appends those of the walls.
    pub(crate) constraints: Vec<Constraint>,
    /// How far each member has been pushed, and after them the ground, which stays at zero.
    pushes: Vec<Vec2>,
    batches: Batches,
    waiting: Vec<Waiting>,
    planes: Planes,
    is_paired: Vec<bool>,
    /// The constraints of the overlapping pairs with a body near a wall.
    held: Vec<u32>,
    /// Those of the pairs in which a body near a wall is much the lighter.
    squeezed: Vec<u32>,
}

/// A pair with a box that does not overlap yet. Its constraint is held back until it does, since a
/// fixed normal would stop a body that only passes by a corner.
#[derive(Debug)]
struct Waiting {
    /// Its place among the constraints.
    index: u32,
    /// While this is met, the two are surely apart.
    bound: Constraint,
    /// The overlap that they may keep.
    kept: f32,
}

impl Solver {
    /// Lets each member near a wall know of it, if it has a pair.
    pub(crate) fn find_walls(
        &mut self,
        members: &Members,
        slots: &[Slot],
        walls: &mut Walls<'_, impl Hooks + ?Sized>,
    ) {
        self.planes.clear(members.list.len());
        if walls.obstacles.presences().is_empty() {
            return;
        }
        self.is_paired.clear();
        self.is_paired.resize(members.list.len(), false);
        for index in self.constraints.iter().flat_map(|it| it.pair) {
            self.is_paired[index as usize] = true;
        }
        for (index, (member, ball)) in members.list.iter().zip(&members.balls).enumerate() {
            let slot = &slots[member.id.index()];
            if !self.is_paired[index] || ball.inverse_weight == 0.0 {
                continue;
            }
            let shapes = walls.around(slot, ball.position, 2.0 * ball.radius);
            if !shapes.is_empty() {
                let body = Body::new(slot.profile.footprint, ball.position, slot.yaw);
                self.planes.add(index as u32, body, ball.radius, shapes);
            }
        }
    }

    /// How far to push each member, given each pair's depth. The pushes are yet to be swept.
    pub(crate) fn run(&mut self, level: Level, members: &Members, depths: &[f32]) -> &[Vec2] {
        let (member_count, pair_count) = (members.list.len(), self.constraints.len());
        self.pushes.clear();
        self.pushes.resize(member_count + 1, Vec2::ZERO);
        if pair_count == 0 {
            return &self.pushes;
        }
        self.hold_back_boxes(members, depths);
        self.list_held();
        self.constraints.extend_from_slice(self.planes.constraints());
        self.batches.arrange(&self.constraints, member_count as u32);

        let rounds = (ROUNDS * PAIRS_PER_BODY * member_count).div_ceil(pair_count).min(ROUNDS);
        for round in 0..rounds {
            let braced = if round == 0 { &self.held } else { &self.squeezed };
            for constraint in braced.iter().map(|&index| &self.constraints[index as usize]) {
                push_braced(constraint, members, &self.planes, &mut self.pushes);
            }
            let overshoots = round > 0 && round + CLOSING_ROUNDS < rounds;
            self.batches.relax(level, &mut self.pushes, if overshoots { GAIN } else { 1.0 });
            self.admit_boxes(members);
            self.planes.admit(&self.pushes, |place, plane| {
                self.constraints[pair_count + place] = *plane;
                self.batches.replace(pair_count + place, plane);
            });
            let overlaps = |it: &Constraint| it.overlap_after(&self.pushes) > TOUCHING;
            if round == 0 && !self.constraints.iter().any(overlaps) {
                return &self.pushes;
            }
        }
        for constraint in self.squeezed.iter().map(|&index| &self.constraints[index as usize]) {
            push_braced(constraint, members, &self.planes, &mut self.pushes);
        }
        &self.pushes
    }

    fn hold_back_boxes(&mut self, members: &Members, depths: &[f32]) {
        self.waiting.clear();
        if !members.any_is_box {
            return;
        }
        for (index, constraint) in self.constraints.iter_mut().enumerate() {
            if members.are_boxes(constraint.pair) != [false; 2]
                && constraint.overlap <= TOUCHING
                && constraint.overlap > NEVER
            {
                let kept = depths[index] - constraint.overlap;
                self.waiting.push(Waiting { index: index as u32, bound: *constraint, kept });
                constraint.overlap = NEVER;
            }
        }
    }

    /// Gives their constraints to the waiting pairs that have been pushed into each other.
    fn admit_boxes(&mut self, members: &Members) {
        let mut place = 0;
        while let Some(Waiting { index, bound, kept }) = self.waiting.get_mut(place) {
            if bound.overlap_after(&self.pushes) > TOUCHING {
                let parted =
                    self.pushes[bound.pair[1] as usize] - self.pushes[bound.pair[0] as usize];
                let gap = members.separation(bound.pair, members.offset(bound.pair) + parted);
                let overlap = -gap.distance - *kept;
                bound.normal = gap.normal;
                bound.overlap = overlap + parted.dot(gap.normal);
                if overlap > TOUCHING {
                    self.constraints[*index as usize] = *bound;
                    self.batches.replace(*index as usize, bound);
                    self.waiting.swap_remove(place);
                    continue;
                }
            }
            place += 1;
        }
    }

    fn list_held(&mut self) {
        self.held.clear();
        self.squeezed.clear();
        if self.planes.constraints().is_empty() {
            return;
        }
        for (index, constraint) in self.constraints.iter().enumerate() {
            let [first, second] = constraint.pair.map(|it| self.planes.holds(it));
            if (first | second) & (constraint.overlap > 0.0) {
                self.held.push(index as u32);
            }
            let share = constraint.share;
            if (first & (share > LIGHT_SHARE)) | (second & (1.0 - share > LIGHT_SHARE)) {
                self.squeezed.push(index as u32);
            }
        }
    }
}

/// Parts a pair near a wall. A body that the wall holds leaves its share to the other, which rounds
/// of plain pushes would achieve only by degrees, and hardly at all for a light body.
fn push_braced(constraint: &Constraint, members: &Members, planes: &Planes, pushes: &mut [Vec2]) {
    let Constraint { pair: [a, b], normal, share, .. } = *constraint;
    let mut overlap = constraint.overlap_after(pushes);
    let [first_moves, second_moves] =
        members.balls_of([a, b]).map(|it| f32::from(it.inverse_weight > 0.0));
    for (index, part, away) in
        [(a, share, -normal), (b, second_moves, normal), (a, first_moves, -normal)]
    {
        if overlap <= TOUCHING {
            return;
        }
        let from = pushes[index as usize];
        let to = planes.clip(index, from + away * (overlap * part));
        pushes[index as usize] = to;
        overlap -= (to - from).dot(away);
    }
}
