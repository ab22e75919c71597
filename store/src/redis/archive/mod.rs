//! An operator's work on a whole world. It goes a page at a time, so Redis is never held up long.

mod export;
mod format1;
mod import;
mod migration;
mod pinned;

use std::time::Duration;

use futures_util::future::try_join_all;

pub use self::migration::Migrated;
use self::pinned::Pinned;
use super::history::{check_format, format_of, loss_named};
use super::primary::Timeouts;
use super::router::Router;
use crate::backend::Durability;
use crate::rules::{feed, keys, zones};
use crate::transaction::transact;
use crate::{
    Archive, Existing, Imported, Loss, RedisOptions, Result, StoreOptions, options, random_id,
    wait_for_store,
};

const TIMEOUTS: Timeouts =
    Timeouts { connection: Duration::from_secs(5), response: Duration::from_secs(30) };

/// Exports, imports and migrates the worlds in a Redis, and lets a lost one go on.
pub struct RedisArchivist {
    router: Router,
}

/// What a world goes on from.
#[derive(Clone, Copy, Debug)]
pub struct Accepted {
    /// The loss that a gateway or node had noted.
    pub loss: Option<Loss>,
    /// The id of the newest feed entry that is left, or 0.
    pub last_feed_id: u64,
}

impl RedisArchivist {
    /// Connects, and writes nothing.
    ///
    /// # Errors
    /// The URL is malformed, Redis does not answer, or it is a replica.
    pub async fn connect(options: &RedisOptions) -> Result<Self> {
        let connect = async || {
            let router = Router::discover(options, TIMEOUTS).await?;
            if !router.is_cluster() {
                router.primary(0).await?;
            }
            Ok(Self { router })
        };
        wait_for_store(options.wait_at_start, connect).await
    }

    /// The world under the prefix of `world`, whether or not its nodes are running.
    ///
    /// # Errors
    /// Redis is away or has lost the world, another export is under way, slots keep moving, or it
    /// holds what this version cannot read.
    pub async fn export(&self, world: &StoreOptions) -> Result<Archive> {
        export::run(&self.pin_current(world).await?).await
    }

    /// Makes the world under the prefix of `world` what `archive` says.
    ///
    /// # Errors
    /// Redis is away, unsafe or full, or holds a later format. Importing again finishes what was
    /// begun.
    pub async fn import(
        &self,
        world: &StoreOptions,
        archive: &Archive,
        existing: Existing,
    ) -> Result<Imported> {
        let (pinned, format) = self.pin(world).await?;
        import::run(&pinned, format, archive, existing).await
    }

    /// Brings a world to the current format. `on_progress` is told how many keys are done, and how
    /// many there are.
    ///
    /// # Errors
    /// Redis is away or unsafe, or holds what this version cannot read. Migrating again finishes
    /// what was begun.
    pub async fn migrate(
        &self,
        world: &StoreOptions,
        on_progress: impl Fn(u64, u64),
    ) -> Result<Migrated> {
        let (pinned, format) = self.pin(world).await?;
        migration::run(&pinned, format, on_progress).await
    }

    /// Lets the world go on from what Redis has now.
    ///
    /// # Errors
    /// Redis is away or unsafe, an import is unfinished, or the world has another format.
    pub async fn accept_loss(&self, world: &StoreOptions) -> Result<Accepted> {
        let pinned = self.pin_current(world).await?;
        pinned.check_settings()?;
        let store = pinned.store();
        store.world.coordinator.sweep(true).await?;
        feed::realign_outboxes(&store.world).await?;
        feed::collect(&store.world).await?;
        let last_feed_id = feed::start_run(&store.world).await?;

        // Either half of a zone may be all that is left of it.
        let mut names = crate::rules::placements::all(&store.world).await?;
        for key in pinned.keys().await?.iter().filter_map(|it| pinned.layout.parse(it)) {
            names.extend(keys::zone_named(&key.name));
        }
        for zone in std::collections::BTreeSet::from_iter(names) {
            let mut step = store.world.vital_step(Durability::Counted);
            transact!(step.tx, zones::restart(&mut step, &zone).await?);
        }

        let losses = pinned.reopen(&world_id(&pinned).await?, false).await?;
        pinned.set_format(&options::FORMAT_VERSION.to_string()).await?;
        pinned.confirm().await?;
        Ok(Accepted { loss: losses.first().and_then(|word| loss_named(word)), last_feed_id })
    }

    /// The prefixes that are in use, in order.
    ///
    /// # Errors
    /// Redis is away.
    pub async fn worlds(&self) -> Result<Vec<String>> {
        let primaries = self.router.primaries().await?;
        let mut keys = pinned::scan(&primaries, "zoned:*:format").await?;
        if self.router.is_cluster() {
            // A world's format key may have been lost with its shard.
            for header in pinned::scan(&primaries, "zoned:*:{*}:header").await? {
                if let [_, prefix, _, _] = &*keys::split(&header) {
                    keys.push(StoreOptions::new(prefix).format_key());
                }
            }
        }
        Ok(options::worlds_among(&keys))
    }

    /// Whether the prefix of `world` is in use.
    ///
    /// # Errors
    /// Redis is away.
    pub async fn holds(&self, world: &StoreOptions) -> Result<bool> {
        Ok(format_of(&self.router, world).await?.is_some())
    }

    /// The connections for one job, and what the world's format key says.
    async fn pin(&self, world: &StoreOptions) -> Result<(std::sync::Arc<Pinned>, Option<String>)> {
        Ok((Pinned::new(&self.router, world).await?, format_of(&self.router, world).await?))
    }

    async fn pin_current(&self, world: &StoreOptions) -> Result<std::sync::Arc<Pinned>> {
        let (pinned, format) = self.pin(world).await?;
        format.map_or(Ok(()), |it| check_format(it, world, pinned.primary(0).place()))?;
        Ok(pinned)
    }
}

/// The id that the partitions have which were not lost, or else any, or else a new one.
async fn world_id(pinned: &Pinned) -> Result<String> {
    let headers = pinned.layout.partitions().map(|partition| {
        let fields = (pinned.layout.header(partition), "lost", "world");
        pinned.ask::<(Option<String>, Option<String>)>(partition, "HMGET", fields)
    });
    let headers = try_join_all(headers).await?.into_iter();
    let ids = headers.filter_map(|(lost, id)| Some((lost.as_deref() == Some("gone"), id?)));
    Ok(ids.min().map_or_else(|| random_id().to_string(), |(_, id)| id))
}
