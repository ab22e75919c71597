//! The feed, and the outboxes from which it is filled when there are several partitions.
//!
//! The feed is a log, so its entries have positions. Their ids follow from its runs.

use std::ops::Range;

use bytes::Bytes;
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};

use super::keys::Owner;
use super::{Step, World, parse};
use crate::backend::{
    Condition, Durability, Found, Key, Operation, PAGE, Partition, Read, Write, longest_log,
};
use crate::transaction::{Freshness, transact};
use crate::{FeedPage, Result, StoreError, feed};

pub(crate) const FEED: &str = "feed";
pub(crate) const OUTBOX: &str = "outbox";

/// The table that has the runs, and how far each outbox has been collected.
pub(crate) const FEED_STATE: &str = "feed_state";
const RUNS: &str = "runs";

/// An outbox that holds this many takes no more. Its partition's loot then waits for the feed's.
const MAX_UNCOLLECTED: u64 = 50_000;

/// The most entries that one transaction moves into the feed.
const MAX_MOVED: usize = 4096;

/// The position at which each run of ids but the first starts, with its first id.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Runs(Vec<(u64, u64)>);

impl Runs {
    pub(crate) fn id_at(&self, position: u64) -> u64 {
        let (start, id) = self.0.iter().rfind(|(it, _)| *it <= position).unwrap_or(&(0, 1));
        id + (position - start)
    }

    /// The first of `positions` whose id is above `after`, or else their end.
    fn position_after(&self, mut positions: Range<u64>, after: u64) -> u64 {
        while !positions.is_empty() {
            let middle = positions.start.midpoint(positions.end);
            if self.id_at(middle) <= after {
                positions.start = middle + 1;
            } else {
                positions.end = middle;
            }
        }
        positions.start
    }

    /// Makes `id` the id of `position`, from which no entry has had another.
    pub(crate) fn continue_with(&mut self, position: u64, id: u64) {
        if self.id_at(position) != id {
            self.0.push((position, id));
        }
    }
}

pub(super) fn add(step: &mut Step<'_>, subject: Owner<'_>, entries: &[Vec<u8>]) {
    if entries.is_empty() {
        return;
    }
    let key = step.keys.outbox_of(subject);
    let mut capacity = step.world.options.feed_capacity;
    if *key.name == *OUTBOX {
        step.tx.require(&key, Condition::AtMostEntries(key.clone(), MAX_UNCOLLECTED));
        capacity = u64::MAX;
    }
    step.tx.append(&key, entries.iter().cloned().map(Bytes::from).collect(), capacity);
}

/// The runs, and the positions that the feed keeps.
async fn extent(world: &World) -> Result<(Runs, Range<u64>)> {
    let state = world.keys.world(FEED_STATE);
    let bounds = Read::Entries { key: world.keys.world(FEED), from: 0, limit: 0 };
    let reads = vec![Read::field(&state, RUNS), bounds];
    let found = world.coordinator.read(reads, Freshness::Settled).await?;
    let runs = found[0].0.fields.first().map(|(_, it)| parse(&state, it)).transpose()?;
    Ok((runs.unwrap_or_default(), found[1].0.kept.clone()))
}

pub(crate) async fn page(world: &World, after: u64, limit: usize) -> Result<FeedPage> {
    let (runs, mut kept) = extent(world).await?;
    let from = runs.position_after(kept.clone(), after);
    let mut entries = Vec::new();
    if from < kept.end {
        // Later entries may belong to a run that has begun meanwhile.
        let limit = limit.min((kept.end - from) as usize);
        let read = Read::Entries { key: world.keys.world(FEED), from, limit };
        let (found, _) = world.coordinator.read(vec![read], Freshness::Settled).await?.remove(0);
        kept.start = found.kept.start;
        entries = found.entries;
    }
    Ok(FeedPage {
        entries: entries.into_iter().map(|(at, it)| (runs.id_at(at), it.into())).collect(),
        previous_id: (kept.start < from).then(|| runs.id_at(from - 1)),
        last_id: if kept.is_empty() { 0 } else { runs.id_at(kept.end - 1) },
    })
}

pub(crate) async fn redact(world: &World, entries: &[(u64, Vec<u8>)]) -> Result<()> {
    let ((runs, kept), key) = (extent(world).await?, world.keys.world(FEED));
    let mut step = world.vital_step(Durability::Counted);
    transact!(step.tx, {
        for (id, value) in entries {
            let position = runs.position_after(kept.clone(), id.saturating_sub(1));
            if runs.id_at(position) == *id {
                step.tx.write(&key, Write::Rewrite(key.clone(), position, value.clone().into()));
            }
        }
    });
    Ok(())
}

/// Adds entries to the feed itself and drops none, as an import does.
pub(crate) fn restore(step: &mut Step<'_>, entries: Vec<Bytes>) {
    step.tx.append(&step.keys.world(FEED), entries, u64::MAX);
}

pub(crate) fn set_runs(step: &mut Step<'_>, runs: &Runs) {
    step.put(&step.keys.world(FEED_STATE), RUNS, runs);
}

/// The highest id that the feed has used or skipped.
pub(crate) async fn highest_id(world: &World) -> Result<u64> {
    let (runs, kept) = extent(world).await?;
    Ok(runs.id_at(kept.end) - 1)
}

/// Starts a run above every id that a reader can have seen. Returns the id of the newest entry, or 0.
pub(crate) async fn start_run(world: &World) -> Result<u64> {
    let state = world.keys.world(FEED_STATE);
    let mut step = world.vital_step(Durability::Counted);
    Ok(transact!(step.tx, {
        step.tx.get(&state, RUNS).await?;
        let ((mut runs, kept), now_ms) = (extent(world).await?, step.tx.now_ms(&state).await?);
        let highest = runs.id_at(kept.end) - 1;
        runs.continue_with(kept.end, feed::next_run(now_ms, highest) + 1);
        set_runs(&mut step, &runs);
        // Ids that have been read must keep their meaning.
        let length = Condition::AtMostEntries(world.keys.world(FEED), kept.end - kept.start);
        step.tx.require(&state, length);
        if kept.is_empty() { 0 } else { runs.id_at(kept.end - 1) }
    }))
}

/// Moves what the outboxes hold now into the feed. It does what it can where a partition is away,
/// and then returns that error.
pub(crate) async fn collect(world: &World) -> Result<()> {
    let mut waiting =
        Vec::from_iter((0..world.keys.0).filter(|_| world.keys.0 > 1).map(|it| (it, None)));
    let mut failure = None;
    while !waiting.is_empty() {
        let reading = waiting.iter().map(|(partition, _)| read_outbox(world, *partition));
        let mut pages = Vec::new();
        let mut unfinished = Vec::new();
        for (page, (partition, goal)) in join_all(reading).await.into_iter().zip(waiting) {
            match page {
                Ok(Found { entries, kept, .. }) => {
                    let goal = goal.unwrap_or(kept.end);
                    if entries.last().is_some_and(|(position, _)| position + 1 < goal) {
                        unfinished.push((partition, Some(goal)));
                    }
                    pages.extend((!entries.is_empty()).then_some((partition, entries)));
                }
                Err(error) => failure = Some(error),
            }
        }
        let longest = pages.iter().map(|(_, entries)| entries.len()).max().unwrap_or(1);
        for pages in pages.chunks(MAX_MOVED / longest) {
            let mut step = world.vital_step(Durability::Counted);
            transact!(step.tx, append_new(&mut step, pages).await?);
        }
        let trimming =
            pages.iter().map(|(at, entries)| trim(world, Key::new(*at, OUTBOX), end_of(entries)));
        let trimmed: Result<()> = join_all(trimming).await.into_iter().collect();
        trimmed?;
        waiting = unfinished;
    }
    failure.map_or(Ok(()), Err)
}

fn end_of(entries: &[(u64, Bytes)]) -> u64 {
    entries.last().map_or(0, |(position, _)| position + 1)
}

async fn read_outbox(world: &World, partition: Partition) -> Result<Found> {
    let reads = vec![Read::Entries { key: Key::new(partition, OUTBOX), from: 0, limit: PAGE }];
    let operation = Operation { reads, durability: Durability::Read, ..Operation::default() };
    let outcome = world.coordinator.backend().execute(partition, &operation).await;
    Ok(outcome.map_err(StoreError::unsent)?.found.remove(0))
}

/// Appends the entries that no collector has, and stores how far it has come in the same step.
async fn append_new(step: &mut Step<'_>, pages: &[(Partition, Vec<(u64, Bytes)>)]) -> Result<()> {
    let (state, feed) = (step.keys.world(FEED_STATE), step.keys.world(FEED));
    let cursors = pages.iter().map(|(partition, _)| partition.to_string()).collect();
    step.tx.fetch([Read::Fields(state.clone(), cursors)]).await?;
    for (partition, entries) in pages {
        let field = partition.to_string();
        let [cursor] = step.get::<[u64; 1]>(&state, &field).await?.unwrap_or_default();
        if cursor < end_of(entries) {
            let new = entries.iter().filter(|(position, _)| *position >= cursor);
            let capacity = step.world.options.feed_capacity;
            step.tx.append(&feed, new.map(|(_, it)| it.clone()).collect(), capacity);
            step.put(&state, &field, &[end_of(entries)]);
        }
    }
    Ok(())
}

async fn trim(world: &World, log: Key, position: u64) -> Result<()> {
    let (partition, writes) = (log.partition, vec![Write::Trim(log, position)]);
    let operation = Operation { writes, runs_when_full: true, ..Operation::default() };
    world.coordinator.backend().execute(partition, &operation).await.map(drop)
}

/// Drops the entries beyond the feed's capacity, which a gateway that has collected them leaves.
pub(crate) async fn shorten(world: &World) -> Result<()> {
    let ((_, kept), capacity) = (extent(world).await?, world.options.feed_capacity);
    if kept.end - kept.start > longest_log(capacity) {
        trim(world, world.keys.world(FEED), kept.end - capacity).await?;
    }
    Ok(())
}

/// After a loss, an outbox may end before its cursor. Its new entries must not pass for collected.
pub(crate) async fn realign_outboxes(world: &World) -> Result<()> {
    let (mut step, state) = (world.step(Durability::Advisory), world.keys.world(FEED_STATE));
    for (field, row) in step.tx.scan(&state).await? {
        if let Ok(partition) = field.parse() {
            let [cursor] = parse(&state, &row)?;
            trim(world, Key::new(partition, OUTBOX), cursor).await?;
        }
    }
    Ok(())
}
