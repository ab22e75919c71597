//! Instances that a node has been given and cannot run, because it lacks their template.
//!
//! The template may have been removed, or be so new that only other nodes have it. Either way, a
//! player who wants the instance has it claimed by a node that can run it. So one that lies here
//! unclaimed has been empty all along, and is released after the same time as any other.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use zoned_store::{Claim, Released, Result, Successor, Vacancy};

use crate::hosting::Hosting;

#[derive(Default)]
pub(crate) struct Orphans {
    /// Those met in this walk through the directory.
    met: BTreeMap<String, Wait>,
    /// Those met in the last, and not since.
    earlier: BTreeMap<String, Wait>,
    /// Those that it is time to release. One stays here until the store has answered, since this
    /// node may hold its claim meanwhile and keep it from the others.
    due: BTreeMap<String, u64>,
}

#[derive(Clone, Copy)]
struct Wait {
    /// Of the instance's latest claim.
    epoch: u64,
    since: Instant,
}

impl Orphans {
    /// Notes how long `zone` has waited.
    pub(crate) async fn meet(&mut self, hosting: &Hosting, zone: String) -> Result<()> {
        let timeout_ms = hosting.host.levels().world().settings.hosting.release_after_ms;
        let wait = match self.earlier.remove(&zone) {
            Some(wait) if wait.since.elapsed() < Duration::from_millis(timeout_ms) => Some(wait),
            due => match (due, epoch_of(hosting, &zone).await?) {
                (Some(wait), Some(epoch)) if wait.epoch == epoch => {
                    self.due.insert(zone, epoch);
                    return Ok(());
                }
                (_, epoch) => epoch.map(|epoch| Wait { epoch, since: Instant::now() }),
            },
        };
        if let Some(wait) = wait {
            self.met.insert(zone, wait);
        }
        Ok(())
    }

    pub(crate) async fn release_due(&mut self, hosting: &Hosting) {
        for (zone, epoch) in std::mem::take(&mut self.due) {
            if release_orphan(hosting, &zone, epoch).await.is_err() {
                self.due.insert(zone, epoch);
            }
        }
    }

    /// Forgets those that have gone elsewhere.
    pub(crate) fn end_walk(&mut self) {
        self.earlier = std::mem::take(&mut self.met);
    }
}

async fn epoch_of(hosting: &Hosting, zone: &str) -> Result<Option<u64>> {
    Ok(hosting.host.store.directory(Some(zone)).await?.zones.pop().map(|it| it.epoch))
}

/// The claim shows that nobody has run the instance since `epoch`, and lets the reservations of a
/// dead owner's players lapse.
async fn release_orphan(hosting: &Hosting, zone: &str, epoch: u64) -> Result<()> {
    // A reload that takes the template away may have yet to stop the instance.
    if hosting.supervisor.zones().iter().any(|it| it.name() == zone) {
        return Ok(());
    }
    let store = &hosting.host.store;
    let Claim::Granted { fence, snapshot, .. } = store.claim(zone, &hosting.host.node).await?
    else {
        return Ok(());
    };
    if fence.fence.epoch == epoch + 1
        && store.release(zone, Some(fence.fence)).await == Ok(Released::Done)
    {
        tracing::info!(zone, "released an empty instance whose template this node lacks");
        return Ok(());
    }
    let snapshot = snapshot.unwrap_or_default();
    store.vacate(&fence, &Vacancy { snapshot, successor: Successor::Another(1) }).await
}
