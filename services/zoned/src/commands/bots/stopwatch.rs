//! Times one bot's frames.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use zoned_client::{Replica, Vec3};

use super::report::Tally;

/// What the last frame left.
pub(super) struct Stopwatch {
    at: Instant,
    tick: u64,
    resets: u64,
    zone: String,
    /// Where the bot was, and where it was going to be a tick later.
    way: [Vec3; 2],
    steered: u32,
    inventory: BTreeMap<String, u64>,
}

impl Stopwatch {
    pub(super) fn start(replica: &Replica) -> Self {
        let (zone, inventory) = (replica.zone().name.clone(), replica.inventory().clone());
        Self {
            at: Instant::now(),
            tick: replica.tick(),
            resets: replica.resets(),
            zone,
            way: way(replica),
            steered: replica.steered(),
            inventory,
        }
    }

    /// Items may go with a reset frame only while the bot `is_paying` for something.
    pub(super) fn note(&mut self, replica: &Replica, is_paying: bool, tally: &Tally) {
        if replica.resets() != self.resets {
            let before = std::mem::replace(self, Self::start(replica));
            let lost = before.inventory.iter().map(|(item, had)| {
                had.saturating_sub(self.inventory.get(item).copied().unwrap_or(0))
            });
            let mut report = tally.lock();
            report.lost_items += if is_paying { 0 } else { lost.sum() };
            if before.zone == self.zone {
                let [from, to] = before.way;
                // A bot that has turned meanwhile may have walked back.
                if self.steered <= before.steered {
                    report.rewind = report
                        .rewind
                        .max((from - self.way[0]).dot((to - from).normalize_or_zero()));
                }
                report.pauses.note(self.at - before.at);
            } else {
                report.transfers.note(self.at - before.at);
            }
        } else if replica.tick() > self.tick {
            // A tick in which nothing changed has no frame, and is no gap.
            let quiet_ms =
                (replica.tick() - self.tick - 1) * u64::from(replica.zone().space.tick_ms);
            let gap = std::mem::replace(&mut self.at, Instant::now()).elapsed();
            tally.lock().frame_gaps.note(gap.saturating_sub(Duration::from_millis(quiet_ms)));
            (self.tick, self.way, self.steered) = (replica.tick(), way(replica), replica.steered());
            if self.inventory != *replica.inventory() {
                self.inventory.clone_from(replica.inventory());
            }
        }
    }
}

fn way(replica: &Replica) -> [Vec3; 2] {
    let at =
        |tick: u64| replica.avatar().map_or(Vec3::ZERO, |it| replica.position(it, tick as f64));
    [at(replica.tick()), at(replica.tick() + 1)]
}
