//! Keeps each of the map's spawners at its number of pawns.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::level::Level;

/// How long a pawn for which there is no room waits.
const RETRY_MS: u64 = 1000;

/// One of the places that a spawner keeps filled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SpawnSlot {
    /// The spawner's index in the map.
    pub(crate) spawner: usize,
    /// Below the spawner's `count`.
    pub(crate) index: usize,
}

/// The pawn that is in a slot, or is next.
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
    level: Arc<Level>,
    lives: Vec<Vec<Life>>,
    due: BTreeSet<(u64, SpawnSlot)>,
}

impl Spawners {
    pub(super) fn new(level: Arc<Level>) -> Self {
        let first = Life { round: 0, stage: Stage::DueAt(0) };
        let lives = level.map().spawners.iter().map(|it| vec![first; it.count as usize]).collect();
        let mut spawners = Self { level, lives, due: BTreeSet::new() };
        spawners.due = spawners.lives().map(|(slot, _)| (0, slot)).collect();
        spawners
    }

    pub(crate) fn lives(&self) -> impl Iterator<Item = (SpawnSlot, Life)> {
        self.lives.iter().enumerate().flat_map(|(spawner, lives)| {
            lives.iter().enumerate().map(move |(index, life)| (SpawnSlot { spawner, index }, *life))
        })
    }

    pub(crate) fn life(&self, slot: SpawnSlot) -> Life {
        self.lives[slot.spawner][slot.index]
    }

    pub(crate) fn set(&mut self, slot: SpawnSlot, life: Life) {
        let before = std::mem::replace(&mut self.lives[slot.spawner][slot.index], life);
        if let Stage::DueAt(at_ms) = before.stage {
            self.due.remove(&(at_ms, slot));
        }
        if let Stage::DueAt(at_ms) = life.stage {
            self.due.insert((at_ms, slot));
        }
    }

    /// The slot that has waited longest for its pawn, if any is due.
    pub(crate) fn next_due(&self, now_ms: u64) -> Option<SpawnSlot> {
        self.due.first().filter(|(at_ms, _)| *at_ms <= now_ms).map(|(_, slot)| *slot)
    }

    /// Has a slot that could not be filled try again later.
    pub(crate) fn postpone(&mut self, slot: SpawnSlot, now_ms: u64) {
        self.set_stage(slot, Stage::DueAt(now_ms + RETRY_MS));
    }

    /// Brings back all that are dead.
    pub(crate) fn revive(&mut self) {
        let dead: Vec<_> = self.lives().filter(|(_, life)| life.stage != Stage::Alive).collect();
        dead.into_iter().for_each(|(slot, _)| self.set_stage(slot, Stage::DueAt(0)));
    }

    /// Starts the wait for a slot's next pawn.
    pub(super) fn vacate(&mut self, slot: SpawnSlot, now_ms: u64) {
        let respawn_ms = self.level.map().spawners[slot.spawner].respawn_ms;
        let stage = respawn_ms.map_or(Stage::Gone, |it| Stage::DueAt(now_ms + it));
        self.set(slot, Life { round: now_ms.max(self.life(slot).round + 1), stage });
    }

    pub(super) fn set_stage(&mut self, slot: SpawnSlot, stage: Stage) {
        self.set(slot, Life { stage, ..self.life(slot) });
    }
}
