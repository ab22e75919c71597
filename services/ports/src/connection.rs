//! One connection, from its handshake to its end.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tower_service::Service;
use zoned_telemetry::metrics;

use crate::occupancy::Place;
use crate::refusal::Refusal;
use crate::rules::Rules;

/// The first byte of every TLS connection.
const TLS_HANDSHAKE: u8 = 22;

const MAX_HEADER_BYTES: usize = 32 * 1024;

/// How long a connection that is being closed has to take its last answer.
const LINGER: Duration = Duration::from_secs(1);

pub(crate) struct Server {
    pub(crate) routes: Router,
    pub(crate) rules: Rules,
    pub(crate) tls: Option<TlsAcceptor>,
}

/// The other end of a request, among its extensions. While a clone is held, the connection counts
/// as open and in use: a WebSocket outlives its HTTP connection.
#[derive(Clone)]
pub struct Peer(Arc<Caller>);

struct Caller {
    address: SocketAddr,
    requests: AtomicU64,
    _place: Place,
}

impl Peer {
    /// Where the connection comes from.
    pub fn address(&self) -> SocketAddr {
        self.0.address
    }
}

impl Server {
    pub(crate) async fn serve_connection(
        self: Arc<Self>,
        stream: TcpStream,
        address: SocketAddr,
        place: Place,
    ) {
        let refusal = place.refusal;
        let peer = Peer(Arc::new(Caller { address, requests: 0.into(), _place: place }));
        let Some(tls) = &self.tls else { return self.serve_http(stream, &peer, refusal).await };

        let handshake = async {
            let mut first = [0];
            stream.peek(&mut first).await?;
            std::io::Result::Ok(if first == [TLS_HANDSHAKE] {
                Ok(tls.accept(stream).await?)
            } else {
                Err((stream, first))
            })
        };
        match timeout(self.time_limit(refusal), handshake).await {
            Ok(Ok(Ok(stream))) => self.serve_http(stream, &peer, refusal).await,
            // A TCP health check connects and leaves.
            Ok(Ok(Err((_, [0])))) => {}
            Ok(Ok(Err((stream, _)))) => {
                metrics::get().refuse(Refusal::NotTls.reason());
                self.serve_http(stream, &peer, Some(Refusal::NotTls)).await;
            }
            Ok(Err(error)) => {
                metrics::get().refuse("tls_failed");
                tracing::debug!(%address, "a TLS handshake failed: {error}");
            }
            Err(_) => metrics::get().refuse("handshake_timeout"),
        }
    }

    fn time_limit(&self, refusal: Option<Refusal>) -> Duration {
        if refusal.is_some() { LINGER } else { self.rules.handshake }
    }

    async fn serve_http<S>(&self, stream: S, peer: &Peer, refusal: Option<Refusal>)
    where
        S: AsyncRead + AsyncWrite + Send + Unpin + 'static,
    {
        let service = hyper::service::service_fn(|mut request: Request<Incoming>| {
            peer.0.requests.fetch_add(1, Ordering::Relaxed);
            request.extensions_mut().insert(peer.clone());
            let refusal = refusal.or_else(|| self.rules.sites.check(&request).err());
            let answer = refusal
                .map(|it| it.answer(request.headers()))
                .ok_or_else(|| self.routes.clone().call(request));
            async move {
                match answer {
                    Ok(refusal) => Ok::<_, Infallible>(refusal),
                    Err(routed) => routed.await,
                }
            }
        });
        let mut builder = Builder::new(TokioExecutor::new());
        builder.http1().max_buf_size(MAX_HEADER_BYTES);
        let mut http2 = builder.http2();
        http2.timer(TokioTimer::new()).max_header_list_size(MAX_HEADER_BYTES as u32);
        if let Some(silence) = self.rules.ping_after {
            http2.keep_alive_interval(silence).keep_alive_timeout(silence);
        }
        let mut connection =
            pin!(builder.serve_connection_with_upgrades(TokioIo::new(stream), service));

        let mut requests = 0;
        while timeout(self.time_limit(refusal), &mut connection).await.is_err() {
            let before = std::mem::replace(&mut requests, peer.0.requests.load(Ordering::Relaxed));
            let is_idle = requests == before && Arc::strong_count(&peer.0) == 1;
            if requests == 0 && refusal.is_none() {
                return metrics::get().refuse("handshake_timeout");
            } else if refusal.is_some() || (is_idle && self.rules.closes_idle) {
                connection.as_mut().graceful_shutdown();
                return drop(timeout(LINGER, connection).await);
            }
        }
    }
}
