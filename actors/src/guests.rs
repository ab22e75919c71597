//! Who is in a zone or on the way in, and whether anyone is at the other end.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use zoned_store::Login;
use zoned_zone::SessionId;

use crate::Delivery;
use crate::seat::Seat;

#[derive(Default)]
pub(crate) struct Guests {
    by_session: BTreeMap<SessionId, Guest>,
    /// When each avatar that has no connection goes.
    deadlines: BTreeSet<(u64, SessionId)>,
}

struct Guest {
    login: Login,
    stay: Stay,
}

enum Stay {
    /// The store has yet to let the character in.
    Entering(Seat),
    Connected(Seat),
    /// The connection was lost, and the avatar waits for a resume until this time.
    Away(u64),
    /// Its connection is on the way from the zone's last node. It is `Away` if that takes long.
    Expected,
}

/// A guest in a handover.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedGuest {
    player: String,
    login: String,
    connection: u64,
    /// Unless it was connected.
    pub(crate) away_until_ms: Option<u64>,
}

impl SavedGuest {
    /// Gives way to any login or connection that has come since.
    pub(crate) fn login(&self) -> Login {
        let (player, id, connection) = (self.player.clone(), self.login.clone(), self.connection);
        Login { player, id, connection, resume: true, rejoin: true, ..Login::default() }
    }
}

impl Guests {
    pub(crate) fn is_empty(&self) -> bool {
        self.by_session.is_empty()
    }

    pub(crate) fn is_anyone_entering(&self) -> bool {
        self.by_session.values().any(|it| matches!(it.stay, Stay::Entering(_)))
    }

    pub(crate) fn seat(&self, session: SessionId) -> Option<&Seat> {
        match &self.by_session.get(&session)?.stay {
            Stay::Entering(seat) | Stay::Connected(seat) => Some(seat),
            Stay::Away(_) | Stay::Expected => None,
        }
    }

    pub(crate) fn enter(&mut self, session: SessionId, login: Login, seat: Seat) {
        self.by_session.insert(session, Guest { login, stay: Stay::Entering(seat) });
    }

    /// The store has let the character in.
    pub(crate) fn admit(&mut self, session: SessionId) {
        if let Some(Guest { login, stay }) = self.by_session.remove(&session) {
            let stay = if let Stay::Entering(seat) = stay { Stay::Connected(seat) } else { stay };
            self.by_session.insert(session, Guest { login, stay });
        }
    }

    /// The session that a handover has brought for this very connection.
    pub(crate) fn awaiting(&self, login: &Login) -> Option<SessionId> {
        let is_it = |it: &Login| {
            (it.connection, &it.id, &it.player) == (login.connection, &login.id, &login.player)
        };
        let mut guests = self.by_session.iter();
        guests
            .find(|(_, it)| matches!(it.stay, Stay::Expected) && is_it(&it.login))
            .map(|(session, _)| *session)
    }

    pub(crate) fn login(&self, session: SessionId) -> Option<&str> {
        Some(&self.by_session.get(&session)?.login.id)
    }

    /// More than one while a login takes over from another.
    pub(crate) fn sessions_of(&self, player: &str) -> Vec<SessionId> {
        self.by_session
            .iter()
            .filter(|(_, it)| it.login.player == player)
            .map(|(session, _)| *session)
            .collect()
    }

    pub(crate) fn contains(&self, session: SessionId) -> bool {
        self.by_session.contains_key(&session)
    }

    /// Keeps the avatar until `until_ms`, and says whether the guest was here.
    pub(crate) fn disconnect(&mut self, session: SessionId, until_ms: u64) -> bool {
        let Some(Guest { login, stay }) = self.by_session.remove(&session) else { return false };
        stay.end(None);
        self.by_session.insert(session, Guest { login, stay: Stay::Away(until_ms) });
        self.deadlines.insert((until_ms, session));
        true
    }

    /// Forgets a guest, whose session hears `last`. Says whether it was here.
    pub(crate) fn remove(&mut self, session: SessionId, last: Option<Delivery>) -> bool {
        let Some(Guest { stay, .. }) = self.by_session.remove(&session) else { return false };
        if let Stay::Away(until_ms) = stay {
            self.deadlines.remove(&(until_ms, session));
        }
        stay.end(last);
        true
    }

    /// Forgets the next guest who has been away for too long.
    pub(crate) fn pop_overdue(&mut self, now_ms: u64) -> Option<SessionId> {
        let &(_, session) = self.deadlines.first().filter(|(until_ms, _)| *until_ms <= now_ms)?;
        self.remove(session, None);
        Some(session)
    }

    /// The sessions that a handover has brought without their connections, each with its player.
    pub(crate) fn expected(&self) -> impl Iterator<Item = (SessionId, &str)> {
        let expected = self.by_session.iter().filter(|(_, it)| matches!(it.stay, Stay::Expected));
        expected.map(|(session, it)| (*session, &*it.login.player))
    }

    pub(crate) fn away(&self) -> impl Iterator<Item = SessionId> {
        self.deadlines.iter().map(|(_, session)| *session)
    }

    pub(crate) fn save(&self) -> Vec<SavedGuest> {
        let guests = self.by_session.values().filter(|it| !matches!(it.stay, Stay::Entering(_)));
        let save = |Guest { login, stay }: &Guest| SavedGuest {
            player: login.player.clone(),
            login: login.id.clone(),
            connection: login.connection,
            away_until_ms: if let Stay::Away(until_ms) = stay { Some(*until_ms) } else { None },
        };
        guests.map(save).collect()
    }

    pub(crate) fn restore(&mut self, session: SessionId, saved: &SavedGuest) {
        let stay = saved.away_until_ms.map_or(Stay::Expected, Stay::Away);
        self.deadlines.extend(saved.away_until_ms.map(|until_ms| (until_ms, session)));
        self.by_session.insert(session, Guest { login: saved.login(), stay });
    }
}

impl Stay {
    fn end(self, last: Option<Delivery>) {
        if let Self::Entering(seat) | Self::Connected(seat) = self {
            seat.end(last);
        }
    }
}
