//! Ends the lease of a node that has died, so that its zones need not wait for it to lapse.
//!
//! Two things must agree: the node's address turns calls away, and Redis has lost the node's own
//! connection. A node that is merely silent meets neither, and one that is cut off from this gateway
//! meets only the first.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::sleep;
use tonic::Code;
use zoned_store::{Node, Store};

use super::probes::{ProbeError, ping};
use crate::dialler::Dialler;

/// Lets Redis notice a closed connection too. It also spaces the checks of a node that stays away.
const CHECK_DELAY: Duration = Duration::from_millis(20);

/// The nodes whose links have broken since the last check.
#[derive(Default)]
pub(super) struct Suspects {
    by_incarnation: Mutex<HashMap<u64, Node>>,
    has_some: Notify,
}

impl Suspects {
    pub(super) fn add(&self, node: &Node) {
        self.by_incarnation.lock().insert(node.incarnation, node.clone());
        self.has_some.notify_one();
    }

    pub(super) async fn keep_checking(&self, store: &Store, dialler: &Dialler) -> Infallible {
        loop {
            self.has_some.notified().await;
            sleep(CHECK_DELAY).await;
            let nodes = std::mem::take(&mut *self.by_incarnation.lock());
            join_all(nodes.values().map(|node| check(store, dialler, node))).await;
        }
    }
}

/// If the store is away, the lease lapses by itself.
async fn check(store: &Store, dialler: &Dialler, node: &Node) {
    let is_turned_away = match ping(dialler, node, None).await {
        // Only a node that runs refuses a secret.
        Err(ProbeError::Failed(status)) => status.code() != Code::Unauthenticated,
        _ => false,
    };
    if is_turned_away && store.end_lease_if_dead(node).await == Ok(true) {
        tracing::warn!("node {:?} has died, so other nodes take its zones at once", node.name);
    }
}
