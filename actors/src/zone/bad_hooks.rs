//! Keeps a hook that crashes its zone from doing so again at each start.

use std::sync::Arc;

use zoned_zone::{JournalId, RunningEntry};

use crate::host::Host;
use crate::storage::ZoneStore;

/// Knows which entry of the journal a zone was announcing when it crashed.
pub(super) struct BadHooks {
    pub(super) zone_store: Arc<ZoneStore>,
    pub(super) running: RunningEntry,
    /// The last entry that the zone found at its start.
    pub(super) last_left_over: Option<JournalId>,
}

impl BadHooks {
    /// A hook that has panicked gets a second try, since the cause may have gone with the restart.
    pub(super) async fn after_panic(&self, host: &Host) {
        if self.running.get() <= self.last_left_over {
            self.give_up(host).await;
        }
    }

    /// One that has hung gets none, since each try would cost a thread.
    pub(super) async fn after_hang(&self, host: &Host) {
        self.give_up(host).await;
    }

    async fn give_up(&self, host: &Host) {
        let (Some(id), zone_store) = (self.running.get(), self.zone_store.clone()) else { return };
        let zone = self.zone_store.zone();
        match host.run_io(async move { zone_store.give_up_entry(id).await }).await {
            Ok(()) => tracing::warn!(zone, "the hook that crashed it will not be called again"),
            Err(error) => tracing::warn!(zone, "the hook that crashed it may come again: {error}"),
        }
    }
}
