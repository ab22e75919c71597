//! What is saved at intervals, and so may rewind in a crash: positions and game state.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use zoned_objects::Name;

use crate::{Arrival, Avatar, CharacterFence, PlayerId, Scene};

/// With the tick that takes a checkpoint and the store's answer, a crash rewinds 2 seconds at most.
const INTERVAL_MS: u64 = 1800;

/// How long a leaver's part is kept for a return that outruns its checkpoint.
const DEPARTURE_MEMORY_MS: u64 = 10_000;

/// Game state, which only the game reads. It is empty until it is first set.
pub type SavedState = Arc<[u8]>;

/// What has changed since the last one. Even an empty one tests the zone's fence.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Checkpoint {
    /// The zone's game state.
    pub state: Option<SavedState>,
    /// Each player at most once.
    pub players: BTreeMap<Name, SavedPlayer>,
}

/// One player's part of a checkpoint.
#[derive(Clone, Debug, PartialEq)]
pub struct SavedPlayer {
    /// The zone's right to write it.
    pub fence: CharacterFence,
    /// Where the player stands.
    pub position: Vec3,
    /// The character's game state, if it has changed.
    pub state: Option<SavedState>,
    /// Whether the player has gone, and so gives up their seat.
    pub has_left: bool,
}

/// Game state, and whether a checkpoint has yet to take it.
#[derive(Clone, Debug, Default)]
pub(crate) struct GameState {
    pub(crate) bytes: SavedState,
    is_unsaved: bool,
}

/// Decides when to save: at intervals, and at once when a player leaves.
#[derive(Default)]
pub(crate) struct Checkpoints {
    due_ms: u64,
    unsaved_leavers: BTreeMap<Name, SavedPlayer>,
    departures: BTreeMap<Name, (SavedPlayer, u64)>,
}

/// Game state is bytes of the game's own choosing. A crash rewinds it by at most 2 seconds, and a
/// handover not at all.
impl Scene {
    /// The zone's game state.
    pub fn saved_state(&self) -> &[u8] {
        &self.state.bytes
    }

    /// Replaces the zone's game state. An instance's goes when it is released.
    pub fn save_state(&mut self, state: &[u8]) {
        self.state.set(state);
    }

    /// Replaces a character's game state, which follows it from zone to zone. Says whether the player
    /// is here.
    pub fn save_player_state(&mut self, player: PlayerId, state: &[u8]) -> bool {
        self.avatars.get_mut(player).map(|it| it.state.set(state)).is_some()
    }
}

impl Checkpoint {
    /// Takes in a checkpoint that was made after this one.
    pub fn merge(&mut self, later: Self) {
        self.state = later.state.or(self.state.take());
        for (player, mut saved) in later.players {
            saved.state = saved.state.or_else(|| self.players.remove(&player)?.state);
            self.players.insert(player, saved);
        }
    }
}

impl GameState {
    /// As the store has it.
    pub(crate) fn stored(bytes: SavedState) -> Self {
        Self { bytes, is_unsaved: false }
    }

    /// A checkpoint under an earlier fence may have been refused, so the next one takes it again.
    pub(crate) fn arriving(bytes: SavedState) -> Self {
        Self { bytes, is_unsaved: true }
    }

    fn set(&mut self, bytes: &[u8]) {
        if *self.bytes != *bytes {
            *self = Self::arriving(bytes.into());
        }
    }

    fn take_unsaved(&mut self) -> Option<SavedState> {
        std::mem::take(&mut self.is_unsaved).then(|| self.bytes.clone())
    }
}

impl Checkpoints {
    pub(crate) fn note_departure(&mut self, avatar: &Avatar, now_ms: u64) {
        let last = saved(avatar, Some(avatar.state.bytes.clone()), true);
        self.unsaved_leavers.insert(avatar.name.clone(), last.clone());
        self.departures.insert(avatar.name.clone(), (last, now_ms));
    }

    /// Gives a player what they left with, if nobody has held the character since. Returns where.
    pub(crate) fn welcome_back(&mut self, arrival: &mut Arrival) -> Option<Vec3> {
        let departure = self.departures.remove(&arrival.player);
        let (left, _) = departure.filter(|(it, _)| it.fence.epoch + 1 == arrival.fence.epoch)?;
        arrival.state = left.state?;
        Some(left.position)
    }

    pub(crate) fn run(&mut self, scene: &mut Scene, is_last: bool) -> Option<Checkpoint> {
        let now_ms = scene.now_ms;
        let mut players = std::mem::take(&mut self.unsaved_leavers);
        if !is_last && now_ms < self.due_ms {
            // An empty zone stops stepping, so its state cannot wait for the interval.
            let state = scene.avatars.is_empty().then(|| scene.state.take_unsaved()).flatten();
            return (state.is_some() || !players.is_empty())
                .then_some(Checkpoint { state, players });
        }
        self.due_ms = now_ms + INTERVAL_MS;
        self.departures.retain(|_, (_, left_ms)| now_ms < *left_ms + DEPARTURE_MEMORY_MS);
        for avatar in scene.avatars.values_mut() {
            let (at, state) = (Some(avatar.position()), avatar.state.take_unsaved());
            if std::mem::replace(&mut avatar.saved_position, at) != at || state.is_some() {
                players.insert(avatar.name.clone(), saved(avatar, state, false));
            }
        }
        Some(Checkpoint { state: scene.state.take_unsaved(), players })
    }
}

fn saved(avatar: &Avatar, state: Option<SavedState>, has_left: bool) -> SavedPlayer {
    SavedPlayer { fence: avatar.fence, position: avatar.position(), state, has_left }
}
