//! Logs, traces and metrics.
//!
//! Until [`Telemetry::start`], spans and metrics do nothing. Afterwards they are exported from
//! threads of their own through bounded queues, so a dead collector holds nothing up.
//!
//! This crate is internal to zoned, and carries no promise of its own: depend on `zoned`.

mod collector;
pub mod logs;
pub mod metrics;
mod settings;
mod span;
mod variables;

use std::sync::mpsc;
use std::time::Duration;

use opentelemetry::KeyValue;
use opentelemetry::metrics::MeterProvider;
use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkError;
use opentelemetry_sdk::metrics::{PeriodicReader, SdkMeterProvider};
use opentelemetry_sdk::resource::TelemetryResourceDetector;
use opentelemetry_sdk::trace::{BatchSpanProcessor, SdkTracerProvider};

use self::settings::Settings;
pub use self::span::{Span, SpanKind};
use self::variables::Variables;

/// How long a process that is exiting waits for the collector.
const EXIT_TIMEOUT: Duration = Duration::from_millis(500);

/// A process's exporters. Dropping it sends what they still hold.
pub struct Telemetry(Option<(SdkMeterProvider, Option<SdkTracerProvider>)>);

/// Why telemetry did not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// The metrics cannot be registered with Prometheus's client.
    #[error(transparent)]
    Prometheus(OTelSdkError),
}

impl Telemetry {
    /// Starts collecting metrics, and exporting whatever the `OTEL_*` variables ask for. `role` is
    /// the command, and `instance` tells this process from others. It needs a tokio runtime.
    ///
    /// A variable that cannot be used is logged and ignored.
    ///
    /// # Errors
    /// The metrics cannot be registered with Prometheus's client.
    pub fn start(role: &'static str, instance: &str) -> Result<Self, StartError> {
        let mut variables = Variables::of_process();
        let settings = Settings::read(&mut variables);
        for warning in variables.into_warnings() {
            tracing::warn!("{warning}");
        }
        let resource = resource(role, instance, settings.resource);

        let scraped = opentelemetry_prometheus::exporter().with_registry(metrics::REGISTRY.clone());
        let scraped = scraped
            .scope_info_enabled(false)
            .without_target_info()
            .build()
            .map_err(StartError::Prometheus)?;
        let mut meters =
            SdkMeterProvider::builder().with_resource(resource.clone()).with_reader(scraped);
        if let Some(wanted) = settings.metrics
            && let Some(exporter) = collector::metrics(wanted.export, wanted.temporality)
        {
            let reader = PeriodicReader::builder(exporter).with_interval(wanted.interval);
            meters = meters.with_reader(reader.build());
        }
        let meters = meters.build();
        metrics::install(meters.meter("zoned"), role);

        let tracers = settings.traces.and_then(|wanted| {
            let batches = BatchSpanProcessor::builder(collector::spans(wanted.export)?)
                .with_batch_config(wanted.batches);
            let tracers = SdkTracerProvider::builder()
                .with_resource(resource)
                .with_sampler(wanted.sampler)
                .with_span_processor(batches.build());
            Some(tracers.build())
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
        let _ = finished.recv_timeout(EXIT_TIMEOUT);
    }
}

/// What comes later wins, so the variables override our own names.
fn resource(role: &str, instance: &str, from_variables: Vec<KeyValue>) -> Resource {
    Resource::builder_empty()
        .with_service_name(format!("zoned-{role}"))
        .with_attribute(KeyValue::new("service.version", metrics::VERSION))
        .with_attribute(KeyValue::new("service.instance.id", instance.to_owned()))
        .with_detector(Box::new(TelemetryResourceDetector))
        .with_attributes(from_variables)
        .build()
}
