use std::collections::BTreeSet;

use zoned_ids::Name;

use crate::ids::CallId;

/// The game's calls that have not finished. Checkpoints and departures wait for them.
#[derive(Default)]
pub(crate) struct OpenCalls {
    last: CallId,
    all: BTreeSet<CallId>,
    by_player: BTreeSet<(Name, CallId)>,
}

impl OpenCalls {
    /// The latest call, whether it has finished or not.
    pub(crate) fn last(&self) -> CallId {
        self.last
    }

    pub(crate) fn oldest(&self) -> Option<CallId> {
        self.all.first().copied()
    }

    pub(crate) fn oldest_of(&self, player: &Name) -> Option<CallId> {
        let (name, call) = self.by_player.range((player.clone(), CallId(0))..).next()?;
        (name == player).then_some(*call)
    }

    pub(super) fn open(&mut self, players: &[Name]) -> CallId {
        self.last.0 += 1;
        self.all.insert(self.last);
        for player in players {
            self.by_player.insert((player.clone(), self.last));
        }
        self.last
    }

    pub(super) fn close(&mut self, call: CallId, players: &[Name]) {
        self.all.remove(&call);
        for player in players {
            self.by_player.remove(&(player.clone(), call));
        }
    }
}
