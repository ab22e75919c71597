//! What the three servers do alike on their way up and down.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;
use zoned_content::{BrokenPortals, Extensions, Origin, Report, World, grouped};
use zoned_credentials::Identity;
use zoned_node::Node;
use zoned_ports::{Health, Port};
use zoned_store::{Store, StoreOptions, open_redis};
use zoned_telemetry::logs;

use crate::bakery::CommandBakeries;
use crate::built_in::DEMO_WORLD;
use crate::content_edits::{PayAgain, Storage};
use crate::failure::{Failure, print};
use crate::listen::{address, bind};
use crate::operations;

/// The world and the Redis that a gateway or node belongs to.
#[derive(clap::Args)]
pub(crate) struct Cluster {
    /// The world's folder
    #[arg(long, env = "ZONED_WORLD", value_name = "DIR")]
    world: PathBuf,

    #[command(flatten)]
    redis: crate::redis::Args,

    #[command(flatten)]
    keys: Keys,
}

#[derive(clap::Args)]
pub(crate) struct Keys {
    /// Keeps this world's keys apart from others in the store [default: the world's name]
    #[arg(long, env = "ZONED_PREFIX")]
    prefix: Option<String>,

    #[command(flatten)]
    pay_again: PayAgain,
}

/// For the processes that keep the feed and the players' histories within their bounds.
#[derive(clap::Args)]
pub(crate) struct Capacities {
    /// How many grants and events the feed keeps
    #[arg(long, env = "ZONED_FEED_CAPACITY", default_value_t = StoreOptions::FEED_CAPACITY, value_name = "ENTRIES")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=1_000_000_000))]
    feed_capacity: u64,

    /// How many changes to their items the histories of all players keep between them
    #[arg(long, env = "ZONED_HISTORY_CAPACITY", default_value_t = StoreOptions::HISTORY_CAPACITY, value_name = "CHANGES")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=1_000_000_000))]
    history_capacity: u64,
}

impl Capacities {
    pub(crate) fn options(&self, prefix: String) -> StoreOptions {
        let Self { feed_capacity, history_capacity } = *self;
        StoreOptions { prefix, feed_capacity, history_capacity }
    }
}

/// For the processes that run game code.
#[derive(clap::Args)]
pub(crate) struct HangLimit {
    /// How long one tick, start or save of a zone may take before its game code counts as hung
    #[arg(long, env = "ZONED_HANG_MS", default_value_t = Node::HANG_MS, value_name = "MS")]
    #[arg(value_parser = clap::value_parser!(u64).range(100..=3_600_000))]
    hang_ms: u64,
}

/// A gateway's two ports.
#[derive(clap::Args)]
pub(crate) struct Ports {
    /// Where players connect, over gRPC or WebSocket
    #[arg(long, env = "ZONED_LISTEN", default_value = "127.0.0.1:7700", value_name = "ADDRESS", value_parser = address)]
    listen: String,

    /// Where the admin API is served
    #[arg(long, env = "ZONED_ADMIN_LISTEN", default_value = "127.0.0.1:7701", value_name = "ADDRESS", value_parser = address)]
    admin_listen: String,
}

impl Cluster {
    pub(crate) fn load_world(
        &self,
        extensions: &Extensions,
    ) -> Result<(Arc<World>, Arc<Origin>), Failure> {
        load_world(Some(&self.world), extensions, BrokenPortals::Refuse)
    }

    pub(crate) async fn open_store(
        &self,
        world: &World,
        options: impl FnOnce(String) -> StoreOptions,
        health: &Health,
    ) -> Result<Arc<Store>, Failure> {
        tokio::spawn(operations::follow_redis(self.redis.status(), health.clone()));
        let redis = self.redis.options()?;
        let prefix = match self.keys.prefix() {
            Some(prefix) => prefix.to_owned(),
            None => Storage::redis(redis.clone()).await?.prefix_of(world).await?,
        };
        let store = open_redis(&redis, options(prefix)).await?;
        self.keys.pay_again.adopt(world, &store, redis.wait_at_start).await?;
        Ok(Arc::new(store))
    }
}

impl Keys {
    /// The prefix that the operator has chosen, if any.
    pub(crate) fn prefix(&self) -> Option<&str> {
        self.prefix.as_deref().filter(|prefix| !prefix.is_empty())
    }

    pub(crate) fn pay_again(&self) -> &PayAgain {
        &self.pay_again
    }
}

impl HangLimit {
    pub(crate) fn duration(&self) -> Duration {
        Duration::from_millis(self.hang_ms)
    }
}

impl Ports {
    /// The ports for players and for the admin API.
    pub(crate) async fn bind(&self, identity: Option<&Identity>) -> Result<(Port, Port), Failure> {
        Ok((
            bind(&self.listen, "--listen", identity).await?,
            bind(&self.admin_listen, "--admin-listen", identity).await?,
        ))
    }
}

/// The world in `folder`, or else the built-in one.
pub(crate) fn load_world(
    folder: Option<&Path>,
    extensions: &Extensions,
    broken_portals: BrokenPortals,
) -> Result<(Arc<World>, Arc<Origin>), Failure> {
    let origin =
        Origin::new(folder, extensions.clone(), broken_portals).with_bakeries(CommandBakeries);
    let report =
        origin.read().unwrap_or_else(|| zoned_content::check_files(DEMO_WORLD, extensions));
    let place = folder.map_or("the built-in world".into(), Path::to_string_lossy);
    Ok((accept_world(report, &place)?, origin.into()))
}

/// Shows a world's problems, and goes on only if none is an error.
pub(crate) fn accept_world(report: Report, place: &str) -> Result<Arc<World>, Failure> {
    for problem in grouped(&report.problems).iter().map(|it| &it.summary) {
        if logs::is_json() {
            tracing::warn!("{problem}");
        } else {
            logs::write_plain(problem);
        }
    }
    let fault = if report.is_ok() {
        "is one zone file; give the world's folder"
    } else {
        "is not a valid world"
    };
    report.into_world().map(Arc::new).map_err(|_| Failure::Failed(format!("{place} {fault}")))
}

pub(crate) fn announce_gateway(
    headline: &str,
    players: &Port,
    admins: &Port,
) -> Result<(), Failure> {
    let (grpc, websocket, admin) = (players.url("http")?, players.url("ws")?, admins.url("http")?);
    print(format!(
        "{headline}\n  players  {grpc} (gRPC), {websocket} (WebSocket)\n  admin    {admin}"
    ))
}

/// What the game's object source notifies when it changes. It is to be called before the world is
/// read, so that no change falls between.
pub(crate) fn watch_source(extensions: &Extensions) -> Arc<Notify> {
    let changed = Arc::new(Notify::new());
    if let Some(source) = &extensions.source {
        let changed = changed.clone();
        source.watch(Box::new(move || changed.notify_one()));
    }
    changed
}

/// Resolves on SIGINT or SIGTERM. The handlers are in place as soon as this returns.
pub(crate) fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        Ok(async move {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
        })
    }
    #[cfg(not(unix))]
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
