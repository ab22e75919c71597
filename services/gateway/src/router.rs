//! Finds the node that runs a zone, and keeps one link to each node.

mod deaths;
mod probes;

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use zoned_store::{Node, Route, Standing, Store, StoreError};

use self::deaths::Suspects;
pub(crate) use self::probes::ProbeError;
use self::probes::Prober;
use crate::dialler::{Dialler, InvalidAddress};
use crate::link::Link;
use crate::live_world::LiveWorld;

/// How soon after a node's lease has lapsed its players are taken off it.
const WATCH_INTERVAL: Duration = Duration::from_millis(200);

/// Why a zone has no node. Trying again may find one, unless the zone is gone or quarantined.
#[derive(Debug, thiserror::Error)]
pub(crate) enum RouteError {
    /// The instance has been released, or its map has left the world.
    #[error("there is no instance {0:?}")]
    Gone(String),
    #[error("zone {0:?} is quarantined")]
    Quarantined(String),
    #[error("the world is being reloaded")]
    Reloading,
    #[error("no node is running for world {world:?}")]
    NoNode { world: String },
    #[error(transparent)]
    Store(#[from] StoreError),
}

pub(crate) struct Router {
    world: Arc<LiveWorld>,
    store: Arc<Store>,
    dialler: Dialler,
    /// By the node's incarnation.
    links: Mutex<HashMap<u64, Arc<Link>>>,
    suspects: Arc<Suspects>,
}

impl Router {
    pub(crate) fn new(world: Arc<LiveWorld>, store: Arc<Store>, dialler: Dialler) -> Self {
        Self { world, store, dialler, links: Mutex::default(), suspects: Arc::default() }
    }

    /// The zone that a player's character is assigned to, if they have ever joined.
    pub(crate) async fn zone_of(&self, player: &str) -> Result<Option<String>, StoreError> {
        Ok(self.store.character(player).await?.map(|it| it.zone))
    }

    /// The node that has `zone`. While none has claimed it, each failed attempt moves on by one
    /// node, so that one which cannot be reached does not keep the zone from starting.
    pub(crate) async fn node_for(
        &self,
        zone: &str,
        failed_attempts: usize,
    ) -> Result<Node, RouteError> {
        if self.world.get().map_of(zone).is_err() {
            // The zone may have come with a reload, which this gateway has yet to follow or just has.
            let is_gone =
                self.world.has_followed_reloads().await && self.world.get().map_of(zone).is_err();
            return Err(if is_gone {
                RouteError::Gone(zone.into())
            } else {
                RouteError::Reloading
            });
        }
        self.route(zone, failed_attempts).await
    }

    /// Like [`Router::node_for`], whether or not this gateway has the zone's map.
    pub(crate) async fn route(
        &self,
        zone: &str,
        failed_attempts: usize,
    ) -> Result<Node, RouteError> {
        match self.store.route(zone).await? {
            Route::Gone => Err(RouteError::Gone(zone.into())),
            Route::Quarantined => Err(RouteError::Quarantined(zone.into())),
            Route::Nodes(nodes) if nodes.is_empty() => {
                Err(RouteError::NoNode { world: self.world.get().name.to_string() })
            }
            Route::Nodes(mut nodes) => Ok(nodes.swap_remove(failed_attempts % nodes.len())),
        }
    }

    /// Follows which nodes are alive, and tells the store which of them this gateway reaches.
    pub(crate) async fn watch_leases(&self) -> Infallible {
        tokio::select! {
            never = self.drop_lapsed_links() => never,
            never = self.suspects.keep_checking(&self.store, &self.dialler) => never,
            never = Prober::new(&self.store, &self.dialler).run() => never,
        }
    }

    /// Calls `node` once, to see whether it answers.
    pub(crate) async fn probe(&self, node: &Node) -> Result<(), ProbeError> {
        probes::ping(&self.dialler, node, None).await.map(drop)
    }

    /// Breaks the link to a node whose lease has lapsed, as soon as another could take its zones. A
    /// frozen node, or one that has lost only the store, would not say that it is superseded.
    async fn drop_lapsed_links(&self) -> Infallible {
        loop {
            tokio::time::sleep(WATCH_INTERVAL).await;
            let links = self.links.lock().clone();
            if links.values().all(|link| link.is_broken()) {
                continue;
            }
            let nodes = self.store.directory(Some("")).await.unwrap_or_default().nodes;
            if nodes.iter().any(|it| it.standing != Standing::Stopping) {
                let has_lapsed =
                    |incarnation: u64| nodes.iter().all(|it| it.node.incarnation != incarnation);
                links
                    .iter()
                    .filter(|(it, _)| has_lapsed(**it))
                    .for_each(|(_, link)| link.abandon());
            }
        }
    }

    pub(crate) fn link_to(&self, node: &Node) -> Result<Arc<Link>, InvalidAddress> {
        let mut links = self.links.lock();
        if let Some(link) = links.get(&node.incarnation).filter(|link| !link.is_broken()) {
            return Ok(link.clone());
        }
        links.retain(|_, link| !link.is_broken());
        let suspects = self.suspects.clone();
        let link = Link::open(node, self.dialler.dial(node)?, move |node| suspects.add(node));
        links.insert(node.incarnation, link.clone());
        Ok(link)
    }
}
