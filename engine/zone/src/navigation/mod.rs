//! Takes pawns on their errands, around whatever is solid for them.

mod orders;
mod planner;
mod search;
mod terrain;
mod walker;

use glam::Vec3Swizzles;

use self::planner::Planner;
use self::terrain::Goal;
use self::walker::Stride;
pub(crate) use self::walker::{Errand, Walker};
use crate::{Entity, Game, ObjectId, Pawn, PawnId, Scene};

/// A pawn that is stuck this often on one way gives that goal up.
const MAX_SETBACKS: u32 = 3;

/// How long a pawn that found no way stands before it tries again.
const RETRY_MS: u64 = 1000;

/// A pawn that is stuck within this many of its radii of its goal has arrived: others stand there.
const CROWDED_RADII: f32 = 4.0;

#[derive(Default)]
pub(crate) struct Navigation {
    planner: Planner,
    lost: Vec<PawnId>,
    /// Whose `go_to` has ended, and whether they got there.
    ended: Vec<(PawnId, bool)>,
}

impl Navigation {
    pub(crate) fn run(&mut self, scene: &mut Scene, game: &mut dyn Game) {
        self.planner.run(scene, &mut self.lost);
        while let Some(pawn) = self.lost.pop() {
            self.finish(scene, pawn, false);
        }
        for index in 0..scene.pawns.len() {
            let Pawn { walker, mover, .. } = &scene.pawns.values_as_slice()[index];
            if walker.errand.is_some() && walker.rests_until_ms <= scene.now_ms && mover.speed > 0.0
            {
                self.lead(scene, scene.pawns.keys_as_slice()[index]);
            }
        }
        for (pawn, has_arrived) in self.ended.drain(..) {
            match (scene.pawns.contains_key(pawn), has_arrived) {
                (true, true) => game.arrived(scene, pawn),
                (true, false) => game.gave_up(scene, pawn),
                (false, _) => {}
            }
        }
    }

    #[cfg(test)]
    pub(crate) fn steps(&self) -> u32 {
        self.planner.steps()
    }

    fn lead(&mut self, scene: &mut Scene, id: PawnId) {
        self.choose_goal(scene, id);
        let seconds = scene.world.settings.tick_ms as f32 / 1000.0;
        let Pawn { walker, mover, .. } = &mut scene.pawns[id];
        let Some(goal) = walker.goal else { return };
        match walker.stride(mover, seconds) {
            Stride::Walking => {}
            Stride::Arrived => self.finish(scene, id, true),
            Stride::Stuck => {
                let is_last_stretch = walker.corners.len() == 1;
                walker.take_way([]);
                walker.setbacks += 1;
                let pawn = &scene.pawns[id];
                let near = CROWDED_RADII * scene.stance(&pawn.mover).body.outer_radius();
                let is_near = is_last_stretch && pawn.position().xz().distance(goal.at) <= near;
                if pawn.walker.setbacks < MAX_SETBACKS {
                    self.planner.ask(scene, id, goal);
                } else {
                    self.finish(scene, id, is_near);
                }
            }
        }
    }

    fn choose_goal(&mut self, scene: &mut Scene, id: PawnId) {
        let walker = &scene.pawns[id].walker;
        let at = match walker.errand {
            Some(Errand::Follow { target, within }) => {
                return self.chase(scene, id, target, within);
            }
            _ if walker.goal.is_some() => return,
            Some(Errand::GoTo(point)) => point,
            Some(Errand::Patrol { ref route, .. }) => route[walker.stop % route.len()],
            Some(Errand::Wander { centre, radius, .. }) => scene.random_point(centre, radius),
            None => return,
        };
        self.planner.ask(scene, id, Goal { at, within: 0.0, object: None });
    }

    /// Asks the way again when the target has moved by a good part of the distance to it.
    fn chase(&mut self, scene: &mut Scene, id: PawnId, target: Entity, within: f32) {
        let (at, cell_size) = (scene.position(target), scene.world.settings.navigation.cell_size);
        let Pawn { walker, mover, .. } = &mut scene.pawns[id];
        let Some(at) = at.map(Vec3Swizzles::xz) else {
            walker.assign(None, mover);
            return self.ended.push((id, false));
        };
        let distance = mover.position.xz().distance(at);
        let is_stale = |old: Goal| old.at.distance(at) > cell_size.max(distance / 4.0);
        if distance <= within {
            walker.rest(0, mover);
        } else if walker.ticket.is_none() && walker.goal.is_none_or(is_stale) {
            let object = if let Entity::Object(ObjectId(it)) = target { Some(it) } else { None };
            self.planner.ask(scene, id, Goal { at, within, object });
        }
    }

    /// Ends the way to one goal.
    fn finish(&mut self, scene: &mut Scene, id: PawnId, has_arrived: bool) {
        let Pawn { walker, mover, .. } = &mut scene.pawns[id];
        let pause_ms = match walker.errand {
            Some(Errand::GoTo(_)) => {
                walker.assign(None, mover);
                return self.ended.push((id, has_arrived));
            }
            Some(Errand::Wander { pause_ms, .. }) => pause_ms,
            Some(Errand::Patrol { ref route, pause_ms }) => {
                walker.stop = (walker.stop + 1) % route.len();
                pause_ms
            }
            _ => 0,
        };
        let pause_ms = if has_arrived { pause_ms } else { RETRY_MS };
        walker.rest(scene.now_ms.saturating_add(pause_ms), mover);
    }
}
