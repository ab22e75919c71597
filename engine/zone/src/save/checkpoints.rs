//! Decides when to save what may rewind in a crash: positions and game state.

use std::collections::{BTreeMap, BTreeSet};

use zoned_ids::Name;

use crate::durable::Requests;
use crate::ids::CallId;
use crate::io::{Checkpoint, SavedPlayer};
use crate::players::{GameState, Players};

/// With the tick that takes a checkpoint and the store's answer, a crash rewinds 2 seconds at most.
const INTERVAL_MS: u64 = 1800;

/// Checkpoints fall due at multiples of this, so that those of many zones share the store's writes to
/// disk. It divides the interval.
const ALIGNMENT_MS: u64 = 200;

/// A checkpoint waits for this many ticks' worth of calls that follow from the calls that it waits
/// for. Without a limit, a game that answers each call with another would never be saved.
const MAX_EXTENSIONS: usize = 8;

/// A checkpoint is taken at intervals, and a player who leaves is saved at once.
#[derive(Default)]
pub(crate) struct Checkpoints {
    due_ms: u64,
    /// Whether an interval has ended in this tick.
    is_due: bool,
    zone: GameState,
    /// Whether the last step left the zone free to sleep, and nothing has come in since.
    is_at_rest: bool,
    held: Option<Held>,
    departed: BTreeMap<Name, SavedPlayer>,
    /// Departed players whose state knows of entries in the journal. They are saved with the
    /// checkpoint that deletes those, or a repeated hook would count twice in it.
    departed_after_hooks: BTreeMap<Name, SavedPlayer>,
}

/// A checkpoint that waits for the game's calls. Stored before them, it could say that a boss is
/// dead whose loot a crash then loses.
#[derive(Default)]
struct Held {
    checkpoint: Checkpoint,
    last_call: CallId,
    /// The ticks in which it has come to wait for more calls.
    extended_in: BTreeSet<u64>,
}

impl Checkpoints {
    pub(crate) fn note_input(&mut self) {
        self.is_at_rest = false;
    }

    pub(crate) fn note_departure(&mut self, player: Name, last: SavedPlayer, requests: &Requests) {
        if requests.journal().has_announced(&player)
            || self.held.as_ref().is_some_and(|it| !it.checkpoint.announced.is_empty())
            || self.departed_after_hooks.contains_key(&player)
        {
            self.departed_after_hooks.insert(player, last);
            return;
        }
        if let Some(held) = &mut self.held {
            held.checkpoint.players.remove(&player);
        }
        self.departed.insert(player, last);
    }

    /// Notes that the end of the call `finished` has led the game to make calls up to `last`.
    pub(crate) fn note_following_calls(&mut self, finished: CallId, last: CallId, tick: u64) {
        let Some(held) = self.held.as_mut().filter(|it| finished <= it.last_call) else { return };
        held.extended_in.insert(tick);
        if held.extended_in.len() <= MAX_EXTENSIONS {
            held.last_call = last;
        }
    }

    /// Says, once in each tick, whether a checkpoint is to be taken.
    pub(crate) fn is_wanted(&mut self, is_zone_empty: bool, now_ms: u64) -> bool {
        self.is_due = self.due_ms <= now_ms;
        if self.is_due {
            self.due_ms = now_ms - now_ms % ALIGNMENT_MS + INTERVAL_MS;
        }
        // An empty zone stops stepping, so its state cannot wait for the interval. One that is
        // stepped again without an input is not being put to sleep.
        let was_at_rest = std::mem::replace(&mut self.is_at_rest, is_zone_empty);
        let is_needed = self.is_due || !self.departed_after_hooks.is_empty();
        is_zone_empty && !was_at_rest || is_needed && self.held.is_none()
    }

    /// Takes a checkpoint with the zone's `state`, and holds it for the calls made so far.
    pub(crate) fn take(&mut self, state: &[u8], players: &mut Players, requests: &mut Requests) {
        self.zone.set(state);
        let Held { checkpoint, last_call, .. } = self.held.get_or_insert_default();
        *last_call = requests.open_calls().last();
        let departed = std::mem::take(&mut self.departed_after_hooks);
        checkpoint.merge(Checkpoint { players: departed, ..Checkpoint::default() });
        checkpoint.merge(Checkpoint {
            state: self.zone.take_unsaved(),
            players: players.take_unsaved(),
            announced: requests.journal_mut().take_announced(),
        });
    }

    /// What can be stored at the end of this tick.
    pub(crate) fn release(&mut self, requests: &Requests) -> Option<Checkpoint> {
        let oldest_open = requests.open_calls().oldest();
        let free = self.held.take_if(|held| oldest_open.is_none_or(|it| it > held.last_call));
        let checkpoint = self.with_departed(free);
        (self.is_due || checkpoint != Checkpoint::default()).then_some(checkpoint)
    }

    /// All that has been taken and not yet released.
    pub(crate) fn release_all(&mut self) -> Checkpoint {
        let held = self.held.take();
        self.with_departed(held)
    }

    /// A player who is in both has come back since leaving.
    fn with_departed(&mut self, taken: Option<Held>) -> Checkpoint {
        let players = std::mem::take(&mut self.departed);
        let mut checkpoint = Checkpoint { players, ..Checkpoint::default() };
        if let Some(later) = taken {
            checkpoint.merge(later.checkpoint);
        }
        checkpoint
    }
}
