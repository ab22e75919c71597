use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use tonic::{Code, Status};

/// Why a request is answered before it reaches a route.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// The port has this many connections.
    Full(usize),
    /// The caller's address has this many.
    AddressFull(usize),
    OtherSite,
    NotTls,
}

impl Refusal {
    /// As a metric's label.
    pub(crate) fn reason(self) -> &'static str {
        match self {
            Self::Full(_) => "too_many_connections",
            Self::AddressFull(_) => "too_many_from_address",
            Self::OtherSite => "other_site",
            Self::NotTls => "not_tls",
        }
    }

    /// As a gRPC status or an HTTP error, whichever the caller understands.
    pub(crate) fn answer(self, request: &HeaderMap) -> Response {
        let (status, code, message) = match self {
            Self::Full(count) => (
                StatusCode::SERVICE_UNAVAILABLE,
                Code::ResourceExhausted,
                format!("this port has all the connections that it takes, {count}"),
            ),
            Self::AddressFull(count) => (
                StatusCode::TOO_MANY_REQUESTS,
                Code::ResourceExhausted,
                format!("your address has all the connections that it may, {count}"),
            ),
            Self::OtherSite => (
                StatusCode::FORBIDDEN,
                Code::PermissionDenied,
                "this port is closed to that site's pages; see --allowed-origins".into(),
            ),
            Self::NotTls => (
                StatusCode::BAD_REQUEST,
                Code::FailedPrecondition,
                "this port speaks only TLS; use https:// or wss://".into(),
            ),
        };
        if is_grpc(request) {
            Status::new(code, message).into_http()
        } else {
            (status, message + "\n").into_response()
        }
    }
}

pub(crate) fn is_grpc(request: &HeaderMap) -> bool {
    request
        .get(header::CONTENT_TYPE)
        .is_some_and(|it| it.as_bytes().starts_with(b"application/grpc"))
}
