//! What one node at a time does unasked.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use super::topic_logs::Expiry;
use super::{Step, World, disbanding, feed};
use crate::backend::Durability;
use crate::transaction::transact;
use crate::{Result, random_id};

/// The pause between two rounds.
const INTERVAL: Duration = Duration::from_secs(2);

/// Another process takes over from one that has been silent for this long.
const TURN_MS: u64 = 5000;

/// How long a party stays after it is disbanded. Zones cache its records by its name, so they must
/// hear that it has no members before a new party of that name can start afresh.
const PARTY_GRACE: Duration = Duration::from_secs(3);

/// The most parties that one round deletes.
const PARTIES_PER_ROUND: usize = 1024;

#[derive(Serialize, Deserialize)]
struct Turn {
    id: u64,
    until_ms: u64,
}

/// When this process first saw each disbanding of a party.
type Seen = BTreeMap<(String, Bytes), Instant>;

pub(crate) async fn run(world: &World) -> Infallible {
    let (id, mut seen, mut expiry) = (random_id(), Seen::new(), Expiry::default());
    loop {
        sleep(INTERVAL).await;
        if let Err(error) = round(world, id, &mut seen, &mut expiry).await {
            tracing::debug!("the store's upkeep is unfinished: {error}");
        }
    }
}

/// Each task does what it can, whatever becomes of the others.
async fn round(world: &World, id: u64, seen: &mut Seen, expiry: &mut Expiry) -> Result<()> {
    let mut step = world.vital_step(Durability::Advisory);
    if !transact!(step.tx, take_turn(&mut step, id).await?) {
        return Ok(());
    }
    let mut outcomes = vec![delete_parties(world, seen).await, expiry.take_round(world).await];
    if world.keys.0 > 1 {
        outcomes.push(world.coordinator.sweep(false).await);
        outcomes.push(feed::collect(world).await);
        outcomes.push(feed::shorten(world).await);
    }
    outcomes.into_iter().collect()
}

/// Whether it is the turn of the process `id`. Two at once would only waste work.
async fn take_turn(step: &mut Step<'_>, id: u64) -> Result<bool> {
    let key = step.keys.world("live:upkeep");
    let turn = step.get::<Turn>(&key, "turn").await?;
    let now_ms = step.tx.now_ms(&key).await?;
    let is_free = turn.is_none_or(|it| it.id == id || it.until_ms <= now_ms);
    if is_free {
        step.put(&key, "turn", &Turn { id, until_ms: now_ms + TURN_MS });
    }
    Ok(is_free)
}

async fn delete_parties(world: &World, seen: &mut Seen) -> Result<()> {
    let waiting = disbanding::waiting(world).await?.into_iter();
    let since = |it| (seen.get(&it).copied().unwrap_or_else(Instant::now), it);
    *seen = waiting.map(since).map(|(since, it)| (it, since)).collect();
    let due = seen.iter().filter(|(_, since)| since.elapsed() >= PARTY_GRACE);
    let due = Vec::from_iter(due.take(PARTIES_PER_ROUND).map(|(it, _)| it));
    let mut outcomes = Vec::new();
    for parties in due.chunks(32) {
        let deleting = parties.iter().map(|(party, mark)| disbanding::delete(world, party, mark));
        outcomes.extend(futures_util::future::join_all(deleting).await);
    }
    outcomes.into_iter().collect()
}
