//! The calls that list and inspect nodes and zones.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use tonic::Status;
use zoned_content::unknown;
use zoned_proto::v1::*;
use zoned_store::{Directory, Member, Node, Ownership, Reachability, Standing, Store};

use super::nodes::Nodes;
use super::paging::Page;
use super::status::unavailable;
use crate::dialler::NodeClient;

pub(super) struct Listings {
    nodes: Nodes,
    store: Arc<Store>,
}

impl Listings {
    pub(super) fn new(nodes: Nodes, store: Arc<Store>) -> Self {
        Self { nodes, store }
    }

    pub(super) async fn list_nodes(
        &self,
        request: ListNodesRequest,
    ) -> Result<ListNodesResponse, Status> {
        let page = Page::of("nodes", request.page_size, &request.page_token)?;
        let Directory { mut nodes, zones } =
            self.store.directory(None).await.map_err(unavailable)?;
        let next_page_token = page.cut(&mut nodes, |it| &it.node.name);
        let nodes = join_all(nodes.iter().map(|it| self.describe_node(it, &zones))).await;
        Ok(ListNodesResponse { nodes, next_page_token })
    }

    pub(super) async fn get_node(
        &self,
        request: GetNodeRequest,
    ) -> Result<GetNodeResponse, Status> {
        let Directory { nodes, zones } = self.store.directory(None).await.map_err(unavailable)?;
        Ok(GetNodeResponse {
            node: Some(self.describe_node(named(&nodes, &request.node)?, &zones).await),
        })
    }

    pub(super) async fn list_zones(
        &self,
        request: ListZonesRequest,
    ) -> Result<ListZonesResponse, Status> {
        let page = Page::of("zones", request.page_size, &request.page_token)?;
        let Directory { mut nodes, mut zones } =
            self.store.directory(None).await.map_err(unavailable)?;
        if !request.node.is_empty() {
            let only = &named(&nodes, &request.node)?.node;
            zones.retain(|it| it.node == *only);
        }
        let next_page_token = page.cut(&mut zones, |it| &it.zone);
        nodes.retain(|member| zones.iter().any(|it| it.node == member.node));
        let censuses =
            nodes.iter().map(async |it| (it.node.incarnation, self.census(&it.node).await));
        let censuses: BTreeMap<_, _> = join_all(censuses).await.into_iter().collect();
        let zones = zones.into_iter().map(|ownership| {
            let live = censuses[&ownership.node.incarnation].as_ref().map(|census| {
                let not_started = || ZoneSummary { players: Some(0), ..ZoneSummary::default() };
                census
                    .zones
                    .iter()
                    .find(|it| it.zone == ownership.zone)
                    .cloned()
                    .unwrap_or_else(not_started)
            });
            summary(ownership, live)
        });
        Ok(ListZonesResponse { zones: zones.collect(), next_page_token })
    }

    pub(super) async fn get_zone(
        &self,
        GetZoneRequest { zone }: GetZoneRequest,
    ) -> Result<GetZoneResponse, Status> {
        let zone = &zone;
        let inspect = |mut node: NodeClient| async move {
            node.inspect(InspectRequest { zone: zone.clone() }).await
        };
        let mut seen = self.nodes.call_zone(zone, inspect).await?.zone.unwrap_or_default();
        if let Some(ownership) =
            self.store.directory(Some(zone)).await.map_err(unavailable)?.zones.pop()
        {
            seen.summary = Some(summary(ownership, seen.summary));
        }
        Ok(seen)
    }

    async fn describe_node(&self, member: &Member, zones: &[Ownership]) -> NodeSummary {
        let Member { node, load, standing, reachability, hung_zones, .. } = member;
        let census = self.census(node).await;
        let standing = match standing {
            _ if reachability.is_unreachable() => "unreachable",
            Standing::Open => "open",
            Standing::Drained => "drained",
            Standing::Stopping => "stopping",
        };
        NodeSummary {
            node: node.name.clone(),
            address: node.address.clone(),
            standing: standing.into(),
            load: *load as u32,
            zones: zones.iter().filter(|it| it.node == *node).count() as u32,
            players: census
                .as_ref()
                .map(|it| it.zones.iter().filter_map(|zone| zone.players).sum()),
            problem: problem(member, census.is_some()),
            hung_zones: hung_zones.clone(),
            version: census.map(|it| it.version).unwrap_or_default(),
        }
    }

    async fn census(&self, node: &Node) -> Option<CensusResponse> {
        self.nodes
            .ask_briefly(node, |mut node| async move { node.census(CensusRequest {}).await })
            .await
    }
}

pub(super) fn named<'a>(nodes: &'a [Member], name: &str) -> Result<&'a Member, Status> {
    let missing =
        || Status::not_found(unknown("node", name, nodes.iter().map(|it| &*it.node.name)));
    nodes.iter().find(|it| it.node.name == name).ok_or_else(missing)
}

/// What is wrong with a node, in words, or nothing.
fn problem(member: &Member, has_answered: bool) -> String {
    let mut problems = Vec::new();
    if let Reachability::Unreachable(why) = &member.reachability {
        problems.push(format!("no gateway reaches it at {}: {why}", member.node.address));
    } else if !has_answered {
        problems.push("it did not answer this gateway".into());
    }
    if !member.hung_zones.is_empty() {
        problems.push(describe_hangs(&member.hung_zones));
    }
    problems.join("; ")
}

/// A node lists a zone once for each of its hooks that is stuck.
fn describe_hangs(zones: &[String]) -> String {
    let mut zones = zones.to_vec();
    zones.sort_unstable();
    zones.dedup();
    format!("game code has hung in {}", zones.join(", "))
}

/// What the directory says of a zone, and what its node says.
fn summary(
    Ownership { zone, node, epoch, is_quarantined }: Ownership,
    live: Option<ZoneSummary>,
) -> ZoneSummary {
    ZoneSummary {
        zone,
        node: node.name,
        epoch,
        quarantined: is_quarantined,
        ..live.unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_zone_that_has_hung_twice_is_named_once() {
        let zones = ["cave", "town", "cave"].map(String::from);
        assert_eq!(super::describe_hangs(&zones), "game code has hung in cave, town");
    }
}
