use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use tonic::{Code, Request, Response, Status};
use zoned_objects::check_name;
use zoned_proto::v1::admin_service_server::AdminService;
use zoned_proto::v1::{
    CountPlayersRequest, ListZonesRequest, ListZonesResponse, NodeServiceResetRequest,
    ResetZoneRequest, ResetZoneResponse, ZoneSummary,
};
use zoned_store::{Node, Ownership};

use crate::{Gateway, link};

/// How long a change waits for its zone, which may be failing over.
const ZONE_PATIENCE: Duration = Duration::from_secs(10);

const RETRY_PAUSE: Duration = Duration::from_millis(150);

/// How long a listing waits for a node.
const NODE_PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct Service(pub(crate) Arc<Gateway>);

#[tonic::async_trait]
impl AdminService for Service {
    async fn list_zones(
        &self,
        _: Request<ListZonesRequest>,
    ) -> Result<Response<ListZonesResponse>, Status> {
        let directory = self.0.router.store.directory(None).await;
        let directory = directory.map_err(|error| Status::unavailable(error.to_string()))?;
        let counts = directory
            .nodes
            .iter()
            .map(async |node| (node.incarnation, self.count_players(node).await));
        let counts: BTreeMap<_, _> = join_all(counts).await.into_iter().collect();
        let zones = directory.zones.iter().map(|Ownership { zone, node, epoch }| ZoneSummary {
            zone: zone.clone(),
            node: node.name.clone(),
            epoch: *epoch,
            players: counts[&node.incarnation]
                .as_ref()
                .map(|counts| counts.get(zone).copied().unwrap_or(0)),
        });
        Ok(Response::new(ListZonesResponse { zones: zones.collect() }))
    }

    async fn reset_zone(
        &self,
        request: Request<ResetZoneRequest>,
    ) -> Result<Response<ResetZoneResponse>, Status> {
        let ResetZoneRequest { zone, mut request_id } = request.into_inner();
        self.0.router.world.map_of(&zone).map_err(Status::not_found)?;
        if request_id.is_empty() {
            request_id = format!("{:016x}", zoned_store::random_id());
        }
        check_name(&request_id)
            .map_err(|fault| Status::invalid_argument(format!("the request id {fault}")))?;

        let started = Instant::now();
        loop {
            let request =
                NodeServiceResetRequest { zone: zone.clone(), request_id: request_id.clone() };
            match self.reset_once(request).await {
                Err(status)
                    if status.code() == Code::Unavailable && started.elapsed() < ZONE_PATIENCE => {}
                answer => return answer.map(|reset| Response::new(ResetZoneResponse { reset })),
            }
            tokio::time::sleep(RETRY_PAUSE).await;
        }
    }
}

impl Service {
    async fn count_players(&self, node: &Node) -> Option<std::collections::HashMap<String, u32>> {
        let mut client = self.0.router.client(node).ok()?;
        let answer =
            tokio::time::timeout(NODE_PATIENCE, client.count_players(CountPlayersRequest {})).await;
        Some(answer.ok()?.ok()?.into_inner().players)
    }

    async fn reset_once(&self, request: NodeServiceResetRequest) -> Result<u32, Status> {
        let node = self.0.router.node_for(&request.zone).await.map_err(Status::unavailable)?;
        let answer = self.0.router.client(&node).map_err(Status::unavailable)?.reset(request).await;
        answer.map(|it| it.into_inner().reset).map_err(|status| {
            let code = match status.code() {
                code @ (Code::NotFound | Code::AlreadyExists | Code::ResourceExhausted) => code,
                // It is the gateway's secret that is wrong, not the caller's token.
                Code::Unauthenticated => Code::FailedPrecondition,
                _ => Code::Unavailable,
            };
            Status::new(code, link::describe(&node, &status))
        })
    }
}
