use std::collections::VecDeque;
use std::sync::Arc;

use glam::Vec2;

use super::search::{Progress, Search};
use super::terrain::{Goal, Surveyor, Terrain};
use super::walker::Errand;
use crate::{PawnId, Scene};

/// Bounds the memory of searches. Further pawns wait for a place.
const MAX_SEARCHES: usize = 8;

/// A search gives way to the next after this many steps.
const TURN_STEPS: u32 = 64;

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
    pub(super) fn ask(&mut self, scene: &mut Scene, pawn: PawnId, goal: Goal) {
        self.last_ticket += 1;
        let walker = &mut scene.pawns[pawn].walker;
        (walker.goal, walker.ticket) = (Some(goal), Some(self.last_ticket));
        self.new.push_back(Question { pawn, ticket: self.last_ticket });
    }

    /// Gives pawns their ways, and adds those for whom there is none to `lost`.
    pub(super) fn run(&mut self, scene: &mut Scene, lost: &mut Vec<PawnId>) {
        let budget = scene.world.settings.navigation.steps_per_tick;
        // What the last tick overdrew is paid back.
        self.surveyor.steps = self.surveyor.steps.saturating_sub(budget);
        self.drop_void(scene);

        let is_shared = !(self.searches.is_empty() && self.obstructed.is_empty());
        while self.surveyor.steps < if is_shared { budget / 2 } else { budget }
            && let Some(question) = self.new.pop_front()
        {
            let Some((terrain, goal)) = self.pose(scene, question) else { continue };
            if self.surveyor.is_clear(&terrain, terrain.stance.body.position, goal.at) {
                scene.pawns[question.pawn].walker.take_way([goal.at]);
            } else if self.surveyor.sees(&terrain, goal.at, &goal) {
                self.obstructed.push_back(question);
            } else {
                lost.push(question.pawn);
            }
        }

        while self.surveyor.steps < budget {
            self.start_searches(scene);
            let Some((question, mut search)) = self.searches.pop_front() else { break };
            let until = budget.min(self.surveyor.steps + TURN_STEPS);
            match search.advance(&mut self.surveyor, until) {
                Progress::Searching => self.searches.push_back((question, search)),
                Progress::Found(corners) => scene.pawns[question.pawn].walker.take_way(corners),
                Progress::NoWay => lost.push(question.pawn),
            }
        }
    }

    /// The steps of work that the last tick took.
    #[cfg(test)]
    pub(super) fn steps(&self) -> u32 {
        self.surveyor.steps
    }

    /// A pawn has one question that stands, so this bounds the lines by the number of pawns.
    fn drop_void(&mut self, scene: &Scene) {
        self.searches.retain(|(question, _)| question.goal(scene).is_some());
        for line in [&mut self.new, &mut self.obstructed] {
            if line.len() > 2 * scene.pawns.len() {
                line.retain(|question| question.goal(scene).is_some());
            }
        }
    }

    fn start_searches(&mut self, scene: &Scene) {
        let settings = &scene.world.settings.navigation;
        while self.searches.len() < MAX_SEARCHES
            && let Some(question) = self.obstructed.pop_front()
        {
            let Some((terrain, goal)) = self.pose(scene, question) else { continue };
            let steps = match scene.pawns[question.pawn].walker.errand {
                // Another point will do, so it does not look far beyond its own ground.
                Some(Errand::Wander { radius, .. }) => {
                    let side = Vec2::splat(4.0 * radius / settings.cell_size + 4.0);
                    settings.steps_per_search.min(side.element_product() as u32)
                }
                _ => settings.steps_per_search,
            };
            self.searches
                .push_back((question, Search::new(terrain, goal, settings.cell_size, steps)));
        }
    }

    fn pose(&mut self, scene: &Scene, question: Question) -> Option<(Terrain, Goal)> {
        let (goal, changes) = (question.goal(scene)?, scene.records.change_count);
        self.solid.take_if(|(as_of, _)| *as_of != changes);
        let (_, solid) = self.solid.get_or_insert_with(|| {
            let objects = 0..scene.level.objects.len();
            (changes, objects.map(|it| scene.records.is_solid(None, it)).collect())
        });
        let (obstacles, solid) = (scene.ground.contact.obstacles().clone(), solid.clone());
        let stance = scene.stance(&scene.pawns[question.pawn].mover);
        Some((Terrain { obstacles, solid, stance }, goal))
    }
}

impl Question {
    fn goal(self, scene: &Scene) -> Option<Goal> {
        let walker = &scene.pawns.get(self.pawn)?.walker;
        walker.goal.filter(|_| walker.ticket == Some(self.ticket))
    }
}
