use std::sync::Arc;

use futures_util::stream::BoxStream;
use tonic::{Request, Response, Status, Streaming};
use zoned_proto::v1::node_service_server::NodeService;
use zoned_proto::v1::*;
use zoned_store::Standing;

use crate::error::{aborted, unavailable};
use crate::hosting::Hosting;
use crate::lease::LeaseKeeper;
use crate::reload::Reloader;
use crate::{admin_requests, census, drain, link, recording, transactions};

/// What gateways call.
pub(crate) struct Service {
    hosting: Hosting,
    lease: Arc<LeaseKeeper>,
    reloader: Reloader,
}

impl Service {
    pub(crate) fn new(hosting: Hosting, lease: Arc<LeaseKeeper>, reloader: Reloader) -> Self {
        Self { hosting, lease, reloader }
    }
}

#[tonic::async_trait]
impl NodeService for Service {
    type LinkStream = BoxStream<'static, Result<LinkResponse, Status>>;

    async fn link(
        &self,
        request: Request<Streaming<LinkRequest>>,
    ) -> Result<Response<Self::LinkStream>, Status> {
        Ok(Response::new(link::open(self.hosting.clone(), request.into_inner())))
    }

    async fn census(&self, _: Request<CensusRequest>) -> Result<Response<CensusResponse>, Status> {
        Ok(Response::new(census::summarize(&self.hosting)))
    }

    async fn roll(&self, request: Request<RollRequest>) -> Result<Response<RollResponse>, Status> {
        Ok(Response::new(RollResponse {
            players: census::list_players(&self.hosting, request.into_inner()).await,
        }))
    }

    async fn inspect(
        &self,
        request: Request<InspectRequest>,
    ) -> Result<Response<InspectResponse>, Status> {
        Ok(Response::new(InspectResponse {
            zone: Some(census::inspect(&self.hosting, &request.get_ref().zone).await?),
        }))
    }

    async fn order(
        &self,
        request: Request<OrderRequest>,
    ) -> Result<Response<OrderResponse>, Status> {
        Ok(Response::new(OrderResponse {
            outcome: admin_requests::execute(&self.hosting, request.into_inner()).await?,
        }))
    }

    async fn transact(
        &self,
        request: Request<NodeServiceTransactRequest>,
    ) -> Result<Response<NodeServiceTransactResponse>, Status> {
        let request = request.into_inner().request.unwrap_or_default();
        transactions::execute(&self.hosting, request).await.map(Response::new)
    }

    async fn kick(&self, request: Request<KickRequest>) -> Result<Response<KickResponse>, Status> {
        let KickRequest { zone, player, message } = request.into_inner();
        let was_there = self.hosting.open(&zone)?.kick(player, message).await.map_err(aborted)?;
        Ok(Response::new(KickResponse { was_there }))
    }

    async fn r#move(
        &self,
        request: Request<MoveRequest>,
    ) -> Result<Response<MoveResponse>, Status> {
        let MoveRequest { zone, incarnation } = request.into_inner();
        let zone = self.hosting.open(&zone)?;
        let moved = incarnation != self.hosting.host.node.incarnation;
        zone.started().await.map_err(aborted)?;
        if moved && !zone.hand_to(incarnation).await {
            return Err(Status::aborted("the zone could not be handed over"));
        }
        Ok(Response::new(MoveResponse { moved }))
    }

    async fn start(
        &self,
        request: Request<StartRequest>,
    ) -> Result<Response<StartResponse>, Status> {
        let zone = self.hosting.open(&request.get_ref().zone)?;
        zone.started().await.map(|()| Response::new(StartResponse {})).map_err(aborted)
    }

    async fn reload(
        &self,
        request: Request<NodeServiceReloadRequest>,
    ) -> Result<Response<NodeServiceReloadResponse>, Status> {
        let NodeServiceReloadRequest { fingerprint, applies } = request.into_inner();
        let zones = if applies {
            self.reloader.swap(&self.hosting, fingerprint).await?
        } else {
            self.reloader.stage(&self.hosting, fingerprint).await.map(|()| 0)?
        };
        Ok(Response::new(NodeServiceReloadResponse { zones }))
    }

    type RecordStream = recording::Parts;

    async fn record(
        &self,
        request: Request<NodeServiceRecordRequest>,
    ) -> Result<Response<Self::RecordStream>, Status> {
        recording::start(&self.hosting, request.into_inner()).await.map(Response::new)
    }

    async fn drain(
        &self,
        request: Request<NodeServiceDrainRequest>,
    ) -> Result<Response<NodeServiceDrainResponse>, Status> {
        let zones = if request.get_ref().undo {
            self.lease.set_standing(Standing::Open).await.map(|()| Vec::new()).map_err(unavailable)
        } else {
            drain::hand_everything_over(&self.hosting, &self.lease).await
        };
        Ok(Response::new(NodeServiceDrainResponse { zones: zones? }))
    }
}
