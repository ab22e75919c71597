//! What is noted of each call: a span, a count, and for a change one line in the log.

use std::net::SocketAddr;

use serde::Serialize;
use tonic::{Code, Request, Status};
use zoned_ports::Peer;
use zoned_telemetry::logs::{self, AUDIT};
use zoned_telemetry::metrics::{self, Label};
use zoned_telemetry::{Span, SpanKind};

const UNAUDITED: &str = "the change was not made, because it cannot be audited: \
    the gateway's standard error is not being read, or cannot be written";

tokio::task_local! {
    static SPAN: Span;
}

#[derive(PartialEq)]
pub(super) enum Effect {
    Reads,
    Changes,
}

/// One call. It is noted when dropped, so a caller who hangs up is noted too.
pub(super) struct AuditedCall {
    method: &'static str,
    span: Span,
    peer: Option<SocketAddr>,
    /// As the caller gives it. All callers share one token, so it is only a claim.
    operator: Option<String>,
    /// As JSON, if it is a change.
    request: Option<String>,
    failure: Option<Status>,
}

/// The trace context of the call that this task is serving.
pub(super) fn traceparent() -> String {
    SPAN.try_with(Span::traceparent).unwrap_or_default()
}

/// As gRPC's specification names it, in lower case.
pub(super) fn code_name(code: Code) -> String {
    let words = format!("{code:?}");
    let letters = words
        .chars()
        .flat_map(|it| it.is_uppercase().then_some('_').into_iter().chain(it.to_lowercase()));
    letters.skip(1).collect()
}

impl AuditedCall {
    pub(super) fn start(
        method: &'static str,
        effect: Effect,
        request: &Request<impl Serialize>,
    ) -> Self {
        let header = |name| request.metadata().get(name).and_then(|it| it.to_str().ok());
        Self {
            method,
            span: Span::start(
                format!("zoned.v1.AdminService/{method}"),
                SpanKind::Server,
                header("traceparent").unwrap_or_default(),
            ),
            peer: request.extensions().get().map(Peer::address),
            operator: header("zoned-operator").map(str::to_owned),
            request: (effect == Effect::Changes)
                .then(|| serde_json::to_string(request.get_ref()).unwrap_or_default()),
            failure: Some(Status::cancelled("the caller left before the outcome was known")),
        }
    }

    /// Makes the call, unless it is a change that the log could not record.
    pub(super) async fn run<T>(
        mut self,
        call: impl Future<Output = Result<T, Status>>,
    ) -> Result<T, Status> {
        // The request is out of `self` during the wait, so a change that never starts has no audit
        // line. Those lines are never dropped, and would otherwise pile up behind a stalled log.
        let request = self.request.take();
        let is_change = request.is_some();
        if is_change && !logs::can_audit().await {
            tracing::warn!(method = self.method, "an admin call was refused: {UNAUDITED}");
            return Err(self.failure.insert(Status::resource_exhausted(UNAUDITED)).clone());
        }
        self.request = request;

        let answer = SPAN.scope(self.span.clone(), call).await;
        self.failure = answer.as_ref().err().cloned();
        drop(self);
        if is_change {
            logs::flush().await;
        }
        answer
    }
}

impl Drop for AuditedCall {
    fn drop(&mut self) {
        let code = code_name(self.failure.as_ref().map_or(Code::Ok, Status::code));
        let error = self.failure.as_ref().map(Status::message);
        if let Some(why) = error {
            self.span.fail(why);
        }
        if let Some(request) = &self.request {
            tracing::info!(
                target: AUDIT,
                method = self.method,
                code,
                operator = self.operator,
                peer = self.peer.map(tracing::field::display),
                %request,
                error,
                trace_id = self.span.trace_id(),
                "audit"
            );
        }
        metrics::get()
            .admin_calls
            .add(1, &[Label::new("method", self.method), Label::new("code", code)]);
    }
}
