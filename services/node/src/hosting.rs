use std::sync::Arc;

use tonic::Status;
use zoned_actors::{Host, Supervisor, ZoneHandle};

use crate::error::aborted;

/// A node's zones, and what they share.
#[derive(Clone)]
pub(crate) struct Hosting {
    pub(crate) host: Arc<Host>,
    pub(crate) supervisor: Supervisor,
}

impl Hosting {
    /// Whether the node's content has a map for `zone`.
    pub(crate) fn knows(&self, zone: &str) -> bool {
        self.host.levels().world().map_of(zone).is_ok()
    }

    pub(crate) fn open(&self, zone: &str) -> Result<ZoneHandle, Status> {
        self.host.levels().world().map_of(zone).map_err(|it| Status::not_found(it.to_string()))?;
        self.supervisor.open(zone).map_err(aborted)
    }
}
