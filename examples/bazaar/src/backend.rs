//! A stand-in for a studio's shop, and the service that asks it over HTTP. The first call starts it on
//! a free port of this machine, so that the example needs nothing else.

use std::error::Error;
use std::net::SocketAddr;

use axum::body::{Body, to_bytes};
use axum::http::{Request, StatusCode};
use axum::routing::post;
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use tokio::net::TcpListener;
use tokio::sync::OnceCell;
use zoned::{Json, ServiceCall, json};

use crate::shop::Quote;

static ADDRESS: OnceCell<SocketAddr> = OnceCell::const_new();

pub(crate) async fn ask(call: ServiceCall) -> Result<Json, Box<dyn Error + Send + Sync>> {
    let address = ADDRESS.get_or_try_init(start).await?;
    let ware = call.request.as_str().unwrap_or_default().to_owned();
    let request = Request::post(format!("http://{address}/quotes")).body(ware)?;
    let response = Client::builder(TokioExecutor::new()).build_http().request(request).await?;
    let is_quote = response.status().is_success();
    let body = to_bytes(Body::new(response.into_body()), 4096).await?;
    if is_quote { Ok(serde_json::from_slice(&body)?) } else { Err(str::from_utf8(&body)?.into()) }
}

async fn start() -> std::io::Result<SocketAddr> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    let routes = axum::Router::new().route("/quotes", post(quote));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(address)
}

async fn quote(ware: String) -> (StatusCode, String) {
    let (price, stats) = match &*ware {
        "potion" => (5, None),
        "sword" => (20, Some(json!({"sharpness": 3}))),
        _ => return (StatusCode::NOT_FOUND, "the shop sells only potion and sword".into()),
    };
    (StatusCode::OK, json!(Quote { ware, price, stats }).to_string())
}
