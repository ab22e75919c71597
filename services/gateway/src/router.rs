//! Finds the node that runs a zone.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use zoned_content::World;
use zoned_credentials::{BearerSecret, Present};
use zoned_store::{Node, Store};

use crate::link::{self, Link, NodeClient};

/// An error that is a `String` says why there is no route now. Trying again may find one.
pub(crate) struct Router {
    pub(crate) world: Arc<World>,
    pub(crate) store: Arc<dyn Store>,
    cluster_secret: Present,
    /// By the node's incarnation.
    links: Mutex<HashMap<u64, Arc<Link>>>,
}

impl Router {
    pub(crate) fn new(
        world: Arc<World>,
        store: Arc<dyn Store>,
        cluster_secret: Option<BearerSecret>,
    ) -> Self {
        Self { world, store, cluster_secret: Present(cluster_secret), links: Mutex::default() }
    }

    /// The zone that `player` is assigned to. If that is gone, the start zone and the one that is gone.
    pub(crate) async fn zone_of(&self, player: &str) -> Result<(String, Option<String>), String> {
        let character = self.store.character(player).await.map_err(|error| error.to_string())?;
        Ok(match character.map(|it| it.zone) {
            Some(zone) if self.world.map_of(&zone).is_ok() => (zone, None),
            gone => (self.world.start_zone.to_string(), gone),
        })
    }

    /// The owner of `zone`, or else the least loaded node, which will claim it. Each failed attempt
    /// moves on by one node, so that one which cannot be reached does not keep a zone from starting.
    pub(crate) async fn node_for(
        &self,
        zone: &str,
        failed_attempts: usize,
    ) -> Result<Node, String> {
        let directory =
            self.store.directory(Some(zone)).await.map_err(|error| error.to_string())?;
        let owner = directory.zones.first().map(|ownership| &ownership.node);
        let node = owner
            .or_else(|| directory.nodes.get(failed_attempts.checked_rem(directory.nodes.len())?));
        node.cloned().ok_or_else(|| format!("no node is running for world {:?}", self.world.name))
    }

    pub(crate) fn link_to(&self, node: &Node) -> Result<Arc<Link>, String> {
        let mut links = self.links.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(link) = links.get(&node.incarnation).filter(|link| !link.is_broken()) {
            return Ok(link.clone());
        }
        links.retain(|_, link| !link.is_broken());
        let link = Link::open(node, self.client(node)?);
        links.insert(node.incarnation, link.clone());
        Ok(link)
    }

    pub(crate) fn client(&self, node: &Node) -> Result<NodeClient, String> {
        link::client(node, self.cluster_secret.clone())
    }
}
