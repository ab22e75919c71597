//! Turns the store's invalidations into fresh reads, for just the zones that hold a copy.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{Notify, broadcast};
use zoned_store::{Invalidation, RecordGroup};
use zoned_zone::{Key, Watch, WatchKey};

use super::stored::{self, StoredMap};

/// Which of a node's zones watch which record groups.
#[derive(Default)]
pub struct Invalidations(Mutex<BTreeMap<RecordGroup, Vec<Subscription>>>);

struct Subscription {
    watch_key: WatchKey,
    map: StoredMap,
    inbox: Arc<Inbox>,
}

/// What one zone has to read again. Invalidations merge here, so it is never larger than what
/// is watched.
#[derive(Default)]
pub(crate) struct Inbox {
    stale: Mutex<Stale>,
    filled: Notify,
}

#[derive(Default)]
pub(crate) struct Stale {
    pub(crate) watch_keys: BTreeSet<WatchKey>,
    pub(crate) keys: BTreeSet<Key>,
}

/// One zone's subscriptions. Dropping it ends them.
pub(crate) struct Watcher {
    invalidations: Arc<Invalidations>,
    inbox: Arc<Inbox>,
    map: StoredMap,
    watch_keys: BTreeSet<WatchKey>,
}

impl Invalidations {
    /// Passes on invalidations for as long as the store gives any.
    pub async fn relay(&self, mut source: broadcast::Receiver<Invalidation>) {
        loop {
            let invalidation = source.recv().await;
            let watched = self.0.lock();
            match invalidation {
                Ok(Invalidation::Changed(changed)) => {
                    for it in watched.get(&changed.group).into_iter().flatten() {
                        if let Some(key) = stored::key_in(&it.watch_key, &changed.name, &it.map) {
                            it.inbox.add(|stale| stale.keys.insert(key));
                        }
                    }
                }
                Ok(Invalidation::Gap) | Err(broadcast::error::RecvError::Lagged(_)) => {
                    for Subscription { watch_key, inbox, .. } in watched.values().flatten() {
                        inbox.add(|stale| stale.watch_keys.insert(watch_key.clone()));
                    }
                }
                Err(broadcast::error::RecvError::Closed) => return,
            }
        }
    }
}

impl Inbox {
    pub(crate) async fn take(&self) -> Stale {
        self.filled.notified().await;
        std::mem::take(&mut self.stale.lock())
    }

    fn add(&self, insert: impl FnOnce(&mut Stale) -> bool) {
        if insert(&mut self.stale.lock()) {
            self.filled.notify_one();
        }
    }
}

impl Watcher {
    pub(crate) fn new(invalidations: Arc<Invalidations>, map: StoredMap) -> Self {
        Self { invalidations, inbox: Arc::default(), map, watch_keys: BTreeSet::new() }
    }

    pub(crate) fn inbox(&self) -> Arc<Inbox> {
        self.inbox.clone()
    }

    /// A group is subscribed to before it is loaded, so no write falls between the two.
    pub(crate) fn apply(&mut self, watch: Watch) {
        let mut watched = self.invalidations.0.lock();
        match watch {
            Watch::Start(watch_key) => {
                if self.watch_keys.insert(watch_key.clone()) {
                    watched.entry(stored::group(&watch_key, &self.map)).or_default().push(
                        Subscription {
                            watch_key: watch_key.clone(),
                            map: self.map.clone(),
                            inbox: self.inbox.clone(),
                        },
                    );
                }
                self.inbox.add(|stale| stale.watch_keys.insert(watch_key));
            }
            Watch::Stop(watch_key) => {
                let group = stored::group(&watch_key, &self.map);
                let mut others = watched.remove(&group).unwrap_or_default();
                others.retain(|it| !Arc::ptr_eq(&it.inbox, &self.inbox));
                if !others.is_empty() {
                    watched.insert(group, others);
                }
                self.watch_keys.remove(&watch_key);
            }
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        for watch_key in std::mem::take(&mut self.watch_keys) {
            self.apply(Watch::Stop(watch_key));
        }
    }
}
