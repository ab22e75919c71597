//! The same calls for curl and browsers: a POST of proto3 JSON to the call's gRPC path.

use axum::body::to_bytes;
use axum::extract::State;
use axum::http::{Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde_json::json;
use tonic::{Code, Request, Status};

use super::audit::code_name;
use super::service::{MAX_REQUEST_BYTES, Service};

const PATH: &str = "/zoned.v1.AdminService/";
const JSON: &str = "application/json";

/// Passes on gRPC, and whatever is not a call.
pub(super) async fn serve(
    State(service): State<Service>,
    request: axum::extract::Request,
    next: Next,
) -> Response {
    let kind = request.headers().get(header::CONTENT_TYPE).cloned();
    let is_of =
        |wanted: &str| kind.as_ref().is_some_and(|it| it.as_bytes().starts_with(wanted.as_bytes()));
    let name = request.uri().path().strip_prefix(PATH).filter(|_| !is_of("application/grpc"));
    let Some(name) = name.map(str::to_owned) else { return next.run(request).await };

    let is_json = request.method() == Method::POST && is_of(JSON);
    let (head, body) = request.into_parts();
    let request = Request::from_http(axum::http::Request::from_parts(head, ()));
    let answer = async {
        service.admit(&request)?;
        if !is_json {
            return Err(Status::invalid_argument(format!("a call is gRPC, or a POST of {JSON}")));
        }
        let too_large =
            |_| Status::out_of_range(format!("a request is at most {MAX_REQUEST_BYTES} bytes"));
        let body = to_bytes(body, MAX_REQUEST_BYTES).await.map_err(too_large)?;
        service.call_with_json(&name, request.map(|()| &*body)).await
    };
    let (status, body) = match answer.await {
        Ok(body) => (StatusCode::OK, body),
        Err(it) => (
            http_status(it.code()),
            json!({"code": code_name(it.code()), "message": it.message()}).to_string(),
        ),
    };
    (status, [(header::CONTENT_TYPE, JSON)], body).into_response()
}

fn http_status(code: Code) -> StatusCode {
    match code {
        Code::InvalidArgument | Code::FailedPrecondition | Code::OutOfRange => {
            StatusCode::BAD_REQUEST
        }
        Code::Unauthenticated => StatusCode::UNAUTHORIZED,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::AlreadyExists | Code::Aborted => StatusCode::CONFLICT,
        Code::ResourceExhausted => StatusCode::TOO_MANY_REQUESTS,
        Code::Unimplemented => StatusCode::NOT_IMPLEMENTED,
        Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        Code::DeadlineExceeded => StatusCode::GATEWAY_TIMEOUT,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}
