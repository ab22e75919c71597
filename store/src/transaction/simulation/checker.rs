//! Finds what no serial order of the transactions could have left.
//!
//! Every value is a list, and a transaction writes one only by adding its own id. So the final lists
//! give the order of all writes, and the length that a transaction read gives its place among them.

use std::collections::{BTreeMap, BTreeSet};

use tokio::time::Instant;

/// A list of transactions' ids, for each of some keys.
pub(super) type Lists = BTreeMap<usize, Vec<u32>>;

/// A transaction that is stored, or that only read and was answered.
pub(super) struct Done {
    pub(super) read: Lists,
    pub(super) written: Vec<usize>,
    pub(super) began: Instant,
    /// Absent if its client never heard.
    pub(super) answered: Option<Instant>,
}

pub(super) fn check(done: &BTreeMap<u32, Done>, lists: &Lists) -> Result<(), String> {
    // Each pair is a transaction, and one that must come after it.
    let mut order = BTreeSet::new();
    for (key, list) in lists {
        let writers = done.iter().filter(|(_, it)| it.written.contains(key)).map(|(id, _)| *id);
        let mut sorted = list.clone();
        sorted.sort_unstable();
        if !writers.clone().eq(sorted) {
            return Err(format!(
                "key {key} has {list:?}, and was written by {:?}",
                Vec::from_iter(writers)
            ));
        }
        order.extend(list.windows(2).map(|it| (it[0], it[1])));
    }
    for (&id, transaction) in done {
        for (key, read) in &transaction.read {
            if !lists[key].starts_with(read) {
                return Err(format!(
                    "{id} read {read:?} from key {key}, which has {:?}",
                    lists[key]
                ));
            }
            order.extend(read.last().map(|writer| (*writer, id)));
            order
                .extend(lists[key].get(read.len()).filter(|it| **it != id).map(|next| (id, *next)));
        }
        let has_ended = |it: &Done| it.answered.is_some_and(|at| at < transaction.began);
        order
            .extend(done.iter().filter(|(_, it)| has_ended(it)).map(|(earlier, _)| (*earlier, id)));
    }

    while !order.is_empty() {
        let (before, waiting) = (order.len(), BTreeSet::from_iter(order.iter().map(|(_, it)| *it)));
        order.retain(|(first, _)| waiting.contains(first));
        if order.len() == before {
            return Err(format!("no serial order has all of {waiting:?}"));
        }
    }
    Ok(())
}
