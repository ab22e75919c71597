use std::collections::VecDeque;
use std::sync::Arc;

use glam::Vec2;
use zoned_contact::{Heights, Presence};
use zoned_terrain::Terrain;

use super::Walkers;
use super::search::{Progress, Search};
use super::surroundings::{Surroundings, Surveyor};
use crate::ids::PawnId;
use crate::sim::ground;
use crate::sim::walker::{Goal, Order};

/// Bounds the memory of searches. Further pawns wait for a place.
const MAX_SEARCHES: usize = 8;

/// A search gives way to the next after this many steps.
const TURN_STEPS: u32 = 64;

/// In a 3D level a wanderer takes ground this near to its random point, in metres, and its search
/// visits no more than this many polygons.
const WANDER_REACH: f32 = 2.0;
const WANDER_STEPS: u32 = 128;

/// A pawn's question, which is void once the pawn holds another ticket.
#[derive(Clone, Copy)]
struct Question {
    pawn: PawnId,
    ticket: u64,
}

/// Finds ways for pawns, in the order asked, within the budget of each tick.
#[derive(Default)]
pub(super) struct Planner {
    last_ticket: u64,
    /// Most are answered by a straight line, and must not wait behind searches.
    new: VecDeque<Question>,
    obstructed: VecDeque<Question>,
    searches: VecDeque<(Question, Search)>,
    surveyor: Surveyor,
    /// Which objects are solid for pawns, as of that many changes to the records.
    solid: Option<(u64, Arc<[bool]>)>,
}

impl Planner {
    pub(super) fn ask(&mut self, walkers: &mut Walkers<'_>, pawn: PawnId, goal: Goal) {
        self.last_ticket += 1;
        let outlook = walkers.outlook(pawn);
        let walker = &mut walkers.bodies.pawns[pawn].walker;
        walker.goal = Some(goal);
        walker.asked_on = outlook;
        walker.ticket = Some(self.last_ticket);
        self.new.push_back(Question { pawn, ticket: self.last_ticket });
    }

    /// Gives pawns their ways, and adds those for whom there is none to `lost`.
    pub(super) fn run(&mut self, walkers: &mut Walkers<'_>, lost: &mut Vec<PawnId>) {
        let budget = walkers.level.settings().navigation.steps_per_tick;
        // What the last tick overdrew is paid back.
        self.surveyor.steps = self.surveyor.steps.saturating_sub(budget);
        self.drop_void(walkers);
        if let Some(terrain) = walkers.level.terrain() {
            return self.run_on_navmesh(terrain, walkers, lost);
        }

        let is_shared = !(self.searches.is_empty() && self.obstructed.is_empty());
        while self.surveyor.steps < if is_shared { budget / 2 } else { budget }
            && let Some(question) = self.new.pop_front()
        {
            let Some((surroundings, goal)) = self.pose(walkers, question) else { continue };
            if self.surveyor.is_clear(
                &surroundings,
                surroundings.stance.body.position,
                goal.at.xz(),
            ) {
                walkers.bodies.pawns[question.pawn].walker.take_way([goal.at.xz()]);
            } else if self.surveyor.sees(&surroundings, goal.at.xz(), &goal) {
                self.obstructed.push_back(question);
            } else {
                lost.push(question.pawn);
            }
        }

        while self.surveyor.steps < budget {
            self.start_searches(walkers);
            let Some((question, mut search)) = self.searches.pop_front() else { break };
            let until = budget.min(self.surveyor.steps + TURN_STEPS);
            match search.advance(&mut self.surveyor, until) {
                Progress::Searching => self.searches.push_back((question, search)),
                Progress::Found(corners) => {
                    walkers.bodies.pawns[question.pawn].walker.take_way(corners)
                }
                Progress::NoWay => lost.push(question.pawn),
            }
        }
    }

    /// A search over polygons is short, so each is made whole in its turn.
    fn run_on_navmesh(
        &mut self,
        terrain: &Terrain,
        walkers: &mut Walkers<'_>,
        lost: &mut Vec<PawnId>,
    ) {
        let settings = &walkers.level.settings().navigation;
        while self.surveyor.steps < settings.steps_per_tick
            && let Some(question) = self.new.pop_front()
        {
            let Some(goal) = question.goal(walkers) else { continue };
            let (bodies, pawn) = (&*walkers.bodies, &walkers.bodies.pawns[question.pawn]);
            let (at, stance) = (pawn.position(), bodies.stance(&pawn.mover));
            let body = ground::body_of(&pawn.mover, &bodies.contact, terrain);
            let (navmesh, place) = pawn.mover.foothold.navmesh(at, body, terrain);
            // A polygon names only the objects that are on its own floor.
            let presence = Presence { heights: Heights::UNBOUNDED, ..stance.presence };
            let is_solid = |object| {
                bodies.obstacles().stops(object, &presence, stance.mask)
                    && walkers.records.is_solid(None, object)
            };
            let (within, steps) = match pawn.walker.order {
                // Another point will do, so it does not look far beyond its own ground.
                Some(Order::Wander { radius, .. }) => {
                    (radius.min(WANDER_REACH), settings.steps_per_search.min(WANDER_STEPS))
                }
                _ => (goal.within, settings.steps_per_search),
            };
            let route = navmesh.route((at, place), goal.at, within, &is_solid, steps);
            self.surveyor.steps += route.steps;
            match route.corners {
                Some(corners) => walkers.bodies.pawns[question.pawn].walker.take_way(corners),
                None => lost.push(question.pawn),
            }
        }
    }

    /// The steps of work that the last tick took.
    #[cfg(test)]
    pub(super) fn steps(&self) -> u32 {
        self.surveyor.steps
    }

    /// A pawn has one question that stands, so this bounds the lines by the number of pawns.
    fn drop_void(&mut self, walkers: &Walkers<'_>) {
        self.searches.retain(|(question, _)| question.goal(walkers).is_some());
        for line in [&mut self.new, &mut self.obstructed] {
            if line.len() > 2 * walkers.bodies.pawns.len() {
                line.retain(|question| question.goal(walkers).is_some());
            }
        }
    }

    fn start_searches(&mut self, walkers: &Walkers<'_>) {
        let settings = &walkers.level.settings().navigation;
        while self.searches.len() < MAX_SEARCHES
            && let Some(question) = self.obstructed.pop_front()
        {
            let Some((surroundings, goal)) = self.pose(walkers, question) else { continue };
            let steps = match walkers.bodies.pawns[question.pawn].walker.order {
                // Another point will do, so it does not look far beyond its own ground.
                Some(Order::Wander { radius, .. }) => {
                    let side = Vec2::splat(4.0 * radius / settings.cell_size + 4.0);
                    settings.steps_per_search.min(side.element_product() as u32)
                }
                _ => settings.steps_per_search,
            };
            self.searches
                .push_back((question, Search::new(surroundings, goal, settings.cell_size, steps)));
        }
    }

    fn pose(&mut self, walkers: &Walkers<'_>, question: Question) -> Option<(Surroundings, Goal)> {
        let (goal, changes) = (question.goal(walkers)?, walkers.records.change_count());
        self.solid.take_if(|(as_of, _)| *as_of != changes);
        let (_, solid) = self.solid.get_or_insert_with(|| {
            let objects = 0..walkers.level.objects().len();
            (changes, objects.map(|it| walkers.records.is_solid(None, it)).collect())
        });
        let (obstacles, solid) = (walkers.bodies.obstacles().clone(), solid.clone());
        let stance = walkers.bodies.stance(&walkers.bodies.pawns[question.pawn].mover);
        Some((Surroundings { obstacles, solid, stance }, goal))
    }
}

impl Question {
    fn goal(self, walkers: &Walkers<'_>) -> Option<Goal> {
        let walker = &walkers.bodies.pawns.get(self.pawn)?.walker;
        walker.goal.filter(|_| walker.ticket == Some(self.ticket))
    }
}
