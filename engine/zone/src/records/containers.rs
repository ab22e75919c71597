//! The zone's drops and containers. Nobody else writes them, so this copy is always current.

use std::collections::{BTreeMap, BTreeSet};

use zoned_ids::{Name, Revision};

use crate::io::Container;

#[derive(Default)]
pub(crate) struct Containers {
    by_id: BTreeMap<Name, (Revision, Container)>,
    /// Those that have yet to be taken as expired, soonest first.
    expiries: BTreeSet<(u64, Name)>,
    /// Those that have come, changed, expired or gone since clients were last told.
    changed: BTreeSet<Name>,
}

impl Containers {
    pub(crate) fn len(&self) -> usize {
        self.by_id.len()
    }

    /// One that has expired is here until its deletion is stored.
    pub(crate) fn get(&self, id: &str) -> Option<&(Revision, Container)> {
        self.by_id.get(id)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Container> {
        self.by_id.values().map(|(_, it)| it)
    }

    pub(crate) fn next_expiry_ms(&self) -> Option<u64> {
        self.expiries.first().map(|(at_ms, _)| *at_ms)
    }

    /// Takes in what has been stored.
    pub(crate) fn learn(&mut self, id: Name, revision: Revision, container: Option<Container>) {
        if let Some((_, before)) = self.by_id.remove(&id) {
            self.expiries.remove(&(before.expires_at_ms(), id.clone()));
        }
        if let Some(container) = container {
            self.expiries.insert((container.expires_at_ms(), id.clone()));
            self.by_id.insert(id.clone(), (revision, container));
        }
        self.changed.insert(id);
    }

    /// The next that has expired, and whose deletion has not been asked for.
    pub(crate) fn pop_expired(&mut self, now_ms: u64) -> Option<Name> {
        self.next_expiry_ms().filter(|it| *it <= now_ms)?;
        let (_, id) = self.expiries.pop_first()?;
        self.changed.insert(id.clone());
        Some(id)
    }

    pub(crate) fn has_changes(&self) -> bool {
        !self.changed.is_empty()
    }

    pub(crate) fn take_changed(&mut self) -> BTreeSet<Name> {
        std::mem::take(&mut self.changed)
    }
}
