//! The players' port: their sessions, over gRPC or WebSocket.

mod attach;
mod ending;
mod game_messages;
mod greeting;
mod grpc;
mod health_check;
mod poll_on_wake;
mod session;
mod transport;
mod websocket;

use std::sync::Arc;

use axum::middleware::from_fn_with_state;
use axum::routing::any;
use zoned_ports::Health;
use zoned_proto::v1::play_service_server::PlayServiceServer;
use zoned_telemetry::metrics::{self, Label};

use self::session::Sessions;
use crate::admission::Admission;
use crate::limits::Limits;
use crate::live_world::LiveWorld;
use crate::router::Router;

pub(crate) fn routes(
    admission: Admission,
    limits: Limits,
    router: Arc<Router>,
    world: Arc<LiveWorld>,
    health: &Health,
) -> axum::Router {
    // These series start at 0, since a counter that first appears at 1 shows no rise.
    metrics::get().failovers.add(0, &[]);
    for transport in [grpc::NAME, websocket::NAME] {
        metrics::get().sessions.add(0, &[Label::new("transport", transport)]);
    }

    let sessions = Arc::new(Sessions::new(admission, limits, router, world));
    let play = PlayServiceServer::new(grpc::Service(sessions.clone()))
        .max_decoding_message_size(sessions.max_message_bytes());
    let root = any(websocket::upgrade)
        .layer(from_fn_with_state(health.pages(), health_check::serve))
        .with_state(sessions);
    health.grpc().add_service(play).into_axum_router().route("/", root)
}
