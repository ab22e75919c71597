use std::sync::Arc;

use futures_util::stream::BoxStream;
use tonic::{Request, Response, Status, Streaming};
use zoned_actors::{Host, Supervisor};
use zoned_objects::{Refusal, Scope};
use zoned_proto::v1::node_service_server::NodeService;
use zoned_proto::v1::{
    CountPlayersRequest, CountPlayersResponse, LinkRequest, LinkResponse, NodeServiceDrainRequest,
    NodeServiceDrainResponse, NodeServiceResetRequest, NodeServiceResetResponse, StartRequest,
    StartResponse,
};
use zoned_store::Standing;
use zoned_zone::Done;

use crate::drain::unavailable;
use crate::lease::Tenure;
use crate::link;

#[derive(Clone)]
pub(crate) struct Service {
    pub(crate) host: Arc<Host>,
    pub(crate) supervisor: Supervisor,
    pub(crate) tenure: Arc<Tenure>,
}

impl Service {
    pub(crate) fn knows(&self, zone: &str) -> bool {
        self.host.levels.world().map_of(zone).is_ok()
    }
}

#[tonic::async_trait]
impl NodeService for Service {
    type LinkStream = BoxStream<'static, Result<LinkResponse, Status>>;

    async fn link(
        &self,
        request: Request<Streaming<LinkRequest>>,
    ) -> Result<Response<Self::LinkStream>, Status> {
        Ok(Response::new(link::open(self.clone(), request.into_inner())))
    }

    async fn count_players(
        &self,
        _: Request<CountPlayersRequest>,
    ) -> Result<Response<CountPlayersResponse>, Status> {
        let zones = self.supervisor.zones().await;
        let players =
            zones.iter().map(|zone| (zone.name().to_owned(), zone.player_count())).collect();
        Ok(Response::new(CountPlayersResponse { players }))
    }

    async fn start(
        &self,
        request: Request<StartRequest>,
    ) -> Result<Response<StartResponse>, Status> {
        let zone = self.supervisor.open(&request.get_ref().zone).await.map_err(Status::aborted)?;
        zone.started().await.map(|()| Response::new(StartResponse {})).map_err(Status::aborted)
    }

    async fn drain(
        &self,
        request: Request<NodeServiceDrainRequest>,
    ) -> Result<Response<NodeServiceDrainResponse>, Status> {
        let zones = if request.get_ref().undo {
            self.tenure.stand(Standing::Open).await.map(|()| Vec::new()).map_err(unavailable)
        } else {
            self.hand_everything_over().await
        };
        Ok(Response::new(NodeServiceDrainResponse { zones: zones? }))
    }

    async fn reset(
        &self,
        request: Request<NodeServiceResetRequest>,
    ) -> Result<Response<NodeServiceResetResponse>, Status> {
        let NodeServiceResetRequest { zone, request_id, scopes } = request.into_inner();
        self.host.levels.world().map_of(&zone).map_err(Status::not_found)?;
        let scope = |name: &String| {
            Scope::named(name)
                .ok_or_else(|| Status::invalid_argument(format!("unknown scope {name:?}")))
        };
        let scopes = scopes.iter().map(scope).collect::<Result<_, _>>()?;
        let zone = self.supervisor.open(&zone).await.map_err(Status::aborted)?;
        match zone.reset(request_id.into(), scopes).await.map_err(Status::aborted)? {
            Ok(Done::Reset(reset)) => Ok(Response::new(NodeServiceResetResponse { reset })),
            Ok(_) => Err(Status::already_exists("the request id has been used for something else")),
            Err(refusal @ Refusal::RateLimited) => {
                Err(Status::resource_exhausted(refusal.reason()))
            }
            Err(refusal) => Err(Status::unavailable(refusal.reason())),
        }
    }
}
