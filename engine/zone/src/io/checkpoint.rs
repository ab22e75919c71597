use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use zoned_ids::{Fence, Name, Revision};

use super::JournalId;

/// A zone's or a character's game state, which the store does not read. It is empty until it is
/// set.
pub type SavedState = Arc<[u8]>;

/// The positions and game state that have changed since the last checkpoint. Even an empty one
/// tests the zone's fence.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Checkpoint {
    /// The zone's game state.
    pub state: Option<SavedState>,
    /// Each player at most once.
    pub players: BTreeMap<Name, SavedPlayer>,
    /// The journal's entries that this state takes account of, and that the store deletes with it.
    pub announced: Vec<JournalId>,
}

/// One player's part of a checkpoint.
#[derive(Clone, Debug, PartialEq)]
pub struct SavedPlayer {
    /// The zone's right to write it.
    pub fence: Fence,
    /// Where the player stands.
    pub position: Vec3,
    /// The character's game state, if it has changed.
    pub state: Option<SavedState>,
    /// The character's revision when that state was taken. A later commit's state outdates it.
    pub revision: Revision,
    /// Whether the player has gone, and so gives up their reservation in the zone.
    pub has_left: bool,
}

impl Checkpoint {
    /// Takes in a checkpoint that was made after this one.
    pub fn merge(&mut self, later: Self) {
        self.state = later.state.or(self.state.take());
        self.announced.extend(later.announced);
        for (player, mut saved) in later.players {
            if let Some(earlier) = self.players.remove(&player).filter(|_| saved.state.is_none()) {
                saved.state = earlier.state;
                saved.revision = earlier.revision;
            }
            self.players.insert(player, saved);
        }
    }
}
