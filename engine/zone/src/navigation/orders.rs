use glam::{Vec2, Vec3Swizzles};
use zoned_contact::tolerances::MAX_COORDINATE;
use zoned_content::{Routine, Spawner};

use super::Errand;

use crate::{Entity, Intent, Pawn, PawnId, Scene, SceneError};

/// A pawn keeps to its last order, and giving the same one again changes nothing.
///
/// It finds its way around walls and shut doors in its own world states, but not around other
/// bodies. It sets off in a later tick, when its turn in the zone's `[navigation]` budget has come.
///
/// # Errors
/// The pawn has gone, or a number is out of range. A call that fails changes nothing.
impl Scene {
    /// Sends a pawn to a point. [`Game::arrived`](crate::Game::arrived) or
    /// [`Game::gave_up`](crate::Game::gave_up) follows, unless another order comes first.
    pub fn go_to(&mut self, pawn: PawnId, point: Vec2) -> Result<(), SceneError> {
        self.order(pawn, Some(Errand::GoTo(checked(point)?)))
    }

    /// Has a pawn keep its centre `within` that distance of another entity's. It waits while there
    /// is no way, and [gives up](crate::Game::gave_up) when the target leaves the zone.
    pub fn follow(
        &mut self,
        pawn: PawnId,
        target: impl Into<Entity>,
        within: f32,
    ) -> Result<(), SceneError> {
        let (target, within) = (self.existing(target.into())?, distance(within)?);
        self.order(pawn, Some(Errand::Follow { target, within }))
    }

    /// Has a pawn walk from one random point of a circle to the next, with a pause at each.
    pub fn wander(
        &mut self,
        pawn: PawnId,
        centre: Vec2,
        radius: f32,
        pause_ms: u64,
    ) -> Result<(), SceneError> {
        let (centre, radius) = (checked(centre)?, distance(radius)?);
        self.order(pawn, Some(Errand::Wander { centre, radius, pause_ms }))
    }

    /// Has a pawn walk a loop of points, with a pause at each. It skips those that it cannot reach.
    pub fn patrol(
        &mut self,
        pawn: PawnId,
        route: &[Vec2],
        pause_ms: u64,
    ) -> Result<(), SceneError> {
        if route.is_empty() {
            return Err(SceneError::Invalid("a route needs at least one point".into()));
        }
        let route = route.iter().copied().map(checked).collect::<Result<_, _>>()?;
        self.order(pawn, Some(Errand::Patrol { route, pause_ms }))
    }

    /// Has a pawn go back to what its spawner gave it to do. Any other pawn stops.
    pub fn resume(&mut self, pawn: PawnId) -> Result<(), SceneError> {
        let routine = self.spawner_of(pawn).and_then(Errand::of);
        if routine.is_none() { self.stop(pawn) } else { self.order(pawn, routine) }
    }

    /// Has a pawn stand still.
    pub fn stop(&mut self, pawn: PawnId) -> Result<(), SceneError> {
        self.steer(pawn, Intent::Stop)
    }

    /// Has a pawn walk this way from now on, whatever is there: at full speed for a length of 1 or
    /// more, and not at all for 0.
    pub fn walk(&mut self, pawn: PawnId, direction: Vec2) -> Result<(), SceneError> {
        self.steer(pawn, Intent::Direction(direction))
    }

    /// Has a pawn walk straight to a point, whatever is in the way, and stop on it.
    pub fn walk_to(&mut self, pawn: PawnId, target: Vec2) -> Result<(), SceneError> {
        self.steer(pawn, Intent::Target(target))
    }

    fn steer(&mut self, pawn: PawnId, intent: Intent) -> Result<(), SceneError> {
        self.order(pawn, None).map(|()| self.pawns[pawn].mover.intent = intent)
    }

    fn order(&mut self, pawn: PawnId, errand: Option<Errand>) -> Result<(), SceneError> {
        let Pawn { walker, mover, .. } =
            self.pawns.get_mut(pawn).ok_or(SceneError::NoSuchEntity)?;
        walker.assign(errand, mover);
        Ok(())
    }
}

impl Errand {
    pub(crate) fn of(Spawner { routine, at, radius, pause_ms, .. }: &Spawner) -> Option<Self> {
        let (centre, radius, pause_ms) = (at.xz(), *radius, *pause_ms);
        match routine {
            Routine::Stand => None,
            Routine::Wander => Some(Self::Wander { centre, radius, pause_ms }),
            Routine::Patrol(route) => Some(Self::Patrol { route: route[..].into(), pause_ms }),
        }
    }
}

fn checked(point: Vec2) -> Result<Vec2, SceneError> {
    let fault = || format!("a point must be within {MAX_COORDINATE} of the origin, not {point}");
    let is_near = point.abs().cmple(Vec2::splat(MAX_COORDINATE)).all();
    is_near.then_some(point).ok_or_else(|| SceneError::Invalid(fault()))
}

fn distance(length: f32) -> Result<f32, SceneError> {
    let fault = || format!("a distance must be from 0 to {MAX_COORDINATE}, not {length}");
    let is_fit = (0.0..=MAX_COORDINATE).contains(&length);
    is_fit.then_some(length).ok_or_else(|| SceneError::Invalid(fault()))
}
