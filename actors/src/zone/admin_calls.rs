use std::collections::BTreeMap;

use tokio::sync::oneshot;
use zoned_zone::Outcome;

/// The operators' requests that the engine has yet to answer, by the numbers that it knows them by.
#[derive(Default)]
pub(super) struct AdminCalls {
    waiting: BTreeMap<u64, oneshot::Sender<Option<Outcome>>>,
    last_number: u64,
}

impl AdminCalls {
    /// Returns the new call's number.
    pub(super) fn add(&mut self, caller: oneshot::Sender<Option<Outcome>>) -> u64 {
        self.last_number += 1;
        self.waiting.insert(self.last_number, caller);
        self.last_number
    }

    pub(super) fn answer(&mut self, number: u64, outcome: Outcome) {
        if let Some(caller) = self.waiting.remove(&number) {
            drop(caller.send(Some(outcome)));
        }
    }
}
