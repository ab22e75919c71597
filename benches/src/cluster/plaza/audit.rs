//! What the plaza's players share: the truth, and what they have found.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, RwLock};

use glam::Vec2;
use zoned_wire::Replica;

use crate::freshness::{Freshness, MAX_AGE_TICKS, Truth};

/// A decoder that is further behind than this checks nothing, which fails the workload.
const KEPT_TICKS: usize = 200;

const UNPOISONED: &str = "no player panics";

pub(super) struct Audit {
    /// Of successive ticks, oldest first.
    truths: RwLock<VecDeque<Arc<Truth>>>,
    is_measuring: AtomicBool,
    bytes: Vec<AtomicU64>,
    freshness: Mutex<Freshness>,
}

pub(super) struct Findings {
    /// Of each player's frames.
    pub(super) bytes: Vec<u64>,
    pub(super) freshness: Freshness,
}

impl Audit {
    pub(super) fn new(players: usize) -> Self {
        Self {
            truths: RwLock::default(),
            is_measuring: AtomicBool::new(false),
            bytes: (0..players).map(|_| AtomicU64::new(0)).collect(),
            freshness: Mutex::default(),
        }
    }

    pub(super) fn start(&self) {
        self.is_measuring.store(true, Ordering::Relaxed);
    }

    pub(super) fn finish(&self) -> Findings {
        self.is_measuring.store(false, Ordering::Relaxed);
        Findings {
            bytes: self.bytes.iter().map(|it| it.load(Ordering::Relaxed)).collect(),
            freshness: std::mem::take(&mut self.freshness.lock().expect(UNPOISONED)),
        }
    }

    pub(super) fn learn(&self, truth: Truth) {
        let mut truths = self.truths.write().expect(UNPOISONED);
        if truths.len() == KEPT_TICKS {
            truths.pop_front();
        }
        truths.push_back(Arc::new(truth));
    }

    /// The last tick whose truth has come.
    pub(super) fn tick(&self) -> u64 {
        self.truths.read().expect(UNPOISONED).back().map_or(0, |it| it.tick)
    }

    /// Where a player was then.
    pub(super) fn position(&self, player: usize) -> Option<Vec2> {
        Some(self.truths.read().expect(UNPOISONED).back()?.players.get(player)?.1)
    }

    pub(super) fn count(&self, player: usize, frame: &[u8]) {
        if self.is_measuring.load(Ordering::Relaxed) {
            self.bytes[player].fetch_add(frame.len() as u64, Ordering::Relaxed);
        }
    }

    /// Checks a player's replica as its last frame has left it.
    pub(super) fn check(&self, player: usize, replica: &Replica) {
        if !self.is_measuring.load(Ordering::Relaxed) {
            return;
        }
        let ticks = replica.tick() - MAX_AGE_TICKS as u64..=replica.tick();
        let truths = self.truths.read().expect(UNPOISONED);
        let history = Vec::from_iter(truths.iter().filter(|it| ticks.contains(&it.tick)).cloned());
        drop(truths);
        if history.len() > MAX_AGE_TICKS {
            let mut found = Freshness::default();
            found.check(replica, player, &Vec::from_iter(history.iter().map(Arc::as_ref)));
            self.freshness.lock().expect(UNPOISONED).merge(&found);
        }
    }
}
