//! Takes new content in two steps, so that no node changes unless all can.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use tonic::Status;
use zoned_content::{Origin, ReloadError};
use zoned_zone::Levels;

use crate::error::NodeError;
use crate::hosting::Hosting;
use crate::manifest::{self, Adoption};

/// Zones that restart at once.
const MAX_RESTARTING: usize = 32;

/// Why a node does not take the content that a gateway has read.
#[derive(Debug, thiserror::Error)]
enum StageError {
    #[error(transparent)]
    Unreadable(#[from] ReloadError),
    #[error("its world's files are not the gateway's")]
    OtherFiles,
}

pub(crate) struct Reloader {
    origin: Arc<Origin>,
    staged: Mutex<Option<Arc<Levels>>>,
}

impl Reloader {
    pub(crate) fn new(origin: Arc<Origin>) -> Self {
        Self { origin, staged: Mutex::default() }
    }

    /// Reads the world again and holds it ready, if its files are the gateway's.
    pub(crate) async fn stage(&self, hosting: &Hosting, fingerprint: u64) -> Result<(), Status> {
        let (origin, running) = (self.origin.clone(), hosting.host.levels());
        let reading = tokio::task::spawn_blocking(move || {
            let world = origin.read_again(running.world())?;
            if world.sources.fingerprint() != fingerprint {
                return Err(StageError::OtherFiles);
            }
            Ok(if Arc::ptr_eq(&world, running.world()) {
                running
            } else {
                Levels::new(world).into()
            })
        });
        let levels = reading.await.map_err(|error| Status::internal(error.to_string()))?;
        let levels = levels.map_err(|error| Status::failed_precondition(error.to_string()))?;
        *self.staged.lock() = Some(levels);
        Ok(())
    }

    /// Restarts each zone that runs other content than the staged, and says how many did.
    pub(crate) async fn swap(&self, hosting: &Hosting, fingerprint: u64) -> Result<u32, Status> {
        let staged = self.staged.lock().take().unwrap_or_else(|| hosting.host.levels());
        if staged.world().sources.fingerprint() != fingerprint {
            return Err(Status::failed_precondition("another reload has come between"));
        }
        match manifest::adopt(&hosting.host.store, staged.world()).await {
            Ok(Adoption::Followed) => {}
            Ok(Adoption::Diverged) => {
                return Err(Status::failed_precondition(NodeError::OtherContent.to_string()));
            }
            Ok(Adoption::Refused(why)) => return Err(Status::failed_precondition(why.to_string())),
            Err(error) => return Err(Status::unavailable(error.to_string())),
        }
        hosting.host.set_levels(staged.clone());
        let stale = || {
            let mut zones = hosting.supervisor.zones();
            zones.retain(|zone| !Arc::ptr_eq(zone.levels(), &staged));
            zones
        };
        // One that does not start again has lost its map or crashed, and its players are moved.
        let restarts = stream::iter(stale())
            .map(|zone| async move { drop(hosting.supervisor.restart(&zone).await) });
        let count = restarts.buffer_unordered(MAX_RESTARTING).count().await;
        match stale().first() {
            None => Ok(count as u32),
            Some(zone) => Err(Status::aborted(format!("zone {:?} could not restart", zone.name()))),
        }
    }
}
