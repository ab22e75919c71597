use std::collections::{BTreeMap, BTreeSet};

use crate::error::SceneError;
use crate::ids::SessionId;
use crate::io::{Event, GameMessage, Message, Outcome, Outputs};
use crate::records::Slot;

const MAX_KIND_BYTES: usize = 128;

/// A session may have 1,024 messages waiting for it, so each must be small.
const MAX_PAYLOAD_BYTES: usize = 64 << 10;

/// What waits for the next frames.
#[derive(Default)]
pub(crate) struct Outbox {
    events: Vec<(Event, Audience)>,
    /// These follow the frames, so that a reply never overtakes its effect.
    messages: Vec<(SessionId, Message)>,
    admin_answers: Vec<(u64, Outcome)>,
}

/// Who is told of an event.
#[derive(Clone, Copy)]
pub(crate) enum Audience {
    Everyone,
    /// Those who share this record and see its object.
    Watchers(Slot),
    /// Those, and the player who acted on the object.
    ActorAndWatchers(Slot),
}

impl Outbox {
    pub(crate) fn announce(&mut self, event: Event, audience: Audience) {
        self.events.push((event, audience));
    }

    pub(crate) fn send(&mut self, session: SessionId, message: Message) {
        self.messages.push((session, message));
    }

    /// Sends a message of the game's to each of `sessions`.
    pub(crate) fn send_game_message(
        &mut self,
        sessions: impl IntoIterator<Item = SessionId>,
        kind: &str,
        payload: &[u8],
    ) -> Result<(), SceneError> {
        for (part, bytes, most) in
            [("kind", kind.len(), MAX_KIND_BYTES), ("payload", payload.len(), MAX_PAYLOAD_BYTES)]
        {
            if bytes > most {
                let fault = format!("a message's {part} has at most {most} bytes, not {bytes}");
                return Err(SceneError::Invalid(fault));
            }
        }
        let message = Message::Game(GameMessage { kind: kind.into(), payload: payload.into() });
        self.messages.extend(sessions.into_iter().map(|it| (it, message.clone())));
        Ok(())
    }

    /// Gives `session` what waits for the session that it continues.
    pub(crate) fn redirect(&mut self, earlier: SessionId, session: SessionId) {
        for (receiver, _) in self.messages.iter_mut().filter(|(it, _)| *it == earlier) {
            *receiver = session;
        }
    }

    pub(crate) fn answer_admin(&mut self, number: u64, outcome: Outcome) {
        self.admin_answers.push((number, outcome));
    }

    /// Moves the messages and answers to `out`, which has the frames already.
    pub(crate) fn flush(&mut self, out: &mut Outputs) {
        out.messages.append(&mut self.messages);
        out.admin_answers.append(&mut self.admin_answers);
    }

    /// Moves the messages of `sessions` to `out`, which has their patches already.
    pub(super) fn flush_sessions(&mut self, sessions: &BTreeSet<SessionId>, out: &mut Outputs) {
        out.messages.extend(self.messages.extract_if(.., |(it, _)| sessions.contains(it)));
    }

    /// How many replies wait for each session that has any.
    pub(super) fn count_replies(&self) -> BTreeMap<SessionId, u32> {
        let mut counts = BTreeMap::new();
        for (session, message) in &self.messages {
            if let Message::Reply(..) = message {
                *counts.entry(*session).or_default() += 1;
            }
        }
        counts
    }

    pub(super) fn events(&self) -> &[(Event, Audience)] {
        &self.events
    }

    pub(super) fn clear_events(&mut self) {
        self.events.clear();
    }

    /// The sessions that are about to hear that a request has succeeded.
    pub(super) fn answered(&self) -> impl Iterator<Item = SessionId> {
        let replies = self.messages.iter().filter(|(_, it)| matches!(it, Message::Reply(_, Ok(_))));
        replies.map(|(session, _)| *session)
    }
}
