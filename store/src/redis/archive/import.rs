//! Writes a world. Until it is whole, its format key and its headers keep gateways and nodes out.

use std::sync::Arc;

use super::format1;
use super::pinned::Pinned;
use crate::archive::{Restorer, in_order};
use crate::backend::Durability;
use crate::options::FORMAT_VERSION;
use crate::redis::history::{IMPORTING, check_format};
use crate::rules::{self, keys, leases};
use crate::{Archive, Existing, Imported, Result, StoreError, feed, random_id};

/// How many items one call writes.
const PAGE: usize = 512;

/// `format` is what the world's format key says.
pub(super) async fn run(
    pinned: &Arc<Pinned>,
    format: Option<String>,
    archive: &Archive,
    existing: Existing,
) -> Result<Imported> {
    pinned.check_settings()?;
    let (layout, store) = (&pinned.layout, pinned.store());
    let is_unfinished = format.as_ref().is_some_and(|it| it.starts_with(IMPORTING));
    let checked = format.filter(|_| !is_unfinished);
    let is_old = match checked.map(|it| check_format(it, &layout.world, pinned.primary(0).place()))
    {
        Some(Err(StoreError::NeedsMigration { .. })) => true,
        Some(Err(error)) => return Err(error),
        _ => false,
    };

    let is_state = |key: &String| match layout.parse(key) {
        Some(key) => keys::is_state(&key.name),
        None => format1::is_state(&layout.world, key),
    };
    if existing == Existing::Keep && !is_unfinished && pinned.keys().await?.iter().any(is_state) {
        return Ok(Imported::Occupied);
    }
    let mut step = store.world.step(Durability::Advisory);
    let running = match is_old {
        true => format1::running_processes(pinned).await?,
        false => {
            leases::nodes(&mut step).await?.members.into_iter().map(|it| it.node.name).collect()
        }
    };
    if !running.is_empty() {
        return Ok(Imported::Running(running));
    }

    // The feed's next ids must lie beyond those that it has used.
    let used_feed_id = rules::feed::highest_id(&store.world).await?;
    let now_ms = step.tx.now_ms(&store.world.keys.world(rules::feed::FEED_STATE)).await?;
    let next_run = |last_id: u64| feed::next_run(now_ms, last_id.max(used_feed_id));
    pinned.set_format(IMPORTING).await?;
    write(pinned, archive, is_old, next_run).await.map(|()| Imported::Done).map_err(|error| {
        StoreError::InDoubt(format!("the import is unfinished, so run it again: {error}"))
    })
}

async fn write(
    pinned: &Arc<Pinned>,
    archive: &Archive,
    is_old: bool,
    next_run: impl FnOnce(u64) -> u64,
) -> Result<()> {
    let (layout, store) = (&pinned.layout, pinned.store());
    if is_old {
        format1::bar_old_processes(pinned).await?;
    }
    pinned.take_over().await?;
    let mut old_keys = pinned.keys().await?;
    old_keys.retain(|key| match layout.parse(key) {
        Some(key) => &*key.name != "header",
        None => *key != format1::barrier_key(&layout.world),
    });
    pinned.delete(&old_keys).await?;

    let mut restorer = Restorer::new(&store.world);
    for page in in_order(&archive.items).chunks(PAGE) {
        pinned.write(restorer.page(page.iter().copied()), &[]).await?;
    }
    let used_feed_id = next_run(restorer.last_feed_id());
    pinned.write(restorer.finish(used_feed_id), &[]).await?;

    // The replicas must not get the format key of one shard before the data of another.
    pinned.confirm().await?;
    let world_id = archive.lineage.as_ref().map(|it| it.world_id.clone());
    pinned.reopen(&world_id.unwrap_or_else(|| random_id().to_string()), true).await?;
    pinned.set_format(&FORMAT_VERSION.to_string()).await?;
    pinned.confirm().await
}
