//! Recording a zone for replay.

use futures_util::stream::{BoxStream, StreamExt, TryStreamExt};
use tonic::Status;
use zoned_proto::v1::{NodeServiceRecordRequest, RecordZoneRequest, RecordZoneResponse};

use super::nodes::Nodes;
use crate::dialler::NodeClient;

/// The default and the most.
const SECONDS: (u64, u64) = (60, 3600);
const BYTES: (u64, u64) = (64 << 20, 1 << 30);

pub(super) type Parts = BoxStream<'static, Result<RecordZoneResponse, Status>>;

pub(super) struct Recordings {
    nodes: Nodes,
}

impl Recordings {
    pub(super) fn new(nodes: Nodes) -> Self {
        Self { nodes }
    }

    pub(super) async fn record_zone(
        &self,
        RecordZoneRequest { zone, seconds, max_bytes }: RecordZoneRequest,
    ) -> Result<Parts, Status> {
        let request = &NodeServiceRecordRequest {
            zone: zone.clone(),
            seconds: limit("seconds", seconds.into(), SECONDS)? as u32,
            max_bytes: limit("max_bytes", max_bytes, BYTES)?,
        };
        let record = |mut node: NodeClient| async move { node.record(request.clone()).await };
        let parts = self.nodes.call_zone(&zone, record).await?;
        let parts = parts.map_ok(|it| RecordZoneResponse { data: it.data, ended: it.ended });
        Ok(parts.map_err(|_| Status::unavailable("the zone's node has gone")).boxed())
    }
}

fn limit(name: &str, asked: u64, (default, most): (u64, u64)) -> Result<u64, Status> {
    match asked {
        0 => Ok(default),
        _ if asked <= most => Ok(asked),
        _ => Err(Status::invalid_argument(format!("{name} is {asked}, and can be {most} at most"))),
    }
}
