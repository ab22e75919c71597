use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use tonic::service::Routes;
use tonic_health::ServingStatus;
use tonic_health::pb::health_server::HealthServer;
use tonic_health::server::{HealthReporter, HealthService};
use zoned_telemetry::metrics;

const PROMETHEUS_TEXT: &str = "text/plain; version=0.0.4; charset=utf-8";

/// Whether a process wants traffic. It never asks the store: through an outage players keep moving,
/// and restarting the process would only drop them.
#[derive(Clone)]
pub struct Health {
    reporter: HealthReporter,
    services: &'static [&'static str],
    is_ready: Arc<AtomicBool>,
}

impl Health {
    /// Not ready yet. `services` are the gRPC services that a check may name.
    pub async fn new(services: &'static [&'static str]) -> Self {
        let health = Self { reporter: HealthReporter::new(), services, is_ready: Arc::default() };
        health.set_ready(false).await;
        health
    }

    /// Tells all who ask or watch.
    pub async fn set_ready(&self, is_ready: bool) {
        self.is_ready.store(is_ready, Ordering::Relaxed);
        let status = if is_ready { ServingStatus::Serving } else { ServingStatus::NotServing };
        for service in [""].iter().chain(self.services) {
            self.reporter.set_service_status(service, status).await;
        }
    }

    /// `grpc.health.v1`, for a port to add its own services to.
    pub fn grpc(&self) -> Routes {
        Routes::new(HealthServer::new(HealthService::from_health_reporter(self.reporter.clone())))
    }

    /// `/livez`, `/readyz` and `/metrics`.
    pub fn pages(&self) -> Router {
        let is_ready = self.is_ready.clone();
        let readiness = move || {
            std::future::ready(if is_ready.load(Ordering::Relaxed) {
                (StatusCode::OK, "ready\n")
            } else {
                (StatusCode::SERVICE_UNAVAILABLE, "starting or stopping\n")
            })
        };
        Router::new()
            .route("/livez", get(async || "alive\n"))
            .route("/readyz", get(readiness))
            .route(
                "/metrics",
                get(async || ([(header::CONTENT_TYPE, PROMETHEUS_TEXT)], metrics::render())),
            )
    }
}
