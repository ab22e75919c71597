//! The way to an OTLP collector. The exporters read the other `OTEL_*` variables themselves.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use opentelemetry_http::hyper::HyperClient;
use opentelemetry_http::{HttpClient, HttpError};
use opentelemetry_otlp::{MetricExporter, SpanExporter, WithHttpConfig, WithTonicConfig};
use tokio::runtime::Handle;
use tonic::transport::ClientTlsConfig;
use zoned_credentials::Roots;

const DEFAULT_TIMEOUT_MS: u64 = 10_000;

enum Way {
    Grpc(ClientTlsConfig),
    Http(Courier),
}

/// Exporters run on plain threads, and hyper needs a runtime.
#[derive(Debug)]
struct Courier {
    client: Arc<HyperClient<HttpsConnector<HttpConnector>>>,
    runtime: Handle,
}

#[async_trait::async_trait]
impl HttpClient for Courier {
    async fn send_bytes(
        &self,
        request: http::Request<Bytes>,
    ) -> Result<http::Response<Bytes>, HttpError> {
        let client = self.client.clone();
        self.runtime.spawn(async move { client.send_bytes(request).await }).await?
    }
}

pub(crate) fn spans() -> Result<Option<SpanExporter>, String> {
    let built = way("TRACES")?.map(|way| match way {
        Way::Grpc(tls) => SpanExporter::builder().with_tonic().with_tls_config(tls).build(),
        Way::Http(courier) => SpanExporter::builder().with_http().with_http_client(courier).build(),
    });
    built.transpose().map_err(|error| error.to_string())
}

pub(crate) fn metrics() -> Result<Option<MetricExporter>, String> {
    let built = way("METRICS")?.map(|way| match way {
        Way::Grpc(tls) => MetricExporter::builder().with_tonic().with_tls_config(tls).build(),
        Way::Http(courier) => {
            MetricExporter::builder().with_http().with_http_client(courier).build()
        }
    });
    built.transpose().map_err(|error| error.to_string())
}

pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Nothing is exported unless a variable names an endpoint or asks for `otlp`.
fn way(signal: &str) -> Result<Option<Way>, String> {
    let setting = |name: &str| {
        variable(&format!("OTEL_EXPORTER_OTLP_{signal}_{name}"))
            .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
    };
    let is_wanted = match variable(&format!("OTEL_{signal}_EXPORTER"))
        .map(|it| it.to_lowercase())
        .as_deref()
    {
        _ if variable("OTEL_SDK_DISABLED").is_some_and(|it| it.eq_ignore_ascii_case("true")) => {
            false
        }
        None => setting("ENDPOINT").is_some(),
        Some("otlp") => true,
        Some("none") => false,
        Some(other) => {
            return Err(format!("OTEL_{signal}_EXPORTER must be otlp or none, not {other:?}"));
        }
    };
    if !is_wanted {
        return Ok(None);
    }

    let roots = Roots::load(setting("CERTIFICATE").map(PathBuf::from).as_deref());
    let roots =
        roots.map_err(|error| format!("OTEL_EXPORTER_OTLP_CERTIFICATE is unfit: {error}"))?;
    match setting("PROTOCOL").map(|it| it.to_lowercase()).as_deref() {
        Some("grpc") => Ok(Some(Way::Grpc(roots.for_grpc(None)))),
        Some("http/protobuf") | None => {
            let connector =
                HttpsConnectorBuilder::new().with_tls_config(roots.client_config()).https_or_http();
            let timeout = Duration::from_millis(
                setting("TIMEOUT").and_then(|it| it.parse().ok()).unwrap_or(DEFAULT_TIMEOUT_MS),
            );
            let client =
                Arc::new(HyperClient::new(connector.enable_http1().build(), timeout, None));
            Ok(Some(Way::Http(Courier { client, runtime: Handle::current() })))
        }
        Some(other) => {
            Err(format!("OTEL_EXPORTER_OTLP_PROTOCOL must be grpc or http/protobuf, not {other:?}"))
        }
    }
}
