use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_contact::tolerances::MAX_COORDINATE;
use zoned_terrain::Waypoint;

use super::Scene;
use crate::durable::Grant;
use crate::error::SceneError;
use crate::ids::{Entity, PawnId};
use crate::io::Intent;
use crate::sim::{Order, Pawn};

/// # Pawns
///
/// A pawn keeps to its last order, and giving the same one again changes nothing. It finds its way
/// around walls and shut doors in its own world states, but not around other bodies. It sets off in
/// a later tick, when its turn in the zone's `[navigation]` budget has come.
///
/// In a 3D level a [`Vec2`] means the floor that is nearest to the pawn's own height, of those that
/// it can get to.
///
/// A call fails if the pawn has gone or a number is out of range, and then changes nothing.
impl Scene {
    /// Adds a pawn, with the contact profile that is named like its `kind`, or else the default
    /// one. It has a player's speed, and is in the zone's world state.
    pub fn spawn(&mut self, kind: &str, at: Vec3) -> Result<PawnId, SceneError> {
        self.replication.add_pawn(&mut self.sim, |sim| sim.add_pawn(kind, at, None))
    }

    /// Removes a pawn, and says whether it was here. Its contacts end in the next contact pass, and
    /// its spawner counts it as dead.
    pub fn despawn(&mut self, id: PawnId) -> bool {
        self.replication.remove(id.into());
        self.saved.forget_pawn(id);
        self.sim.remove_pawn(id, self.now_ms)
    }

    /// Every pawn in the zone.
    pub fn pawns(&self) -> impl Iterator<Item = (PawnId, &Pawn)> {
        self.sim.bodies().pawns()
    }

    /// The pawn with this id, unless it has been removed.
    pub fn pawn(&self, id: PawnId) -> Option<&Pawn> {
        self.sim.bodies().pawn(id)
    }

    /// The id of the spawner that a pawn came from.
    pub fn spawner(&self, pawn: PawnId) -> Option<&str> {
        Some(&self.sim.spawner_of(pawn)?.id)
    }

    /// A grant that pays once for this pawn, even if a crash brings it back to life. Take it before
    /// you despawn the pawn. Only a spawner's pawns have one.
    pub fn bounty(&self, pawn: PawnId) -> Option<Grant> {
        let slot = self.pawn(pawn)?.slot()?;
        Some(Grant::bounty(self.spawner(pawn)?, slot.index, self.sim.spawners().life(slot).round))
    }

    /// Sends a pawn to a point. [`Game::arrived`](crate::Game::arrived) or
    /// [`Game::gave_up`](crate::Game::gave_up) follows, unless another order comes first.
    pub fn go_to(&mut self, pawn: PawnId, point: Vec2) -> Result<(), SceneError> {
        self.order(pawn, Some(Order::GoTo(on_any_floor(point)?)))
    }

    /// Like [`Scene::go_to`], for a point on one floor of a 3D level.
    pub fn go_to_3d(&mut self, pawn: PawnId, point: Vec3) -> Result<(), SceneError> {
        self.order(pawn, Some(Order::GoTo(on_its_floor(point)?)))
    }

    /// Has a pawn keep its centre `within` that distance of another entity's. It waits while there
    /// is no way, and [gives up](crate::Game::gave_up) when the target leaves the zone.
    pub fn follow(
        &mut self,
        pawn: PawnId,
        target: impl Into<Entity>,
        within: f32,
    ) -> Result<(), SceneError> {
        let (target, within) = (self.sim.bodies().existing(target.into())?, distance(within)?);
        self.order(pawn, Some(Order::Follow { target, within }))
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
        self.order(pawn, Some(Order::Wander { centre, radius, pause_ms }))
    }

    /// Has a pawn walk a loop of points, with a pause at each. It skips those that it cannot reach.
    pub fn patrol(
        &mut self,
        pawn: PawnId,
        route: &[Vec2],
        pause_ms: u64,
    ) -> Result<(), SceneError> {
        self.order_patrol(pawn, route.iter().copied().map(on_any_floor), pause_ms)
    }

    /// Like [`Scene::patrol`], for points on the floors of a 3D level.
    pub fn patrol_3d(
        &mut self,
        pawn: PawnId,
        route: &[Vec3],
        pause_ms: u64,
    ) -> Result<(), SceneError> {
        self.order_patrol(pawn, route.iter().copied().map(on_its_floor), pause_ms)
    }

    /// Has a pawn go back to what its spawner gave it to do. Any other pawn stops.
    pub fn resume(&mut self, pawn: PawnId) -> Result<(), SceneError> {
        let routine = self.sim.spawner_of(pawn).and_then(Order::routine_of);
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

    fn order_patrol(
        &mut self,
        pawn: PawnId,
        route: impl ExactSizeIterator<Item = Result<Waypoint, SceneError>>,
        pause_ms: u64,
    ) -> Result<(), SceneError> {
        if route.len() == 0 {
            return Err(SceneError::Invalid("a route needs at least one point".into()));
        }
        self.order(pawn, Some(Order::Patrol { route: route.collect::<Result<_, _>>()?, pause_ms }))
    }

    fn steer(&mut self, pawn: PawnId, intent: Intent) -> Result<(), SceneError> {
        self.sim.bodies_mut().pawn_mut(pawn).map(|it| it.steer(intent))
    }

    fn order(&mut self, pawn: PawnId, order: Option<Order>) -> Result<(), SceneError> {
        self.sim.bodies_mut().pawn_mut(pawn).map(|it| it.set_order(order))
    }
}

fn on_any_floor(point: Vec2) -> Result<Waypoint, SceneError> {
    checked(point).map(Waypoint::AnyFloor)
}

fn on_its_floor(point: Vec3) -> Result<Waypoint, SceneError> {
    checked(point.xz()).and(checked(point.xy())).map(|_| Waypoint::Exact(point))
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
