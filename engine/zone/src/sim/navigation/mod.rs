//! Takes pawns where their orders send them, around whatever is solid for them.

mod planner;
mod search;
mod surroundings;

use glam::Vec3Swizzles;
use zoned_terrain::Waypoint;

use self::planner::Planner;
use super::bodies::Bodies;
use super::pawn::Pawn;
use super::random::Random;
use super::walker::{Goal, Order, Outlook, Progress};
use crate::ids::{Entity, ObjectId, PawnId};
use crate::level::Level;
use crate::records::Records;

/// A pawn that is stuck this often on one way gives that goal up.
const MAX_SETBACKS: u32 = 3;

/// How long a pawn that found no way stands before it tries again.
const RETRY_MS: u64 = 1000;

/// A pawn that is stuck within this many of its radii of its goal has arrived: others stand there.
const CROWDED_RADII: f32 = 4.0;

/// The end of a pawn's way to a point, or after an entity that has left.
pub(crate) enum Arrival {
    Arrived(PawnId),
    GaveUp(PawnId),
}

/// The pawns, with all that bears on their ways in this tick.
pub(super) struct Walkers<'a> {
    pub(super) level: &'a Level,
    pub(super) bodies: &'a mut Bodies,
    pub(super) records: &'a Records,
    pub(super) random: &'a mut Random,
    pub(super) now_ms: u64,
}

impl Walkers<'_> {
    fn outlook(&self, pawn: PawnId) -> Outlook {
        let mover = &self.bodies.pawns[pawn].mover;
        Outlook {
            world_states: mover.world_states,
            layers: self.bodies.stance(mover).mask,
            obstacle_changes: self.bodies.obstacle_changes,
        }
    }

    /// A pawn's goal, if what is in its way has changed since it asked the way there.
    fn outdated_goal(&self, pawn: PawnId) -> Option<Goal> {
        let walker = &self.bodies.pawns[pawn].walker;
        walker.goal.filter(|_| walker.asked_on != self.outlook(pawn))
    }
}

#[derive(Default)]
pub(super) struct Navigation {
    planner: Planner,
    lost: Vec<PawnId>,
    ended: Vec<Arrival>,
}

impl Navigation {
    pub(super) fn run(&mut self, walkers: &mut Walkers<'_>) -> Vec<Arrival> {
        self.planner.run(walkers, &mut self.lost);
        while let Some(pawn) = self.lost.pop() {
            match walkers.outdated_goal(pawn) {
                Some(goal) => self.planner.ask(walkers, pawn, goal),
                None => self.finish(walkers, pawn, false),
            }
        }
        for index in 0..walkers.bodies.pawns.len() {
            let Pawn { walker, mover, .. } = &walkers.bodies.pawns.values_as_slice()[index];
            if walker.order.is_some()
                && walker.rests_until_ms <= walkers.now_ms
                && mover.speed > 0.0
            {
                self.lead(walkers, walkers.bodies.pawns.keys_as_slice()[index]);
            }
        }
        std::mem::take(&mut self.ended)
    }

    #[cfg(test)]
    pub(super) fn steps(&self) -> u32 {
        self.planner.steps()
    }

    fn lead(&mut self, walkers: &mut Walkers<'_>, id: PawnId) {
        self.choose_goal(walkers, id);
        // A search that is under way ends first, or steady changes would keep any from ending.
        if walkers.bodies.pawns[id].walker.ticket.is_none()
            && let Some(goal) = walkers.outdated_goal(id)
        {
            self.planner.ask(walkers, id, goal);
        }
        let seconds = walkers.level.tick_seconds();
        let Pawn { walker, mover, .. } = &mut walkers.bodies.pawns[id];
        let Some(goal) = walker.goal else { return };
        match walker.advance(mover, seconds) {
            Progress::Walking => {}
            Progress::Arrived => self.finish(walkers, id, true),
            Progress::Stuck => {
                let is_last_stretch = walker.corners.len() == 1;
                walker.take_way([]);
                walker.setbacks += 1;
                let pawn = &walkers.bodies.pawns[id];
                let near = CROWDED_RADII * walkers.bodies.stance(&pawn.mover).body.outer_radius();
                let is_near =
                    is_last_stretch && pawn.position().xz().distance(goal.at.xz()) <= near;
                if pawn.walker.setbacks < MAX_SETBACKS {
                    self.planner.ask(walkers, id, goal);
                } else {
                    self.finish(walkers, id, is_near);
                }
            }
        }
    }

    fn choose_goal(&mut self, walkers: &mut Walkers<'_>, id: PawnId) {
        let walker = &walkers.bodies.pawns[id].walker;
        let at = match walker.order {
            Some(Order::Follow { target, within }) => {
                return self.chase(walkers, id, target, within);
            }
            _ if walker.goal.is_some() => return,
            Some(Order::GoTo(point)) => point,
            Some(Order::Patrol { ref route, .. }) => route[walker.stop % route.len()],
            Some(Order::Wander { centre, radius, .. }) => {
                Waypoint::AnyFloor(walkers.random.point(centre, radius))
            }
            None => return,
        };
        self.planner.ask(walkers, id, Goal { at, within: 0.0, object: None });
    }

    /// Asks the way again when the target has moved by a good part of the distance to it.
    fn chase(&mut self, walkers: &mut Walkers<'_>, id: PawnId, target: Entity, within: f32) {
        let at = walkers.bodies.position(target, walkers.records, walkers.now_ms);
        let cell_size = walkers.level.settings().navigation.cell_size;
        let Pawn { walker, mover, .. } = &mut walkers.bodies.pawns[id];
        let Some(at) = at else {
            walker.assign(None, mover);
            return self.ended.push(Arrival::GaveUp(id));
        };
        let mut distance = mover.position.xz().distance(at.xz());
        // Another floor is not near, but a stair or a jump makes no difference.
        if let Some(terrain) = walkers.level.terrain() {
            let rise = (at.y - mover.position.y).abs();
            distance += if rise > terrain.limits().body_height { rise + within } else { 0.0 };
        }
        let is_stale = |old: Goal| old.at.xz().distance(at.xz()) > cell_size.max(distance / 4.0);
        if distance <= within {
            walker.rest(0, mover);
        } else if walker.ticket.is_none() && walker.goal.is_none_or(is_stale) {
            let object = if let Entity::Object(ObjectId(it)) = target { Some(it) } else { None };
            self.planner.ask(walkers, id, Goal { at: Waypoint::Exact(at), within, object });
        }
    }

    /// Ends the way to one goal.
    fn finish(&mut self, walkers: &mut Walkers<'_>, id: PawnId, has_arrived: bool) {
        let Pawn { walker, mover, .. } = &mut walkers.bodies.pawns[id];
        let pause_ms = match walker.order {
            Some(Order::GoTo(_)) => {
                walker.assign(None, mover);
                let end = if has_arrived { Arrival::Arrived } else { Arrival::GaveUp };
                return self.ended.push(end(id));
            }
            Some(Order::Wander { pause_ms, .. }) => pause_ms,
            Some(Order::Patrol { ref route, pause_ms }) => {
                walker.stop = (walker.stop + 1) % route.len();
                pause_ms
            }
            _ => 0,
        };
        let pause_ms = if has_arrived { pause_ms } else { RETRY_MS };
        walker.rest(walkers.now_ms.saturating_add(pause_ms), mover);
    }
}
