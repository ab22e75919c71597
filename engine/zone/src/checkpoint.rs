use std::collections::BTreeMap;

use glam::Vec3;
use zoned_objects::Name;

use crate::{Avatar, CharacterFence, Scene};

/// The most that a crash rewinds positions.
const INTERVAL_MS: u64 = 2000;

/// How long a leaver's position is kept for a return that outruns its checkpoint.
const DEPARTURE_MEMORY_MS: u64 = 10_000;

/// One player's part of a checkpoint.
#[derive(Clone, Debug, PartialEq)]
pub struct SavedPosition {
    /// Whose.
    pub player: Name,
    /// The zone's right to write it.
    pub fence: CharacterFence,
    /// Where the player stands.
    pub position: Vec3,
}

/// Decides when positions are saved: at intervals, and at once when a player leaves.
#[derive(Default)]
pub(crate) struct Checkpoints {
    due_ms: u64,
    unsaved_leavers: Vec<SavedPosition>,
    departures: BTreeMap<Name, (SavedPosition, u64)>,
}

impl Checkpoints {
    pub(crate) fn note_departure(&mut self, avatar: &Avatar, now_ms: u64) {
        self.unsaved_leavers.push(saved(avatar));
        self.departures.insert(avatar.name.clone(), (saved(avatar), now_ms));
    }

    /// Where `player` left from, if nobody has held the character between then and `fence`.
    pub(crate) fn take_departure(&mut self, player: &str, fence: CharacterFence) -> Option<Vec3> {
        let (left, _) = self.departures.remove(player)?;
        (left.fence.epoch + 1 == fence.epoch).then_some(left.position)
    }

    pub(crate) fn run(&mut self, scene: &mut Scene, is_last: bool) -> Option<Vec<SavedPosition>> {
        let now_ms = scene.now_ms;
        let is_due = is_last || self.due_ms <= now_ms;
        let mut positions = std::mem::take(&mut self.unsaved_leavers);
        if is_due {
            self.due_ms = now_ms + INTERVAL_MS;
            self.departures.retain(|_, (_, left_ms)| now_ms < *left_ms + DEPARTURE_MEMORY_MS);
            for avatar in scene.avatars.values_mut() {
                if avatar.saved_position.replace(avatar.position()) != Some(avatar.position()) {
                    positions.push(saved(avatar));
                }
            }
        }
        (is_due || !positions.is_empty()).then_some(positions)
    }
}

fn saved(avatar: &Avatar) -> SavedPosition {
    SavedPosition { player: avatar.name.clone(), fence: avatar.fence, position: avatar.position() }
}
