use glam::Vec3;
use zoned_ids::Name;
use zoned_objects::{Refusal, Scope};

use super::Scene;
use crate::durable::{Grant, Task, Transfer};
use crate::ids::{CallId, ObjectId, PlayerId};

/// # Stored changes
///
/// These are stored before they take effect, so each only returns an id, which comes back in
/// [`Game::call_finished`](crate::Game::call_finished). A call stays open until it is stored or
/// refused on its merits, even if the store is away or its player leaves meanwhile.
///
/// `player` is the actor, who pays and is granted, and says whose record is meant. It may be `None`
/// unless the object is `per_player` or `per_party`. No reach, harm or reset policy is asked, except
/// by [`Scene::interact`].
impl Scene {
    /// Pays a player, and tells the feed.
    pub fn grant(&mut self, player: PlayerId, grant: Grant) -> CallId {
        match self.player(player) {
            Some(avatar) => self.pay(avatar.into(), grant),
            None => self.call(None, Task::Refused(Refusal::NotInWorld)),
        }
    }

    /// Like [`Scene::grant`], for a player who may be offline or in another zone. That suits the hooks
    /// that come again after a crash, whose player may not be back.
    ///
    /// A name that has no character is refused as `not_in_world`.
    pub fn grant_by_name(&mut self, player: &str, grant: Grant) -> CallId {
        self.pay(player.into(), grant)
    }

    /// Applies `verb`, or else the definition's own, with its costs, grants, events and links.
    pub fn apply_verb(
        &mut self,
        object: ObjectId,
        verb: Option<&str>,
        payload: &[u8],
        player: Option<PlayerId>,
    ) -> CallId {
        self.call_on(
            object,
            player,
            Task::Verb { object: object.0, verb: verb.map(Name::from), payload: payload.to_vec() },
        )
    }

    /// Has `player` use an object, a drop or a container as if their client had asked. It passes every
    /// gate, from reach and tags to cooldowns and [`Game::may_harm`](crate::Game::may_harm), and a hit
    /// leads to the harm hooks. Only [`Game::review_interaction`](crate::Game::review_interaction) is
    /// not asked. If the player has left by its turn, it is refused as `not_in_world`.
    pub fn interact(
        &mut self,
        player: PlayerId,
        placement: &str,
        verb: Option<&str>,
        payload: &[u8],
    ) -> CallId {
        let (placement, verb, payload) = (placement.into(), verb.map(Into::into), payload.into());
        self.call(Some(player), Task::Interact { placement, verb, payload })
    }

    /// Sets an object's value. A built-in rule moves to the state that goes with it; for one that
    /// does not count, 0 is its first state and anything else its second.
    pub fn set_value(&mut self, object: ObjectId, value: i32, player: Option<PlayerId>) -> CallId {
        self.call_on(object, player, Task::SetValue(object.0, value))
    }

    /// Puts an object in one of its states.
    pub fn set_state(&mut self, object: ObjectId, state: &str, player: Option<PlayerId>) -> CallId {
        self.call_on(object, player, Task::SetState(object.0, state.into()))
    }

    /// Stamps an object's clock with `at_ms`, which may lie in the past or the future.
    pub fn stamp(&mut self, object: ObjectId, at_ms: u64, player: Option<PlayerId>) -> CallId {
        self.call_on(object, player, Task::Stamp(object.0, at_ms))
    }

    /// Returns the objects of `scopes` to their initial state, in one commit. Of `per_player` and
    /// `per_party` records, that is those of the players who are here. A reset of `per_instance`
    /// also brings back the spawners' dead, and puts pushed objects back.
    /// [`Game::call_answered`](crate::Game::call_answered) is told how many records changed.
    pub fn reset(&mut self, scopes: &[Scope]) -> CallId {
        self.call(None, Task::Reset(scopes.to_vec()))
    }

    /// Switches the zone to a world state. Everything switches in the tick that it is stored.
    /// [`Scene::set_world_state`] does not wait.
    pub fn shift_zone(&mut self, world_state: &str) -> CallId {
        self.call(None, Task::shift_zone(world_state.into()))
    }

    /// Puts a player in these world states, here and in every other zone. With none, the player is
    /// in the zone's again. [`Scene::set_world_states`] does not wait, and holds only here.
    pub fn shift_player(&mut self, player: PlayerId, world_states: &[&str]) -> CallId {
        self.call(Some(player), Task::shift_player(names(world_states)))
    }

    /// Sends a player to a zone, or to an instance by its name. A template's id, or another prefix,
    /// means the instance of the player's party, which is made if they have none.
    ///
    /// The player arrives at `arrive` if that is given and has room, and else at the spawn. If the
    /// transfer is refused, they stay where they are.
    pub fn transfer(&mut self, player: PlayerId, to: &str, arrive: Option<Vec3>) -> CallId {
        self.call(Some(player), Task::Transfer(Transfer { to: to.into(), key: None, arrive }))
    }

    /// Sends a player to the instance of `prefix` that `key` stands for, whatever their party. It
    /// is made if there is none. A match's id makes a good key.
    pub fn transfer_by_key(
        &mut self,
        player: PlayerId,
        prefix: &str,
        key: &str,
        arrive: Option<Vec3>,
    ) -> CallId {
        let transfer = Transfer { to: prefix.into(), key: Some(key.into()), arrive };
        self.call(Some(player), Task::Transfer(transfer))
    }

    fn call_on(&mut self, object: ObjectId, player: Option<PlayerId>, task: Task) -> CallId {
        let is_known = object.0 < self.level.objects().len();
        self.call(player, if is_known { task } else { Task::Refused(Refusal::UnknownObject) })
    }

    pub(super) fn call(&mut self, player: Option<PlayerId>, task: Task) -> CallId {
        let (actor, task) = match player.map(|it| self.players.get(it)) {
            None => (None, task),
            Some(Some(avatar)) => (Some(avatar.player().clone()), task),
            Some(None) => (None, Task::Refused(Refusal::NotInWorld)),
        };
        self.requests.call(Vec::from_iter(actor), task, &self.level, self.now_ms)
    }
}

pub(super) fn names(names: &[&str]) -> Vec<Name> {
    names.iter().copied().map(Name::from).collect()
}
