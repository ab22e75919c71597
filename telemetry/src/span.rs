use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::OnceLock;

use opentelemetry::propagation::TextMapPropagator;
pub use opentelemetry::trace::SpanKind;
use opentelemetry::trace::{Status, TraceContextExt, Tracer};
use opentelemetry::{Context, KeyValue};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracer;

const HEADER: &str = "traceparent";

static TRACER: OnceLock<SdkTracer> = OnceLock::new();

pub(crate) fn install(tracer: SdkTracer) {
    let _ = TRACER.set(tracer);
}

/// One step of a trace. It ends when its last clone is dropped, and the default records nothing.
///
/// It is a value and not a scope, because a request waits in queues and crosses ticks.
#[derive(Clone, Debug, Default)]
pub struct Span(Option<Context>);

impl Span {
    /// Goes on with the trace that a W3C `traceparent` names, or starts one if that is empty or unfit.
    pub fn start(name: impl Into<Cow<'static, str>>, kind: SpanKind, traceparent: &str) -> Self {
        if TRACER.get().is_none() {
            return Self(None);
        }
        let carrier = HashMap::from([(HEADER.to_owned(), traceparent.to_owned())]);
        Self::under(&TraceContextPropagator::new().extract(&carrier), name.into(), kind)
    }

    /// Like [`Span::start`], but it never starts a trace.
    pub fn join(name: &'static str, kind: SpanKind, traceparent: &str) -> Self {
        if traceparent.is_empty() { Self(None) } else { Self::start(name, kind, traceparent) }
    }

    /// A step within this one.
    pub fn child(&self, name: &'static str, kind: SpanKind) -> Self {
        self.0.as_ref().map_or(Self(None), |parent| Self::under(parent, name.into(), kind))
    }

    /// Whether anything comes of it.
    pub fn is_recording(&self) -> bool {
        self.0.is_some()
    }

    /// Sets an attribute.
    pub fn set(&self, key: &'static str, value: impl ToString) {
        if let Some(context) = &self.0 {
            context.span().set_attribute(KeyValue::new(key, value.to_string()));
        }
    }

    /// Marks it as an error.
    pub fn fail(&self, why: &str) {
        if let Some(context) = &self.0 {
            context.span().set_status(Status::error(why.to_owned()));
        }
    }

    /// What another process needs to go on from here. Empty unless it is recording.
    pub fn traceparent(&self) -> String {
        let mut carrier = HashMap::new();
        if let Some(context) = &self.0 {
            TraceContextPropagator::new().inject_context(context, &mut carrier);
        }
        carrier.remove(HEADER).unwrap_or_default()
    }

    /// For a log line to point at.
    pub fn trace_id(&self) -> Option<String> {
        Some(self.0.as_ref()?.span().span_context().trace_id().to_string())
    }

    fn under(parent: &Context, name: Cow<'static, str>, kind: SpanKind) -> Self {
        let span = TRACER
            .get()
            .map(|it| it.span_builder(name).with_kind(kind).start_with_context(it, parent));
        Self(span.map(|it| Context::new().with_span(it)).filter(|it| it.span().is_recording()))
    }
}
