use std::sync::Arc;

use futures_util::stream::BoxStream;
use tonic::{Request, Response, Status, Streaming};
use zoned_actors::{Host, Supervisor, ZoneHandle};
use zoned_proto::v1::node_service_server::NodeService;
use zoned_proto::v1::*;
use zoned_store::Standing;

use crate::drain::unavailable;
use crate::lease::Tenure;
use crate::reload::Reloader;
use crate::{link, recording};

#[derive(Clone)]
pub(crate) struct Service {
    pub(crate) host: Arc<Host>,
    pub(crate) supervisor: Supervisor,
    pub(crate) tenure: Arc<Tenure>,
    pub(crate) reloader: Arc<Reloader>,
}

impl Service {
    pub(crate) fn knows(&self, zone: &str) -> bool {
        self.host.levels().world().map_of(zone).is_ok()
    }

    pub(crate) async fn open(&self, zone: &str) -> Result<ZoneHandle, Status> {
        self.host.levels().world().map_of(zone).map_err(Status::not_found)?;
        self.supervisor.open(zone).await.map_err(Status::aborted)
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

    async fn census(&self, _: Request<CensusRequest>) -> Result<Response<CensusResponse>, Status> {
        Ok(Response::new(self.take_census().await))
    }

    async fn roll(&self, request: Request<RollRequest>) -> Result<Response<RollResponse>, Status> {
        Ok(Response::new(RollResponse { players: self.call_roll(request.into_inner()).await }))
    }

    async fn inspect(
        &self,
        request: Request<InspectRequest>,
    ) -> Result<Response<InspectResponse>, Status> {
        Ok(Response::new(InspectResponse {
            zone: Some(self.look_into(&request.get_ref().zone).await?),
        }))
    }

    async fn order(
        &self,
        request: Request<OrderRequest>,
    ) -> Result<Response<OrderResponse>, Status> {
        Ok(Response::new(OrderResponse { outcome: self.obey(request.into_inner()).await? }))
    }

    async fn kick(&self, request: Request<KickRequest>) -> Result<Response<KickResponse>, Status> {
        let KickRequest { zone, player, message } = request.into_inner();
        let was_there =
            self.open(&zone).await?.kick(player, message).await.map_err(Status::aborted)?;
        Ok(Response::new(KickResponse { was_there }))
    }

    async fn r#move(
        &self,
        request: Request<MoveRequest>,
    ) -> Result<Response<MoveResponse>, Status> {
        let MoveRequest { zone, incarnation } = request.into_inner();
        let (zone, moved) = (self.open(&zone).await?, incarnation != self.host.node.incarnation);
        zone.started().await.map_err(Status::aborted)?;
        if moved && !zone.hand_to(incarnation).await {
            return Err(Status::aborted("the zone could not be handed over"));
        }
        Ok(Response::new(MoveResponse { moved }))
    }

    async fn start(
        &self,
        request: Request<StartRequest>,
    ) -> Result<Response<StartResponse>, Status> {
        let zone = self.open(&request.get_ref().zone).await?;
        zone.started().await.map(|()| Response::new(StartResponse {})).map_err(Status::aborted)
    }

    async fn reload(
        &self,
        request: Request<NodeServiceReloadRequest>,
    ) -> Result<Response<NodeServiceReloadResponse>, Status> {
        let NodeServiceReloadRequest { fingerprint, applies } = request.into_inner();
        let zones = if applies {
            self.swap(fingerprint).await?
        } else {
            self.stage(fingerprint).await.map(|()| 0)?
        };
        Ok(Response::new(NodeServiceReloadResponse { zones }))
    }

    type RecordStream = recording::Parts;

    async fn record(
        &self,
        request: Request<NodeServiceRecordRequest>,
    ) -> Result<Response<Self::RecordStream>, Status> {
        self.start_recording(request.into_inner()).await.map(Response::new)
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
}
