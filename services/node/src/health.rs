//! What a node does about its own faults: gateways that cannot reach it, and game code that hangs.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use zoned_ports::Health;
use zoned_store::{Member, Reachability, Standing};
use zoned_telemetry::metrics;

use crate::drain::hand_over;
use crate::error::NodeError;
use crate::hosting::Hosting;
use crate::lease::LeaseKeeper;

const CHECK_INTERVAL: Duration = Duration::from_millis(250);

/// How long gateways must reach other nodes and not this one before it gives its zones away. A
/// gateway that was itself cut off reaches all nodes again within this time.
const HANDOVER_DELAY: Duration = Duration::from_secs(2);

/// How long a new node waits for its first probe. A round of probes that is under way, and then its
/// own, may each have to wait for a node that is silent.
const FIRST_PROBE_TIMEOUT: Duration = Duration::from_secs(4);

const FIRST_PROBE_POLL: Duration = Duration::from_millis(25);

/// Acts on a node's faults, and reports them.
pub(crate) struct HealthMonitor<'a> {
    hosting: &'a Hosting,
    lease: &'a LeaseKeeper,
    health: &'a Health,
    is_ready: bool,
    is_unreachable: bool,
    /// Since when gateways have reached another node and not this one.
    isolated_since: Option<Instant>,
}

impl<'a> HealthMonitor<'a> {
    /// For a node that is not ready yet.
    pub(crate) fn new(hosting: &'a Hosting, lease: &'a LeaseKeeper, health: &'a Health) -> Self {
        metrics::get().node_unreachable.add(0, &[]);
        Self {
            hosting,
            lease,
            health,
            is_ready: false,
            is_unreachable: false,
            isolated_since: None,
        }
    }

    /// Cancels `joined` once the node has first decided whether it is ready.
    pub(crate) async fn run(mut self, joined: CancellationToken) -> Infallible {
        let host = &self.hosting.host;
        drop(timeout(FIRST_PROBE_TIMEOUT, self.await_first_probe()).await);
        self.update_readiness().await;
        joined.cancel();
        loop {
            sleep(CHECK_INTERVAL).await;
            self.update_readiness().await;
            // While the store is away, what it last said stands.
            let Some((own, others)) = self.members().await else { continue };
            host.watchdog
                .set_hung_elsewhere(others.iter().flat_map(|it| it.hung_zones.clone()).collect());
            if let Err(error) = self.give_up_hung_zones().await {
                tracing::debug!("a hung zone stays for now: {error}");
            }
            self.note_reachability(&own, &others);
            if self.is_isolated() {
                // It is not awaited for long, since a zone that is slow to save must not hide a
                // recovery. The zones that have been asked go on moving.
                let zones = self.hosting.supervisor.zones();
                drop(timeout(HANDOVER_DELAY, hand_over(zones)).await);
            }
        }
    }

    /// Where gateways are probing, a new node waits for their verdict. One that they cannot reach is
    /// then never ready, so a rollout does not stop a healthy node in its favour.
    async fn await_first_probe(&mut self) {
        let is_unknown = |it: &Member| it.reachability == Reachability::Unknown;
        loop {
            if let Some((own, others)) = self.members().await
                && (!is_unknown(&own) || others.iter().all(is_unknown))
            {
                return self.note_reachability(&own, &others);
            }
            sleep(FIRST_PROBE_POLL).await;
        }
    }

    /// This node and the others, unless the store is away or this node's lease has lapsed.
    async fn members(&self) -> Option<(Member, Vec<Member>)> {
        let host = &self.hosting.host;
        let mut others = host.store.directory(Some("")).await.ok()?.nodes;
        let own = others.iter().position(|it| it.node == host.node)?;
        Some((others.remove(own), others))
    }

    fn is_isolated(&self) -> bool {
        self.isolated_since.is_some_and(|it| it.elapsed() >= HANDOVER_DELAY)
    }

    async fn update_readiness(&mut self) {
        let is_reached = self.isolated_since.is_none() || (self.is_ready && !self.is_isolated());
        let is_ready = is_reached && self.hosting.host.watchdog.hung_zones().is_empty();
        if std::mem::replace(&mut self.is_ready, is_ready) != is_ready {
            self.health.set_ready(is_ready).await;
        }
    }

    /// If gateways reach no node at all, the fault is more likely theirs, and no zone moves.
    fn note_reachability(&mut self, own: &Member, others: &[Member]) {
        let is_unreachable = own.reachability.is_unreachable();
        if std::mem::replace(&mut self.is_unreachable, is_unreachable) != is_unreachable {
            metrics::get().node_unreachable.add(if is_unreachable { 1 } else { -1 }, &[]);
            match &own.reachability {
                Reachability::Unreachable(why) => tracing::error!(
                    "no gateway reaches this node at {}, so it takes no zones; check --advertise: {why}",
                    own.node.address
                ),
                _ => tracing::info!("this node takes zones again"),
            }
        }
        let has_successor = others.iter().any(|it| {
            it.reachability == Reachability::Reachable && it.standing != Standing::Stopping
        });
        if is_unreachable && has_successor {
            self.isolated_since.get_or_insert_with(Instant::now);
        } else {
            self.isolated_since = None;
        }
    }

    /// Voids the fence of each zone that has hung, so that it starts again from its checkpoint.
    async fn give_up_hung_zones(&self) -> Result<(), NodeError> {
        let host = &self.hosting.host;
        for zone in host.watchdog.zones_to_give_up() {
            // The store must know of the hang first, or it might place the zone here again.
            self.lease.report().await?;
            let levels = host.levels();
            let mut length_ms = 0;
            if host.watchdog.keeps_hanging(&zone, levels.world()) {
                length_ms = levels.world().settings.hosting.quarantine_ms;
            }
            host.store.quarantine(&zone, &host.node, length_ms).await?;
            host.watchdog.mark_given_up(&zone);
            if length_ms > 0 {
                tracing::error!(zone, "zone keeps hanging, and is quarantined");
            }
        }
        Ok(())
    }
}
