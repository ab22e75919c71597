use std::time::Duration;

use crate::sites::Sites;

/// Whom a port serves, and for how long it waits. The default suits a port inside the cluster.
#[derive(Clone, Debug)]
pub struct Rules {
    /// Open connections.
    pub max_connections: usize,
    /// Open connections from one IPv4 address or IPv6 /64.
    pub max_per_address: usize,
    /// For the TLS handshake, and again for the first request.
    pub handshake: Duration,
    /// Whether a connection is closed when it has gone that long again without a request, and no
    /// [`Peer`](crate::Peer) of it is held.
    pub closes_idle: bool,
    /// An HTTP/2 peer that is silent for this long is pinged, and given up after as long again.
    pub ping_after: Option<Duration>,
    /// Whose web pages may call.
    pub sites: Sites,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            max_connections: 4096,
            max_per_address: usize::MAX,
            handshake: Duration::from_secs(10),
            closes_idle: false,
            ping_after: None,
            sites: Sites::Any,
        }
    }
}
