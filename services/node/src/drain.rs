//! Empties a node: for an operator, or because it is stopping.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use tokio::time::{sleep, timeout};
use tonic::Status;
use zoned_actors::ZoneHandle;
use zoned_store::{Directory, Standing};

use crate::error::unavailable;
use crate::hosting::Hosting;
use crate::lease::LeaseKeeper;

/// Zones that move at once. More would only lengthen each one's pause.
const MAX_MOVING: usize = 32;

/// Shorter than the command line waits for an admin call.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(20);

const RETRY_PAUSE: Duration = Duration::from_millis(20);

/// How long a stopping node waits for gateways to confirm that they have its last messages.
const DETACH_TIMEOUT: Duration = Duration::from_millis(500);

/// Returns the zones that were handed over.
pub(crate) async fn hand_everything_over(
    hosting: &Hosting,
    lease: &LeaseKeeper,
) -> Result<Vec<String>, Status> {
    let mut moved = BTreeSet::new();
    let draining = async {
        others_to_take_zones(hosting).await?;
        lease.set_standing(Standing::Drained).await.map_err(unavailable)?;
        loop {
            let mut zones = others_to_take_zones(hosting).await?.zones;
            zones.retain(|it| {
                it.node == hosting.host.node && !it.is_quarantined && hosting.knows(&it.zone)
            });
            // One that the others have no map for comes back, and the gateway reports it.
            zones.retain(|it| !moved.contains(&it.zone));
            if zones.is_empty() {
                return Ok::<_, Status>(());
            }
            let handles = zones.iter().filter_map(|it| hosting.supervisor.open(&it.zone).ok());
            moved.extend(hand_over(handles.collect()).await);
            sleep(RETRY_PAUSE).await;
        }
    };
    let overdue = |_| Status::deadline_exceeded("some zones have yet to move; it goes on trying");
    timeout(DRAIN_TIMEOUT, draining).await.map_err(overdue)??;
    Ok(moved.into_iter().collect())
}

/// Gives up every zone, however long the store takes.
pub(crate) async fn retire(hosting: &Hosting, lease: &LeaseKeeper) {
    hosting.supervisor.close();
    drop(lease.set_standing(Standing::Stopping).await);
    while let zones = hosting.supervisor.zones()
        && !zones.is_empty()
    {
        hand_over(zones).await;
        sleep(RETRY_PAUSE).await;
    }
    // Each session holds some of the load until its gateway has heard that it is detached.
    let _ = timeout(DETACH_TIMEOUT, async {
        while hosting.host.load.count() > 0 {
            sleep(RETRY_PAUSE).await;
        }
    })
    .await;
}

async fn others_to_take_zones(hosting: &Hosting) -> Result<Directory, Status> {
    let directory = hosting.host.store.directory(None).await.map_err(unavailable)?;
    let has_other = directory.nodes.iter().any(|it| {
        it.standing == Standing::Open
            && !it.reachability.is_unreachable()
            && it.node != hosting.host.node
    });
    let alone = "no other node takes zones; start one, or undo a drain";
    has_other.then_some(directory).ok_or_else(|| Status::failed_precondition(alone))
}

/// Returns those that went.
pub(crate) async fn hand_over(zones: Vec<ZoneHandle>) -> Vec<String> {
    let moving = stream::iter(zones)
        .map(|zone| async move { zone.hand_over().await.then(|| zone.name().to_owned()) });
    moving.buffer_unordered(MAX_MOVING).filter_map(std::future::ready).collect().await
}
