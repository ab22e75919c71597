use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::{Lease, Node, Renewal};

/// Leases with their deadlines, by node name. They are not written down: whoever gets the file's
/// lock knows that every earlier holder is dead. Nor is there an outage to forgive.
#[derive(Default)]
pub(super) struct Leases(Mutex<BTreeMap<String, (Lease, u64)>>);

impl Leases {
    pub(super) fn renew(&self, lease: &Lease) -> Renewal {
        let (mut leases, now_ms, node) = (self.lock(), now_ms(), &lease.node);
        if let Some((held, deadline_ms)) = leases.get(&node.name)
            && held.node.incarnation != node.incarnation
            && now_ms < *deadline_ms
            && !(lease.is_first && held.node.address == node.address)
        {
            return Renewal::NameTaken {
                address: held.node.address.clone(),
                deadline_ms: *deadline_ms,
            };
        }
        leases.insert(node.name.clone(), (lease.clone(), now_ms + lease.length_ms));
        Renewal::Held { now_ms }
    }

    /// By standing, and then least loaded first.
    pub(super) fn live(&self) -> Vec<Lease> {
        let (leases, now_ms) = (self.lock(), now_ms());
        let live = leases.values().filter(|(_, deadline_ms)| now_ms < *deadline_ms);
        let mut live: Vec<_> = live.map(|(lease, _)| lease.clone()).collect();
        live.sort_by_key(|it| (it.standing, it.load));
        live
    }

    pub(super) fn add_load(&self, node: &Node, load: u64) {
        if let Some((lease, _)) = self.lock().get_mut(&node.name) {
            lease.load += load;
        }
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, (Lease, u64)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}
