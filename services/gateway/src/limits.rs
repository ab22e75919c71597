use std::num::NonZeroU32;
use std::time::Duration;

use zoned_ports::{Rules, Sites};

/// What clients may ask of a gateway.
#[derive(Clone, Debug)]
pub struct Limits {
    /// Players who are logged in. As many again may be about to say hello.
    pub max_sessions: usize,
    /// Connections to the players' port.
    pub max_connections: usize,
    /// Those from one address.
    pub max_per_address: usize,
    /// The largest message from a client.
    pub max_message_bytes: usize,
    /// A client that sends faster, beyond a burst of one second's worth, is closed.
    pub messages_per_second: NonZeroU32,
    /// For each of the TLS handshake, the first request and the hello.
    pub handshake: Duration,
    /// The web pages that may connect. With none, a port's credential decides.
    pub allowed_origins: Vec<String>,
}

impl Limits {
    pub(crate) fn for_players(&self, trusts_names: bool) -> Rules {
        let listed = self.allowed_origins.clone();
        let sites = match (trusts_names, listed.is_empty()) {
            (true, _) => Sites::Local(listed),
            (false, true) => Sites::Any,
            (false, false) => Sites::Listed(listed),
        };
        let &Self { max_connections, max_per_address, handshake, .. } = self;
        Rules {
            max_connections,
            max_per_address,
            handshake,
            closes_idle: true,
            ping_after: None,
            sites,
        }
    }

    /// `*` opens a game to every site, but never an admin port that has no token.
    pub(crate) fn for_admins(&self, has_token: bool) -> Rules {
        let listed = self.allowed_origins.iter().filter(|it| *it != "*").cloned().collect();
        Rules {
            handshake: self.handshake,
            sites: if has_token { Sites::Any } else { Sites::Local(listed) },
            ..Rules::default()
        }
    }
}
