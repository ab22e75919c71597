use zoned_ids::PartyChange;

use super::Scene;
use super::calls::names;
use crate::durable::Task;
use crate::ids::{CallId, PlayerId};
use crate::io::PartyCall;

/// # Parties
///
/// These are [stored changes](#stored-changes), made in the order of the calls. They name players,
/// who may be offline or in any zone. Each is one step in the store, so calls from several zones at
/// once lose nobody.
///
/// A party has at most 64 members, and a player who joins one leaves any other. A player who leaves a
/// party while in its instance is sent to the start zone.
impl Scene {
    /// Makes `members` the whole of `party`. With none, it is disbanded.
    pub fn set_party(&mut self, party: &str, members: &[&str]) -> CallId {
        self.change_party(party, PartyChange::Set(names(members)))
    }

    /// Adds all of `players` to `party`, which is formed if it has no members. If they do not fit,
    /// the call is refused as `party_full`.
    pub fn add_to_party(&mut self, party: &str, players: &[&str]) -> CallId {
        self.change_party(party, PartyChange::Add(names(players)))
    }

    /// Takes `players` out of `party`, or withdraws their invitations to it. Use it to decline one.
    pub fn remove_from_party(&mut self, party: &str, players: &[&str]) -> CallId {
        self.change_party(party, PartyChange::Remove(names(players)))
    }

    /// Lets `player` join `party` within ten minutes. Their zone hears of it in
    /// [`Game::invited`](crate::Game::invited).
    ///
    /// It is refused as `invalid_party` if the party has no members, as `party_full`, or as
    /// `too_many_invitations` if the player holds 16.
    pub fn invite(&mut self, party: &str, player: &str) -> CallId {
        self.change_party(party, PartyChange::Invite(player.into()))
    }

    /// Adds `player` to a party that has invited them. It is refused as `not_invited` or
    /// `party_full`.
    pub fn accept_invitation(&mut self, party: &str, player: &str) -> CallId {
        self.change_party(party, PartyChange::Accept(player.into()))
    }

    /// The parties whose invitations a player here holds, in order of name.
    pub fn invitations(&self, player: PlayerId) -> impl Iterator<Item = &str> {
        let all = self.player(player).into_iter().flat_map(|it| &it.membership().invitations);
        all.filter(|(_, until_ms)| self.now_ms < **until_ms).map(|(party, _)| &**party)
    }

    fn change_party(&mut self, party: &str, change: PartyChange) -> CallId {
        self.call(None, Task::Party(PartyCall { party: party.into(), change }))
    }
}
