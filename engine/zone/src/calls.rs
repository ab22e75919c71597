//! The changes that game code asks for, which are stored before they take effect.

use serde::{Deserialize, Serialize};
use zoned_objects::{Effects, Name, Refusal, Scope};

use crate::task::{Asker, Request, Task};
use crate::{Grant, ObjectId, Party, PlayerId, Scene, SessionId};

/// Pairs a call with its [`Game::call_finished`](crate::Game::call_finished).
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct CallId(u64);

/// Never in a zone, so a call for a player who has left is refused in its turn.
const NOBODY: SessionId = SessionId(u64::MAX);

/// Changes are stored before they take effect, so each of these calls only returns an id.
///
/// `player` is the actor, who pays and is granted, and says whose record is meant. It may be `None`
/// unless the object is `per_player` or `per_party`. No reach, harm or reset policy is asked.
impl Scene {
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
    /// also brings back the spawners' dead.
    pub fn reset(&mut self, scopes: &[Scope]) -> CallId {
        self.call(None, Task::Reset(scopes.to_vec()))
    }

    /// Pays a player, and tells the feed.
    pub fn grant(&mut self, player: PlayerId, grant: Grant) -> CallId {
        self.call(Some(player), Task::Grant(grant.into()))
    }

    /// Makes `members` the whole of `party`, wherever they are, taking them out of any other.
    pub fn set_party(&mut self, party: &str, members: &[&str]) -> CallId {
        let call = self.next_call();
        self.open_party_calls += 1;
        self.party_calls.push((
            call,
            Party::new(party.into(), members.iter().copied().map(Name::from).collect()),
        ));
        call
    }

    /// Switches the zone to a world state. Everything switches in the tick that it is stored.
    pub fn shift_zone(&mut self, world_state: &str) -> CallId {
        let effects = Effects { shift_zone: Some(world_state.into()), ..Effects::default() };
        self.call(None, Task::Enact(effects.into()))
    }

    /// Puts a player in these world states, here and in every other zone. With none, the player is
    /// in the zone's again.
    pub fn shift_player(&mut self, player: PlayerId, world_states: &[&str]) -> CallId {
        let shift_player = Some(world_states.iter().copied().map(Name::from).collect());
        self.call(Some(player), Task::Enact(Effects { shift_player, ..Effects::default() }.into()))
    }

    fn call_on(&mut self, object: ObjectId, player: Option<PlayerId>, task: Task) -> CallId {
        let is_known = object.0 < self.level.objects.len();
        self.call(player, if is_known { task } else { Task::Refused(Refusal::UnknownObject) })
    }

    pub(crate) fn call(&mut self, player: Option<PlayerId>, task: Task) -> CallId {
        let call = self.next_call();
        let session = player.map(|it| self.avatars.get(it).map_or(NOBODY, |avatar| avatar.session));
        let player = player.and_then(|it| Some(self.avatars.get(it)?.name.clone()));
        self.requests.push(Request {
            player,
            ..Request::new(Asker::Game(call), session, task, self.now_ms)
        });
        call
    }

    fn next_call(&mut self) -> CallId {
        self.last_call.0 += 1;
        self.last_call
    }
}
