//! Streams a zone's recording, within the caller's limits.

use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt};
use tokio::sync::mpsc::Receiver;
use tokio::time::{Instant, timeout_at};
use tonic::Status;
use zoned_proto::v1::{NodeServiceRecordRequest, NodeServiceRecordResponse};

use crate::service::Service;

/// Well below the 4 MiB that gRPC clients take by default.
const MAX_PART_BYTES: usize = 1 << 20;

pub(crate) type Parts = BoxStream<'static, Result<NodeServiceRecordResponse, Status>>;

struct Reel {
    entries: Receiver<Vec<u8>>,
    bytes_left: u64,
    until: Instant,
}

impl Service {
    pub(crate) async fn start_recording(
        &self,
        NodeServiceRecordRequest { zone, seconds, max_bytes }: NodeServiceRecordRequest,
    ) -> Result<Parts, Status> {
        let zone = self.open(&zone).await?;
        let mut entries =
            self.supervisor.record(&zone, &self.host).await.map_err(Status::aborted)?;
        let header = entries.recv().await.ok_or_else(|| Status::aborted("the zone has moved"))?;
        let bytes_left = max_bytes.checked_sub(header.len() as u64).ok_or_else(|| {
            let bytes = header.len();
            Status::failed_precondition(format!("the world and the zone alone take {bytes} bytes"))
        })?;
        let until = Instant::now() + Duration::from_secs(seconds.into());
        let rest = stream::unfold(Some(Reel { entries, bytes_left, until }), |reel| async {
            let mut reel = reel?;
            Some(match reel.next().await {
                Ok(entry) => (parts(&entry), Some(reel)),
                Err(why) => {
                    (vec![NodeServiceRecordResponse { data: Vec::new(), ended: why.into() }], None)
                }
            })
        });
        Ok(stream::iter([parts(&header)]).chain(rest).flat_map(stream::iter).map(Ok).boxed())
    }
}

impl Reel {
    /// The next entry, or why there is none.
    async fn next(&mut self) -> Result<Vec<u8>, &'static str> {
        const TIME_IS_UP: &str = "the time is up";
        if self.until <= Instant::now() {
            return Err(TIME_IS_UP);
        }
        let entry = timeout_at(self.until, self.entries.recv()).await.or(Err(TIME_IS_UP))?;
        let entry = entry.ok_or("the zone stopped or moved, or the reader fell behind")?;
        let left = self.bytes_left.checked_sub(entry.len() as u64);
        self.bytes_left = left.ok_or("it reached its size limit")?;
        Ok(entry)
    }
}

fn parts(entry: &[u8]) -> Vec<NodeServiceRecordResponse> {
    let part = |data: &[u8]| NodeServiceRecordResponse { data: data.into(), ended: String::new() };
    entry.chunks(MAX_PART_BYTES).map(part).collect()
}
