//! Finds out whether Redis still has everything that this process has seen stored.
//! `lua/history.lua` explains the counts and terms that it compares.

use futures_util::future::try_join_all;
use redis::{RedisResult, cmd};

use super::layout::Layout;
use super::primary::Primary;
use super::router::Router;
use super::scripts::JOIN;
use crate::backend::Partition;
use crate::options::FORMAT_VERSION;
use crate::{Loss, Result, StoreError, StoreOptions, random_id};

/// How the format key starts during an import or a migration, and after one that was cut off.
pub(super) const IMPORTING: &str = "importing";
pub(super) const MIGRATING: &str = "migrating";

/// One server's unbroken run with one partition.
#[derive(Clone, Debug)]
pub(super) struct Term {
    pub(super) world_id: String,
    pub(super) id: String,
}

/// The furthest point of a partition's history that this process knows to be safely stored.
#[derive(Clone, Debug)]
pub(super) struct Mark {
    pub(super) term: Term,
    pub(super) count: u64,
    /// The time on Redis's clock when the partition was last seen whole.
    pub(super) seen_ms: u64,
}

/// What a new connection has found in a partition.
pub(super) struct Joined {
    pub(super) term: Term,
    pub(super) now_ms: u64,
    verdict: String,
}

impl Joined {
    /// An operator has restored the world or accepted a loss since the mark, which is now void.
    pub(super) fn has_changed(&self) -> bool {
        self.verdict == "changed"
    }

    pub(super) fn is_importing(&self) -> bool {
        self.verdict == IMPORTING
    }

    pub(super) fn loss(&self) -> Option<Loss> {
        loss_named(&self.verdict)
    }
}

/// The loss that the scripts call `word`, if it is one.
pub(super) fn loss_named(word: &str) -> Option<Loss> {
    match word {
        "gone" => Some(Loss::Gone),
        "rolled_back" => Some(Loss::RolledBack),
        "replaced" => Some(Loss::Replaced),
        _ => None,
    }
}

pub(super) fn lost(loss: Loss, world: &StoreOptions, primary: &Primary) -> StoreError {
    StoreError::Lost { place: primary.place().into(), world: world.prefix.clone(), loss }
}

pub(super) fn importing(place: &str) -> StoreError {
    StoreError::Unavailable(format!(
        "cannot connect to {place}: an import of the world is under way, or must be run again"
    ))
}

/// Opens a partition on a new connection. On one primary it makes the world, if there is none and
/// none is known.
pub(super) async fn join(
    primary: &Primary,
    layout: &Layout,
    partition: Partition,
    mark: Option<&Mark>,
) -> RedisResult<Joined> {
    let mut call = JOIN.key(layout.header(partition));
    call.key(layout.sentry(partition)).arg((primary.identity(), random_id(), !layout.is_cluster()));
    call.arg(mark.map(|it| (&it.term.world_id, &it.term.id, it.count, it.seen_ms)));
    let (verdict, world_id, id, now_ms) = call.invoke_async(&mut primary.redis()).await?;
    Ok(Joined { term: Term { world_id, id }, now_ms, verdict })
}

pub(super) async fn format_of(router: &Router, world: &StoreOptions) -> Result<Option<String>> {
    let key = world.format_key();
    router.ask(&key, cmd("GET").arg(&key)).await
}

/// Fails unless `found` is the format that this version reads.
pub(super) fn check_format(found: String, world: &StoreOptions, place: &str) -> Result<()> {
    if found == FORMAT_VERSION.to_string() {
        Ok(())
    } else if found.starts_with(IMPORTING) {
        Err(importing(place))
    } else if found == "1" || found == MIGRATING {
        Err(StoreError::NeedsMigration { place: place.into(), world: world.prefix.clone() })
    } else {
        Err(StoreError::Format { place: format!("{place} (key {})", world.format_key()), found })
    }
}

/// Checks the world's format. If Redis has no such world, it begins one.
pub(super) async fn open_world(router: &Router, layout: &Layout, place: &str) -> Result<()> {
    let (world, key) = (&layout.world, layout.world.format_key());
    if let Some(found) = format_of(router, world).await? {
        return check_format(found, world, place);
    } else if layout.is_cluster() {
        give_id(router, layout).await?;
    }
    router.ask(&key, cmd("SET").arg((&key, FORMAT_VERSION, "NX"))).await
}

/// Gives every partition of a new world the same id. From then on, one without an id is lost.
///
/// If any has a history, the world is not new: its format key was lost with some of the others.
async fn give_id(router: &Router, layout: &Layout) -> Result<()> {
    let headers = Vec::from_iter(layout.partitions().map(|it| layout.header(it)));
    let has_history =
        async |key: &String| router.ask::<bool>(key, cmd("HEXISTS").arg((key, "count"))).await;
    if try_join_all(headers.iter().map(has_history)).await?.contains(&true) {
        return Ok(());
    }
    let give = async |key: &String, id: &str| {
        router.ask::<()>(key, cmd("HSETNX").arg((key, "world", id))).await
    };
    give(&headers[0], &random_id().to_string()).await?;
    let id: String = router.ask(&headers[0], cmd("HGET").arg((&headers[0], "world"))).await?;
    try_join_all(headers.iter().map(|key| give(key, &id))).await?;
    for primary in router.primaries().await? {
        primary.confirm().await.map_err(StoreError::unsent)?;
    }
    Ok(())
}
