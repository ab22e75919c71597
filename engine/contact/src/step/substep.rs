use fearless_simd::Level;
use glam::Vec2;

use super::constraints::{Constraint, NEVER};
use super::member::{Member, Members};
use super::solver::Solver;
use super::stiffness::Stiffness;
use super::touches::{Candidate, Touches};
use super::walls::Walls;
use super::{impulse, rewind};
use crate::bodies::Slot;
use crate::broad_phase::{Disc, Pair, Pairing};
use crate::tolerances::{PARTED, TOUCHING};
use crate::{BodyId, Hooks, Options, Resolution, Separation};

/// What holds for all the substeps of a step.
pub(crate) struct Tick<'a, H: ?Sized> {
    pub(crate) slots: &'a mut [Slot],
    pub(crate) walls: Walls<'a, H>,
    pub(crate) touches: &'a mut Touches,
    pub(crate) options: &'a Options,
    pub(crate) level: Level,
    pub(crate) seconds: f32,
    pub(crate) substeps: u32,
}

/// One pass of walking and contact. Its lists have one item for each member, lowest id first.
#[derive(Debug, Default)]
pub(crate) struct Substep {
    members: Members,
    starts: Vec<Vec2>,
    discs: Vec<Disc>,
    pairing: Pairing,
    /// For each pair, before any push.
    depths: Vec<f32>,
    solver: Solver,
    /// The pairs, in order, in which a body that impulses do not slow has struck in this step. It
    /// keeps closing, and would strike again in each substep.
    struck: Vec<[BodyId; 2]>,
}

impl Substep {
    pub(crate) fn begin_step(&mut self) {
        self.struck.clear();
    }

    /// Moves the bodies in the slots `movers` through the wall sweep, and lists the members.
    pub(crate) fn walk<H: Hooks + ?Sized>(&mut self, tick: &mut Tick<'_, H>, movers: &[u32]) {
        self.members.clear();
        self.starts.clear();
        self.discs.clear();
        let Tick { options, walls, seconds, .. } = tick;
        let margin = options.broadphase_inflation.max(PARTED) / 2.0;
        let (ticks_ahead, part) =
            (options.velocity_inflation_seconds / *seconds, (tick.substeps as f32).recip());
        for &index in movers {
            let slot = &mut tick.slots[index as usize];
            let (start, travel) = (slot.position, slot.travel(*seconds));
            let delta = if slot.is_substepped { travel * part } else { travel };
            let end = walls.slide(slot, start, delta);
            slot.position = end;
            if slot.profile.resolution != Resolution::Hard {
                let unpushed = slot.unpushed;
                slot.unpushed =
                    if unpushed == start { end } else { walls.slide(slot, unpushed, delta) };
                impulse::bounce(slot, start + delta - end, options, walls.hooks);
            }
            if !slot.meets_bodies() {
                continue;
            }
            let radius = slot.profile.footprint.outer_radius();
            let mut disc =
                Disc { centre: end, radius: radius + margin, index: self.starts.len() as u32 };
            // A crowd pushes a body back about as far as it walked. If that is beyond the margin,
            // the disc grows backward, to take in the neighbours that the body comes back among.
            if start.distance_squared(end) > margin * margin {
                let walked = start.distance(end);
                let growth = (walked - margin).min(radius);
                disc.centre += (start - end) * (growth / walked);
                disc.radius += growth;
            }
            if ticks_ahead > 0.0 {
                disc.radius += travel.length() * ticks_ahead;
            }
            if options.swept {
                disc.radius += start.distance(end);
            }
            self.discs.push(disc);
            self.members.add(slot, end, walls.layers);
            self.starts.push(start);
        }
        self.members.finish(tick.slots, walls.layers);
    }

    /// Finds the pairs to check, and says whether all fitted in `budget`. If not, and there is a
    /// `cursor` (a pair of slots), they are taken from there on and the cursor moves past them.
    pub(crate) fn pair<H: Hooks + ?Sized>(
        &mut self,
        tick: &Tick<'_, H>,
        budget: usize,
        cursor: Option<&mut Pair>,
    ) -> bool {
        let (members, hooks) = (&self.members.list, &*tick.walls.hooks);
        let allowed = |pair: Pair| {
            let [a, b] = self.members.of(pair);
            self.members.meet(pair) && hooks.may_touch(a.id, b.id)
        };
        let is_complete = self.pairing.find(tick.level, &self.discs, budget, allowed);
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
        self.measure(tick.options);
        if !tick.options.is_sensor() {
            if !tick.options.is_rigid() || self.members.any_takes_impulses {
                self.soften(tick);
            }
            self.push(tick);
        }
        self.sight(tick.touches);
    }

    fn rewind<H: Hooks + ?Sized>(&mut self, tick: &mut Tick<'_, H>) {
        for &pair in &self.pairing.pairs {
            let [a, b] = pair.map(|index| index as usize);
            let starts = &self.starts;
            let depth = |offset| self.members.depth(pair, offset);
            let (from, to) = (starts[b] - starts[a], self.members.offset(pair));
            let Some(part) = rewind::meeting(from, to, tick.options, depth) else { continue };
            let balls = &mut self.members.balls;
            let back = |index: usize| (starts[index] - balls[index].position) * (1.0 - part);
            for (index, own, other, others) in [(a, back(a), b, back(b)), (b, back(b), a, back(a))]
            {
                // An immovable body goes on, and carries the other along.
                let is_carried = balls[other].inverse_weight == 0.0;
                let ball = &mut balls[index];
                if ball.inverse_weight > 0.0 {
                    let delta = if is_carried { own - others } else { own };
                    let slot = &tick.slots[self.members.list[index].id.index()];
                    ball.position = tick.walls.slide(slot, ball.position, delta);
                }
            }
        }
    }

    /// Takes each pair's depth, and asks the solver to remove all of it beyond the slop.
    fn measure(&mut self, options: &Options) {
        self.depths.resize(self.pairing.pairs.len(), 0.0);
        self.solver.constraints.clear();
        let (members, slop) = (&self.members, options.slop);
        let pairs = self.pairing.pairs.iter().zip(&mut self.depths);
        self.solver.constraints.extend(pairs.map(|(&pair, depth)| {
            let [a, b] = members.balls_of(pair);
            let Separation { distance, normal } = members.separation(pair, b.position - a.position);
            *depth = -distance;
            let mobility = a.inverse_weight + b.inverse_weight;
            if mobility == 0.0 {
                return Constraint { pair, normal, overlap: NEVER, share: 0.5 };
            }
            Constraint { pair, normal, overlap: *depth - slop, share: a.inverse_weight / mobility }
        }));
    }

    /// Exchanges impulses, and changes how far pairs are to part as the options ask.
    fn soften<H: Hooks + ?Sized>(&mut self, tick: &mut Tick<'_, H>) {
        let options = tick.options;
        let stiffness = [1, tick.substeps].map(|substeps| Stiffness::new(options, substeps));
        for (constraint, &depth) in self.solver.constraints.iter_mut().zip(&self.depths) {
            if depth <= 0.0 || constraint.overlap == NEVER {
                continue;
            }
            let [a, b] = self.members.of(constraint.pair);
            let stiffness = stiffness[usize::from(a.is_substepped & b.is_substepped)];
            let is_damped = options.damping > 0.0 && tick.touches.contains([a.id, b.id]);
            let part = if is_damped { stiffness.lasting } else { stiffness.fresh };
            let excess = constraint.overlap.max(0.0);
            let mut parting = excess * part;
            let (offset, normal) = (self.members.offset(constraint.pair), constraint.normal);
            if !(a.takes_impulses | b.takes_impulses) {
                let [first, second] = constraint.pair.map(|index| self.starts[index as usize]);
                parting += options.restitution * (second - first - offset).dot(normal).max(0.0);
            } else if let Err(place) = self.struck.binary_search(&[a.id, b.id]) {
                let slots = tick.slots.get_disjoint_mut([a.id.index(), b.id.index()]);
                let (slots, hooks) = (slots.expect("a pair is two bodies"), &mut *tick.walls.hooks);
                let [first, second] = self.members.balls_of(constraint.pair);
                let any_unslowed = (!a.takes_impulses && first.inverse_weight > 0.0)
                    || (!b.takes_impulses && second.inverse_weight > 0.0);
                if impulse::collide(slots, offset, normal, tick.seconds, options, hooks)
                    && a.is_substepped
                    && any_unslowed
                {
                    self.struck.insert(place, [a.id, b.id]);
                }
            }
            constraint.overlap += parting.min(stiffness.limit) - excess;
        }
    }

    /// Moves the bodies by the solver's pushes, as far as the walls let them.
    fn push<H: Hooks + ?Sized>(&mut self, tick: &mut Tick<'_, H>) {
        self.solver.find_walls(&self.members, tick.slots, &mut tick.walls);
        let pushes = self.solver.run(tick.level, &self.members, &self.depths);
        let least = tick.options.min_correction;
        let members = self.members.list.iter().zip(&mut self.members.balls);
        for ((member, ball), (&push, &start)) in members.zip(pushes.iter().zip(&self.starts)) {
            let slot = &mut tick.slots[member.id.index()];
            let end = tick.walls.slide(slot, ball.position, push);
            let stays = (end.distance_squared(start) < least * least) & (end != slot.position);
            let end = if stays { start } else { end };
            ball.position = end;
            slot.position = end;
        }
    }

    fn sight(&self, touches: &mut Touches) {
        let (members, candidates) = (&self.members, &mut touches.candidates);
        for (&pair, &before) in self.pairing.pairs.iter().zip(&self.depths) {
            let after = members.depth(pair, members.offset(pair));
            let depth = if before > after { before } else { after };
            let may_begin = (before > 0.0) | ((after > before) & (after > -TOUCHING));
            // Pushed and then kept or not, because a branch here is unpredictable.
            let count = candidates.len() + usize::from(depth > -PARTED);
            candidates.push(Candidate { ids: members.of(pair).map(|it| it.id), depth, may_begin });
            candidates.truncate(count);
        }
    }
}
