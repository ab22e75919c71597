//! The admin API. [`Admin`] has one part for each group of calls, and `service` lists the calls.

mod audit;
mod characters;
mod feed;
mod hosting;
mod items;
mod json;
mod listings;
mod maps;
mod nodes;
mod objects;
mod paging;
mod parties;
mod players;
mod recording;
mod reload;
mod requests;
mod service;
mod status;
mod topics;
mod transactions;

use std::sync::Arc;

use axum::middleware::from_fn_with_state;
use tonic::Request;
use tonic::service::interceptor::InterceptedService;
use tonic_reflection::server::Builder;
use zoned_credentials::Require;
use zoned_ports::Health;
use zoned_proto::ADMIN_DESCRIPTORS;
use zoned_proto::v1::admin_service_server::AdminServiceServer;

pub(crate) use self::service::Admin;
use self::service::{MAX_REQUEST_BYTES, Service};

/// Everything but health needs the token.
pub(crate) fn routes(admin: Arc<Admin>, token: Require, health: &Health) -> axum::Router {
    let service = Service::new(admin, token);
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
