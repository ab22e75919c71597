use std::sync::Arc;

use glam::{Vec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::terrain::Goal;
use crate::mover::{ARRIVED, Mover};
use crate::{Entity, Intent};

/// A pawn that has come no nearer to its next corner for this long is stuck, in seconds.
const STUCK_SECONDS: f32 = 0.5;

/// What a pawn has been told to do. `T` names whom it follows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Errand<T = Entity> {
    GoTo(Vec2),
    Follow { target: T, within: f32 },
    Wander { centre: Vec2, radius: f32, pause_ms: u64 },
    Patrol { route: Arc<[Vec2]>, pause_ms: u64 },
}

/// How far a pawn is with its errand.
#[derive(Debug, Default)]
pub(crate) struct Walker {
    pub(crate) errand: Option<Errand>,
    /// The point of a patrol's route that it heads for.
    pub(crate) stop: usize,
    /// Where it is going, or asking the way to.
    pub(super) goal: Option<Goal>,
    /// The corners still to pass, last first.
    pub(super) corners: Vec<Vec2>,
    /// Marks the question that it waits to have answered.
    pub(super) ticket: Option<u64>,
    pub(super) rests_until_ms: u64,
    /// How often it has been stuck on the way to this goal.
    pub(super) setbacks: u32,
    /// The nearest that it has been to the next corner, and the seconds since.
    best: Option<(f32, f32)>,
}

pub(super) enum Stride {
    Walking,
    Arrived,
    Stuck,
}

impl<T> Errand<T> {
    /// The same errand with its target named another way, if that can be done.
    pub(crate) fn renamed<U>(&self, rename: impl FnOnce(&T) -> Option<U>) -> Option<Errand<U>> {
        Some(match *self {
            Self::GoTo(point) => Errand::GoTo(point),
            Self::Follow { ref target, within } => {
                Errand::Follow { target: rename(target)?, within }
            }
            Self::Wander { centre, radius, pause_ms } => {
                Errand::Wander { centre, radius, pause_ms }
            }
            Self::Patrol { ref route, pause_ms } => {
                Errand::Patrol { route: route.clone(), pause_ms }
            }
        })
    }
}

impl Walker {
    /// Starts on `errand`, unless that is what it is doing.
    pub(crate) fn assign(&mut self, errand: Option<Errand>, mover: &mut Mover) {
        if self.errand != errand {
            *self = Self { errand, ..Self::default() };
            mover.intent = Intent::Stop;
        }
    }

    /// Drops its goal, and stands until `until_ms`.
    pub(super) fn rest(&mut self, until_ms: u64, mover: &mut Mover) {
        self.corners.clear();
        (self.goal, self.ticket, self.best, self.setbacks) = (None, None, None, 0);
        (self.rests_until_ms, mover.intent) = (until_ms, Intent::Stop);
    }

    pub(super) fn take_way(&mut self, corners: impl IntoIterator<Item = Vec2>) {
        self.corners.clear();
        self.corners.extend(corners);
        (self.ticket, self.best) = (None, None);
    }

    /// Heads for the next corner.
    pub(super) fn stride(&mut self, mover: &mut Mover, seconds: f32) -> Stride {
        let (here, step) = (mover.position.xz(), mover.speed * seconds);
        while let Some(&corner) = self.corners.last() {
            let distance = here.distance(corner);
            if distance >= if self.corners.len() > 1 { step.max(ARRIVED) } else { ARRIVED } {
                mover.intent = Intent::Target(corner);
                let (best, waited) = self.best.get_or_insert((distance, 0.0));
                *waited += seconds;
                if distance <= *best - step / 2.0 {
                    (*best, *waited) = (distance, 0.0);
                }
                return if *waited > STUCK_SECONDS { Stride::Stuck } else { Stride::Walking };
            }
            self.corners.pop();
            self.best = None;
        }
        if self.ticket.is_some() { Stride::Walking } else { Stride::Arrived }
    }
}
