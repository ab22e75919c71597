//! Files that a browser may fetch from a port.

use axum::extract::{Request, State};
use axum::http::{Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

/// Each file's path in a URL, and its text.
pub type Page = &'static [(&'static str, &'static str)];

/// A page shows what players wrote, so it may run and reach nothing but its own origin. Nor may
/// another site frame it, and so steal a click.
const POLICY: &str = "default-src 'self'; frame-ancestors 'none'";

/// Passes on what is not a plain request for a file, such as a WebSocket's at the page's own path.
pub(crate) async fn serve(State(page): State<Page>, request: Request, next: Next) -> Response {
    let is_plain = [Method::GET, Method::HEAD].contains(request.method())
        && !request.headers().contains_key(header::UPGRADE);
    let found = page.iter().find(|(path, _)| is_plain && *path == request.uri().path());
    let Some(&(path, text)) = found else { return next.run(request).await };
    let media_type = match path.rsplit_once('.') {
        Some((_, "js")) => "text/javascript; charset=utf-8",
        Some((_, "css")) => "text/css; charset=utf-8",
        Some((_, "svg")) => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    };
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CACHE_CONTROL, "no-cache"),
        (header::CONTENT_SECURITY_POLICY, POLICY),
    ];
    (headers, text).into_response()
}
