//! The spans of the requests that a zone is working on. The engine knows nothing of them.

use std::collections::BTreeMap;

use zoned_ids::Name;
use zoned_telemetry::{Span, SpanKind};
use zoned_zone::{Outcome, RequestId, SessionId};

use super::sessions::Sessions;

/// Holds only those that are being recorded.
#[derive(Default)]
pub(super) struct Traces {
    /// By login and number, as a commit names its request.
    requests: BTreeMap<(Name, u32), (SessionId, Span)>,
    /// By the call's number, each with its request id.
    admin_calls: BTreeMap<u64, (Name, Span)>,
}

impl Traces {
    pub(super) fn follow_request(
        &mut self,
        sessions: &Sessions,
        session: SessionId,
        number: u32,
        span: Span,
    ) {
        if let Some(login) = sessions.login(session) {
            self.requests.insert((login.into(), number), (session, span));
        }
    }

    pub(super) fn follow_admin_call(&mut self, number: u64, request_id: &Name, span: Span) {
        if span.is_recording() {
            self.admin_calls.insert(number, (request_id.clone(), span));
        }
    }

    pub(super) fn start_commit(&self, request: &RequestId) -> Span {
        let parent = match request {
            RequestId::Player(login, number) => {
                self.requests.get(&(login.clone(), *number)).map(|(_, span)| span)
            }
            RequestId::Admin { id, .. } => {
                self.admin_calls.values().find(|(it, _)| it == id).map(|(_, span)| span)
            }
            RequestId::Own { .. } => None,
        };
        parent.map(|it| it.child("store.commit", SpanKind::Client)).unwrap_or_default()
    }

    pub(super) fn end_request(
        &mut self,
        sessions: &Sessions,
        session: SessionId,
        number: u32,
        outcome: &Outcome,
    ) {
        if let Some(login) = sessions.login(session).filter(|_| !self.requests.is_empty())
            && let Some((_, span)) = self.requests.remove(&(login.into(), number))
        {
            span.set("zoned.outcome", outcome.as_ref().map_or_else(|it| it.reason(), |_| "ok"));
        }
    }

    pub(super) fn end_admin_call(&mut self, number: u64) {
        self.admin_calls.remove(&number);
    }

    /// A session that has gone gets no reply.
    pub(super) fn end_orphans(&mut self, sessions: &Sessions) {
        self.requests.retain(|_, (session, _)| sessions.has_connection(*session));
    }
}
