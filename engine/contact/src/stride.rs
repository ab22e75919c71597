use glam::Vec2;

use crate::member::Member;
use crate::pairing::{Pair, Pairing};
use crate::slot::Slot;
use crate::solver::Solver;
use crate::strips::Disc;
use crate::tolerances::{PARTED, TOUCHING};
use crate::touches::{Sighting, Touches};
use crate::walls::{Walls, in_range};
use crate::{Hooks, Options, Resolution, impulse, rewind};

/// What holds for all the strides of a step.
pub(crate) struct Tick<'a, H: ?Sized> {
    pub(crate) slots: &'a mut [Slot],
    pub(crate) walls: Walls<'a, H>,
    pub(crate) touches: &'a mut Touches,
    pub(crate) options: &'a Options,
    pub(crate) seconds: f32,
    pub(crate) strides: u32,
}

/// One pass of walking and contact. Its lists have one item for each member, lowest id first.
#[derive(Debug, Default)]
pub(crate) struct Stride {
    members: Vec<Member>,
    starts: Vec<Vec2>,
    positions: Vec<Vec2>,
    discs: Vec<Disc>,
    pairing: Pairing,
    /// For each pair, before any push.
    depths: Vec<f32>,
    solver: Solver,
}

/// How much of an overlap one stride removes.
#[derive(Clone, Copy)]
struct Firmness {
    fresh: f32,
    lasting: f32,
    limit: f32,
}

impl Firmness {
    /// So that `strides` in a row add up to what the options ask of a tick.
    fn new(options: &Options, strides: u32) -> Self {
        let spread = |part: f32| 1.0 - libm::powf(1.0 - part, (strides as f32).recip());
        let limit = if options.max_separation > 0.0 { options.max_separation } else { f32::MAX };
        Self {
            fresh: spread(options.push_out_fraction),
            lasting: spread(options.push_out_fraction * (1.0 - options.damping)),
            limit: limit / strides as f32,
        }
    }
}

impl Stride {
    /// Moves the bodies in the slots `movers` through the wall sweep, and lists the members.
    pub(crate) fn walk<H: Hooks + ?Sized>(&mut self, tick: &mut Tick<'_, H>, movers: &[u32]) {
        self.members.clear();
        self.starts.clear();
        self.positions.clear();
        self.discs.clear();
        let Tick { options, walls, seconds, .. } = tick;
        let margin = options.broadphase_inflation.max(PARTED) / 2.0;
        let (ticks_ahead, part) =
            (options.velocity_inflation_seconds / *seconds, (tick.strides as f32).recip());
        for &index in movers {
            let slot = &mut tick.slots[index as usize];
            let (start, travel) = (slot.position, slot.travel(*seconds));
            let delta = if slot.is_hurried { travel * part } else { travel };
            let end = walls.slide(slot, start, delta);
            slot.position = end;
            if slot.profile.resolution != Resolution::Hard {
                let unpushed = slot.unpushed;
                slot.unpushed =
                    if unpushed == start { end } else { walls.slide(slot, unpushed, delta) };
                impulse::bounce(slot, start + delta - end, options, walls.hooks);
            }
            let is_in_the_open = walls.is_in_the_open(slot);
            if !slot.meets_bodies() {
                continue;
            }
            let member = Member::new(slot, walls.layers, is_in_the_open);
            let mut radius = member.radius + margin;
            if ticks_ahead > 0.0 {
                radius += travel.length() * ticks_ahead;
            }
            if options.swept {
                radius += start.distance(end);
            }
            self.discs.push(Disc { centre: end, radius, index: self.members.len() as u32 });
            self.members.push(member);
            self.starts.push(start);
            self.positions.push(end);
        }
    }

    /// Finds the pairs to check, and says whether all fitted in `budget`. If not, and there is a
    /// `cursor` (a pair of slots), they are taken from there on and the cursor moves past them.
    pub(crate) fn pair(
        &mut self,
        hooks: &(impl Hooks + ?Sized),
        budget: usize,
        cursor: Option<&mut Pair>,
    ) -> bool {
        let members = &self.members;
        let allowed = |pair: Pair| {
            let [a, b] = pair.map(|index| &members[index as usize]);
            a.meets(b) && hooks.may_touch(a.id, b.id)
        };
        let is_complete = self.pairing.find(&self.discs, budget, allowed);
        if let Some(cursor) = cursor.filter(|_| !is_complete) {
            let slot_of = |member: &Member| member.id.index() as u32;
            let [a, b] = cursor.map(|slot| members.partition_point(|it| slot_of(it) < slot));
            let is_there = members.get(a).is_some_and(|it| slot_of(it) == cursor[0]);
            let start = [a as u32, if is_there { b as u32 } else { 0 }];
            let next = self.pairing.take_turn(&self.discs, budget, start, allowed);
            if next != start {
                *cursor = next.map(|index| slot_of(&members[index as usize]));
            }
        }
        is_complete
    }

    pub(crate) fn checks(&self) -> usize {
        self.pairing.pairs.len()
    }

    /// Parts the pairs, and notes which of them touch.
    pub(crate) fn resolve<H: Hooks + ?Sized>(&mut self, tick: &mut Tick<'_, H>) {
        if tick.options.swept && !tick.options.is_sensor() {
            self.rewind(tick);
        }
        self.measure(tick);
        self.solver.run(&mut self.positions, &self.members, tick.slots, &mut tick.walls);
        self.commit(tick);
        self.sight(tick);
    }

    fn rewind<H: Hooks + ?Sized>(&mut self, tick: &mut Tick<'_, H>) {
        for pair in &self.pairing.pairs {
            let [a, b] = pair.map(|index| index as usize);
            let (starts, ends) = (&self.starts, &mut self.positions);
            let depth = |offset| self.members[a].depth(&self.members[b], offset, tick.slots);
            let (from, to) = (starts[b] - starts[a], ends[b] - ends[a]);
            let Some(part) = rewind::meeting(from, to, tick.options, depth) else { continue };
            let back = |index: usize| (starts[index] - ends[index]) * (1.0 - part);
            for (index, own, other, others) in [(a, back(a), b, back(b)), (b, back(b), a, back(a))]
            {
                if self.members[index].inverse_weight > 0.0 {
                    // An immovable body goes on, and carries the other along.
                    let is_carried = self.members[other].inverse_weight == 0.0;
                    let delta = if is_carried { own - others } else { own };
                    let slot = &tick.slots[self.members[index].id.index()];
                    ends[index] = tick.walls.slide(slot, ends[index], delta);
                }
            }
        }
    }

    /// Takes each pair's depth, exchanges impulses, and tells the solver what overlap may remain.
    fn measure<H: Hooks + ?Sized>(&mut self, tick: &mut Tick<'_, H>) {
        let options = tick.options;
        let firmness = [1, tick.strides].map(|strides| Firmness::new(options, strides));
        self.depths.resize(self.pairing.pairs.len(), 0.0);
        let (members, positions) = (&self.members[..], &self.positions[..self.members.len()]);
        self.solver.clear(self.members.len());
        let is_rigid = options.push_out_fraction == 1.0
            && [options.damping, options.max_separation, options.restitution] == [0.0; 3];
        for (&pair, noted) in self.pairing.pairs.iter().zip(&mut self.depths) {
            let [first, second] = pair.map(|index| index as usize);
            let (a, b) = (&members[first], &members[second]);
            let offset = positions[second] - positions[first];
            let depth = a.depth(b, offset, tick.slots);
            *noted = depth;
            let has_impulse = a.takes_impulses | b.takes_impulses;
            if is_rigid && !has_impulse {
                self.solver.add(pair, [a, b], offset, options.slop);
                continue;
            } else if options.is_sensor() {
                continue;
            }

            let firmness = firmness[usize::from(a.is_hurried & b.is_hurried)];
            let is_damped = options.damping > 0.0 && tick.touches.contains([a.id, b.id]);
            let part = if is_damped { firmness.lasting } else { firmness.fresh };
            let excess = (depth - options.slop).max(0.0);
            let mut parting = excess * part;
            if (has_impulse || options.restitution > 0.0) && depth > 0.0 {
                let normal = a.separation(b, offset, tick.slots).normal;
                if has_impulse {
                    let slots = tick.slots.get_disjoint_mut([a.id.index(), b.id.index()]);
                    let slots = slots.expect("a pair is two bodies");
                    impulse::collide(
                        slots,
                        offset,
                        normal,
                        tick.seconds,
                        options,
                        tick.walls.hooks,
                    );
                } else {
                    let closed = (self.starts[second] - self.starts[first] - offset).dot(normal);
                    parting += options.restitution * closed.max(0.0);
                }
            }
            self.solver.add(
                pair,
                [a, b],
                offset,
                options.slop + excess - parting.min(firmness.limit),
            );
        }
    }

    /// Moves the bodies to where contact left them.
    fn commit<H: Hooks + ?Sized>(&mut self, tick: &mut Tick<'_, H>) {
        let least = tick.options.min_correction;
        for (index, member) in self.members.iter().enumerate() {
            let (start, walked) = (self.starts[index], self.discs[index].centre);
            let end = &mut self.positions[index];
            let slot = &mut tick.slots[member.id.index()];
            let push = *end - walked;
            if member.is_in_the_open && push.length_squared() > member.radius * member.radius {
                *end = tick.walls.slide(slot, walked, push);
            }
            if (end.distance_squared(start) < least * least) & (push != Vec2::ZERO) {
                *end = start;
            }
            slot.position = in_range(*end);
        }
    }

    fn sight<H: ?Sized>(&self, tick: &mut Tick<'_, H>) {
        let sightings = &mut tick.touches.sightings;
        let (members, positions) = (&self.members[..], &self.positions[..self.members.len()]);
        for (pair, &before) in self.pairing.pairs.iter().zip(&self.depths) {
            let [first, second] = pair.map(|index| index as usize);
            let (a, b) = (&members[first], &members[second]);
            let after = a.depth(b, positions[second] - positions[first], tick.slots);
            let depth = if before > after { before } else { after };
            let may_begin = (before > 0.0) | ((after > before) & (after > -TOUCHING));
            // Pushed and then kept or not, because a branch here is unpredictable.
            let count = sightings.len() + usize::from(depth > -PARTED);
            sightings.push(Sighting { ids: [a.id, b.id], depth, may_begin });
            sightings.truncate(count);
        }
    }
}
