use zoned_zone::Checkpoint;

/// One checkpoint is in flight at a time. Later ones merge while they wait, so the queue holds at
/// most one part for each player.
#[derive(Default)]
pub(crate) struct CheckpointQueue {
    number: u64,
    in_flight: Option<Checkpoint>,
    waiting: Option<Checkpoint>,
}

impl CheckpointQueue {
    pub(crate) fn merge(&mut self, checkpoint: Checkpoint) {
        self.waiting.get_or_insert_default().merge(checkpoint);
    }

    /// The next checkpoint with its number, if one waits and none is in flight.
    pub(crate) fn start_next(&mut self) -> Option<(u64, Checkpoint)> {
        let next = self.waiting.take_if(|_| self.in_flight.is_none())?;
        self.number += 1;
        Some((self.number, self.in_flight.insert(next).clone()))
    }

    /// The checkpoint of this number is stored.
    pub(crate) fn finish(&mut self, number: u64) {
        self.in_flight.take_if(|_| number == self.number);
    }

    /// Folds the checkpoint in flight into the next, which may then overtake it.
    pub(crate) fn requeue(&mut self) {
        if let Some(mut earlier) = self.in_flight.take() {
            earlier.merge(self.waiting.take().unwrap_or_default());
            self.waiting = Some(earlier);
        }
    }
}
