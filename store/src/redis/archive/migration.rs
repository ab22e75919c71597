//! Moves a world from format 1 to the current one, within the Redis that has it.
//!
//! Each step writes some new keys and deletes the old ones that they came from, so the world needs
//! little more memory than it has. A migration that is cut off goes on with the keys that are left.

use std::sync::Arc;

use futures_util::future::try_join_all;

use super::format1;
use super::pinned::Pinned;
use crate::archive::{Item, Restorer, Writes, in_order};
use crate::options::FORMAT_VERSION;
use crate::redis::history::{MIGRATING, check_format};
use crate::rules::feed::FEED;
use crate::{Result, StoreError, random_id};

/// How many characters, groups or zones one step moves, and how many feed entries.
const UNITS_PER_STEP: usize = 64;
const ENTRIES_PER_STEP: usize = 1000;

/// The answer to a migration.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Migrated {
    /// The world is now in the current format.
    Done,
    /// It was already, or there is no such world.
    Unneeded,
    /// These processes of an earlier release are running, so nothing was changed.
    Running(Vec<String>),
}

/// `format` is what the world's format key says.
pub(super) async fn run(
    pinned: &Arc<Pinned>,
    format: Option<String>,
    on_progress: impl Fn(u64, u64),
) -> Result<Migrated> {
    let (layout, world) = (&pinned.layout, &pinned.layout.world);
    let has_begun = format.as_deref() == Some(MIGRATING);
    match format.map(|it| check_format(it, world, pinned.primary(0).place())) {
        Some(Err(StoreError::NeedsMigration { .. })) => pinned.check_settings()?,
        Some(Err(error)) => return Err(error),
        None | Some(Ok(())) => return Ok(Migrated::Unneeded),
    }
    if !has_begun {
        let running = format1::running_processes(pinned).await?;
        if !running.is_empty() {
            return Ok(Migrated::Running(running));
        }
        for key in pinned.keys().await?.iter().filter(|it| layout.parse(it).is_none()) {
            format1::unit_of(world, key)?;
        }
        pinned.set_format(MIGRATING).await?;
    }
    move_world(pinned, on_progress).await.map(|()| Migrated::Done).map_err(|error| {
        StoreError::InDoubt(format!("the migration is unfinished, so run it again: {error}"))
    })
}

async fn move_world(pinned: &Arc<Pinned>, on_progress: impl Fn(u64, u64)) -> Result<()> {
    let (layout, world, store) = (&pinned.layout, &pinned.layout.world, pinned.store());
    let [world_id, loss] = format1::bar_old_processes(pinned).await?;
    pinned.take_over().await?;
    let mut old_keys = pinned.keys().await?;
    old_keys.retain(|it| layout.parse(it).is_none() && *it != format1::barrier_key(world));
    let mut units = Vec::new();
    for key in &old_keys {
        units.extend(format1::unit_of(world, key)?.map(|unit| (key, unit)));
    }
    let zones = format1::zones(pinned).await?;
    let (mut done, total) = (0, (units.len() + zones.len() + 1) as u64);
    let mut advance = |count: usize| {
        done += count as u64;
        on_progress(done, total);
    };
    advance(0);

    let mut restorer = Restorer::new(&store.world);
    for units in units.chunks(UNITS_PER_STEP) {
        let reading = units.iter().map(|(key, unit)| format1::read_unit(pinned, key, unit));
        let (items, keys): (Vec<_>, Vec<_>) = try_join_all(reading).await?.into_iter().unzip();
        write(pinned, restorer.page(in_order(&items.concat())), &keys.concat()).await?;
        advance(units.len());
    }
    // Writing a zone twice does no harm, so the list of zones goes only when all are written.
    for zones in zones.chunks(UNITS_PER_STEP) {
        let reading = zones.iter().map(|(zone, epoch)| format1::read_zone(pinned, zone, *epoch));
        let items: Vec<Item> = try_join_all(reading).await?.concat();
        write(pinned, restorer.page(&items), &[]).await?;
        advance(zones.len());
    }
    write(pinned, Writes::new(), &[format1::key(world, &["zones"])]).await?;

    let feed_keys = format1::feed_keys(world);
    if feed_keys.iter().any(|it| old_keys.contains(it)) {
        let (entries, used_id) = format1::read_feed(pinned).await?;
        write(pinned, Writes::new(), &[layout.key(0, FEED)]).await?;
        for entries in entries.chunks(ENTRIES_PER_STEP) {
            write(pinned, restorer.page(entries), &[]).await?;
        }
        write(pinned, restorer.finish(used_id), &feed_keys).await?;
    }
    for keys in old_keys.chunks(ENTRIES_PER_STEP) {
        write(pinned, Writes::new(), keys).await?;
    }
    advance(1);

    pinned.reopen(&world_id.unwrap_or_else(|| random_id().to_string()), true).await?;
    if let Some(loss) = loss {
        pinned.ask::<()>(0, "HSET", (layout.header(0), "lost", loss)).await?;
    }
    pinned.set_format(&FORMAT_VERSION.to_string()).await?;
    pinned.confirm().await
}

/// Writes although Redis is full.
async fn write(pinned: &Pinned, mut writes: Writes, old_keys: &[String]) -> Result<()> {
    writes.entry(0).or_default().runs_when_full = true;
    pinned.write(writes, old_keys).await
}
