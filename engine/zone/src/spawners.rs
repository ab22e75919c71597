//! Keeps each of the map's spawners at its number of pawns.

use std::collections::BTreeSet;

use glam::{Vec3, Vec3Swizzles};
use zoned_content::Spawner;

use crate::level::Level;
use crate::navigation::Errand;
use crate::{Game, Grant, PawnId, Scene, SceneError};

/// Spreads a large population over several ticks.
const MAX_SPAWNS_PER_TICK: usize = 512;

/// How many random points are tried before the spawner's own.
const PLACING_TRIES: usize = 8;

/// How long a pawn for which there is no room waits.
const RETRY_MS: u64 = 1000;

/// One of the places that a spawner keeps filled: the spawner's index, and the place's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Berth(pub(crate) usize, pub(crate) usize);

/// The pawn that is in a berth, or is next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Life {
    /// Rises with each pawn. It is the time of the last one's end, so that it does so even when
    /// the spawners' state has been lost.
    pub(crate) round: u64,
    pub(crate) stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stage {
    DueAt(u64),
    Alive,
    /// Until the zone is reset.
    Gone,
}

pub(crate) struct Spawners {
    lives: Vec<Vec<Life>>,
    due: BTreeSet<(u64, Berth)>,
}

impl Spawners {
    pub(crate) fn new(level: &Level) -> Self {
        let first = Life { round: 0, stage: Stage::DueAt(0) };
        let lives = level.map.spawners.iter().map(|it| vec![first; it.count as usize]).collect();
        let mut spawners = Self { lives, due: BTreeSet::new() };
        spawners.due = spawners.lives().map(|(berth, _)| (0, berth)).collect();
        spawners
    }

    pub(crate) fn lives(&self) -> impl Iterator<Item = (Berth, Life)> {
        self.lives.iter().enumerate().flat_map(|(spawner, lives)| {
            lives.iter().enumerate().map(move |(place, life)| (Berth(spawner, place), *life))
        })
    }

    pub(crate) fn life(&self, Berth(spawner, place): Berth) -> Life {
        self.lives[spawner][place]
    }

    pub(crate) fn set(&mut self, berth: Berth, life: Life) {
        let before = std::mem::replace(&mut self.lives[berth.0][berth.1], life);
        if let Stage::DueAt(at_ms) = before.stage {
            self.due.remove(&(at_ms, berth));
        }
        if let Stage::DueAt(at_ms) = life.stage {
            self.due.insert((at_ms, berth));
        }
    }

    fn set_stage(&mut self, berth: Berth, stage: Stage) {
        self.set(berth, Life { stage, ..self.life(berth) });
    }

    /// Brings back all that are dead.
    pub(crate) fn revive(&mut self) {
        let dead: Vec<_> = self.lives().filter(|(_, life)| life.stage != Stage::Alive).collect();
        dead.into_iter().for_each(|(berth, _)| self.set_stage(berth, Stage::DueAt(0)));
    }
}

impl Scene {
    /// The id of the spawner that a pawn came from.
    pub fn spawner(&self, pawn: PawnId) -> Option<&str> {
        Some(&self.spawner_of(pawn)?.id)
    }

    /// A grant that pays once for this pawn, even if a crash brings it back to life. Take it before
    /// you despawn the pawn. Only a spawner's pawns have one.
    pub fn bounty(&self, pawn: PawnId) -> Option<Grant> {
        let berth = self.pawns.get(pawn)?.berth?;
        let spawner = &self.level.map.spawners[berth.0].id;
        Some(Grant::bounty(spawner, berth.1, self.spawners.life(berth).round))
    }

    pub(crate) fn spawner_of(&self, pawn: PawnId) -> Option<&Spawner> {
        Some(&self.level.map.spawners[self.pawns.get(pawn)?.berth?.0])
    }

    pub(crate) fn run_spawners(&mut self, game: &mut dyn Game) {
        for _ in 0..MAX_SPAWNS_PER_TICK {
            let due = self.spawners.due.first().filter(|(at_ms, _)| *at_ms <= self.now_ms);
            let Some(&(_, berth)) = due else { return };
            match self.fill(berth, None) {
                Ok(pawn) => game.spawned(self, pawn, None),
                Err(_) => self.spawners.set_stage(berth, Stage::DueAt(self.now_ms + RETRY_MS)),
            }
        }
    }

    /// Spawns the pawn of `berth`, at `wanted` if there is room.
    pub(crate) fn fill(
        &mut self,
        berth: Berth,
        wanted: Option<Vec3>,
    ) -> Result<PawnId, SceneError> {
        let level = self.level.clone();
        let spawner = &level.map.spawners[berth.0];
        let profile = self.profile_of(&spawner.kind)?;
        let states = spawner.world_states.unwrap_or(self.zone_mask());
        let mut at = wanted.filter(|at| self.has_room(&profile, (*at, 0.0), states));
        for _ in 0..PLACING_TRIES {
            at = at.or_else(|| {
                let point = self.random_point(spawner.at.xz(), spawner.radius);
                let at = Vec3::new(point.x, spawner.at.y, point.y);
                self.has_room(&profile, (at, 0.0), states).then_some(at)
            });
        }
        let id = self.add_pawn(&spawner.kind, at.unwrap_or(spawner.at), spawner.world_states)?;
        let pawn = &mut self.pawns[id];
        (pawn.berth, pawn.walker.errand) = (Some(berth), Errand::of(spawner));
        pawn.mover.speed = spawner.speed.unwrap_or(pawn.mover.speed);
        spawner.tags.iter().for_each(|tag| self.tags.add(id.into(), tag));
        self.spawners.set_stage(berth, Stage::Alive);
        Ok(id)
    }

    /// Starts the wait for the next pawn of a berth.
    pub(crate) fn vacate(&mut self, berth: Berth) {
        let respawn_ms = self.level.map.spawners[berth.0].respawn_ms;
        let stage = respawn_ms.map_or(Stage::Gone, |it| Stage::DueAt(self.now_ms + it));
        let round = self.now_ms.max(self.spawners.life(berth).round + 1);
        self.spawners.set(berth, Life { round, stage });
    }
}
