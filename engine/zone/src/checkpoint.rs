//! What is saved at intervals, and so may rewind in a crash: positions and game state.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use zoned_objects::Name;

use crate::requests::Requests;
use crate::snapshot::Extent;
use crate::{Arrival, Avatar, CallId, CharacterFence, Game, Scene};

/// With the tick that takes a checkpoint and the store's answer, a crash rewinds 2 seconds at most.
const INTERVAL_MS: u64 = 1800;

/// How long a leaver's part is kept for a return that outruns its checkpoint.
const DEPARTURE_MEMORY_MS: u64 = 10_000;

/// A zone's or a character's game state, which the store does not read. It is empty until it is
/// set.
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
    zone: GameState,
    /// Whether the last step left the zone free to sleep, and nothing has come in since.
    is_at_rest: bool,
    /// A checkpoint that waits for the game's calls up to this one. Stored before them, it could
    /// say that a boss is dead whose loot a crash then loses.
    held: Option<(CallId, Checkpoint)>,
    unsaved_leavers: BTreeMap<Name, SavedPlayer>,
    departures: BTreeMap<Name, (SavedPlayer, u64)>,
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
    /// A checkpoint under an earlier fence may have been refused, so the next one takes it again.
    pub(crate) fn arriving(bytes: SavedState) -> Self {
        Self { bytes, is_unsaved: true }
    }

    pub(crate) fn set(&mut self, bytes: &[u8]) {
        if *self.bytes != *bytes {
            *self = Self::arriving(bytes.into());
        }
    }

    fn take_unsaved(&mut self) -> Option<SavedState> {
        std::mem::take(&mut self.is_unsaved).then(|| self.bytes.clone())
    }
}

impl Checkpoints {
    pub(crate) fn note_input(&mut self) {
        self.is_at_rest = false;
    }

    pub(crate) fn note_departure(&mut self, avatar: &Avatar, now_ms: u64) {
        let last = saved(avatar, Some(avatar.state.bytes.clone()), true);
        self.held.iter_mut().for_each(|(_, held)| drop(held.players.remove(&avatar.name)));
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

    pub(crate) fn run(
        &mut self,
        scene: &mut Scene,
        game: &dyn Game,
        requests: &Requests,
    ) -> Option<Checkpoint> {
        let is_due = self.due_ms <= scene.now_ms;
        if is_due {
            self.due_ms = scene.now_ms + INTERVAL_MS;
            self.departures.retain(|_, (_, left_ms)| scene.now_ms < *left_ms + DEPARTURE_MEMORY_MS);
        }
        // An empty zone stops stepping, so its state cannot wait for the interval. One that is
        // stepped again without an input is not being put to sleep.
        let is_empty = scene.avatars.is_empty() && scene.requests.is_empty() && requests.is_empty();
        let is_last = !std::mem::replace(&mut self.is_at_rest, is_empty) && is_empty;
        if is_last || is_due && self.held.is_none() {
            self.hold(scene, game);
        }
        let is_open = |last| requests.game_calls(scene).any(|(call, _)| call <= last);
        let free = self.held.take_if(|(last, _)| !is_open(*last));
        let checkpoint = self.with_leavers(free);
        (is_due || checkpoint != Checkpoint::default()).then_some(checkpoint)
    }

    /// All that has not been saved yet.
    pub(crate) fn last(&mut self, scene: &mut Scene, game: &dyn Game) -> Checkpoint {
        self.hold(scene, game);
        let held = self.held.take();
        self.with_leavers(held)
    }

    fn hold(&mut self, scene: &mut Scene, game: &dyn Game) {
        self.zone.set(&scene.capture(game, Extent::Lasting));
        let mut taken = Checkpoint { state: self.zone.take_unsaved(), players: BTreeMap::new() };
        for index in 0..scene.avatars.len() {
            let id = scene.avatars.keys_as_slice()[index];
            scene.save_player(game, id);
            let avatar = &mut scene.avatars[id];
            let (at, state) = (Some(avatar.position()), avatar.state.take_unsaved());
            if std::mem::replace(&mut avatar.saved_position, at) != at || state.is_some() {
                taken.players.insert(avatar.name.clone(), saved(avatar, state, false));
            }
        }
        let (last, held) = self.held.get_or_insert_default();
        *last = scene.last_call;
        held.merge(taken);
    }

    /// A player who is in both has come back since leaving.
    fn with_leavers(&mut self, taken: Option<(CallId, Checkpoint)>) -> Checkpoint {
        let players = std::mem::take(&mut self.unsaved_leavers);
        let mut checkpoint = Checkpoint { state: None, players };
        taken.into_iter().for_each(|(_, later)| checkpoint.merge(later));
        checkpoint
    }
}

fn saved(avatar: &Avatar, state: Option<SavedState>, has_left: bool) -> SavedPlayer {
    SavedPlayer { fence: avatar.fence, position: avatar.position(), state, has_left }
}
