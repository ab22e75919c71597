//! Who is in the zone: joining, leaving, sessions, and the characters that requests act on.

mod avatar;
mod departed;
mod game_state;
mod session;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::Vec3;
use slotmap::SecondaryMap;
use zoned_contact::Footprint;
use zoned_ids::{Fence, Name, Revision};
use zoned_objects::{Character, Owner, Refusal};

pub use self::avatar::Avatar;
use self::departed::{Departed, Freshness};
pub(crate) use self::game_state::GameState;
use crate::ids::{CallId, PlayerId, SessionId};
use crate::io::{
    Actor, Arrival, Dismissal, Done, Membership, Saved, SavedPlayer, StoredCharacter, Watch,
    WatchKey, saved,
};
use crate::level::Level;
use crate::records::{Records, Viewpoint};
use crate::sim::{Bodies, Sim};

/// The pause before a zone tries again to send an outsider away.
const EVICTION_INTERVAL_MS: u64 = 1000;

pub(crate) struct Players {
    zone: Name,
    level: Arc<Level>,
    avatars: SecondaryMap<PlayerId, Avatar>,
    by_session: BTreeMap<SessionId, PlayerId>,
    by_name: BTreeMap<Name, PlayerId>,
    /// Players who are leaving, each with the last game call that must finish first.
    leaving: BTreeMap<PlayerId, CallId>,
    departed: BTreeMap<Name, Departed>,
    /// Players who wait for the records of a new party.
    changing_party: BTreeSet<Name>,
    /// Players in the scene whose characters somebody else has written, and that are being read again.
    outdated: BTreeSet<Name>,
    /// Those of them whose reads have yet to be asked for.
    unread: Vec<Name>,
    /// The unique items that have changed since clients were last told.
    changed_items: Vec<(PlayerId, Name)>,
    /// The sessions that have yet to be told that they have ended.
    dismissals: Vec<(SessionId, Dismissal)>,
}

/// What an arrival came to.
pub(crate) enum Joined {
    /// A later claim has the character.
    Refused,
    New(PlayerId),
    /// The player's avatar was still here, and the arrival controls it now.
    TookOver {
        id: PlayerId,
        was_leaving: bool,
    },
}

/// How a player's character stands, for a request that acts on it.
pub(crate) enum Standing<'a> {
    InScene(&'a Avatar),
    /// The player has left, and the game's calls for them have yet to finish.
    Departed {
        avatar: &'a Avatar,
        /// Whether the character is still assigned to this zone.
        is_here: bool,
        /// Whether this zone has sent it to another, which has yet to claim it.
        is_in_transit: bool,
    },
    /// The character, or the records of its party, are being read.
    Loading,
    Gone,
}

/// Looking players up.
impl Players {
    pub(crate) fn new(zone: Name, level: Arc<Level>) -> Self {
        Self {
            zone,
            level,
            avatars: SecondaryMap::new(),
            by_session: BTreeMap::new(),
            by_name: BTreeMap::new(),
            leaving: BTreeMap::new(),
            departed: BTreeMap::new(),
            changing_party: BTreeSet::new(),
            outdated: BTreeSet::new(),
            unread: Vec::new(),
            changed_items: Vec::new(),
            dismissals: Vec::new(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.avatars.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (PlayerId, &Avatar)> {
        self.avatars.iter()
    }

    pub(crate) fn get(&self, id: PlayerId) -> Option<&Avatar> {
        self.avatars.get(id)
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Avatar> {
        self.avatars.get(*self.by_name.get(name)?)
    }

    pub(crate) fn of_session(&self, session: SessionId) -> Option<&Avatar> {
        self.avatars.get(*self.by_session.get(&session)?)
    }

    pub(crate) fn standing(&self, name: &str) -> Standing<'_> {
        if self.changing_party.contains(name) || self.outdated.contains(name) {
            return Standing::Loading;
        } else if let Some(avatar) = self.named(name) {
            return Standing::InScene(avatar);
        }
        let Some(departed) = self.departed.get(name).filter(|it| it.holds_records) else {
            return Standing::Gone;
        };
        match departed.copy {
            Freshness::Current => Standing::Departed {
                avatar: &departed.avatar,
                is_here: departed.is_here,
                is_in_transit: departed.is_in_transit(),
            },
            Freshness::Stale | Freshness::BeingRead => Standing::Loading,
            Freshness::Erased => Standing::Gone,
        }
    }

    /// Where a character starts: at the last object that set its spawn, or else at the map's.
    pub(crate) fn spawn_of(&self, character: &Character, sim: &Sim) -> Vec3 {
        let spawn = character.spawn.as_ref().filter(|it| it.zone == self.zone);
        let object = spawn.and_then(|it| self.level.find(&it.placement));
        let at = object.map(|object| self.level.object(object).placement.at);
        at.filter(|at| self.has_room_for(character, *at, sim)).unwrap_or(self.level.map().spawn)
    }

    fn has_room_for(&self, character: &Character, at: Vec3, sim: &Sim) -> bool {
        let own_states = self.level.known_world_states(&character.world_states);
        // A box comes back unturned, so only the circle inside it need fit.
        let mut profile = self.level.player_profile();
        profile.footprint = Footprint::Circle { radius: self.level.settings().player_radius };
        let world_states = own_states.unwrap_or(sim.world_states().zone_mask());
        sim.bodies().has_room(&profile, at, 0.0, world_states)
    }

    /// The player of this name, here or departed, whose records the zone holds.
    fn holder_mut(&mut self, name: &str) -> Option<&mut Avatar> {
        match self.by_name.get(name) {
            Some(id) => self.avatars.get_mut(*id),
            None => Some(&mut self.departed.get_mut(name).filter(|it| it.holds_records)?.avatar),
        }
    }
}

/// Joining, and sessions.
impl Players {
    /// Lets a player in. One who is already here keeps their avatar, and the later claim controls it.
    pub(crate) fn join(
        &mut self,
        mut arrival: Arrival,
        records: &mut Records,
        sim: &mut Sim,
    ) -> Joined {
        let (session, name) = (arrival.session, arrival.player.clone());
        if self.named(&name).is_some_and(|it| it.fence.epoch >= arrival.fence.epoch)
            || self.departed.get(&name).is_some_and(|it| it.has_overtaken(&arrival))
        {
            self.dismiss(session, Dismissal::Fenced);
            return Joined::Refused;
        }

        let party = Owner::party_of(&name, arrival.membership.party.as_ref().map(|it| &it.name));
        let viewpoint = Viewpoint {
            player: records.hold(Owner::Player(name.clone()), true),
            party: records.hold(party, true),
        };
        for (key, record) in std::mem::take(&mut arrival.records) {
            records.learn(&key, record);
        }
        let joined = match self.by_name.get(&name) {
            Some(&id) => self.take_over(id, arrival, viewpoint, records, sim),
            None => self.add(arrival, viewpoint, records, sim),
        };
        // It is started anew on a takeover too, since the arrival may be older than the last news.
        records.watch(Watch::Start(WatchKey::Membership(name.clone())));
        self.changing_party.remove(&name);
        self.by_session.insert(session, self.by_name[&name]);
        self.apply_world_states(&name, sim);
        joined
    }

    fn add(
        &mut self,
        mut arrival: Arrival,
        viewpoint: Viewpoint,
        records: &mut Records,
        sim: &mut Sim,
    ) -> Joined {
        let mut left_at = None;
        if let Some(mut departed) = self.departed.remove(&arrival.player) {
            left_at = departed.welcome_back(&mut arrival);
            departed.release_records(records);
            self.dismissals.extend(departed.undismissed.map(|it| (it, Dismissal::Moved)));
        }
        let mut places = [left_at, arrival.position].into_iter().flatten();
        let place = places.find(|at| self.has_room_for(&arrival.character, *at, sim));
        let at = place.unwrap_or_else(|| self.spawn_of(&arrival.character, sim));
        let id = sim.add_avatar(at, viewpoint, place.is_some());
        self.by_name.insert(arrival.player.clone(), id);
        self.avatars.insert(id, Avatar::new(id, arrival, viewpoint, at));
        Joined::New(id)
    }

    fn take_over(
        &mut self,
        id: PlayerId,
        mut arrival: Arrival,
        viewpoint: Viewpoint,
        records: &mut Records,
        sim: &mut Sim,
    ) -> Joined {
        let avatar = &mut self.avatars[id];
        arrival.state = avatar.state().clone();
        let earlier =
            std::mem::replace(avatar, Avatar::new(id, arrival, viewpoint, avatar.position));
        avatar.resets = earlier.resets;
        let is_same_login = earlier.login() == avatar.login();
        earlier.release_records(records);
        sim.bodies_mut().avatar_mut(id).take_over(viewpoint);
        self.by_session.remove(&earlier.session());
        let why = if is_same_login { Dismissal::Fenced } else { Dismissal::TakenOver };
        self.dismiss(earlier.session(), why);
        Joined::TookOver { id, was_leaving: self.leaving.remove(&id).is_some() }
    }

    /// Stops the avatar of a player who has lost their client.
    pub(crate) fn disconnect(&mut self, id: PlayerId, bodies: &mut Bodies) {
        self.avatars[id].session.is_connected = false;
        bodies.avatar_mut(id).stop();
    }

    /// Gives a session that came with a handover its client back, under a new id. If its player has
    /// gone meanwhile, it must join again.
    pub(crate) fn reconnect(&mut self, earlier: SessionId, session: SessionId) {
        let Some(id) = self.by_session.remove(&earlier) else {
            return self.dismiss(session, Dismissal::Fenced);
        };
        self.by_session.insert(session, id);
        self.avatars[id].session.id = session;
        self.avatars[id].session.is_connected = true;
    }

    pub(crate) fn dismiss(&mut self, session: SessionId, why: Dismissal) {
        self.dismissals.push((session, why));
    }

    pub(crate) fn take_dismissals(&mut self) -> impl Iterator<Item = (SessionId, Dismissal)> {
        self.dismissals.drain(..)
    }

    /// Counts a reset that the player asks for against their allowance.
    pub(crate) fn spend_reset(&mut self, id: PlayerId, now_ms: u64) -> Result<(), Refusal> {
        self.avatars[id].resets.spend(&self.level.settings().objects, now_ms)
    }

    /// Keeps the answer to a session's request for its retries, if the session is still here.
    pub(crate) fn remember(&mut self, session: SessionId, number: u32, done: Done) {
        if let Some(&id) = self.by_session.get(&session) {
            self.avatars[id].session.remember(number, done);
        }
    }
}

/// Leaving.
impl Players {
    pub(crate) fn is_leaving(&self, id: PlayerId) -> bool {
        self.leaving.contains_key(&id)
    }

    /// Has the avatar stand in the scene until the game's calls up to `last_call` have finished.
    pub(crate) fn start_leaving(&mut self, id: PlayerId, last_call: CallId, bodies: &mut Bodies) {
        self.disconnect(id, bodies);
        self.leaving.insert(id, last_call);
    }

    /// The players who are leaving and wait for nothing more. `is_free` is asked with each one's name
    /// and the last call that they wait for.
    pub(crate) fn ready_to_leave(&self, is_free: impl Fn(&Name, CallId) -> bool) -> Vec<PlayerId> {
        let is_ready =
            |(id, last): &(&PlayerId, &CallId)| is_free(&self.avatars[**id].name, **last);
        self.leaving.iter().filter(is_ready).map(|(id, _)| *id).collect()
    }

    /// Takes a player out of the scene, and returns their last part of a checkpoint.
    pub(crate) fn remove(
        &mut self,
        id: PlayerId,
        sim: &mut Sim,
        now_ms: u64,
    ) -> (Name, SavedPlayer) {
        let avatar = self.avatars.remove(id).expect("the player is here");
        let Avatar { fence, position, revision, .. } = avatar;
        let (name, state) = (avatar.name.clone(), Some(avatar.state().clone()));
        sim.remove_avatar(id);
        self.leaving.remove(&id);
        self.by_session.remove(&avatar.session());
        self.by_name.remove(&name);
        self.departed.insert(name.clone(), Departed::new(avatar, now_ms));
        (name, SavedPlayer { fence, position, state, revision, has_left: true })
    }

    /// Notes that the zone's transfer of a departed player has been stored. `session` is dismissed
    /// once the game's calls for the player have finished.
    pub(crate) fn mark_moved(&mut self, name: &str, session: Option<SessionId>) {
        if let Some(departed) = self.departed.get_mut(name) {
            departed.mark_moved();
            departed.undismissed = session.or(departed.undismissed);
        }
    }

    /// Makes sure that a call for `name` will find the character, wherever its player is.
    pub(crate) fn expect_call(&mut self, name: &Name, records: &mut Records, now_ms: u64) {
        if self.holder_mut(name).is_some() {
            return;
        }
        let viewpoint = Viewpoint {
            player: records.hold(Owner::Player(name.clone()), false),
            party: records.hold(Owner::party_of(name, None), false),
        };
        let absent = || Departed::absent(Avatar::absent(name.clone(), viewpoint), now_ms);
        self.departed.entry(name.clone()).or_insert_with(absent).recall(viewpoint);
    }

    /// Notes that the store has refused `fence` for a departed player.
    pub(crate) fn mark_fenced(&mut self, name: &str, fence: Fence) {
        if let Some(departed) = self.departed.get_mut(name)
            && departed.avatar.fence == fence
            && departed.copy == Freshness::Current
        {
            departed.copy = Freshness::Stale;
        }
    }

    /// Lets go of the departed players for whom no call is open. The characters of the others are
    /// added to `reads` if they have to be read again.
    pub(crate) fn review_departed(
        &mut self,
        has_calls: impl Fn(&Name) -> bool,
        records: &mut Records,
        now_ms: u64,
        reads: &mut Vec<Name>,
    ) {
        reads.append(&mut self.unread);
        for (name, departed) in self.departed.iter_mut().filter(|(_, it)| it.holds_records) {
            if !has_calls(name) {
                departed.release_records(records);
                self.changing_party.remove(name);
                self.dismissals
                    .extend(departed.undismissed.take().map(|it| (it, Dismissal::Moved)));
            } else if departed.copy == Freshness::Stale {
                departed.copy = Freshness::BeingRead;
                reads.push(name.clone());
            }
        }
        self.departed.retain(|_, it| !it.is_forgotten(now_ms));
    }
}

/// Changes to a player.
impl Players {
    /// Has a character read again if the zone's copy is from before `revision`.
    pub(crate) fn note_write(&mut self, name: &Name, revision: Revision) {
        let Some(fence) =
            self.holder_mut(name).filter(|it| it.revision < revision).map(|it| it.fence)
        else {
            return;
        };
        if self.by_name.contains_key(name) {
            self.outdated.insert(name.clone());
            self.unread.push(name.clone());
        } else {
            self.mark_fenced(name, fence);
        }
    }

    /// Takes in a character that has been read. If that shows a player in the scene to be no longer
    /// the zone's, it returns the fence that they have here.
    pub(crate) fn learn_character(
        &mut self,
        name: &str,
        stored: Option<StoredCharacter>,
        sim: &mut Sim,
    ) -> Option<Fence> {
        let was_outdated = self.outdated.remove(name);
        let Some(&id) = self.by_name.get(name) else {
            let departed = self.departed.get_mut(name).filter(|it| it.copy == Freshness::BeingRead);
            departed?.learn(stored);
            return None;
        };
        let avatar = &mut self.avatars[id];
        let Some(stored) = stored else { return was_outdated.then_some(avatar.fence) };
        if stored.fence == avatar.fence && stored.revision > avatar.revision {
            self.changed_items.extend(avatar.adopt(stored).into_iter().map(|item| (id, item)));
            self.apply_world_states(name, sim);
        }
        None
    }

    /// Takes in what a commit has stored of a character. A later session of the player may have
    /// loaded it already.
    pub(crate) fn apply(&mut self, actor: Actor, sim: &mut Sim) {
        let Actor { player, revision: base, character, state, .. } = actor;
        let Some(avatar) = self.holder_mut(&player) else { return };
        if let Some(state) = state {
            avatar.state = GameState::arriving(state);
        }
        if let Some(character) = character.filter(|_| avatar.revision == base) {
            avatar.character = character;
            avatar.revision = base.next();
            let (id, changed) = (avatar.id, avatar.character.items.settle());
            self.changed_items.extend(changed.into_iter().map(|item| (id, item)));
            self.apply_world_states(&player, sim);
        }
    }

    pub(crate) fn take_changed_items(&mut self) -> Vec<(PlayerId, Name)> {
        std::mem::take(&mut self.changed_items)
    }

    fn apply_world_states(&self, name: &str, sim: &mut Sim) {
        if let Some(avatar) = self.named(name) {
            let mask = self.level.known_world_states(&avatar.character.world_states);
            sim.set_stored_states(avatar.id, mask);
        }
    }

    /// Returns the membership that it replaces, unless it is no news.
    pub(crate) fn learn_membership(
        &mut self,
        name: &Name,
        revision: Revision,
        membership: Membership,
        records: &mut Records,
    ) -> Option<Membership> {
        let avatar = self.holder_mut(name).filter(|it| it.membership_revision < revision)?;
        avatar.membership_revision = revision;
        let before = std::mem::replace(&mut avatar.membership, membership);
        let next = records.hold(avatar.party_owner(), false);
        if let Some(skipped) = avatar.next_party.replace(next) {
            records.release(skipped);
        }
        self.changing_party.insert(name.clone());
        Some(before)
    }

    /// The players who have left the party that holds this instance, and are due to be sent away.
    pub(crate) fn take_outsiders(&mut self, now_ms: u64) -> Vec<(PlayerId, Name)> {
        let mut outsiders = Vec::new();
        for (id, avatar) in &mut self.avatars {
            if avatar.is_outsider(&self.zone)
                && avatar.eviction_due_ms <= now_ms
                && !self.leaving.contains_key(&id)
            {
                avatar.eviction_due_ms = now_ms + EVICTION_INTERVAL_MS;
                outsiders.push((id, avatar.name.clone()));
            }
        }
        outsiders
    }

    /// Gives each player who has changed party its records, once they are loaded.
    pub(crate) fn swap_parties(&mut self, records: &mut Records, bodies: &mut Bodies) {
        for name in std::mem::take(&mut self.changing_party) {
            let is_in_scene = self.by_name.contains_key(&name);
            let Some(avatar) = self.holder_mut(&name) else { continue };
            let Some(next) = avatar.next_party.take_if(|next| records.is_loaded(*next)) else {
                self.changing_party.insert(name);
                continue;
            };
            records.release(std::mem::replace(&mut avatar.viewpoint.party, next));
            if is_in_scene {
                bodies.avatar_mut(avatar.id).set_viewpoint(avatar.viewpoint);
            }
        }
    }

    /// Brings every avatar's position up to date with its body.
    pub(crate) fn follow_bodies(&mut self, bodies: &Bodies) {
        for (id, body) in bodies.avatars() {
            self.avatars[id].position = body.mover().position();
        }
    }

    /// Like [`Players::follow_bodies`], for one.
    pub(crate) fn follow_body(&mut self, id: PlayerId, bodies: &Bodies) {
        self.avatars[id].position = bodies.avatar(id).mover().position();
    }

    /// Keeps what the game has returned as a player's state.
    pub(crate) fn set_state(&mut self, id: PlayerId, state: &Saved) {
        self.avatars[id].state.set(&saved::encode(state));
    }

    /// The parts of a checkpoint for the players who have changed since the last.
    pub(crate) fn take_unsaved(&mut self) -> BTreeMap<Name, SavedPlayer> {
        let changed = |avatar: &mut Avatar| Some((avatar.name.clone(), avatar.take_unsaved()?));
        self.avatars.values_mut().filter_map(changed).collect()
    }
}
