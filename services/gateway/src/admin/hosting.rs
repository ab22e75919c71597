//! The calls that say where zones run: instances, moves and draining.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use tonic::Status;
use zoned_proto::v1::create_instance_request::Holder as Asked;
use zoned_proto::v1::*;
use zoned_store::{Holder, InstanceRequest, Member, Released, Standing, Store, is_instance};

use super::listings::named;
use super::nodes::Nodes;
use super::requests::new_id;
use super::status::{check, not_found, unavailable};
use crate::dialler::NodeClient;
use crate::live_world::LiveWorld;

/// Longer than a node tries, so that its own reason comes first.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(25);

/// Zones of a drained node that are started at once.
const MAX_STARTING: usize = 32;

pub(super) struct Hosting {
    nodes: Nodes,
    world: Arc<LiveWorld>,
    store: Arc<Store>,
}

impl Hosting {
    pub(super) fn new(nodes: Nodes, world: Arc<LiveWorld>, store: Arc<Store>) -> Self {
        Self { nodes, world, store }
    }

    pub(super) async fn create_instance(
        &self,
        request: CreateInstanceRequest,
    ) -> Result<CreateInstanceResponse, Status> {
        let CreateInstanceRequest { prefix, holder } = request;
        self.world.get().template(&prefix).map_err(not_found)?;
        let holder = match holder {
            Some(Asked::Party(name)) => {
                check("the party's name", &name).map(|()| Holder::Party(name.into()))
            }
            Some(Asked::Player(name)) => {
                check("the player's name", &name).map(|()| Holder::Solo(name.into()))
            }
            Some(Asked::Key(key)) => check("the key", &key).map(|()| Holder::Key(key.into())),
            None => Ok(Holder::Key(new_id().into())),
        }?;
        let instance = InstanceRequest {
            prefix,
            holder,
            max_held: self.world.get().settings.hosting.max_instances_per_party,
        };
        let zone = self.store.provide(&instance).await.map_err(unavailable)?;
        let zone = zone.map_err(|refusal| Status::resource_exhausted(refusal.to_string()))?;
        self.nodes.start(&zone).await.map(|_| CreateInstanceResponse { zone })
    }

    /// Its owner finds out at its next step in the store.
    pub(super) async fn release_instance(
        &self,
        request: ReleaseInstanceRequest,
    ) -> Result<ReleaseInstanceResponse, Status> {
        let zone = &request.zone;
        if !is_instance(zone) {
            return Err(Status::invalid_argument(format!(
                "{zone:?} is not an instance's name, prefix:id"
            )));
        }
        match self.store.release(zone, None).await.map_err(unavailable)? {
            Released::Done => Ok(ReleaseInstanceResponse {}),
            Released::Missing => Err(Status::not_found(format!("there is no instance {zone:?}"))),
            Released::Occupied(count) => Err(Status::failed_precondition(format!(
                "players are in {zone:?} or on the way there: {count}"
            ))),
        }
    }

    /// Returns when the zones that moved are running again.
    pub(super) async fn drain_node(
        &self,
        DrainNodeRequest { node, undo }: DrainNodeRequest,
    ) -> Result<DrainNodeResponse, Status> {
        let drain = |mut node: NodeClient| async move {
            node.drain(NodeServiceDrainRequest { undo }).await
        };
        let drained = self.member(&node).await?.node;
        let zones = self.nodes.call_node(&drained, DRAIN_TIMEOUT, drain).await?.zones;
        let moved = zones.len() as u32;
        let starting = stream::iter(zones)
            .map(|zone| async move { (self.nodes.start(&zone).await.ok(), zone) });
        let started: Vec<_> = starting.buffer_unordered(MAX_STARTING).collect().await;
        let back = started.iter().filter(|(host, _)| host.as_ref() == Some(&drained));
        match (back.clone().map(|(_, zone)| zone).min(), back.count()) {
            (None, _) => Ok(DrainNodeResponse { moved }),
            (Some(zone), count) => Err(Status::failed_precondition(format!(
                "{count} of {moved} zones came back to node {node:?}, such as {zone:?}; \
                 drain it again when the other nodes have their maps"
            ))),
        }
    }

    /// An operator's choice goes beyond the node's `--max-instances`.
    pub(super) async fn move_zone(
        &self,
        MoveZoneRequest { zone, node }: MoveZoneRequest,
    ) -> Result<MoveZoneResponse, Status> {
        let target = self.member(&node).await?;
        if target.standing != Standing::Open {
            return Err(Status::failed_precondition(format!(
                "node {node:?} is drained or stopping"
            )));
        }
        if let Err(why) = self.nodes.probe(&target.node).await {
            return Err(Status::failed_precondition(format!(
                "node {node:?} is unreachable: {why}"
            )));
        }
        let request = &MoveRequest { zone: zone.clone(), incarnation: target.node.incarnation };
        let moved = self
            .nodes
            .call_zone(&zone, |mut node| async move { node.r#move(request.clone()).await })
            .await?
            .moved;
        let owner = self.nodes.start(&zone).await?;
        if owner != target.node {
            return Err(Status::aborted(format!(
                "node {node:?} did not take the zone, which is on {:?}",
                owner.name
            )));
        }
        Ok(MoveZoneResponse { moved })
    }

    async fn member(&self, name: &str) -> Result<Member, Status> {
        named(&self.store.directory(Some("")).await.map_err(unavailable)?.nodes, name).cloned()
    }
}
