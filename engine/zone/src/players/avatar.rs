use std::collections::VecDeque;

use glam::Vec3;
use zoned_ids::{Fence, Name, Revision};
use zoned_objects::{Character, Item, ItemHolder, Owner};

use super::game_state::GameState;
use super::session::{ResetAllowance, Session};
use crate::ids::{PlayerId, SessionId};
use crate::io::{
    Account, Arrival, Container, Done, Membership, Party, Saved, SavedPlayer, SavedState,
    StoredCharacter, saved,
};
use crate::records::{OverlayId, Records, Viewpoint};

/// A player's entity.
#[derive(Debug)]
pub struct Avatar {
    pub(super) id: PlayerId,
    pub(super) name: Name,
    account: Account,
    /// A copy of its body's.
    pub(super) position: Vec3,
    pub(super) session: Session,
    pub(super) resets: ResetAllowance,
    pub(super) fence: Fence,
    pub(super) character: Character,
    pub(super) revision: Revision,
    pub(super) viewpoint: Viewpoint,
    pub(super) membership: Membership,
    pub(super) membership_revision: Revision,
    /// An outsider is sent away from this time on, and again for as long as that fails.
    pub(super) eviction_due_ms: u64,
    /// The records of a new party, while they load. Requests wait meanwhile.
    pub(super) next_party: Option<OverlayId>,
    pub(super) state: GameState,
    /// What the last checkpoint saved.
    saved_position: Option<Vec3>,
}

impl Avatar {
    /// The player's identity.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name that other players are shown: the one in the player's token, or else their identity.
    /// Two players may have the same.
    pub fn display_name(&self) -> &str {
        self.account.display_name.as_ref().unwrap_or(&self.name)
    }

    /// A claim of the token that the player last connected with. Your backend has signed it, so you
    /// can trust it. A player who has only given a name has none.
    pub fn claim(&self, name: &str) -> Option<&serde_json::Value> {
        self.account.claims.get(name)
    }

    /// Where the player stands.
    pub fn position(&self) -> Vec3 {
        self.position
    }

    /// How many of an item the player carries.
    pub fn item_count(&self, item_id: &str) -> u64 {
        self.character.inventory.count(item_id)
    }

    /// The player's unique items, in order of id.
    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.character.items.iter().map(|it| &**it)
    }

    /// The player's unique item with this id, if they have it.
    pub fn item(&self, id: &str) -> Option<&Item> {
        self.character.items.get(id).map(|it| &**it)
    }

    /// Whether the player's character has a flag.
    pub fn has_flag(&self, flag: &str) -> bool {
        self.character.flags.contains(flag)
    }

    /// The player's party, unless they are alone.
    pub fn party(&self) -> Option<&Party> {
        self.membership.party.as_ref()
    }

    /// Whether the player's client is there. After a lost connection the avatar stands and waits
    /// for `player.resume_grace_ms`.
    pub fn is_connected(&self) -> bool {
        self.session.is_connected
    }

    /// What [`Game::save_player`](crate::Game::save_player) last returned for the character, in any
    /// zone.
    pub fn saved(&self) -> Option<Saved> {
        saved::decode(self.state.bytes()).ok()
    }

    pub(super) fn new(
        id: PlayerId,
        arrival: Arrival,
        viewpoint: Viewpoint,
        position: Vec3,
    ) -> Self {
        let mut character = arrival.character;
        character.items = arrival.items.into_iter().collect();
        Self {
            id,
            name: arrival.player,
            account: arrival.account,
            position,
            session: Session {
                id: arrival.session,
                login: arrival.login,
                is_connected: true,
                answers: arrival.answers.into(),
            },
            resets: ResetAllowance::default(),
            fence: arrival.fence,
            character,
            revision: arrival.revision,
            viewpoint,
            membership: arrival.membership,
            membership_revision: arrival.membership_revision,
            eviction_due_ms: 0,
            next_party: None,
            state: GameState::arriving(arrival.state),
            saved_position: None,
        }
    }

    /// Stands in for a player who is not here, until their character has been read.
    pub(super) fn absent(name: Name, viewpoint: Viewpoint) -> Self {
        let session = Session {
            id: SessionId(0),
            login: Name::default(),
            is_connected: false,
            answers: VecDeque::new(),
        };
        Self {
            id: PlayerId::default(),
            name,
            account: Account::default(),
            position: Vec3::ZERO,
            session,
            resets: ResetAllowance::default(),
            fence: Fence { epoch: 0, token: 0 },
            character: Character::default(),
            revision: Revision::default(),
            viewpoint,
            membership: Membership::default(),
            membership_revision: Revision::default(),
            eviction_due_ms: 0,
            next_party: None,
            state: GameState::default(),
            saved_position: None,
        }
    }

    pub(crate) fn id(&self) -> PlayerId {
        self.id
    }

    /// Like [`Avatar::name`], in a form that is cloned without allocating.
    pub(crate) fn player(&self) -> &Name {
        &self.name
    }

    pub(crate) fn account(&self) -> &Account {
        &self.account
    }

    pub(crate) fn session(&self) -> SessionId {
        self.session.id
    }

    pub(crate) fn login(&self) -> &Name {
        &self.session.login
    }

    /// What the login's request of this number did, if it has been stored.
    pub(crate) fn answer_to(&self, number: u32) -> Option<&Done> {
        self.session.answer_to(number)
    }

    pub(crate) fn fence(&self) -> Fence {
        self.fence
    }

    pub(crate) fn character(&self) -> &Character {
        &self.character
    }

    pub(crate) fn revision(&self) -> Revision {
        self.revision
    }

    pub(crate) fn viewpoint(&self) -> Viewpoint {
        self.viewpoint
    }

    pub(crate) fn membership(&self) -> &Membership {
        &self.membership
    }

    pub(crate) fn membership_revision(&self) -> Revision {
        self.membership_revision
    }

    /// Whether `zone` is the instance of a party that the player has left since they set out for it.
    pub(crate) fn is_outsider(&self, zone: &str) -> bool {
        self.character.expedition.as_ref().is_some_and(|it| {
            it.leads_to(zone) && self.party().is_none_or(|party| party.name != it.party)
        })
    }

    pub(crate) fn party_owner(&self) -> Owner {
        Owner::party_of(&self.name, self.party().map(|party| &party.name))
    }

    /// Whether a drop or container is for everyone, for this player or for their party.
    pub(crate) fn may_use(&self, container: &Container) -> bool {
        let owners =
            || [Owner::Player(self.name.clone()), self.party_owner()].map(|it| it.digest());
        container.owner().is_none_or(|owner| owners().contains(&owner))
    }

    pub(crate) fn state(&self) -> &SavedState {
        self.state.bytes()
    }

    /// Its part of a checkpoint, unless nothing has changed since the last.
    pub(super) fn take_unsaved(&mut self) -> Option<SavedPlayer> {
        let Self { fence, position, revision, .. } = *self;
        let has_moved = self.saved_position.replace(position) != Some(position);
        let state = self.state.take_unsaved();
        (has_moved || state.is_some()).then_some(SavedPlayer {
            fence,
            position,
            state,
            revision,
            has_left: false,
        })
    }

    /// Takes the character as the store has it, and returns the ids of the items that differ.
    pub(super) fn adopt(&mut self, stored: StoredCharacter) -> Vec<Name> {
        let before = std::mem::replace(&mut self.character, stored.character).items;
        self.character.items = stored.items.into_iter().collect();
        self.fence = stored.fence;
        self.revision = stored.revision;
        let after = &self.character.items;
        let differs = |id: &&Name| before.get(id) != after.get(id);
        before.iter().chain(after.iter()).map(|it| &it.id).filter(differs).cloned().collect()
    }

    pub(super) fn release_records(&self, records: &mut Records) {
        records.release(self.viewpoint.player);
        records.release(self.viewpoint.party);
        if let Some(next) = self.next_party {
            records.release(next);
        }
    }
}

impl From<&Avatar> for ItemHolder {
    fn from(avatar: &Avatar) -> Self {
        Self::Player(avatar.name.clone())
    }
}
