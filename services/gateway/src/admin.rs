use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tonic::{Request, Response, Status};
use zoned_content::unknown;
use zoned_objects::{Character, Scope, check_name};
use zoned_proto::v1::admin_service_server::AdminService;
use zoned_proto::v1::{
    CountPlayersRequest, CreateInstanceRequest, CreateInstanceResponse, DrainNodeRequest,
    DrainNodeResponse, GetPlayerRequest, GetPlayerResponse, ItemCount, ListZonesRequest,
    ListZonesResponse, NodeServiceResetRequest, ReadFeedRequest, ReadFeedResponse,
    ReleaseInstanceRequest, ReleaseInstanceResponse, ResetZoneRequest, ResetZoneResponse,
    SetPartyRequest, SetPartyResponse, ZoneSummary,
};
use zoned_store::value::decode_or_default;
use zoned_store::{Node, Ownership, StoreError, parties};

use crate::link::NodeClient;
use crate::{Gateway, feed};

/// How long a listing waits for a node.
const NODE_PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct Service(pub(crate) Arc<Gateway>);

#[tonic::async_trait]
impl AdminService for Service {
    async fn list_zones(
        &self,
        _: Request<ListZonesRequest>,
    ) -> Result<Response<ListZonesResponse>, Status> {
        let directory = self.0.router.store.directory(None).await.map_err(unavailable)?;
        let counts = directory
            .nodes
            .iter()
            .map(async |it| (it.node.incarnation, self.count_players(&it.node).await));
        let counts: BTreeMap<_, _> = join_all(counts).await.into_iter().collect();
        let zones =
            directory.zones.iter().map(|Ownership { zone, node, epoch, is_quarantined }| {
                ZoneSummary {
                    quarantined: *is_quarantined,
                    zone: zone.clone(),
                    node: node.name.clone(),
                    epoch: *epoch,
                    players: counts[&node.incarnation]
                        .as_ref()
                        .map(|counts| counts.get(zone).copied().unwrap_or(0)),
                }
            });
        Ok(Response::new(ListZonesResponse { zones: zones.collect() }))
    }

    async fn reset_zone(
        &self,
        request: Request<ResetZoneRequest>,
    ) -> Result<Response<ResetZoneResponse>, Status> {
        let ResetZoneRequest { zone, mut request_id, mut scopes } = request.into_inner();
        let router = &self.0.router;
        router.world.map_of(&zone).map_err(Status::not_found)?;
        if request_id.is_empty() {
            request_id = format!("{:016x}", zoned_store::random_id());
        }
        check("the request id", &request_id)?;
        if let Some(name) = scopes.iter().find(|name| Scope::named(name).is_none()) {
            return Err(Status::invalid_argument(unknown(
                "scope",
                name,
                Scope::NAMED.map(|(name, _)| name),
            )));
        }
        scopes.extend(scopes.is_empty().then(|| "per_instance".to_owned()));

        let request = &NodeServiceResetRequest { zone, request_id, scopes };
        let reset = |mut node: NodeClient| async move { node.reset(request.clone()).await };
        let reset = router.call_zone(&request.zone, reset).await?.into_inner().reset;
        Ok(Response::new(ResetZoneResponse { reset }))
    }

    async fn create_instance(
        &self,
        request: Request<CreateInstanceRequest>,
    ) -> Result<Response<CreateInstanceResponse>, Status> {
        let zone = self.0.router.create_instance(request.into_inner()).await?;
        Ok(Response::new(CreateInstanceResponse { zone }))
    }

    async fn release_instance(
        &self,
        request: Request<ReleaseInstanceRequest>,
    ) -> Result<Response<ReleaseInstanceResponse>, Status> {
        self.0.router.release_instance(&request.get_ref().zone).await?;
        Ok(Response::new(ReleaseInstanceResponse {}))
    }

    async fn drain_node(
        &self,
        request: Request<DrainNodeRequest>,
    ) -> Result<Response<DrainNodeResponse>, Status> {
        Ok(Response::new(DrainNodeResponse {
            moved: self.0.router.drain(request.into_inner()).await?,
        }))
    }

    async fn set_party(
        &self,
        request: Request<SetPartyRequest>,
    ) -> Result<Response<SetPartyResponse>, Status> {
        let SetPartyRequest { party, members } = request.into_inner();
        check("the party's name", &party)?;
        members.iter().try_for_each(|member| check("a member's name", member))?;
        let members = BTreeSet::from_iter(members);
        if members.len() > parties::MAX_MEMBERS {
            return Err(Status::invalid_argument(format!(
                "a party has at most {} members",
                parties::MAX_MEMBERS
            )));
        }
        parties::set(&*self.0.router.store, &party, &members).await.map_err(unavailable)?;
        Ok(Response::new(SetPartyResponse { members: members.into_iter().collect() }))
    }

    async fn get_player(
        &self,
        request: Request<GetPlayerRequest>,
    ) -> Result<Response<GetPlayerResponse>, Status> {
        let (store, player) = (&*self.0.router.store, request.into_inner().player);
        check("the player's name", &player)?;
        let stored = store.character(&player).await.map_err(unavailable)?;
        let stored = stored
            .ok_or_else(|| Status::not_found(format!("no player {player:?} has ever joined")))?;
        let unreadable = |fault| Status::data_loss(format!("the stored character {fault}"));
        let character: Character = decode_or_default(&stored.character).map_err(unreadable)?;
        Ok(Response::new(GetPlayerResponse {
            zone: stored.zone,
            inventory: character
                .inventory
                .iter()
                .map(|(id, quantity)| ItemCount { item_id: id.into(), quantity })
                .collect(),
            flags: character.flags.iter().map(ToString::to_string).collect(),
            party: parties::of(store, &player).await.map_err(unavailable)?.party,
        }))
    }

    async fn read_feed(
        &self,
        request: Request<ReadFeedRequest>,
    ) -> Result<Response<ReadFeedResponse>, Status> {
        feed::read(&*self.0.router.store, request.into_inner()).await.map(Response::new)
    }
}

pub(crate) fn check(what: &str, name: &str) -> Result<(), Status> {
    check_name(name).map_err(|fault| Status::invalid_argument(format!("{what} {fault}")))
}

pub(crate) fn unavailable(error: StoreError) -> Status {
    Status::unavailable(error.to_string())
}

impl Service {
    async fn count_players(&self, node: &Node) -> Option<HashMap<String, u32>> {
        let mut client = self.0.router.client(node).ok()?;
        let answer =
            tokio::time::timeout(NODE_PATIENCE, client.count_players(CountPlayersRequest {})).await;
        Some(answer.ok()?.ok()?.into_inner().players)
    }
}
