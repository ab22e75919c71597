use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use zoned_credentials::Identity;

use crate::connection::Server;
use crate::occupancy::Occupancy;
use crate::rules::Rules;

/// How long a connection is silent before the system starts to ask whether its peer is there.
const KEEPALIVE: Duration = Duration::from_secs(10);

/// The pause after the system has run out of something, such as file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(500);

/// A bound port.
pub struct Port {
    listener: TcpListener,
    tls: Option<TlsAcceptor>,
}

impl Port {
    /// With an identity, it speaks only TLS.
    ///
    /// # Errors
    /// The address is unknown or taken.
    pub async fn bind(address: &str, identity: Option<&Identity>) -> io::Result<Self> {
        let tls = identity.map(|it| Arc::new(it.server_config()).into());
        Ok(Self { listener: TcpListener::bind(address).await?, tls })
    }

    /// What it is bound to.
    ///
    /// # Errors
    /// The system does not say.
    pub fn bound_address(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// Where it is reached from this machine.
    ///
    /// # Errors
    /// The system does not say.
    pub fn local_address(&self) -> io::Result<SocketAddr> {
        let mut address = self.bound_address()?;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                Ipv4Addr::LOCALHOST.into()
            } else {
                Ipv6Addr::LOCALHOST.into()
            });
        }
        Ok(address)
    }

    /// Its URL on this machine. `scheme` is `http` or `ws`, and gains an `s` with TLS.
    ///
    /// # Errors
    /// The system does not say.
    pub fn url(&self, scheme: &str) -> io::Result<String> {
        Ok(format!(
            "{scheme}{}://{}",
            if self.tls.is_some() { "s" } else { "" },
            self.local_address()?
        ))
    }

    /// Serves HTTP/1.1 and HTTP/2. Dropping it stops only the accepting of connections.
    pub async fn serve(self, routes: Router, rules: Rules) -> Infallible {
        let occupancy = Occupancy::new(&rules);
        let server = Arc::new(Server { routes, rules, tls: self.tls });
        loop {
            match self.listener.accept().await {
                Ok((stream, address)) => {
                    if let Some(place) = occupancy.admit(address.ip()) {
                        tune(&stream);
                        tokio::spawn(server.clone().serve_connection(stream, address, place));
                    }
                }
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    tracing::error!("cannot accept a connection: {error}");
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            }
        }
    }
}

/// A socket that refuses these is about to fail anyway.
fn tune(stream: &TcpStream) {
    let _ = stream.set_nodelay(true);
    let _ = SockRef::from(stream)
        .set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE).with_interval(KEEPALIVE));
}
