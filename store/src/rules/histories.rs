//! What players were granted and paid, within one bound for the whole world.
//!
//! The changes lie in a fixed number of logs, each player's in one. An entry is the player's name as
//! a JSON string, and then the change. An erased entry is empty.

use bytes::Bytes;

use super::keys::HISTORY_LOGS;
use super::{Step, World, row};
use crate::Result;
use crate::backend::{Durability, Key, PAGE, Read, Write};
use crate::transaction::{Freshness, transact};

pub(super) fn add(step: &mut Step<'_>, player: &str, change: &[u8]) {
    let capacity = step.world.options.history_capacity.div_ceil(HISTORY_LOGS.into());
    step.tx.append(&step.keys.history(player), vec![entry(player, change)], capacity);
}

/// Adds a change and drops none, as an import does.
pub(crate) fn restore(step: &mut Step<'_>, player: &str, change: &[u8]) {
    step.tx.append(&step.keys.history(player), vec![entry(player, change)], u64::MAX);
}

fn entry(player: &str, change: &[u8]) -> Bytes {
    [&row(&player), change].concat().into()
}

/// The player and the change, unless the entry has been erased.
pub(crate) fn parse(entry: &[u8]) -> Option<(String, &[u8])> {
    let mut names = serde_json::Deserializer::from_slice(entry).into_iter();
    Some((names.next()?.ok()?, &entry[names.byte_offset()..]))
}

/// A player's changes, oldest first, each with its position.
pub(crate) async fn of(world: &World, player: &str) -> Result<Vec<(u64, Bytes)>> {
    let name = row(&player);
    let mut entries = read_log(world, &world.keys.history(player)).await?;
    entries.retain(|(_, it)| it.starts_with(&name));
    Ok(entries.into_iter().map(|(position, it)| (position, it.slice(name.len()..))).collect())
}

/// Reads a whole log, a page at a time.
pub(crate) async fn read_log(world: &World, key: &Key) -> Result<Vec<(u64, Bytes)>> {
    let mut entries: Vec<(u64, Bytes)> = Vec::new();
    loop {
        let from = entries.last().map_or(0, |(position, _)| position + 1);
        let read = Read::Entries { key: key.clone(), from, limit: PAGE };
        let (page, _) = world.coordinator.read(vec![read], Freshness::Settled).await?.remove(0);
        let is_last = page.entries.len() < PAGE;
        entries.extend(page.entries);
        if is_last {
            return Ok(entries);
        }
    }
}

pub(crate) async fn erase(world: &World, player: &str) -> Result<()> {
    let key = world.keys.history(player);
    for page in of(world, player).await?.chunks(PAGE) {
        let mut step = world.vital_step(Durability::Counted);
        transact!(step.tx, {
            for (position, _) in page {
                step.tx.write(&key, Write::Rewrite(key.clone(), *position, Bytes::new()));
            }
        });
    }
    Ok(())
}
