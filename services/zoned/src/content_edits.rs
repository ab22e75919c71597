//! Holds a world's content against what a store has run, so that no edit pays twice by accident.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use zoned_content::{Manifest, Outline, World};
use zoned_store::{
    RedisArchivist, RedisOptions, Risk, Store, StoreError, StoreOptions, embedded, manifest,
    open_redis, wait_for_store,
};

use crate::failure::Failure;

/// How much of the feed is read to recognise a world that has no manifest.
const FEED_SAMPLE: usize = 1000;

/// An operator's word that an edit may pay again.
#[derive(clap::Args)]
pub(crate) struct PayAgain {
    /// Let one refused edit of the content pay its loot again. The refusal gives the token
    #[arg(long, env = "ZONED_PAY_AGAIN", value_name = "TOKEN", value_delimiter = ',')]
    pay_again: Vec<String>,
}

/// A Redis or a data folder, which may hold several worlds.
pub(crate) enum Storage<'a> {
    Redis(RedisOptions, Box<RedisArchivist>),
    Folder(&'a Path),
}

/// Why a world has no prefix to be stored under.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PrefixError {
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The name is new, and the store holds what may be the same world under `stored`.
    #[error(
        "the world {name:?} would start empty and pay everything again, because the store \
         has similar content under the name {stored:?}. To keep the records, add \
         formerly = [{stored:?}] to world.toml. To start a separate world, \
         give --prefix {name:?}"
    )]
    Renamed { name: String, stored: String },
    /// The name is new, and the world `stored` cannot be compared with it now.
    #[error(
        "cannot tell whether {name:?} is a new name of {stored:?}: {error}. \
         To start a separate world, give --prefix {name:?}"
    )]
    Unreadable { name: String, stored: String, error: StoreError },
    /// The store holds worlds under more than one of its names.
    #[error(
        "the store has a world under each of {0:?}, which world.toml gives as its name \
         and former names. Choose one with --prefix"
    )]
    Ambiguous(Vec<String>),
}

impl PayAgain {
    pub(crate) fn tokens(&self) -> &[String] {
        &self.pay_again
    }

    /// Enters `world` in the store's manifest, and has it keep its records where that says.
    /// It waits up to `timeout` for a store that is away.
    pub(crate) async fn adopt(
        &self,
        world: &World,
        store: &Store,
        timeout: Duration,
    ) -> Result<(), Failure> {
        let outline = Outline::of(world);
        let revised = wait_for_store(timeout, || {
            manifest::update(
                store,
                |it: &Manifest| it.zones_to_inspect(&outline),
                |it, paid| it.admit(&outline, paid, &self.pay_again),
            )
        });
        world.follow(&revised.await??, &outline);
        Ok(())
    }
}

impl Storage<'_> {
    pub(crate) async fn redis(options: RedisOptions) -> Result<Self, StoreError> {
        let archivist = RedisArchivist::connect(&options).await?;
        // Its worlds are only read, and say nothing about this process's own.
        let options = RedisOptions {
            accepted_risks: Risk::ALL.into(),
            status: Default::default(),
            wait_at_start: Duration::ZERO,
            ..options
        };
        Ok(Self::Redis(options, archivist.into()))
    }

    /// The prefix of `world`: its name, or the former name that it is stored under. It writes
    /// nothing of that world.
    pub(crate) async fn prefix_of(&self, world: &World) -> Result<String, PrefixError> {
        let mut held = Vec::new();
        for name in std::iter::once(&world.name).chain(&world.formerly).map(ToString::to_string) {
            if !held.contains(&name) && self.holds(&name).await? {
                held.push(name);
            }
        }
        if held.len() > 1 {
            return Err(PrefixError::Ambiguous(held));
        } else if let Some(prefix) = held.pop() {
            return Ok(prefix);
        }
        let name = world.name.to_string();
        for stored in self.worlds().await? {
            // Access rules may hide another team's world, which is then not this one.
            if let Err(error) = self.holds(&stored).await {
                tracing::warn!("cannot compare with the world {stored:?}: {error}");
                continue;
            }
            match self.is_same_content(&stored, world).await {
                Ok(true) if stored != name => return Err(PrefixError::Renamed { name, stored }),
                Ok(_) => {}
                Err(error) => return Err(PrefixError::Unreadable { name, stored, error }),
            }
        }
        Ok(name)
    }

    pub(crate) async fn holds(&self, prefix: &str) -> Result<bool, StoreError> {
        match self {
            Self::Redis(_, archivist) => archivist.holds(&StoreOptions::new(prefix)).await,
            Self::Folder(_) => Ok(self.worlds().await?.iter().any(|it| it == prefix)),
        }
    }

    /// Opens a world that it [holds](Self::holds), for reading.
    pub(crate) async fn open(&self, prefix: &str) -> Result<Store, StoreError> {
        let world = StoreOptions::new(prefix);
        match self {
            Self::Redis(options, _) => open_redis(options, world).await,
            Self::Folder(folder) => embedded::copy(folder, world),
        }
    }

    async fn worlds(&self) -> Result<Vec<String>, StoreError> {
        match self {
            Self::Redis(_, archivist) => archivist.worlds().await,
            Self::Folder(folder) => embedded::worlds(folder),
        }
    }

    async fn is_same_content(&self, prefix: &str, world: &World) -> Result<bool, StoreError> {
        let store = self.open(prefix).await?;
        let stored = manifest::read(&store, |_: &Manifest| Vec::new()).await?.manifest;
        if stored.is_empty() {
            has_the_same_feed(&store, world).await
        } else {
            Ok(stored.resembles(&Outline::of(world)))
        }
    }
}

/// Whether `world` has most of the placements that the feed of `store` has lately named, or most of
/// those placements and their zones together. What they pay does not matter.
async fn has_the_same_feed(store: &Store, world: &World) -> Result<bool, StoreError> {
    let last_id = store.feed(0, 1).await?.last_id;
    let page = store.feed(last_id.saturating_sub(FEED_SAMPLE as u64), FEED_SAMPLE).await?;
    let (mut zones, mut placements) = (BTreeMap::new(), BTreeMap::new());
    for entry in page.entries.iter().filter_map(|(_, it)| serde_json::from_slice::<Value>(it).ok())
    {
        let [zone, id] = ["zone", "placement"].map(|key| entry[key].as_str().unwrap_or_default());
        let prefix = zone.split(':').next().unwrap_or(zone);
        let renamed =
            || world.maps.values().find(|it| it.formerly.iter().any(|it| **it == *prefix));
        let map = world.map_of(zone).ok().or_else(renamed);
        if !zone.is_empty() {
            zones.insert(prefix.to_owned(), map.is_some());
        }
        if !id.is_empty() {
            placements.entry((prefix.to_owned(), id.to_owned())).or_insert_with(|| {
                let mut objects = map.iter().flat_map(|it| &it.objects);
                objects.any(|it| *it.id == *id || it.formerly.iter().any(|it| **it == *id))
            });
        }
    }
    let is_most = |found: Vec<&bool>| 2 * found.iter().filter(|it| ***it).count() > found.len();
    Ok(is_most(placements.values().collect())
        || is_most(zones.values().chain(placements.values()).collect()))
}
