use std::sync::Arc;

use glam::{Vec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use zoned_content::{Routine, Spawner};
use zoned_terrain::Waypoint;

use super::mover::{ARRIVED, Mover};
use crate::ids::Entity;
use crate::io::Intent;

/// A pawn that has come no nearer to its next corner for this long is stuck, in seconds.
const STUCK_SECONDS: f32 = 0.5;

/// What a pawn has been told to do. `T` names whom it follows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Order<T = Entity> {
    GoTo(Waypoint),
    Follow { target: T, within: f32 },
    Wander { centre: Vec2, radius: f32, pause_ms: u64 },
    Patrol { route: Arc<[Waypoint]>, pause_ms: u64 },
}

/// Where a pawn wants to be.
#[derive(Clone, Copy, Debug)]
pub(super) struct Goal {
    pub(super) at: Waypoint,
    /// How near is near enough.
    pub(super) within: f32,
    /// The level object that stands there, and so does not hide the place.
    pub(super) object: Option<usize>,
}

/// How far a pawn is with its order.
#[derive(Debug, Default)]
pub(super) struct Walker {
    pub(super) order: Option<Order>,
    /// The point of a patrol's route that it heads for.
    pub(super) stop: usize,
    /// Where it is going, or asking the way to.
    pub(super) goal: Option<Goal>,
    /// The corners still to pass, last first.
    pub(super) corners: Vec<Vec2>,
    /// Marks the question that it waits to have answered.
    pub(super) ticket: Option<u64>,
    /// What was in its way when it last asked.
    pub(super) asked_on: Outlook,
    pub(super) rests_until_ms: u64,
    /// How often it has been stuck on the way to this goal.
    pub(super) setbacks: u32,
    /// The nearest that it has been to the next corner, and the seconds since.
    best: Option<(f32, f32)>,
}

/// Changes whenever world states or layers put other obstacles in a pawn's way.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Outlook {
    pub(super) world_states: u32,
    pub(super) layers: u32,
    pub(super) obstacle_changes: u64,
}

pub(super) enum Progress {
    Walking,
    Arrived,
    Stuck,
}

impl Order {
    /// What a spawner gives its pawns to do.
    pub(crate) fn routine_of(spawner: &Spawner) -> Option<Self> {
        let Spawner { at, radius, pause_ms, .. } = *spawner;
        match &spawner.routine {
            Routine::Stand => None,
            Routine::Wander => Some(Self::Wander { centre: at.xz(), radius, pause_ms }),
            Routine::Patrol(route) => Some(Self::Patrol { route: route[..].into(), pause_ms }),
        }
    }
}

impl<T> Order<T> {
    /// The same order with its target named another way, if that can be done.
    pub(crate) fn renamed<U>(&self, rename: impl FnOnce(&T) -> Option<U>) -> Option<Order<U>> {
        Some(match *self {
            Self::GoTo(point) => Order::GoTo(point),
            Self::Follow { ref target, within } => {
                Order::Follow { target: rename(target)?, within }
            }
            Self::Wander { centre, radius, pause_ms } => Order::Wander { centre, radius, pause_ms },
            Self::Patrol { ref route, pause_ms } => {
                Order::Patrol { route: route.clone(), pause_ms }
            }
        })
    }
}

impl Walker {
    /// Starts on `order`, unless that is what it is doing.
    pub(super) fn assign(&mut self, order: Option<Order>, mover: &mut Mover) {
        if self.order != order {
            *self = Self { order, ..Self::default() };
            mover.intent = Intent::Stop;
        }
    }

    /// Drops its goal, and stands until `until_ms`.
    pub(super) fn rest(&mut self, until_ms: u64, mover: &mut Mover) {
        self.take_way([]);
        self.goal = None;
        self.setbacks = 0;
        self.rests_until_ms = until_ms;
        mover.intent = Intent::Stop;
    }

    pub(super) fn take_way(&mut self, corners: impl IntoIterator<Item = Vec2>) {
        self.corners.clear();
        self.corners.extend(corners);
        self.ticket = None;
        self.best = None;
    }

    /// Heads for the next corner.
    pub(super) fn advance(&mut self, mover: &mut Mover, seconds: f32) -> Progress {
        let (here, step) = (mover.position.xz(), mover.speed * seconds);
        while let Some(&corner) = self.corners.last() {
            let distance = here.distance(corner);
            if distance >= if self.corners.len() > 1 { step.max(ARRIVED) } else { ARRIVED } {
                mover.intent = Intent::Target(corner);
                let (best, waited) = self.best.get_or_insert((distance, 0.0));
                *waited += seconds;
                if distance <= *best - step / 2.0 {
                    *best = distance;
                    *waited = 0.0;
                }
                return if *waited > STUCK_SECONDS { Progress::Stuck } else { Progress::Walking };
            }
            self.corners.pop();
            self.best = None;
        }
        if self.ticket.is_some() { Progress::Walking } else { Progress::Arrived }
    }
}
