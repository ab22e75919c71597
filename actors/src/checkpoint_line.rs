use std::collections::BTreeMap;

use zoned_objects::Name;
use zoned_zone::SavedPosition;

/// One checkpoint is in flight at a time. Later ones merge while they wait, so the line holds at
/// most one position for each player.
#[derive(Default)]
pub(crate) struct CheckpointLine {
    number: u64,
    in_flight: Option<Vec<SavedPosition>>,
    waiting: Option<BTreeMap<Name, SavedPosition>>,
}

impl CheckpointLine {
    pub(crate) fn merge(&mut self, positions: Vec<SavedPosition>) {
        let by_player = positions.into_iter().map(|saved| (saved.player.clone(), saved));
        self.waiting.get_or_insert_default().extend(by_player);
    }

    /// The next checkpoint with its number, if one waits and none is in flight.
    pub(crate) fn launch(&mut self) -> Option<(u64, Vec<SavedPosition>)> {
        let positions = self.waiting.take_if(|_| self.in_flight.is_none())?.into_values().collect();
        self.number += 1;
        Some((self.number, self.in_flight.insert(positions).clone()))
    }

    /// The checkpoint in flight is stored.
    pub(crate) fn land(&mut self) {
        self.in_flight = None;
    }

    /// Folds the checkpoint in flight into the next, which may then overtake it.
    pub(crate) fn recall(&mut self) {
        for saved in self.in_flight.take().into_iter().flatten() {
            self.waiting.get_or_insert_default().entry(saved.player.clone()).or_insert(saved);
        }
    }
}
