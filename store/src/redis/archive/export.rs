//! Reads a world as it was at one moment, while it goes on changing.
//!
//! Every partition is closed to writes, and then opened again. The moment is when all were closed.
//! From then on each saves the values that it overwrites, so the keys can be copied at leisure.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::{join_all, try_join_all};

use super::format1;
use super::pinned::Pinned;
use crate::archive::Lineage;
use crate::backend::{Key, Memory, Operation, PAGE, Partition, Read, Write};
use crate::redis::history::{loss_named, lost};
use crate::redis::scripts::EXPORT;
use crate::rules::feed::{FEED, OUTBOX};
use crate::rules::keys::TRANSIENT;
use crate::rules::{World, histories};
use crate::transaction::Freshness;
use crate::{Archive, Damage, Loss, Result, StoreError};

/// How long a partition stays closed for an export that has fallen silent.
const CLOSE_MS: u64 = 1500;

/// How long a partition goes on saving values for one.
const HOLD_MS: u64 = 30_000;

/// How many tables one call reads.
const TABLES_PER_CALL: usize = 64;

/// The table in which a partition saves values.
const SAVED: &str = "export";

/// A partition at the export's moment.
struct Moment {
    at_ms: u64,
    header: BTreeMap<String, String>,
    outbox_start: u64,
    outbox: Vec<Vec<u8>>,
    feed_end: u64,
    last_entry: Option<Vec<u8>>,
}

pub(super) async fn run(pinned: &Arc<Pinned>) -> Result<Archive> {
    let copied = copy_at_one_moment(pinned).await;
    // This also shows that no partition has let go of the export, or has moved, since its start.
    let ended = each_partition(pinned, "end", 0).await;
    let (copy, moments) = copied?;
    if ended?.iter().any(Option::is_none) {
        return Err(interrupted());
    }
    pinned.confirm().await?;
    let archive = Archive::of(copy, &pinned.layout.world.prefix, moments[0].at_ms).await?;
    Ok(Archive { lineage: lineage(&moments), ..archive })
}

fn interrupted() -> StoreError {
    StoreError::Unavailable("the export was interrupted".into())
}

async fn copy_at_one_moment(pinned: &Arc<Pinned>) -> Result<(Arc<Memory>, Vec<Moment>)> {
    let world = &pinned.layout.world;
    if each_partition(pinned, "closed", CLOSE_MS).await?.iter().any(Option::is_none) {
        let world = world.prefix.clone();
        return Err(StoreError::ExportUnderWay { world, hold_s: HOLD_MS / 1000 });
    }
    let moments = each_partition(pinned, "open", HOLD_MS).await?;
    let moments: Vec<_> = moments.into_iter().collect::<Option<_>>().ok_or_else(interrupted)?;
    check_whole(pinned, &moments)?;

    let copy = Arc::new(Memory::new(pinned.layout.partitions().end, moments[0].at_ms));
    let holding = async {
        loop {
            tokio::time::sleep(Duration::from_millis(HOLD_MS / 4)).await;
            each_partition(pinned, "hold", HOLD_MS).await?;
        }
    };
    tokio::select! {
        copied = copy_keys(pinned, &moments, &copy) => copied?,
        Err::<(), StoreError>(error) = holding => return Err(error),
    }
    let latest = each_partition(pinned, "hold", HOLD_MS).await?;
    check_whole(pinned, &Vec::from_iter(latest.into_iter().flatten()))?;
    Ok((copy, moments))
}

/// Takes every partition a step further. One that this export does not hold gives nothing.
async fn each_partition(
    pinned: &Pinned,
    action: &str,
    hold_ms: u64,
) -> Result<Vec<Option<Moment>>> {
    let layout = &pinned.layout;
    let asking = layout.partitions().map(|partition| async move {
        let mut call = EXPORT.key(layout.header(partition));
        call.key(&[SAVED, OUTBOX, FEED].map(|it| layout.key(partition, it))[..]);
        call.key(layout.sentry(partition)).arg((action, &pinned.ticket, hold_ms));
        let answer: Option<_> = pinned.run(partition, call).await?;
        Ok(answer.map(|(at_ms, header, outbox_start, outbox, feed_end, last_entry)| Moment {
            at_ms,
            header,
            outbox_start,
            outbox,
            feed_end,
            last_entry,
        }))
    });
    // Even if one fails, the others take the step.
    join_all(asking).await.into_iter().collect()
}

fn check_whole(pinned: &Pinned, moments: &[Moment]) -> Result<()> {
    let has_any_id = moments.iter().any(|it| it.header.contains_key("world"));
    for (Moment { header, .. }, partition) in moments.iter().zip(0..) {
        let is_gone = has_any_id && !header.contains_key("world");
        let noted = header.get("lost").and_then(|word| loss_named(word));
        if let Some(loss) = noted.or(is_gone.then_some(Loss::Gone)) {
            return Err(lost(loss, &pinned.layout.world, pinned.primary(partition)));
        }
    }
    Ok(())
}

async fn copy_keys(pinned: &Arc<Pinned>, moments: &[Moment], copy: &Memory) -> Result<()> {
    let (store, layout) = (pinned.store(), &pinned.layout);
    let mut tables = Vec::new();
    for name in pinned.keys().await? {
        let Some(key) = layout.parse(&name) else {
            if name == format1::barrier_key(&layout.world) {
                continue;
            }
            return Err(Damage::UnknownKey { world: layout.world.prefix.clone(), key: name }.into());
        };
        if key.name.starts_with("history:") {
            let entries = histories::read_log(&store.world, &key).await?;
            append(copy, &key, 0, entries.into_iter().map(|(_, it)| it).collect())?;
        } else if !["header", SAVED, OUTBOX, FEED].contains(&&*key.name)
            && !key.name.starts_with(TRANSIENT)
        {
            tables.push(key);
        }
    }
    for tables in tables.chunks(TABLES_PER_CALL) {
        let reads = tables.iter().map(|it| Read::Page(it.clone(), 0)).collect();
        let pages = store.world.coordinator.read(reads, Freshness::Peek).await?;
        for (key, (found, _)) in tables.iter().zip(pages) {
            write(copy, key, Write::Put(key.clone(), found.fields))?;
        }
    }
    if let Some(last) = moments[0].last_entry.clone() {
        copy_feed(&store.world, moments[0].feed_end - 1, copy).await?;
        append(copy, &Key::new(0, FEED), 0, vec![last.into()])?;
    }
    for (moment, partition) in moments.iter().zip(0..) {
        let entries = moment.outbox.iter().cloned().map(Bytes::from).collect();
        append(copy, &Key::new(partition, OUTBOX), moment.outbox_start, entries)?;
    }
    let undoing = layout.partitions().map(|it| undo_later_writes(pinned, &store.world, it, copy));
    try_join_all(undoing).await.map(drop)
}

/// The entries that lead up to `end` without a gap. Old ones may be dropped meanwhile.
async fn copy_feed(world: &World, end: u64, copy: &Memory) -> Result<()> {
    let (key, mut next) = (Key::new(0, FEED), 0);
    while next < end {
        let read = Read::Entries { key: key.clone(), from: next, limit: PAGE };
        let (mut found, _) = world.coordinator.read(vec![read], Freshness::Peek).await?.remove(0);
        found.entries.retain(|(position, _)| *position < end);
        let start = found.entries.first().map_or(end, |(position, _)| *position);
        let skipped_to = if start == next { 0 } else { start };
        next = start + found.entries.len() as u64;
        append(copy, &key, skipped_to, found.entries.into_iter().map(|(_, it)| it).collect())?;
    }
    Ok(())
}

/// Gives each field that has been written since the moment the value that it had then.
async fn undo_later_writes(
    pinned: &Pinned,
    world: &World,
    partition: Partition,
    copy: &Memory,
) -> Result<()> {
    let read = Read::Page(Key::new(partition, SAVED), 0);
    let (saved, _) = world.coordinator.read(vec![read], Freshness::Peek).await?.remove(0);
    for (name, value) in saved.fields {
        // The length of the key comes first, then the key, and then the field.
        let parts =
            name.split_once(' ').and_then(|(length, it)| it.split_at_checked(length.parse().ok()?));
        let Some((key, field)) = parts.and_then(|(key, it)| Some((pinned.layout.parse(key)?, it)))
        else {
            continue;
        };
        let undo = match value.is_empty() {
            true => Write::Delete(key.clone(), vec![field.into()]),
            false => Write::Put(key.clone(), vec![(field.into(), value.slice(1..))]),
        };
        write(copy, &key, undo)?;
    }
    Ok(())
}

/// Drops the log's entries before `start`, and adds `entries`.
fn append(copy: &Memory, key: &Key, start: u64, entries: Vec<Bytes>) -> Result<()> {
    write(copy, key, Write::Trim(key.clone(), start))?;
    write(copy, key, Write::Append(key.clone(), entries, u64::MAX))
}

fn write(copy: &Memory, key: &Key, write: Write) -> Result<()> {
    copy.run(key.partition, &Operation { writes: vec![write], ..Operation::default() }).map(drop)
}

/// Reads the headers that `history.lua` keeps. A world has no id until a server has opened it.
///
/// The partitions of a cluster have terms of their own, so its export goes by their counts' sum.
fn lineage(moments: &[Moment]) -> Option<Lineage> {
    let number = |header: &BTreeMap<String, String>, name: &str| {
        header.get(name).and_then(|it| it.parse().ok()).unwrap_or(0)
    };
    let header = &moments[0].header;
    let earlier = header.iter().filter(|(name, _)| name.starts_with("term:"));
    let ended = earlier.filter_map(|(_, it)| it.split_once(' '));
    Some(Lineage {
        world_id: header.get("world")?.clone(),
        term: if moments.len() > 1 { "cluster".into() } else { header.get("term")?.clone() },
        count: moments.iter().map(|it| number(&it.header, "count")).sum(),
        ended: ended.map(|(term, count)| (term.into(), count.parse().unwrap_or(0))).collect(),
        accepted_ms: number(header, "accepted_ms"),
    })
}
