//! Who is in a zone or on the way in, and whether anyone is at the other end.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use zoned_store::Login;
use zoned_zone::{Account, Message, Outputs, SessionId};

use super::sink::{Delivery, SessionSink};

/// The most events and game messages that wait for a connection which a handover has delayed. A
/// gateway closes a session that has twice as many waiting.
const MAX_MISSED: usize = 512;

/// A tick's frames up to this size are copied, so that their buffer is used again.
const MAX_COPIED_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(super) struct Sessions {
    entries: BTreeMap<SessionId, Entry>,
    /// When each avatar that has no connection goes.
    deadlines: BTreeSet<(u64, SessionId)>,
}

struct Entry {
    login: Login,
    account: Account,
    presence: Presence,
    /// The events and game messages from while it was expected. They follow its next frame.
    missed: Vec<Delivery>,
}

enum Presence {
    /// The store has yet to let the character in.
    Entering(SessionSink),
    Connected(SessionSink),
    /// The connection was lost, and the avatar waits for a resume until this time.
    Away(u64),
    /// Its connection is on the way from the zone's last node. It is `Away` if that takes long.
    Expected,
}

/// A session in a handover.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedSession {
    player: String,
    login: String,
    connection: u64,
    #[serde(default)]
    account: Account,
    /// Unless it was connected.
    away_until_ms: Option<u64>,
}

impl SavedSession {
    pub(super) fn away_until_ms(&self) -> Option<u64> {
        self.away_until_ms
    }

    pub(super) fn account(&self) -> &Account {
        &self.account
    }

    /// Gives way to any login or connection that has come since.
    pub(super) fn login(&self) -> Login {
        Login {
            player: self.player.clone(),
            id: self.login.clone(),
            connection: self.connection,
            resume: true,
            rejoin: true,
            ..Login::default()
        }
    }
}

impl Sessions {
    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn is_anyone_entering(&self) -> bool {
        self.entries.values().any(|it| matches!(it.presence, Presence::Entering(_)))
    }

    pub(super) fn has_connection(&self, session: SessionId) -> bool {
        self.sink(session).is_some()
    }

    pub(super) fn takes_patches(&self, session: SessionId) -> bool {
        self.sink(session).is_some_and(SessionSink::takes_patches)
    }

    /// Passes on the messages in `outputs`, and forgets the sessions that it dismisses.
    pub(super) fn deliver(&mut self, outputs: &mut Outputs) {
        let frames = take_frames(&mut outputs.frames);
        put_answered_first(&mut outputs.messages);
        for (session, message) in outputs.messages.drain(..) {
            let delivery = match message {
                Message::Frame(range) => Delivery::Frame(frames.slice(range)),
                Message::Patch(range) => Delivery::Patch(frames.slice(range)),
                Message::Reply(number, outcome) => Delivery::Reply(number, outcome),
                Message::Event(event) => Delivery::Event(event),
                Message::Document(document) => Delivery::Document(document),
                Message::Game(message) => Delivery::Game(message),
                Message::Items(news) => Delivery::Items(news),
                Message::Received => {
                    if let Some(Presence::Connected(sink)) =
                        self.entries.get_mut(&session).map(|it| &mut it.presence)
                    {
                        sink.count_message();
                    }
                    continue;
                }
                Message::Dismissed(dismissal) => {
                    self.sink(session).inspect(|it| it.send_final_count());
                    self.remove(session, Some(dismissal.into()));
                    continue;
                }
            };
            if let Some(entry) = self.entries.get_mut(&session) {
                entry.deliver(delivery);
            }
        }
    }

    fn sink(&self, session: SessionId) -> Option<&SessionSink> {
        match &self.entries.get(&session)?.presence {
            Presence::Entering(sink) | Presence::Connected(sink) => Some(sink),
            Presence::Away(_) | Presence::Expected => None,
        }
    }

    pub(super) fn enter(
        &mut self,
        session: SessionId,
        login: Login,
        account: Account,
        sink: SessionSink,
    ) {
        self.entries.insert(session, Entry::new(login, account, Presence::Entering(sink)));
    }

    /// Has `session` continue one that a handover has brought for its very connection, if there is
    /// one, and returns that.
    pub(super) fn reconnect(&mut self, session: SessionId) -> Option<SessionId> {
        let earlier = self.awaiting(&self.entries.get(&session)?.login)?;
        self.admit(session);
        let missed = self.entries.remove(&earlier)?.missed;
        self.entries.get_mut(&session)?.missed = missed;
        Some(earlier)
    }

    /// The store has let the character in.
    pub(super) fn admit(&mut self, session: SessionId) {
        if let Some(Entry { login, account, presence, .. }) = self.entries.remove(&session) {
            let presence = if let Presence::Entering(sink) = presence {
                Presence::Connected(sink)
            } else {
                presence
            };
            self.entries.insert(session, Entry::new(login, account, presence));
        }
    }

    fn awaiting(&self, login: &Login) -> Option<SessionId> {
        let is_it = |it: &Login| {
            it.connection == login.connection && it.id == login.id && it.player == login.player
        };
        let mut entries = self.entries.iter();
        entries
            .find(|(_, it)| matches!(it.presence, Presence::Expected) && is_it(&it.login))
            .map(|(session, _)| *session)
    }

    pub(super) fn login(&self, session: SessionId) -> Option<&str> {
        Some(&self.entries.get(&session)?.login.id)
    }

    /// More than one while a login takes over from another.
    pub(super) fn of_player(&self, player: &str) -> Vec<SessionId> {
        self.entries
            .iter()
            .filter(|(_, it)| it.login.player == player)
            .map(|(session, _)| *session)
            .collect()
    }

    pub(super) fn contains(&self, session: SessionId) -> bool {
        self.entries.contains_key(&session)
    }

    /// Keeps the avatar until `until_ms`, and says whether the session was here.
    pub(super) fn disconnect(&mut self, session: SessionId, until_ms: u64) -> bool {
        let Some(Entry { login, account, presence, .. }) = self.entries.remove(&session) else {
            return false;
        };
        presence.end(None);
        self.entries.insert(session, Entry::new(login, account, Presence::Away(until_ms)));
        self.deadlines.insert((until_ms, session));
        true
    }

    /// Forgets a session, which hears `last`. Says whether it was here.
    pub(super) fn remove(&mut self, session: SessionId, last: Option<Delivery>) -> bool {
        let Some(Entry { presence, .. }) = self.entries.remove(&session) else { return false };
        if let Presence::Away(until_ms) = presence {
            self.deadlines.remove(&(until_ms, session));
        }
        presence.end(last);
        true
    }

    /// Forgets the next session that has been away for too long.
    pub(super) fn pop_overdue(&mut self, now_ms: u64) -> Option<SessionId> {
        let &(_, session) = self.deadlines.first().filter(|(until_ms, _)| *until_ms <= now_ms)?;
        self.remove(session, None);
        Some(session)
    }

    /// The sessions that a handover has brought without their connections, each with its player.
    pub(super) fn expected(&self) -> impl Iterator<Item = (SessionId, &str)> {
        let expected =
            self.entries.iter().filter(|(_, it)| matches!(it.presence, Presence::Expected));
        expected.map(|(session, it)| (*session, &*it.login.player))
    }

    pub(super) fn away(&self) -> impl Iterator<Item = SessionId> {
        self.deadlines.iter().map(|(_, session)| *session)
    }

    pub(super) fn save(&self) -> Vec<SavedSession> {
        let entries =
            self.entries.values().filter(|it| !matches!(it.presence, Presence::Entering(_)));
        let save = |Entry { login, account, presence, .. }: &Entry| SavedSession {
            player: login.player.clone(),
            login: login.id.clone(),
            connection: login.connection,
            account: account.clone(),
            away_until_ms: if let Presence::Away(until_ms) = presence {
                Some(*until_ms)
            } else {
                None
            },
        };
        entries.map(save).collect()
    }

    pub(super) fn restore(&mut self, session: SessionId, saved: &SavedSession) {
        let presence = saved.away_until_ms.map_or(Presence::Expected, Presence::Away);
        if let Some(until_ms) = saved.away_until_ms {
            self.deadlines.insert((until_ms, session));
        }
        self.entries.insert(session, Entry::new(saved.login(), saved.account.clone(), presence));
    }
}

impl Entry {
    fn new(login: Login, account: Account, presence: Presence) -> Self {
        Self { login, account, presence, missed: Vec::new() }
    }

    fn deliver(&mut self, delivery: Delivery) {
        match (&self.presence, &delivery) {
            (Presence::Entering(sink) | Presence::Connected(sink), _) => {
                let is_frame = matches!(delivery, Delivery::Frame(_));
                sink.deliver(delivery);
                if is_frame {
                    self.missed.drain(..).for_each(|it| sink.deliver(it));
                }
            }
            (Presence::Expected, Delivery::Event(_) | Delivery::Game(_))
                if self.missed.len() < MAX_MISSED =>
            {
                self.missed.push(delivery);
            }
            (Presence::Expected | Presence::Away(_), _) => {}
        }
    }
}

impl Presence {
    fn end(self, last: Option<Delivery>) {
        if let Self::Entering(sink) | Self::Connected(sink) = self {
            sink.end(last);
        }
    }
}

/// Empties `buffer`. A crowd's frames are megabytes, which are handed on without a copy.
fn take_frames(buffer: &mut Vec<u8>) -> Bytes {
    if buffer.len() > MAX_COPIED_BYTES {
        let next = Vec::with_capacity(buffer.len() + buffer.len() / 4);
        return std::mem::replace(buffer, next).into();
    }
    let frames = Bytes::copy_from_slice(buffer);
    buffer.clear();
    frames
}

/// A crowd's frames take most of a tick to write, and a player who has asked something should not
/// wait behind them. Each session's own messages keep their order.
fn put_answered_first(messages: &mut [(SessionId, Message)]) {
    let replies = messages.iter().filter(|(_, it)| matches!(it, Message::Reply(..)));
    let answered: BTreeSet<_> = replies.map(|(session, _)| *session).collect();
    if !answered.is_empty() {
        messages.sort_by_cached_key(|(session, _)| !answered.contains(session));
    }
}

#[cfg(test)]
mod tests {
    use zoned_objects::Refusal;

    use super::*;

    #[test]
    fn frames_of_any_size_are_taken_whole_and_only_once() {
        for length in [0, MAX_COPIED_BYTES, MAX_COPIED_BYTES + 1] {
            let mut buffer = vec![7; length];
            assert_eq!(take_frames(&mut buffer), vec![7; length]);
            assert!(buffer.is_empty());
        }
    }

    #[test]
    fn a_reply_and_the_frame_before_it_go_ahead_of_the_crowd() {
        let frame = |session| (SessionId(session), Message::Frame(0..1));
        let reply = (SessionId(3), Message::Reply(1, Err(Refusal::RateLimited)));
        let mut messages = [frame(2), frame(1), frame(3), frame(4), reply];
        put_answered_first(&mut messages);
        let order = messages.map(|(session, it)| (session.0, matches!(it, Message::Frame(_))));
        assert_eq!(order, [(3, true), (3, false), (2, true), (1, true), (4, true)]);
    }
}
