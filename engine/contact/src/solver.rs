use glam::Vec2;

use crate::Hooks;
use crate::buckets::Buckets;
use crate::member::{Member, parting_direction};
use crate::pairing::Pair;
use crate::slot::Slot;
use crate::tolerances::TOUCHING;
use crate::walls::Walls;

/// Rounds of pushing, in spells, each of which picks anew the links to work on. The overlap left in
/// a pile is in inverse proportion to the total.
const SPELLS: [usize; 3] = [3, 9, 12];

/// A link with a wider gap sits a spell out.
const NEARLY_TOUCHING: f32 = 0.1;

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
    links: Vec<Link>,
    active: Vec<Link>,
    /// Pairs with a box or near an obstacle, and the overlap that each may keep.
    awkward: Vec<(Pair, f32)>,
    /// For each body, how many links in a row depend on each other up to it.
    levels: Vec<u32>,
    buckets: Buckets,
}

#[derive(Clone, Copy, Debug, Default)]
struct Link {
    pair: Pair,
    /// From the first body to the second, as they stood before any push.
    normal: Vec2,
    /// The distance between the centres, along the normal, at which pushing stops.
    distance: f32,
    /// The part of a push that the first body takes.
    share: f32,
    level: u32,
}

impl Solver {
    pub(crate) fn clear(&mut self, member_count: usize) {
        self.active.clear();
        self.awkward.clear();
        self.levels.clear();
        self.levels.resize(member_count, 0);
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
            let [first, second] = pair.map(|index| index as usize);
            let level = self.levels[first].max(self.levels[second]);
            (self.levels[first], self.levels[second]) = (level + 1, level + 1);
            let distance = a.radius + b.radius - kept;
            let length = offset.length_squared().sqrt();
            let normal = if length < SAME_SPOT {
                parting_direction(pair[1])
            } else {
                offset * length.recip()
            };
            self.active.push(Link { pair, normal, distance, share: share(a, b), level });
        } else {
            self.awkward.push((pair, kept));
        }
    }

    /// Moves `positions`. Those of members in the open are not swept, which the caller makes up for.
    pub(crate) fn run(
        &mut self,
        positions: &mut [Vec2],
        members: &[Member],
        slots: &[Slot],
        walls: &mut Walls<'_, impl Hooks + ?Sized>,
    ) {
        // Links of one level share no body, so the processor can work on several at once. The
        // result is that of the order they were added in.
        let level_count = self.levels.iter().max().map_or(0, |&level| level as usize);
        self.buckets.sort(&self.active, &mut self.links, level_count, |link| link.level as usize);

        let pair_count = (self.links.len() + self.awkward.len()).max(1);
        let mut rounds_left =
            (SPELLS.iter().sum::<usize>() * PAIRS_PER_BODY * members.len()).div_ceil(pair_count);
        for rounds in SPELLS {
            let mut is_needed = self.focus(positions);
            for _ in 0..rounds.min(rounds_left) {
                relax(&self.active, positions);
                let mut awkward_moved = false;
                for &(pair, kept) in &self.awkward {
                    awkward_moved |= push_swept(pair, kept, positions, members, slots, walls);
                }
                is_needed |= awkward_moved && !self.active.is_empty();
                if !is_needed && !awkward_moved {
                    return;
                }
            }
            rounds_left = rounds_left.saturating_sub(rounds);
        }
    }

    /// Picks the links that push, or are about to, and says whether any overlaps.
    fn focus(&mut self, positions: &[Vec2]) -> bool {
        self.active.resize(self.links.len(), Link::default());
        let (mut count, mut any_overlaps) = (0, false);
        for link in &self.links {
            let [a, b] = link.pair.map(|index| positions[index as usize]);
            let depth = link.distance - (b - a).dot(link.normal);
            self.active[count] = *link;
            count += usize::from(depth > -NEARLY_TOUCHING);
            any_overlaps |= depth > TOUCHING;
        }
        self.active.truncate(count);
        any_overlaps
    }
}

fn share(a: &Member, b: &Member) -> f32 {
    a.inverse_weight / (a.inverse_weight + b.inverse_weight)
}

fn relax(links: &[Link], positions: &mut [Vec2]) {
    for link in links {
        let [a, b] = link.pair.map(|index| index as usize);
        let (from, to) = (positions[a], positions[b]);
        let depth = link.distance - (to - from).dot(link.normal);
        let push = link.normal * if depth > 0.0 { depth } else { 0.0 };
        positions[a] = from - push * link.share;
        positions[b] = to + push * (1.0 - link.share);
    }
}

/// Parts a pair through the wall sweep, and says whether it had to. A body that a wall holds
/// leaves its share to the other.
fn push_swept(
    pair: Pair,
    kept: f32,
    positions: &mut [Vec2],
    members: &[Member],
    slots: &[Slot],
    walls: &mut Walls<'_, impl Hooks + ?Sized>,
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
        let member = &members[index];
        if depth > TOUCHING && member.inverse_weight > 0.0 {
            let (from, away) = (positions[index], gap.normal * sign);
            positions[index] = walls.slide(&slots[member.id.index()], from, away * depth * share);
            depth -= (positions[index] - from).dot(away);
        }
    }
    true
}
