//! Players who have left the scene.
//!
//! The zone keeps a character for as long as the game's calls for it are open, so that none is
//! dropped. If the character has been claimed since, the zone reads it again and writes under its
//! latest fence. The store checks the revision too, so that cannot undo another zone's write.

use glam::Vec3;
use zoned_ids::Fence;

use super::avatar::Avatar;
use crate::ids::SessionId;
use crate::io::{Arrival, StoredCharacter, Watch, WatchKey};
use crate::records::{Records, Viewpoint};

/// How long a player is remembered for a return that outruns their checkpoint.
const MEMORY_MS: u64 = 10_000;

pub(super) struct Departed {
    /// Its fence and character are those that were last read.
    pub(super) avatar: Avatar,
    pub(super) copy: Freshness,
    /// Whether the character is still assigned to this zone.
    pub(super) is_here: bool,
    /// The fence that the player had in the scene, if they were in it.
    own_fence: Option<Fence>,
    /// The fence that the zone's own transfer has made void.
    void_fence: Option<Fence>,
    /// A session that hears of its transfer once the game's calls have finished. Its next zone then
    /// loads what they have paid.
    pub(super) undismissed: Option<SessionId>,
    pub(super) holds_records: bool,
    left_ms: u64,
}

/// How the zone's copy of a character stands with the store's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Freshness {
    Current,
    Stale,
    BeingRead,
    Erased,
}

impl Departed {
    pub(super) fn new(avatar: Avatar, left_ms: u64) -> Self {
        Self {
            own_fence: Some(avatar.fence),
            avatar,
            copy: Freshness::Current,
            is_here: true,
            void_fence: None,
            undismissed: None,
            holds_records: true,
            left_ms,
        }
    }

    /// A player whom the zone does not remember, and whom the game pays by name.
    pub(super) fn absent(avatar: Avatar, now_ms: u64) -> Self {
        Self { own_fence: None, ..Self::new(avatar, now_ms) }
    }

    /// Has the character read again for a new call, and takes over the records of `viewpoint`.
    pub(super) fn recall(&mut self, viewpoint: Viewpoint) {
        self.avatar.viewpoint = viewpoint;
        self.avatar.next_party = None;
        self.holds_records = true;
        self.copy = Freshness::Stale;
    }

    /// Notes that the zone has sent the character elsewhere.
    pub(super) fn mark_moved(&mut self) {
        self.void_fence = Some(self.avatar.fence);
        self.is_here = false;
        self.copy = Freshness::Stale;
    }

    pub(super) fn learn(&mut self, stored: Option<StoredCharacter>) {
        let Some(stored) = stored else {
            self.copy = Freshness::Erased;
            return;
        };
        self.is_here = stored.is_here;
        self.avatar.adopt(stored);
        self.copy = Freshness::Current;
    }

    /// Whether the character is between the zone's transfer and any zone's claim of it.
    pub(super) fn is_in_transit(&self) -> bool {
        self.void_fence.is_some_and(|it| it.epoch + 1 == self.avatar.fence.epoch)
    }

    /// Whether the zone has sent the character elsewhere since `arrival` claimed it.
    pub(super) fn has_overtaken(&self, arrival: &Arrival) -> bool {
        self.void_fence == Some(arrival.fence)
    }

    /// Brings `arrival` up to date with what the zone knows better. Returns where the player left,
    /// if nobody has held the character since.
    pub(super) fn welcome_back(&self, arrival: &mut Arrival) -> Option<Vec3> {
        if arrival.fence == self.avatar.fence && arrival.revision < self.avatar.revision {
            arrival.character.clone_from(&self.avatar.character);
            arrival.items = self.avatar.items().cloned().collect();
            arrival.revision = self.avatar.revision;
        }
        self.own_fence.is_some_and(|it| it.epoch + 1 == arrival.fence.epoch).then(|| {
            arrival.state = self.avatar.state().clone();
            self.avatar.position
        })
    }

    pub(super) fn release_records(&mut self, records: &mut Records) {
        if std::mem::take(&mut self.holds_records) {
            self.avatar.release_records(records);
            records.watch(Watch::Stop(WatchKey::Membership(self.avatar.name.clone())));
        }
    }

    pub(super) fn is_forgotten(&self, now_ms: u64) -> bool {
        !self.holds_records && self.left_ms + MEMORY_MS <= now_ms
    }
}
