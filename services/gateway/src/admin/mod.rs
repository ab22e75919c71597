//! The admin API. Each call is a method of the [`Router`](crate::router::Router), listed in
//! `service`.

mod audit;
mod feed;
mod ground_plan;
mod hosting;
mod items;
mod json;
mod objects;
mod paging;
mod players;
mod recording;
mod relay;
mod reload;
mod service;
mod survey;

use std::sync::Arc;

use axum::middleware::from_fn_with_state;
use tonic::service::interceptor::InterceptedService;
use tonic::{Request, Status};
use tonic_reflection::server::Builder;
use zoned_credentials::Require;
use zoned_objects::check_name;
use zoned_ports::{Health, Peer};
use zoned_proto::ADMIN_DESCRIPTORS;
use zoned_proto::v1::admin_service_server::AdminServiceServer;
use zoned_store::StoreError;
use zoned_telemetry::metrics;

use self::service::Service;
use crate::Gateway;

/// A party of the longest names, or the largest payload, takes an eighth of it.
const MAX_REQUEST_BYTES: usize = 64 * 1024;

/// For what an operator writes freely: a reason, or a message to a player.
const MAX_WORDS_BYTES: usize = 512;

/// Everything but health needs the token.
pub(crate) fn routes(gateway: Arc<Gateway>, token: Require, health: &Health) -> axum::Router {
    let service = Service { gateway, token };
    let guard = service.clone();
    let guard = move |request: Request<()>| guard.admit(&request).map(|()| request);
    let reflection = || {
        Builder::configure()
            .register_encoded_file_descriptor_set(ADMIN_DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let calls =
        AdminServiceServer::new(service.clone()).max_decoding_message_size(MAX_REQUEST_BYTES);
    let built = "the descriptors were made at build time";
    (health.grpc())
        .add_service(InterceptedService::new(calls, guard.clone()))
        .add_service(InterceptedService::new(reflection().build_v1().expect(built), guard.clone()))
        .add_service(InterceptedService::new(reflection().build_v1alpha().expect(built), guard))
        .into_axum_router()
        .layer(from_fn_with_state(service, json::serve))
}

impl Service {
    fn admit(&self, request: &Request<()>) -> Result<(), Status> {
        self.token.check(request.metadata()).inspect_err(|status| {
            metrics::get().refuse("admin_token");
            let peer = request.extensions().get().map(Peer::address);
            tracing::warn!(
                peer = peer.map(tracing::field::display),
                "an admin call was refused: {}",
                status.message()
            );
        })
    }
}

fn check(what: &str, name: &str) -> Result<(), Status> {
    check_name(name).map_err(|fault| Status::invalid_argument(format!("{what} {fault}")))
}

fn check_words(what: &str, words: &str) -> Result<(), Status> {
    if words.len() > MAX_WORDS_BYTES {
        Err(Status::invalid_argument(format!("{what} is longer than {MAX_WORDS_BYTES} bytes")))
    } else if words.contains(char::is_control) {
        Err(Status::invalid_argument(format!("{what} contains a control character")))
    } else {
        Ok(())
    }
}

fn unavailable(error: StoreError) -> Status {
    Status::unavailable(error.to_string())
}

fn new_id() -> String {
    format!("{:016x}", zoned_store::random_id())
}
