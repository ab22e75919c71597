//! Logs, traces and metrics.
//!
//! Until [`Telemetry::start`], spans and metrics do nothing. Afterwards they are exported from
//! threads of their own through bounded queues, so a dead collector holds nothing up.
//!
//! This crate is internal to zoned, and carries no promise of its own: depend on `zoned`.

mod collector;
pub mod logs;
pub mod metrics;
mod span;

use std::sync::mpsc;
use std::time::Duration;

use opentelemetry::KeyValue;
use opentelemetry::metrics::MeterProvider;
use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::metrics::SdkMeterProvider;
use opentelemetry_sdk::resource::{EnvResourceDetector, TelemetryResourceDetector};
use opentelemetry_sdk::trace::SdkTracerProvider;

pub use self::span::{Span, SpanKind};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// How long a process that is exiting waits for the collector.
const FAREWELL: Duration = Duration::from_millis(500);

/// A process's exporters. Dropping it sends what they still hold.
pub struct Telemetry(Option<(SdkMeterProvider, Option<SdkTracerProvider>)>);

impl Telemetry {
    /// Starts collecting metrics, and exporting whatever the `OTEL_*` variables ask for. `role` is
    /// the command, and `instance` tells this process from others. It needs a tokio runtime.
    ///
    /// # Errors
    /// A variable is unfit.
    pub fn start(role: &'static str, instance: &str) -> Result<Self, String> {
        let (span_exporter, metric_exporter) = (collector::spans()?, collector::metrics()?);
        let resource = resource(role, instance);

        let scraped = opentelemetry_prometheus::exporter().with_registry(metrics::REGISTRY.clone());
        let scraped = scraped
            .scope_info_enabled(false)
            .without_target_info()
            .build()
            .map_err(|it| it.to_string())?;
        let meters =
            SdkMeterProvider::builder().with_resource(resource.clone()).with_reader(scraped);
        let meters = metric_exporter
            .into_iter()
            .fold(meters, |it, to| it.with_periodic_exporter(to))
            .build();
        metrics::install(meters.meter("zoned"), role);

        let tracers = span_exporter.map(|to| {
            SdkTracerProvider::builder().with_resource(resource).with_batch_exporter(to).build()
        });
        if let Some(tracers) = &tracers {
            span::install(tracers.tracer("zoned"));
        }
        Ok(Self(Some((meters, tracers))))
    }
}

impl Drop for Telemetry {
    fn drop(&mut self) {
        let Some((meters, tracers)) = self.0.take() else { return };
        // The SDK would wait 5 seconds for each. The channel closes when both threads are done.
        let (for_meters, finished) = mpsc::channel::<()>();
        let for_tracers = for_meters.clone();
        std::thread::spawn(move || drop((meters.shutdown(), for_meters)));
        std::thread::spawn(move || drop((tracers.map(|it| it.shutdown()), for_tracers)));
        let _ = finished.recv_timeout(FAREWELL);
    }
}

/// What comes later wins, so the variables override our own names.
fn resource(role: &str, instance: &str) -> Resource {
    let named = collector::variable("OTEL_SERVICE_NAME");
    Resource::builder_empty()
        .with_service_name(format!("zoned-{role}"))
        .with_attribute(KeyValue::new("service.version", VERSION))
        .with_attribute(KeyValue::new("service.instance.id", instance.to_owned()))
        .with_detectors(&[
            Box::new(TelemetryResourceDetector),
            Box::new(EnvResourceDetector::new()),
        ])
        .with_attributes(named.map(|name| KeyValue::new("service.name", name)))
        .build()
}
