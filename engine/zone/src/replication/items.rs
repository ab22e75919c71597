//! What one session has yet to be told of its player's unique items.

use std::collections::BTreeSet;

use zoned_ids::Name;
use zoned_objects::Bag;

use crate::io::ItemNews;

/// About what an item takes on the wire beside its kind and data.
const ITEM_BYTES: usize = 64;

/// Keeps a message within the 4 MiB that a gRPC client takes. More go in the next tick.
const MAX_CHANGES: usize = 512;

#[derive(Default)]
pub(super) struct OwedItems {
    is_new: bool,
    /// Those that the session has never been sent, last first. They go within its budget.
    backlog: Vec<Name>,
    /// These go at once, since a reply may speak of them.
    changed: BTreeSet<Name>,
}

impl OwedItems {
    /// For a session that has just begun.
    pub(super) fn all(bag: &Bag) -> Self {
        let mut backlog = Vec::from_iter(bag.iter().map(|it| it.id.clone()));
        backlog.reverse();
        Self { is_new: true, backlog, changed: BTreeSet::new() }
    }

    pub(super) fn note_change(&mut self, id: Name) {
        self.changed.insert(id);
    }

    /// Whether the session has yet to be sent all of them.
    pub(super) fn is_filling(&self) -> bool {
        self.is_new || !self.backlog.is_empty()
    }

    /// This tick's news, if there is any. The backlog gets at least one item further.
    pub(super) fn take(&mut self, bag: &Bag, budget_bytes: usize) -> Option<ItemNews> {
        let is_filling = self.is_filling();
        if !is_filling && self.changed.is_empty() {
            return None;
        }
        let mut news =
            ItemNews { is_first: std::mem::take(&mut self.is_new), ..ItemNews::default() };
        for id in std::iter::from_fn(|| self.changed.pop_first()).take(MAX_CHANGES) {
            match bag.get(&id) {
                Some(item) => news.changed.push(item.clone()),
                None => news.removed.push(id),
            }
        }
        let mut bytes = 0;
        while bytes <= budget_bytes
            && let Some(id) = self.backlog.pop()
        {
            if let Some(item) = bag.get(&id) {
                bytes += ITEM_BYTES + item.kind.len() + item.data.to_string().len();
                news.changed.push(item.clone());
            }
        }
        news.is_last = is_filling && self.backlog.is_empty();
        Some(news)
    }
}
