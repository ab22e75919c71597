//! Starts a zone: from its last owner's snapshot if there is one, and else from the store alone.

use std::collections::BTreeMap;
use std::sync::Arc;

use zoned_zone::{Arrival, Snapshot, Start};

use super::engine::Engine;
use super::handover::Handover;
use super::sessions::Sessions;
use super::shared::Shared;
use super::subscriptions::Positions;
use crate::ending::{Crash, Ending};
use crate::host::Host;
use crate::storage::{Opened, ZoneStore};

/// However short the grace period, a snapshot keeps connected players for this long.
const MIN_WAIT_MS: u64 = 5000;

/// A zone that is ready for its first step.
pub(super) struct Loaded {
    pub(super) engine: Engine,
    pub(super) zone_store: Arc<ZoneStore>,
    pub(super) sessions: Sessions,
    pub(super) topics: Positions,
}

pub(super) async fn open(host: &Arc<Host>, shared: &Arc<Shared>) -> Result<Loaded, Ending> {
    let name = shared.name().clone();
    let claiming = {
        let (host, shared) = (host.clone(), shared.clone());
        async move {
            let world = shared.levels().world().clone();
            ZoneStore::open(host.store.clone(), &host.node, shared.name(), world).await
        }
    };
    let Opened { zone_store, records, containers, journal, snapshot, state } =
        host.run_io(claiming).await?;
    host.until_adopted().await;
    tracing::info!(zone = &*name, epoch = zone_store.epoch(), "zone started");
    let zone_store = Arc::new(zone_store);

    let mut sessions = Sessions::default();
    let mut topics = Positions::new();
    let (snapshot, arrivals) = match read_handover(&name, &snapshot.unwrap_or_default()) {
        Some((handover, snapshot)) => {
            topics.clone_from(&handover.topics);
            (snapshot, readmit(handover, &mut sessions, &zone_store, host, shared).await)
        }
        None => (Snapshot::read(&state).map_err(Crash::Checkpoint)?, Vec::new()),
    };
    let start = Start {
        name,
        stored_as: zone_store.map().alias(),
        seed: zoned_store::random_id(),
        now_ms: host.clock.now_ms(),
        records,
        containers,
        snapshot,
        journal,
        arrivals,
    };
    let engine = Engine::start(host.clone(), shared.clone(), zone_store.clone(), start).await?;
    Ok(Loaded { engine, zone_store, sessions, topics })
}

fn read_handover(zone: &str, bytes: &[u8]) -> Option<(Handover, Snapshot)> {
    if bytes.is_empty() {
        return None;
    }
    let read = Handover::read(bytes);
    if let Err(fault) = &read {
        tracing::warn!(zone, "starting from the checkpoint, because the snapshot {fault}");
    }
    read.ok()
}

/// Claims the snapshot's characters again, since inventories come from the store alone.
async fn readmit(
    Handover { at_ms, sessions: mut saved, .. }: Handover,
    sessions: &mut Sessions,
    zone_store: &Arc<ZoneStore>,
    host: &Host,
    shared: &Shared,
) -> Vec<Arrival> {
    let grace_ms = shared.levels().world().settings.hosting.resume_grace_ms;
    let expected_until_ms = at_ms + grace_ms.max(MIN_WAIT_MS);
    saved.retain(|it| host.clock.now_ms() < it.away_until_ms().unwrap_or(expected_until_ms));
    let saved: BTreeMap<_, _> = saved.into_iter().map(|it| (shared.new_session(), it)).collect();
    let logins: Vec<_> = saved.iter().map(|(session, it)| (*session, it.login())).collect();

    let zone_store = zone_store.clone();
    let mut arrivals = host.run_io(async move { zone_store.admit_all(&logins).await }).await;
    for arrival in &mut arrivals {
        let saved = &saved[&arrival.session];
        arrival.account = saved.account().clone();
        sessions.restore(arrival.session, saved);
    }
    arrivals
}
