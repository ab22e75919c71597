//! Answers a load balancer, which by default checks a backend with `GET /` on the port that it serves.

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{Method, Uri, header};
use axum::middleware::Next;
use axum::response::Response;
use tower_service::Service;

/// Gives a plain `GET` or `HEAD` the answer of `/readyz` among `probes`.
///
/// A WebSocket handshake is passed on even if a proxy has removed its `Upgrade` header, so that the
/// client is told what is missing.
pub(super) async fn serve(
    State(mut probes): State<Router>,
    mut request: Request,
    next: Next,
) -> Response {
    let is_plain = [Method::GET, Method::HEAD].contains(request.method())
        && !request.headers().contains_key(header::SEC_WEBSOCKET_KEY);
    if !is_plain {
        return next.run(request).await;
    }
    *request.uri_mut() = Uri::from_static("/readyz");
    let Ok(response) = probes.call(request).await;
    response
}
