//! Streams a zone's recording, within the caller's limits.

use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt};
use tokio::time::{Instant, timeout_at};
use tonic::Status;
use zoned_actors::Recording;
use zoned_proto::v1::{NodeServiceRecordRequest, NodeServiceRecordResponse};

use crate::error::aborted;
use crate::hosting::Hosting;

/// Well below the 4 MiB that gRPC clients take by default.
const MAX_PART_BYTES: usize = 1 << 20;

pub(crate) type Parts = BoxStream<'static, Result<NodeServiceRecordResponse, Status>>;

/// Why a recording has no more entries.
#[derive(Debug, thiserror::Error)]
enum RecordingEnd {
    #[error("the time is up")]
    TimeIsUp,
    #[error("it reached its size limit")]
    SizeLimit,
    #[error("the zone stopped or moved, or the reader fell behind")]
    Interrupted,
}

struct LimitedRecording {
    entries: Recording,
    bytes_left: u64,
    until: Instant,
}

pub(crate) async fn start(
    hosting: &Hosting,
    NodeServiceRecordRequest { zone, seconds, max_bytes }: NodeServiceRecordRequest,
) -> Result<Parts, Status> {
    let zone = hosting.open(&zone)?;
    let mut entries = hosting.supervisor.record(&zone).await.map_err(aborted)?;
    let header = entries.next_entry().await.ok_or_else(|| Status::aborted("the zone has moved"))?;
    let bytes_left = max_bytes.checked_sub(header.len() as u64).ok_or_else(|| {
        let bytes = header.len();
        Status::failed_precondition(format!("the world and the zone alone take {bytes} bytes"))
    })?;
    let until = Instant::now() + Duration::from_secs(seconds.into());
    let rest =
        stream::unfold(Some(LimitedRecording { entries, bytes_left, until }), |recording| async {
            let mut recording = recording?;
            Some(match recording.next().await {
                Ok(entry) => (parts(&entry), Some(recording)),
                Err(why) => (
                    vec![NodeServiceRecordResponse { data: Vec::new(), ended: why.to_string() }],
                    None,
                ),
            })
        });
    Ok(stream::iter([parts(&header)]).chain(rest).flat_map(stream::iter).map(Ok).boxed())
}

impl LimitedRecording {
    async fn next(&mut self) -> Result<Vec<u8>, RecordingEnd> {
        if self.until <= Instant::now() {
            return Err(RecordingEnd::TimeIsUp);
        }
        let entry = timeout_at(self.until, self.entries.next_entry()).await;
        let entry = entry.or(Err(RecordingEnd::TimeIsUp))?.ok_or(RecordingEnd::Interrupted)?;
        let left = self.bytes_left.checked_sub(entry.len() as u64);
        self.bytes_left = left.ok_or(RecordingEnd::SizeLimit)?;
        Ok(entry)
    }
}

fn parts(entry: &[u8]) -> Vec<NodeServiceRecordResponse> {
    let part = |data: &[u8]| NodeServiceRecordResponse { data: data.into(), ended: String::new() };
    entry.chunks(MAX_PART_BYTES).map(part).collect()
}
