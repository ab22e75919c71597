//! The spans of the requests that a zone is working on. The engine knows nothing of them.

use std::collections::BTreeMap;

use zoned_objects::Name;
use zoned_telemetry::{Span, SpanKind};
use zoned_zone::{Outcome, RequestId, SessionId};

use crate::guests::Guests;

/// Holds only those that are being recorded.
#[derive(Default)]
pub(crate) struct Traces {
    /// By login and number, as a commit names its request.
    requests: BTreeMap<(Name, u32), (SessionId, Span)>,
    /// By the call's number, each with its request id.
    orders: BTreeMap<u64, (Name, Span)>,
}

impl Traces {
    pub(crate) fn follow_request(
        &mut self,
        guests: &Guests,
        session: SessionId,
        number: u32,
        span: Span,
    ) {
        self.requests
            .extend(guests.login(session).map(|login| ((login.into(), number), (session, span))));
    }

    pub(crate) fn follow_order(&mut self, number: u64, request_id: &Name, span: Span) {
        self.orders.extend(span.is_recording().then(|| (number, (request_id.clone(), span))));
    }

    pub(crate) fn start_commit(&self, request: &RequestId) -> Span {
        let parent = match request {
            RequestId::Player(login, number) => {
                self.requests.get(&(login.clone(), *number)).map(|(_, span)| span)
            }
            RequestId::Admin(id) => {
                self.orders.values().find(|(it, _)| it == id).map(|(_, span)| span)
            }
            RequestId::Own { .. } => None,
        };
        parent.map(|it| it.child("store.commit", SpanKind::Client)).unwrap_or_default()
    }

    pub(crate) fn end_request(
        &mut self,
        guests: &Guests,
        session: SessionId,
        number: u32,
        outcome: &Outcome,
    ) {
        if let Some(login) = guests.login(session).filter(|_| !self.requests.is_empty())
            && let Some((_, span)) = self.requests.remove(&(login.into(), number))
        {
            span.set("zoned.outcome", outcome.as_ref().map_or_else(|it| it.reason(), |_| "ok"));
        }
    }

    pub(crate) fn end_order(&mut self, number: u64) {
        self.orders.remove(&number);
    }

    /// A session that has gone gets no reply.
    pub(crate) fn end_orphans(&mut self, guests: &Guests) {
        self.requests.retain(|_, (session, _)| guests.seat(*session).is_some());
    }
}
