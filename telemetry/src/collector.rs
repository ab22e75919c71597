//! The exporters that send to an OTLP collector.

use std::sync::Arc;

use bytes::Bytes;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use opentelemetry_http::hyper::HyperClient;
use opentelemetry_http::{HttpClient, HttpError};
use opentelemetry_otlp::{
    ExporterBuildError, MetricExporter, Protocol, SpanExporter, WithExportConfig, WithHttpConfig,
    WithTonicConfig,
};
use opentelemetry_sdk::metrics::Temporality;
use tokio::runtime::Handle;
use tonic::metadata::MetadataMap;

use crate::settings::Export;

/// Exporters run on plain threads, and hyper needs a runtime.
#[derive(Debug)]
struct RuntimeClient {
    client: Arc<HyperClient<HttpsConnector<HttpConnector>>>,
    runtime: Handle,
}

#[async_trait::async_trait]
impl HttpClient for RuntimeClient {
    async fn send_bytes(
        &self,
        request: http::Request<Bytes>,
    ) -> Result<http::Response<Bytes>, HttpError> {
        let client = self.client.clone();
        self.runtime.spawn(async move { client.send_bytes(request).await }).await?
    }
}

pub(crate) fn spans(export: Export) -> Option<SpanExporter> {
    let builder = SpanExporter::builder();
    or_warn(
        "traces",
        match export.protocol {
            Protocol::Grpc => over_grpc(builder.with_tonic(), export).build(),
            _ => over_http(builder.with_http(), export).build(),
        },
    )
}

pub(crate) fn metrics(export: Export, temporality: Temporality) -> Option<MetricExporter> {
    let builder = MetricExporter::builder().with_temporality(temporality);
    or_warn(
        "metrics",
        match export.protocol {
            Protocol::Grpc => over_grpc(builder.with_tonic(), export).build(),
            _ => over_http(builder.with_http(), export).build(),
        },
    )
}

fn or_warn<T>(signal: &str, built: Result<T, ExporterBuildError>) -> Option<T> {
    built.inspect_err(|error| tracing::warn!("{signal} are not exported: {error}")).ok()
}

fn over_grpc<B: WithExportConfig + WithTonicConfig>(builder: B, export: Export) -> B {
    builder
        .with_endpoint(export.endpoint)
        .with_timeout(export.timeout)
        .with_metadata(MetadataMap::from_headers(export.headers))
        .with_tls_config(export.roots.for_grpc(None))
}

fn over_http<B: WithExportConfig + WithHttpConfig>(builder: B, export: Export) -> B {
    let connector = HttpsConnectorBuilder::new()
        .with_tls_config(export.roots.client_config())
        .https_or_http()
        .enable_http1()
        .build();
    let client = Arc::new(HyperClient::new(connector, export.timeout, None));
    let headers = export.headers.iter().map(|(name, value)| {
        (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
    });
    builder
        .with_protocol(export.protocol)
        .with_endpoint(export.endpoint)
        .with_timeout(export.timeout)
        .with_headers(headers.collect())
        .with_http_client(RuntimeClient { client, runtime: Handle::current() })
}
