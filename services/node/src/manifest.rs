//! Keeps the content that a node runs in the store's manifest.

use std::sync::Arc;
use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;
use zoned_content::{Manifest, Outline, PaysAgain, World};
use zoned_store::{Invalidation, Store, manifest};

use crate::error::NodeError;
use crate::hosting::Hosting;

const RETRY_PAUSE: Duration = Duration::from_millis(100);

/// How often a node with an earlier release looks whether the other nodes have it too.
const ROLLBACK_INTERVAL: Duration = Duration::from_millis(500);

/// What a store's manifest makes of some content.
pub(crate) enum Adoption {
    /// The content keeps its records where the manifest says.
    Followed,
    /// It has been keeping them under other names.
    Diverged,
    Refused(PaysAgain),
}

/// Enters `world` in the manifest. An edit that needs an operator's word must have had it before.
pub(crate) async fn adopt(store: &Store, world: &Arc<World>) -> zoned_store::Result<Adoption> {
    let outline = outline(world).await;
    let revised = manifest::update(
        store,
        |it: &Manifest| it.zones_to_inspect(&outline),
        |it, paid| it.admit(&outline, paid, &[]),
    );
    Ok(match revised.await? {
        Ok(revised) if world.follow(&revised, &outline) => Adoption::Followed,
        Ok(_) => Adoption::Diverged,
        Err(refusal) => Adoption::Refused(refusal),
    })
}

async fn outline(world: &Arc<World>) -> Outline {
    let world = world.clone();
    let outlining = tokio::task::spawn_blocking(move || Outline::of(&world));
    outlining.await.expect("outlining a valid world does not panic")
}

/// Keeps the manifest true to what this node runs, and ends only if that no longer fits it.
pub(crate) async fn keep_current(
    hosting: &Hosting,
    invalidations: Receiver<Invalidation>,
) -> NodeError {
    let finishing = async {
        let world = hosting.host.levels().world().clone();
        let finishing = || finish_rollback(hosting, &world);
        drop(finishing.retry(every(ROLLBACK_INTERVAL)).await);
        std::future::pending().await
    };
    tokio::select! {
        error = adopt_after_gaps(hosting, invalidations) => error,
        error = finishing => error,
    }
}

/// If the node has started with an earlier release, makes that the latest once every live node
/// has. Until then the node may be a stray, and edits are compared with what the others run.
async fn finish_rollback(hosting: &Hosting, world: &Arc<World>) -> zoned_store::Result<()> {
    let (store, outline) = (&hosting.host.store, outline(world).await);
    let no_zones = |_: &Manifest| Vec::new();
    let stored = manifest::read(store, no_zones).await?.manifest;
    let Some(latest) = stored.latest().filter(|it| *it != outline.digest()) else {
        return Ok(());
    };
    let name = format!("{latest} to {}", outline.digest());
    while Arc::ptr_eq(world, hosting.host.levels().world()) {
        if manifest::join_rollback(store, &hosting.host.node, &name).await? {
            // A release that has been accepted meanwhile stays the latest.
            let promote = |it: &Manifest, paid: &_| {
                if it.latest() == Some(latest) {
                    it.revise(&outline, paid, &[])
                } else {
                    Ok(it.clone())
                }
            };
            return manifest::update(store, no_zones, promote).await.map(drop);
        }
        tokio::time::sleep(ROLLBACK_INTERVAL).await;
    }
    Ok(())
}

/// A world that has been restored or started afresh has another manifest, or none. So the node
/// looks again after each gap in the store's invalidations, and ends if its content no longer fits.
async fn adopt_after_gaps(
    hosting: &Hosting,
    mut invalidations: Receiver<Invalidation>,
) -> NodeError {
    let host = &hosting.host;
    loop {
        if *host.adopted_restorations.borrow() == host.store.restorations() {
            next_gap(&mut invalidations).await;
        }
        // One look serves all the gaps so far.
        invalidations = invalidations.resubscribe();
        let restorations = host.store.restorations();
        let adopting = || async { adopt(&host.store, host.levels().world()).await };
        let mut is_unexplained = *host.adopted_restorations.borrow() != restorations;
        let adopting = adopting.retry(every(RETRY_PAUSE)).notify(|error, _| {
            if std::mem::take(&mut is_unexplained) {
                tracing::warn!(%error, "no zone starts until the restored world's manifest is updated");
            }
        });
        if !matches!(adopting.await, Ok(Adoption::Followed)) {
            return NodeError::OtherContent;
        }
        host.adopted_restorations.send_replace(restorations);
    }
}

async fn next_gap(invalidations: &mut Receiver<Invalidation>) {
    loop {
        match invalidations.recv().await {
            Ok(Invalidation::Changed(_)) => {}
            Ok(Invalidation::Gap) | Err(RecvError::Lagged(_)) => return,
            Err(RecvError::Closed) => std::future::pending().await,
        }
    }
}

/// Retries without end.
fn every(pause: Duration) -> ConstantBuilder {
    ConstantBuilder::new().with_delay(pause).without_max_times()
}
