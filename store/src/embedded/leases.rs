use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::directory::{HeldClaim, HeldLease};
use crate::{Directory, Lease, Renewal};

/// Leases by node name. They are not written down: whoever gets the file's lock knows that every
/// earlier holder is dead.
#[derive(Default)]
pub(super) struct Leases(Mutex<BTreeMap<String, HeldLease>>);

impl Leases {
    pub(super) fn renew(&self, Lease { node, length_ms, load, is_first }: &Lease) -> Renewal {
        let (mut leases, now_ms) = (self.lock(), now_ms());
        if let Some(held) = leases.get(&node.name)
            && held.node.incarnation != node.incarnation
            && now_ms < held.deadline_ms
            && !(*is_first && held.node.address == node.address)
        {
            return Renewal::NameTaken {
                address: held.node.address.clone(),
                deadline_ms: held.deadline_ms,
            };
        }
        let held = HeldLease { node: node.clone(), deadline_ms: now_ms + length_ms, load: *load };
        leases.insert(node.name.clone(), held);
        Renewal::Held { now_ms }
    }

    pub(super) fn directory(&self, claims: Vec<HeldClaim>) -> Directory {
        Directory::at(now_ms(), self.lock().values().cloned().collect(), claims)
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, HeldLease>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}
