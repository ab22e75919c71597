//! The short logs that carry topics' messages.

use std::collections::VecDeque;
use std::ops::Range;

use bytes::Bytes;

use super::keys::TOPIC_LOGS;
use super::{World, row};
use crate::backend::{Durability, Found, Key, Read, Write};
use crate::transaction::{Freshness, transact};
use crate::{RecordGroup, Result, ValueKey};

/// The messages that one log keeps. A listener that falls further behind misses some.
pub(crate) const CAPACITY: usize = 1024;

/// The kind of group that the logs' invalidations name.
const GROUPS: &str = "topics";

pub(crate) async fn append(world: &World, log: usize, entries: Vec<Bytes>) -> Result<()> {
    let key = world.keys.topics(log);
    let group = RecordGroup { kind: GROUPS.into(), owner: String::new(), map: String::new() };
    let changed = row(&ValueKey { group, name: log.to_string() });
    let mut step = world.step(Durability::Advisory);
    transact!(step.tx, {
        step.tx.append(&key, entries.clone(), CAPACITY as u64);
        step.tx.write(&key, Write::Publish(changed.clone()));
    });
    Ok(())
}

pub(crate) async fn read(world: &World, log: usize, from: u64, limit: usize) -> Result<Found> {
    let read = Read::Entries { key: world.keys.topics(log), from, limit };
    Ok(world.coordinator.read(vec![read], Freshness::Peek).await?.remove(0).0)
}

/// The log that an invalidation of `key` is about, if any.
pub(crate) fn named_by(ValueKey { group, name }: &ValueKey) -> Option<usize> {
    name.parse().ok().filter(|log| group.kind == GROUPS && *log < TOPIC_LOGS)
}

/// Drops messages once they have been seen in this many rounds of upkeep.
const ROUNDS_KEPT: usize = 4;

/// The positions that each log had in the latest rounds of upkeep, oldest first.
#[derive(Default)]
pub(crate) struct Expiry(VecDeque<Vec<Range<u64>>>);

impl Expiry {
    pub(crate) async fn take_round(&mut self, world: &World) -> Result<()> {
        let keys = Vec::from_iter((0..TOPIC_LOGS).map(|log| world.keys.topics(log)));
        let bounds = keys.iter().map(|key| Read::Entries { key: key.clone(), from: 0, limit: 0 });
        let found = world.coordinator.read(bounds.collect(), Freshness::Peek).await?;
        let now = Vec::from_iter(found.into_iter().map(|(it, _)| it.kept));
        self.0.push_back(now.clone());
        if self.0.len() <= ROUNDS_KEPT {
            return Ok(());
        }
        for ((key, then), now) in keys.iter().zip(self.0.pop_front().unwrap_or_default()).zip(now) {
            if now.start < then.end.min(now.end) {
                trim(world, key, then.end.min(now.end)).await?;
            }
        }
        Ok(())
    }
}

async fn trim(world: &World, key: &Key, position: u64) -> Result<()> {
    let mut step = world.vital_step(Durability::Advisory);
    transact!(step.tx, step.tx.write(key, Write::Trim(key.clone(), position)));
    Ok(())
}
