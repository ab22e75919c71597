//! Keeps the node's lease, and its clock in step with the store's.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;
use zoned_actors::Host;
use zoned_store::{Lease, Presence, Renewal, Standing, Store};
use zoned_telemetry::metrics::{self, Label};

use crate::error::NodeError;

/// Two renewals can fail before a lease lapses.
const RENEWALS_PER_LEASE: u64 = 3;

/// However long the lease, the load that it reports is no older than this.
const MAX_RENEWAL_INTERVAL_MS: u64 = 1000;

/// A node that is silent for this long has missed a renewal, however long its lease.
const MISSED_RENEWAL: Duration = Duration::from_millis(MAX_RENEWAL_INTERVAL_MS * 3 / 2);

/// The store extends even a dead node's lease this often, after an outage.
const EXTENSIONS_OF_DEAD_LEASE: usize = 1;

/// The pause after a renewal that failed.
const RETRY_PAUSE: Duration = Duration::from_millis(100);

/// A node's hold on its name.
pub(crate) struct LeaseKeeper {
    host: Arc<Host>,
    /// Locked through each renewal, so that an older standing cannot overtake a newer one.
    lease: Mutex<Lease>,
    interval: Duration,
}

/// The time between two renewals by a node that may be silent for `lease_ms`.
fn renewal_interval_ms(lease_ms: u64) -> u64 {
    (lease_ms / RENEWALS_PER_LEASE).min(MAX_RENEWAL_INTERVAL_MS)
}

/// How long a renewal must last. A silence may begin just as the next one is due.
pub(crate) fn length_ms(lease_ms: u64) -> u64 {
    lease_ms + renewal_interval_ms(lease_ms)
}

/// Takes the node's name and returns the store's time.
///
/// A holder that goes on renewing its lease is alive, and keeps the name. One at this node's address
/// that has lost its presence is dead. Gateways may not see that, since this process takes their
/// calls and does not answer yet.
///
/// Another silent holder's lease is waited out, unless it names the address that this process
/// listens on (`listens_at_address`). The holder has then lost its port, and one missed renewal
/// shows that it is not a twin on another machine with the same private address.
pub(crate) async fn acquire(
    store: &Store,
    lease: &Lease,
    listens_at_address: bool,
) -> Result<u64, NodeError> {
    let mut lease = Lease { is_first: true, ..lease.clone() };
    // Each deadline that the holder's lease has had, with the time when it was first seen.
    let mut deadlines: Vec<(u64, Instant)> = Vec::new();
    loop {
        let (holder, deadline_ms) = match store.renew(&lease).await? {
            Renewal::Held { now_ms } => return Ok(now_ms),
            Renewal::NameTaken { holder, deadline_ms } => (holder, deadline_ms),
        };
        let has_same_address = holder.address == lease.node.address;
        if has_same_address && store.end_lease_if_dead(&holder).await == Ok(true) {
            continue;
        }
        match deadlines.last() {
            Some((last_ms, seen)) if *last_ms == deadline_ms => {
                let has_lost_port = listens_at_address && has_same_address;
                if has_lost_port && seen.elapsed() >= MISSED_RENEWAL {
                    lease.replaces_deadline_ms = Some(deadline_ms);
                }
            }
            _ if deadlines.len() > EXTENSIONS_OF_DEAD_LEASE => {
                return Err(NodeError::NameTaken { name: holder.name, address: holder.address });
            }
            _ => deadlines.push((deadline_ms, Instant::now())),
        }
        tokio::time::sleep(RETRY_PAUSE).await;
    }
}

impl LeaseKeeper {
    pub(crate) fn new(host: Arc<Host>, lease: Lease, lease_ms: u64) -> Self {
        let interval = Duration::from_millis(renewal_interval_ms(lease_ms));
        Self { host, lease: Mutex::new(lease), interval }
    }

    /// Renews the lease through outages, until another process has taken the name.
    pub(crate) async fn keep(&self) -> NodeError {
        let mut is_cut_off = false;
        loop {
            tokio::time::sleep(if is_cut_off { RETRY_PAUSE } else { self.interval }).await;
            match self.report().await {
                Ok(()) if std::mem::take(&mut is_cut_off) => tracing::info!("the store is back"),
                Err(NodeError::Store(error)) if !std::mem::replace(&mut is_cut_off, true) => {
                    tracing::warn!("cannot renew the lease: {error}");
                }
                Ok(()) | Err(NodeError::Store(_)) => {}
                Err(error) => return error,
            }
        }
    }

    /// Holds the connection by whose loss gateways know that this process has died.
    pub(crate) async fn keep_presence(&self) -> Infallible {
        loop {
            // If the store is away, the next renewal tells it of the change.
            match self.host.store.open_presence(&self.host.node).await {
                Ok(Some(Presence { server, ended })) => {
                    drop(self.renew(|it| it.present_on = Some(server)).await);
                    ended.await;
                }
                Ok(None) => {
                    self.lease.lock().await.present_on = None;
                    return std::future::pending().await;
                }
                Err(_) => tokio::time::sleep(RETRY_PAUSE).await,
            }
        }
    }

    /// If the store is away, the next renewal tells it. A node that is stopping stays so.
    pub(crate) async fn set_standing(&self, standing: Standing) -> Result<(), NodeError> {
        self.renew(|it| {
            it.standing = if it.standing == Standing::Stopping { it.standing } else { standing }
        })
        .await
    }

    /// Tells the store how the node is doing now, without waiting for the next renewal.
    pub(crate) async fn report(&self) -> Result<(), NodeError> {
        self.renew(|_| ()).await
    }

    /// If this fails, the lease lapses by itself.
    pub(crate) async fn end(&self) {
        drop(self.renew(|it| it.length_ms = 0).await);
    }

    async fn renew(&self, change: impl FnOnce(&mut Lease)) -> Result<(), NodeError> {
        let mut lease = self.lease.lock().await;
        change(&mut lease);
        lease.load = self.host.load.count();
        lease.hung_zones = self.host.watchdog.hung_zones();
        let asked = Instant::now();
        let renewal = self.host.store.renew(&lease).await;
        for (outcome, is_it) in [("ok", renewal.is_ok()), ("failed", renewal.is_err())] {
            metrics::get().lease_renewals.add(is_it.into(), &[Label::new("outcome", outcome)]);
        }
        match renewal? {
            Renewal::Held { now_ms } => self.host.clock.set(now_ms, asked),
            Renewal::NameTaken { holder, .. } => {
                return Err(NodeError::NameTaken { name: holder.name, address: holder.address });
            }
        }
        Ok(())
    }
}
