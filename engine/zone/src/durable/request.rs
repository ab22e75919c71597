use std::collections::BTreeMap;

use zoned_ids::Name;

use super::task::Task;
use crate::ids::{CallId, PlayerId, SessionId};
use crate::io::{Done, Fact, Key};
use crate::players::Players;

/// How long a request that can be repeated waits for the store before it is answered without it.
pub(super) const TIMEOUT_MS: u64 = 5000;

/// The pause before a call is sent again to a store that was away. It doubles up to the longest.
const FIRST_PAUSE_MS: u64 = 125;
const LONGEST_PAUSE_MS: u64 = 1000;

/// Who gets the answer.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Asker {
    /// The actor's client, under this request number.
    Client { session: SessionId, number: u32 },
    /// An operator, whose answer goes out under this number.
    Admin { number: u64, request_id: Name, is_one_off: bool },
    /// Game code. The call has a key if the hook that made it may be repeated after a crash.
    Game { call: CallId, key: Option<u64> },
    /// The zone itself, on the game's behalf. Nobody is told the result.
    Zone(CallId),
    /// The actor's body has met something, or is where it may not stay.
    Body(PlayerId),
    /// A pawn or a pushed object has met something. Nobody is told the result.
    Pawn,
}

/// Requests in one line are decided in the order of their arrival.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Line {
    /// Each is also stored before the next is decided, so that the next finds the player as it has
    /// left them, and the game's hooks have heard of it.
    Player(Name),
    /// Those that have no actor.
    Zone,
    Parties,
    /// The game's calls to the zone of this name.
    OtherZone(Name),
    /// Entries for the journal, which rest on nothing.
    Journal,
}

/// What conflicts have taught one request about values that the zone keeps no copy of.
///
/// Such a value is first assumed to be absent. If it is not, the commit fails and brings it back.
pub(super) type Notes = BTreeMap<Key, Fact>;

#[derive(Debug)]
pub(super) struct Request {
    /// Its place in the order of arrival.
    pub(super) number: u64,
    pub(super) asker: Asker,
    /// The players who pay and are paid, each once. The first is the actor. A game's call follows
    /// them to later sessions.
    pub(super) players: Vec<Name>,
    pub(super) task: Task,
    pub(super) notes: Notes,
    /// What its last decision read. There is no use in deciding again while any of it is in flight.
    pub(super) rests_on: Vec<Key>,
    /// Whether the asker has been answered by the timeout.
    pub(super) is_answered: bool,
    asked_ms: u64,
    pause_ms: u64,
    paused_until_ms: u64,
}

impl Asker {
    /// The id of a call that nobody would repeat, and that therefore stays open until it is done.
    pub(super) fn call(&self) -> Option<CallId> {
        match self {
            Self::Game { call, .. } | Self::Zone(call) => Some(*call),
            Self::Client { .. } | Self::Admin { .. } | Self::Body(_) | Self::Pawn => None,
        }
    }
}

impl Request {
    pub(super) fn new(
        number: u64,
        asker: Asker,
        players: Vec<Name>,
        task: Task,
        now_ms: u64,
    ) -> Self {
        Self {
            number,
            asker,
            players,
            task,
            notes: Notes::new(),
            rests_on: Vec::new(),
            is_answered: false,
            asked_ms: now_ms,
            pause_ms: 0,
            paused_until_ms: 0,
        }
    }

    pub(super) fn actor(&self) -> Option<&Name> {
        self.players.first()
    }

    /// The lines of its players.
    pub(super) fn player_lines(&self) -> impl Iterator<Item = Line> {
        self.players.iter().cloned().map(Line::Player)
    }

    /// Those, or else the one line that it is in.
    pub(super) fn lines(&self) -> impl Iterator<Item = Line> {
        let other = match &self.task {
            Task::Elsewhere(zone, _) => Line::OtherZone(zone.clone()),
            Task::Party(_) => Line::Parties,
            Task::Journal(_) => Line::Journal,
            _ => Line::Zone,
        };
        self.player_lines().chain(self.players.is_empty().then_some(other))
    }

    pub(super) fn is_overdue(&self, now_ms: u64) -> bool {
        self.asker.call().is_none() && self.asked_ms + TIMEOUT_MS <= now_ms
    }

    /// Whether it needs its actor in the scene, and they have gone.
    pub(super) fn is_abandoned(&self, players: &Players) -> bool {
        match &self.asker {
            Asker::Client { session, .. } => players.of_session(*session).is_none(),
            Asker::Body(player) => players.get(*player).is_none(),
            Asker::Admin { .. } => self.actor().is_some_and(|it| players.named(it).is_none()),
            Asker::Game { .. } | Asker::Zone(_) | Asker::Pawn => false,
        }
    }

    /// Whether it is `other` again, from an asker who has had no answer.
    pub(super) fn repeats(&self, other: &Self) -> bool {
        match (&self.asker, &other.asker) {
            (Asker::Admin { request_id, .. }, Asker::Admin { request_id: first, .. }) => {
                request_id == first
            }
            (client @ Asker::Client { .. }, first) => client == first,
            _ => false,
        }
    }

    /// The answer that it got before, if it is a client's retry.
    pub(super) fn earlier_answer(&self, players: &Players) -> Option<Done> {
        let Asker::Client { session, number } = self.asker else { return None };
        players.of_session(session)?.answer_to(number).cloned()
    }

    /// Keeps it from being sent again at once.
    pub(super) fn back_off(&mut self, now_ms: u64) {
        self.pause_ms = (2 * self.pause_ms).clamp(FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
        self.paused_until_ms = now_ms + self.pause_ms;
    }

    pub(super) fn is_paused(&self, now_ms: u64) -> bool {
        now_ms < self.paused_until_ms
    }
}
