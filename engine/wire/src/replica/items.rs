//! A client's copy of its player's unique items.

use std::collections::{BTreeMap, BTreeSet};

use super::Change;

/// One of the player's unique items.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ItemView {
    /// No other item has it.
    pub id: String,
    /// What it is, such as `sword`.
    pub kind: String,
    /// The game's own data.
    pub data: serde_json::Value,
}

/// One `Items` message of the protocol.
#[doc(hidden)]
pub struct ItemUpdate {
    pub is_first: bool,
    pub changed: Vec<ItemView>,
    pub removed: Vec<String>,
    pub is_last: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Items {
    pub(super) by_id: BTreeMap<String, ItemView>,
    /// Those from before the zone began to send them all, which it has not sent since.
    unconfirmed: BTreeSet<String>,
    pub(super) is_complete: bool,
}

impl ItemView {
    #[doc(hidden)]
    pub fn new(id: &str, kind: &str, data: serde_json::Value) -> Self {
        Self { id: id.into(), kind: kind.into(), data }
    }
}

impl Items {
    pub(super) fn apply(&mut self, mut update: ItemUpdate, changes: &mut Vec<Change>) {
        if update.is_first {
            self.unconfirmed = self.by_id.keys().cloned().collect();
            self.is_complete = false;
        }
        for item in update.changed {
            self.unconfirmed.remove(&item.id);
            if self.by_id.insert(item.id.clone(), item.clone()).as_ref() != Some(&item) {
                changes.push(Change::Item(Box::new(item)));
            }
        }
        if update.is_last {
            update.removed.extend(std::mem::take(&mut self.unconfirmed));
            self.is_complete = true;
        }
        let gone = update.removed.into_iter().filter(|id| self.by_id.remove(id).is_some());
        changes.extend(gone.map(Change::ItemGone));
    }
}
