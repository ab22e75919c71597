//! The world that joins bodies and obstacles, with its step and its queries.

mod query;
#[cfg(test)]
mod tests;

use std::f32::consts::TAU;

use fearless_simd::Level;
use glam::Vec2;

pub use self::query::{Hit, QueryFilter, Target};
use crate::broad_phase::Pair;
use crate::step::{Substep, SubstepPlan, Tick, Touches, WallCache, Walls};
use crate::tolerances::MAX_COORDINATE;
use crate::{
    Bodies, BodyId, Error, Event, Hooks, LayerMatrix, Obstacles, Options, Presence, Resolution,
    Stance, Sweep,
};

/// The shortest and the longest step, in seconds.
const STEP_SECONDS: (f32, f32) = (1e-4, 60.0);

/// Bodies, obstacles, and the step that moves the one among the other.
#[derive(Debug)]
pub struct ContactWorld {
    bodies: Bodies,
    obstacles: Obstacles,
    layers: LayerMatrix,
    options: Options,
    touches: Touches,
    /// The pair of slots whose turn is next when the budget runs out.
    cursor: Pair,
    plan: SubstepPlan,
    substep: Substep,
    sweep: Sweep,
    cache: WallCache,
    /// The vector instructions to use. Results do not depend on it.
    level: Level,
}

/// What a step did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// The pairs checked, over all substeps. At most [`Options::max_checks`].
    pub checks: usize,
    /// How many substeps the fastest body took.
    pub substeps: u32,
    /// Whether some pairs had to wait for a later tick.
    pub is_over_budget: bool,
}

impl ContactWorld {
    /// A world without bodies, in which all layers meet.
    pub fn new(obstacles: Obstacles, options: Options) -> Result<Self, Error> {
        options.validate()?;
        Ok(Self {
            bodies: Bodies::new(options.max_profiles),
            obstacles,
            layers: LayerMatrix::default(),
            options,
            touches: Touches::default(),
            cursor: [0, 0],
            plan: SubstepPlan::default(),
            substep: Substep::default(),
            sweep: Sweep::default(),
            cache: WallCache::default(),
            level: Level::new(),
        })
    }

    /// The bodies.
    pub fn bodies(&self) -> &Bodies {
        &self.bodies
    }

    /// The bodies, to add, change or remove one.
    pub fn bodies_mut(&mut self) -> &mut Bodies {
        &mut self.bodies
    }

    /// The obstacles.
    pub fn obstacles(&self) -> &Obstacles {
        &self.obstacles
    }

    /// Changes an obstacle's layer, world states and heights.
    pub fn set_presence(&mut self, obstacle: usize, presence: Presence) -> Result<(), Error> {
        self.obstacles.set_presence(obstacle, presence)
    }

    /// Takes a body or an obstacle out of every world state, until it is given some again. It meets
    /// nothing meanwhile, and a body stands still.
    pub fn withdraw(&mut self, target: Target) -> Result<(), Error> {
        *match target {
            Target::Body(id) => &mut self.bodies.slot_mut(id)?.world_states,
            Target::Obstacle(index) => &mut self.obstacles.presence_mut(index)?.world_states,
        } = 0;
        Ok(())
    }

    /// A body as it stands. One without a profile is the circle that meets walls for it.
    pub fn stance(&self, id: BodyId) -> Option<Stance> {
        let (slot, position) = self.bodies.slot(id).zip(self.bodies.position(id))?;
        Some(Stance::new(&slot.profile, (position, slot.yaw), slot.world_states, &self.layers))
    }

    /// Which layers meet.
    pub fn layers(&self) -> &LayerMatrix {
        &self.layers
    }

    /// Which layers meet, to change that.
    pub fn layers_mut(&mut self) -> &mut LayerMatrix {
        &mut self.layers
    }

    /// The events of the last step: first the ends of bodies that had left or lost their profile,
    /// then the rest, each in the order of their ids.
    pub fn events(&self) -> &[Event] {
        &self.touches.events
    }

    /// The pairs that have begun and not ended, lowest ids first.
    pub fn touching(&self) -> &[[BodyId; 2]] {
        &self.touches.pairs
    }

    /// Counts two bodies as touching without an event, to restore a snapshot in a new world.
    pub fn assume_touching(&mut self, a: BodyId, b: BodyId) -> Result<(), Error> {
        self.bodies.slot(a).and(self.bodies.slot(b)).ok_or(Error::NoSuchBody)?;
        let ids = [a.min(b), a.max(b)];
        if let (Err(place), true) = (self.touches.pairs.binary_search(&ids), a != b) {
            self.touches.pairs.insert(place, ids);
        }
        Ok(())
    }

    /// Moves a body now, as far as walls let it, and returns the move made. Other bodies are met
    /// in the next step, and only where this one ends.
    pub fn slide(
        &mut self,
        id: BodyId,
        delta: Vec2,
        hooks: &mut (impl Hooks + ?Sized),
    ) -> Result<Vec2, Error> {
        Error::check_vector("a move", delta, 2.0 * MAX_COORDINATE)?;
        let Self { obstacles, layers, sweep, cache, .. } = self;
        let slot = self.bodies.slot_mut(id)?;
        let start = slot.position;
        let delta = if slot.world_states == 0 { Vec2::ZERO } else { delta };
        slot.position = Walls { obstacles, layers, sweep, cache, hooks }.slide(slot, start, delta);
        let made = slot.position - start;
        self.bodies.lookup.get_mut().note_change(id.index() as u32);
        Ok(made)
    }

    /// Runs a tick of `seconds`: moves every body by its wish and its velocity, resolves contact,
    /// and replaces the [events](Self::events).
    ///
    /// # Panics
    ///
    /// If `seconds` is not from 0.0001 to 60.
    pub fn step(&mut self, seconds: f32, hooks: &mut (impl Hooks + ?Sized)) -> Work {
        assert!((STEP_SECONDS.0..=STEP_SECONDS.1).contains(&seconds), "a step of {seconds} s");
        let Self { bodies, obstacles, layers, options, touches, sweep, cache, plan, .. } = self;
        bodies.lookup.get_mut().note_step();
        touches.events.clear();
        if std::mem::take(&mut bodies.any_severed) {
            touches.end_severed(&mut bodies.slots);
        }
        let walls = Walls { obstacles, layers, sweep, cache, hooks };
        let (slots, level) = (&mut bodies.slots, self.level);
        let mut tick = Tick { slots, walls, touches, options, level, seconds, substeps: 1 };

        prepare(&mut tick, plan);
        let work = run_substeps(&mut tick, plan, &mut self.substep, &mut self.cursor);
        offer_pushes(&mut tick, plan);
        self.cache.end_step();
        work
    }
}

/// Frees trapped bodies, turns bodies, and decides who needs substeps.
fn prepare<H: Hooks + ?Sized>(tick: &mut Tick<'_, H>, plan: &mut SubstepPlan) {
    plan.clear();
    for slot in tick.slots.iter_mut().filter(|slot| slot.is_live) {
        slot.walk = std::mem::take(&mut slot.wish);
        let limit = tick.options.escape_speed * tick.seconds;
        slot.is_escaping = tick.walls.look_around(slot) && tick.walls.ease_out(slot, limit);
        let spun = || libm::remainderf(slot.yaw + slot.spin * tick.seconds, TAU);
        let spun = (slot.spin != 0.0).then(spun);
        if let Some(yaw) = slot.wished_yaw.take().or(spun) {
            tick.walls.turn(slot, yaw);
        }
        slot.unpushed = slot.position;
        slot.taken_velocity = Vec2::ZERO;
        slot.taken_spin = 0.0;
        plan.add(slot, tick.seconds);
    }
    plan.finish(tick.slots, tick.seconds);
    tick.substeps = plan.substeps;
}

fn run_substeps<H: Hooks + ?Sized>(
    tick: &mut Tick<'_, H>,
    plan: &SubstepPlan,
    substep: &mut Substep,
    cursor: &mut Pair,
) -> Work {
    let mut work = Work { substeps: tick.substeps, ..Work::default() };
    let budget = tick.options.max_checks as usize;
    substep.begin_step();
    for _ in 1..tick.substeps {
        substep.walk(tick, &plan.substepped);
        work.is_over_budget |= !substep.pair(tick, budget / tick.substeps as usize, None);
        substep.resolve(tick);
        work.checks += substep.checks();
    }

    // Only the last substep sees every body, so only it can tell that a contact has ended.
    let first = *cursor;
    substep.walk(tick, &plan.everyone);
    let is_complete = substep.pair(tick, budget - work.checks, Some(cursor));
    substep.resolve(tick);
    work.checks += substep.checks();
    work.is_over_budget |= !is_complete;

    if tick.substeps > 1 {
        tick.touches.merge_candidates();
    }
    let next = *cursor;
    tick.touches.conclude(|pair| match (is_complete, first < next) {
        (true, _) => true,
        (false, true) => first <= pair && pair < next,
        (false, false) => first <= pair || pair < next,
    });
    work
}

/// Offers the pushes of soft and impulse bodies to their resolvers.
fn offer_pushes<H: Hooks + ?Sized>(tick: &mut Tick<'_, H>, plan: &SubstepPlan) {
    let soft_limit = tick.options.soft_push_speed * tick.seconds;
    for &index in &plan.resolved {
        let slot = &mut tick.slots[index as usize];
        let (resolution, from) = (slot.profile.resolution, slot.unpushed);
        if slot.position == from {
            continue;
        }
        let push = slot.position - from;
        let is_taken = if resolution == Resolution::Soft {
            if soft_limit > 0.0 && push.length() > soft_limit {
                slot.position = tick.walls.slide(slot, from, push.clamp_length_max(soft_limit));
            }
            tick.walls.hooks.soft_push(slot.id, slot.position - from)
        } else {
            tick.walls.hooks.displace(slot.id, push)
        };
        if is_taken {
            slot.position = from;
        }
    }
}
