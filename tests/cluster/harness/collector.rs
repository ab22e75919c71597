use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::routing::post;
use opentelemetry_proto::tonic::collector::metrics::v1::metrics_service_server::{
    MetricsService, MetricsServiceServer,
};
use opentelemetry_proto::tonic::collector::metrics::v1::{
    ExportMetricsServiceRequest, ExportMetricsServiceResponse,
};
use opentelemetry_proto::tonic::collector::trace::v1::trace_service_server::{
    TraceService, TraceServiceServer,
};
use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTraceServiceRequest, ExportTraceServiceResponse,
};
use opentelemetry_proto::tonic::common::v1::{KeyValue, any_value};
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use tonic::service::Routes;
use tonic::{Request, Response, Status};
use zoned_credentials::Identity;
use zoned_ports::{Port, Rules};

use super::{Authority, eventually};

/// An OTLP receiver, for gRPC and for HTTP.
#[derive(Clone, Default)]
pub(crate) struct Collector {
    /// Each with the name of the service that sent it.
    spans: Arc<Mutex<Vec<(String, Span)>>>,
    metrics: Arc<Mutex<Vec<String>>>,
}

pub(crate) fn attribute(attributes: &[KeyValue], key: &str) -> String {
    match attributes.iter().find(|it| it.key == key).and_then(|it| it.value.clone()?.value) {
        Some(any_value::Value::StringValue(text)) => text,
        _ => String::new(),
    }
}

impl Collector {
    /// Returns its URL too.
    pub(crate) async fn start(tls: Option<&Authority>) -> (Self, String) {
        let identity = tls
            .map(|it| Identity::watch(it.file("cert").as_ref(), it.file("key").as_ref()).unwrap());
        let (port, collector) =
            (Port::bind("127.0.0.1:0", identity.as_ref()).await.unwrap(), Self::default());
        let (url, for_spans, for_metrics) =
            (port.url("http").unwrap(), collector.clone(), collector.clone());
        let routes = Routes::new(TraceServiceServer::new(collector.clone()))
            .add_service(MetricsServiceServer::new(collector.clone()))
            .into_axum_router()
            .route(
                "/v1/traces",
                post(async move |body: Bytes| for_spans.take_spans(Message::decode(body).unwrap())),
            )
            .route(
                "/v1/metrics",
                post(async move |body: Bytes| {
                    for_metrics.take_metrics(Message::decode(body).unwrap())
                }),
            );
        tokio::spawn(port.serve(routes, Rules::default()));
        (collector, url)
    }

    /// Waits for a span of each name, each the child of the one before.
    pub(crate) async fn chain(&self, names: &[&str]) -> Vec<(String, Span)> {
        let find = async || {
            let spans = self.spans.lock().unwrap().clone();
            spans.iter().filter(|(_, it)| it.name == names[0]).find_map(|root| {
                names[1..].iter().try_fold(vec![root.clone()], |mut chain, name| {
                    let (_, parent) = chain.last()?;
                    let is_next = |it: &Span| {
                        (&*it.name, &it.trace_id, &it.parent_span_id)
                            == (*name, &parent.trace_id, &parent.span_id)
                    };
                    chain.push(spans.iter().find(|(_, it)| is_next(it))?.clone());
                    Some(chain)
                })
            })
        };
        eventually(find, Option::is_some).await.unwrap()
    }

    pub(crate) async fn until_metric(&self, name: &str) {
        eventually(
            async || self.metrics.lock().unwrap().clone(),
            |all| all.iter().any(|it| it == name),
        )
        .await;
    }

    fn take_spans(&self, request: ExportTraceServiceRequest) {
        for batch in request.resource_spans {
            let service = attribute(&batch.resource.unwrap().attributes, "service.name");
            let spans = batch.scope_spans.into_iter().flat_map(|it| it.spans);
            self.spans.lock().unwrap().extend(spans.map(|it| (service.clone(), it)));
        }
    }

    fn take_metrics(&self, request: ExportMetricsServiceRequest) {
        let metrics = request
            .resource_metrics
            .into_iter()
            .flat_map(|it| it.scope_metrics)
            .flat_map(|it| it.metrics);
        self.metrics.lock().unwrap().extend(metrics.map(|it| it.name));
    }
}

#[tonic::async_trait]
impl TraceService for Collector {
    async fn export(
        &self,
        request: Request<ExportTraceServiceRequest>,
    ) -> Result<Response<ExportTraceServiceResponse>, Status> {
        self.take_spans(request.into_inner());
        Ok(Response::new(Default::default()))
    }
}

#[tonic::async_trait]
impl MetricsService for Collector {
    async fn export(
        &self,
        request: Request<ExportMetricsServiceRequest>,
    ) -> Result<Response<ExportMetricsServiceResponse>, Status> {
        self.take_metrics(request.into_inner());
        Ok(Response::new(Default::default()))
    }
}
