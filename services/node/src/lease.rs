//! Keeps the node's lease, and its clock in step with the store's.

use std::time::{Duration, Instant};

use zoned_actors::Host;
use zoned_store::{Lease, Renewal, Store};

use crate::NodeError;

/// Two renewals can fail before a lease lapses.
const RENEWALS_PER_LEASE: u64 = 3;

const TAKEOVER_POLL: Duration = Duration::from_millis(100);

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
        tokio::time::sleep(TAKEOVER_POLL).await;
    }
}

/// Renews the lease through outages, until another process has taken the name.
pub(crate) async fn keep(host: &Host, lease: &Lease) -> NodeError {
    let mut is_cut_off = false;
    loop {
        tokio::time::sleep(Duration::from_millis(lease.length_ms / RENEWALS_PER_LEASE)).await;
        let asked = Instant::now();
        match host.store.renew(&Lease { load: host.load.count(), ..lease.clone() }).await {
            Ok(Renewal::Held { now_ms }) => {
                host.clock.set(now_ms, asked);
                if std::mem::take(&mut is_cut_off) {
                    tracing::info!("the store is back");
                }
            }
            Ok(Renewal::NameTaken { address, .. }) => {
                return NodeError::NameTaken { name: lease.node.name.clone(), address };
            }
            Err(error) => {
                if !std::mem::replace(&mut is_cut_off, true) {
                    tracing::warn!("cannot renew the lease: {error}");
                }
            }
        }
    }
}
