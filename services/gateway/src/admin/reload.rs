//! Reloading a running cluster's content.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use futures_util::future::join_all;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tonic::Status;
use zoned_content::{Manifest, Outline};
use zoned_proto::v1::{NodeServiceReloadRequest, ReloadRequest, ReloadResponse};
use zoned_store::{Member, Standing, Store, manifest, reloads};

use super::nodes::Nodes;
use super::status::unavailable;
use crate::dialler::NodeClient;
use crate::live_world::{LiveWorld, LoadError};

/// How long a node has for each of the two steps.
const STEP_TIMEOUT: Duration = Duration::from_secs(14);

/// How often a gateway looks for a saved file.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// How a reload that a source has asked for waits for the store, a node or the source itself.
const SOURCE_BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(250))
    .with_max_delay(Duration::from_secs(30))
    .with_jitter()
    .without_max_times();

pub(super) struct Reloads {
    nodes: Nodes,
    world: Arc<LiveWorld>,
    store: Arc<Store>,
}

impl Reloads {
    pub(super) fn new(nodes: Nodes, world: Arc<LiveWorld>, store: Arc<Store>) -> Self {
        Self { nodes, world, store }
    }

    pub(super) async fn reload(&self, request: ReloadRequest) -> Result<ReloadResponse, Status> {
        self.reload_accepting(&request.pay_again).await
    }

    /// Reloads, unless that would pay again and `accepted` lacks the token that stands for it.
    async fn reload_accepting(&self, accepted: &[String]) -> Result<ReloadResponse, Status> {
        let world = self.world.read_again().await.map_err(not_loaded)?;
        let outline = Outline::of(&world);
        let stored = manifest::read(&self.store, |it: &Manifest| it.zones_to_inspect(&outline));
        let stored = stored.await.map_err(unavailable)?;
        stored.manifest.revise(&outline, &stored.paid, accepted).map_err(not_loaded)?;

        let fingerprint = world.sources.fingerprint();
        let mut nodes = self.store.directory(Some("")).await.map_err(unavailable)?.nodes;
        nodes.retain(|it| it.standing != Standing::Stopping);
        let step = |applies| {
            join_all(nodes.iter().map(move |Member { node, .. }| {
                self.nodes.call_node(node, STEP_TIMEOUT, move |mut node: NodeClient| async move {
                    node.reload(NodeServiceReloadRequest { fingerprint, applies }).await
                })
            }))
        };
        let with = |words: &'static str| {
            move |status: Status| {
                Status::new(status.code(), format!("{words}: {}", status.message()))
            }
        };

        step(false)
            .await
            .into_iter()
            .try_for_each(|it| it.map(drop))
            .map_err(with("nothing changed"))?;
        let adopted =
            self.world.adopt(&world, &outline, |it, paid| it.revise(&outline, paid, accepted));
        adopted.await.map_err(not_loaded)?;
        reloads::announce(&self.store, fingerprint).await.map_err(unavailable)?;
        self.world.set(world);
        let zones = step(true).await.into_iter().map(|it| it.map(|node| node.zones));
        let zones = zones.sum::<Result<_, _>>().map_err(with("reload again to finish"))?;
        Ok(ReloadResponse { nodes: nodes.len() as u32, zones })
    }

    /// Reloads whenever the game's object source says that it has changed. A source says so only
    /// once, so a reload that fails is tried again until it works or the source changes anew.
    pub(super) async fn reload_on_signal(&self, changed: &Notify) -> Infallible {
        loop {
            changed.notified().await;
            let mut last_fault = String::new();
            let mut pauses = SOURCE_BACKOFF.build();
            while let Err(status) = self.reload_accepting(&[]).await {
                if status.message() != last_fault {
                    last_fault = status.message().to_owned();
                    last_fault.lines().for_each(|line| tracing::warn!("not reloaded: {line}"));
                }
                let pause = pauses.next().expect("the pauses never end");
                drop(timeout(pause, changed.notified()).await);
            }
            tracing::info!("the world has been reloaded, since its object source has changed");
        }
    }

    /// Reloads whenever a file has been saved, and has then been left alone for a moment.
    pub(super) async fn reload_on_save(&self) -> Infallible {
        let mut read = self.world.origin().stamp();
        let (mut last, mut last_fault) = (read.clone(), None);
        loop {
            sleep(POLL_INTERVAL).await;
            let stamp = self.world.origin().stamp();
            if std::mem::replace(&mut last, stamp.clone()) != stamp || stamp == read {
                continue;
            }
            read = stamp;
            let before = self.world.get();
            let fault = self.reload_accepting(&[]).await.err().map(|it| it.message().to_owned());
            match &fault {
                None if Arc::ptr_eq(&before, &self.world.get()) && last_fault.is_none() => {}
                None => tracing::info!("the world has been reloaded"),
                Some(_) if fault == last_fault => {}
                Some(fault) => {
                    fault.lines().for_each(|line| tracing::warn!("not reloaded: {line}"))
                }
            }
            last_fault = fault;
        }
    }
}

fn not_loaded(error: impl Into<LoadError>) -> Status {
    match error.into() {
        LoadError::Store(error) => unavailable(error),
        error => Status::failed_precondition(error.to_string()),
    }
}
