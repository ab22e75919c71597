//! Keeps the node's lease, and its clock in step with the store's.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;
use zoned_actors::Host;
use zoned_store::{Lease, Renewal, Standing, Store};
use zoned_telemetry::metrics::{self, Label};

use crate::NodeError;

/// Two renewals can fail before a lease lapses.
const RENEWALS_PER_LEASE: u64 = 3;

/// However long the lease, the load that it reports is no older than this.
const MAX_RENEWAL_INTERVAL_MS: u64 = 1000;

/// The pause after a renewal that failed.
const RETRY_PAUSE: Duration = Duration::from_millis(100);

/// A node's hold on its name.
pub(crate) struct Tenure {
    host: Arc<Host>,
    /// Locked through each renewal, so that an older standing cannot overtake a newer one.
    lease: Mutex<Lease>,
}

/// Takes the node's name and returns the store's time. A lease that a dead process left is waited
/// out; one that is renewed meanwhile belongs to a live node.
pub(crate) async fn acquire(store: &dyn Store, lease: &Lease) -> Result<u64, NodeError> {
    let mut first_deadline_ms = None;
    loop {
        match store.renew(&Lease { is_first: true, ..lease.clone() }).await? {
            Renewal::Held { now_ms } => return Ok(now_ms),
            Renewal::NameTaken { address, deadline_ms } => {
                if *first_deadline_ms.get_or_insert(deadline_ms) != deadline_ms {
                    return Err(NodeError::NameTaken { name: lease.node.name.clone(), address });
                }
            }
        }
        tokio::time::sleep(RETRY_PAUSE).await;
    }
}

impl Tenure {
    pub(crate) fn new(host: Arc<Host>, lease: Lease) -> Self {
        Self { host, lease: Mutex::new(lease) }
    }

    /// Renews the lease through outages, until another process has taken the name.
    pub(crate) async fn keep(&self) -> NodeError {
        let length_ms = self.lease.lock().await.length_ms;
        let interval =
            Duration::from_millis((length_ms / RENEWALS_PER_LEASE).min(MAX_RENEWAL_INTERVAL_MS));
        let mut is_cut_off = false;
        loop {
            tokio::time::sleep(if is_cut_off { RETRY_PAUSE } else { interval }).await;
            match self.renew(|_| ()).await {
                Ok(()) if std::mem::take(&mut is_cut_off) => tracing::info!("the store is back"),
                Err(NodeError::Store(error)) if !std::mem::replace(&mut is_cut_off, true) => {
                    tracing::warn!("cannot renew the lease: {error}");
                }
                Ok(()) | Err(NodeError::Store(_)) => {}
                Err(error) => return error,
            }
        }
    }

    /// If the store is away, the next renewal tells it. A node that is stopping stays so.
    pub(crate) async fn stand(&self, standing: Standing) -> Result<(), NodeError> {
        self.renew(|it| {
            it.standing = if it.standing == Standing::Stopping { it.standing } else { standing }
        })
        .await
    }

    /// If this fails, the lease lapses by itself.
    pub(crate) async fn end(&self) {
        drop(self.renew(|it| it.length_ms = 0).await);
    }

    async fn renew(&self, change: impl FnOnce(&mut Lease)) -> Result<(), NodeError> {
        let mut lease = self.lease.lock().await;
        change(&mut lease);
        lease.load = self.host.load.count();
        let asked = Instant::now();
        let renewal = self.host.store.renew(&lease).await;
        for (outcome, is_it) in [("ok", renewal.is_ok()), ("failed", renewal.is_err())] {
            metrics::get().lease_renewals.add(is_it.into(), &[Label::new("outcome", outcome)]);
        }
        match renewal? {
            Renewal::Held { now_ms } => self.host.clock.set(now_ms, asked),
            Renewal::NameTaken { address, .. } => {
                return Err(NodeError::NameTaken { name: lease.node.name.clone(), address });
            }
        }
        Ok(())
    }
}
