//! What a zone carries through a restart, apart from records and characters.
//!
//! Everything is known by name and held as a difference from the content, so a snapshot can be put
//! back into an edited world. What no longer fits there is left out.

mod body;
mod capture;
mod restore;

use serde::{Deserialize, Serialize};
use slotmap::SecondaryMap;
use zoned_ids::Name;

use self::body::SavedBody;
pub(crate) use self::capture::Capture;
pub(crate) use self::restore::Restore;
use crate::ids::PawnId;
use crate::io::{Saved, SnapshotError, saved};
use crate::sim::Order;

/// A zone's entities and its game's state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// The name of its map in the store, if that is not the map's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    stored_as: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    game: Option<Saved>,
    /// The number of the last transaction's save that `game` takes account of.
    #[serde(skip_serializing_if = "Option::is_none")]
    game_save: Option<u64>,
    /// The world state that game code has put the zone in without storing it, and the revision of the
    /// zone's own record then. A later revision replaces it.
    #[serde(skip_serializing_if = "Option::is_none")]
    world_state: Option<(Name, u64)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    timers: Vec<(Name, u64)>,
    /// Of the slots whose first pawn has died.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lives: Vec<SavedLife>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    entities: Vec<SavedEntity>,
    /// Pairs whose contact has begun.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    touching: Vec<[Who; 2]>,
}

/// What a zone keeps only for its snapshots.
#[derive(Default)]
pub(crate) struct SavedGame {
    /// See [`Start::stored_as`](crate::Start::stored_as).
    stored_as: Option<Name>,
    /// What the game last saved of the zone, and of each pawn.
    game: Option<Saved>,
    pawns: SecondaryMap<PawnId, Saved>,
    /// Transactions number their saves of the zone. These are the last that has been stored, and the
    /// last that has been asked for.
    stored_save: Option<u64>,
    last_save: u64,
    /// The lives of spawners that this content lacks, which another version of it may have.
    stray_lives: Vec<SavedLife>,
}

impl SavedGame {
    pub(crate) fn new(stored_as: Option<Name>) -> Self {
        Self { stored_as, ..Self::default() }
    }

    pub(crate) fn game(&self) -> Option<&Saved> {
        self.game.as_ref()
    }

    pub(crate) fn set_game(&mut self, saved: Saved) {
        self.game = Some(saved);
    }

    /// The number for a transaction's save of the zone.
    pub(crate) fn next_save(&mut self) -> u64 {
        self.last_save = self.last_save.max(self.stored_save.unwrap_or(0)) + 1;
        self.last_save
    }

    /// Takes in a transaction's save of the zone, unless a later one is known.
    pub(crate) fn learn_save(&mut self, (number, state): (u64, Saved)) {
        if self.stored_save < Some(number) {
            self.stored_save = Some(number);
            self.game = Some(state);
        }
    }

    pub(crate) fn pawn(&self, id: PawnId) -> Option<&Saved> {
        self.pawns.get(id)
    }

    pub(crate) fn set_pawn(&mut self, id: PawnId, saved: Saved) {
        self.pawns.insert(id, saved);
    }

    pub(crate) fn forget_pawn(&mut self, id: PawnId) {
        self.pawns.remove(id);
    }
}

/// How much a snapshot holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// For a handover.
    Whole,
    /// For a checkpoint: no players, and no pawns that their spawner can simply replace.
    Lasting,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Who {
    Player(Name),
    /// Numbered within the snapshot.
    Pawn(usize),
    Object(Name),
}

/// A spawner's id, and one of its places.
type SavedSlot = (Name, usize);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedLife {
    #[serde(rename = "berth")]
    slot: SavedSlot,
    round: u64,
    /// When the next pawn comes, or came. Without a time, none does.
    due_ms: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedEntity {
    who: Who,
    #[serde(flatten)]
    state: EntityState,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct EntityState {
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(rename = "berth")]
    slot: Option<SavedSlot>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<SavedBody>,
    #[serde(skip_serializing_if = "Option::is_none")]
    game: Option<Saved>,
    #[serde(skip_serializing_if = "Edit::is_none")]
    #[serde(rename = "errand")]
    order: Edit<Order<Who>>,
    /// The number of a player's last steer.
    #[serde(skip_serializing_if = "Option::is_none")]
    steered: Option<u32>,
    /// The height from which a player may jump, unless that is the zone's lowest ground.
    #[serde(skip_serializing_if = "Option::is_none")]
    footing: Option<f32>,
    /// The cycle of its record in which an object's body came to where it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    cycle: Option<u64>,
    /// Whether an object has lost the profile that its definition gives it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    has_lost_profile: bool,
    /// The next point of a patrol.
    #[serde(skip_serializing_if = "Option::is_none")]
    stop: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    owner: Option<Who>,
    /// An object's. A mover's is in its profile.
    #[serde(skip_serializing_if = "Option::is_none")]
    layer: Option<Name>,
    #[serde(skip_serializing_if = "Edit::is_none")]
    world_states: Edit<Vec<Name>>,
    #[serde(skip_serializing_if = "Edit::is_none")]
    parent: Edit<Who>,
    #[serde(skip_serializing_if = "Option::is_none")]
    always_visible: Option<bool>,
    /// Each with whether it was added or taken away.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tags: Vec<(Name, bool)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    timers: Vec<(Name, u64)>,
}

/// What game code has made of something that content sets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Edit<T> {
    #[default]
    None,
    Cleared,
    Set(T),
}

impl<T> Edit<T> {
    fn between<U: PartialEq>(
        authored: Option<U>,
        now: Option<U>,
        save: impl FnOnce(U) -> Option<T>,
    ) -> Self {
        if now == authored {
            Self::None
        } else {
            now.and_then(save).map_or(Self::Cleared, Self::Set)
        }
    }

    fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    /// The value to set, if there was an edit.
    fn value(&self) -> Option<Option<&T>> {
        match self {
            Self::None => None,
            Self::Cleared => Some(None),
            Self::Set(value) => Some(Some(value)),
        }
    }
}

impl Snapshot {
    /// Itself, or an empty one if it is of another map that had this zone's name, as when LDtk has
    /// renumbered its levels.
    fn if_of(self, stored_as: Option<&Name>) -> Self {
        if self.stored_as.as_ref() == stored_as { self } else { Self::default() }
    }

    /// Reads a handover's snapshot or a checkpoint's state. No bytes at all are an empty one.
    ///
    /// # Errors
    /// It is damaged, or of another version.
    pub fn read(bytes: &[u8]) -> Result<Self, SnapshotError> {
        if bytes.is_empty() { Ok(Self::default()) } else { saved::decode(bytes) }
    }
}
