//! What every port of a gateway or node has: TLS, bounds on connections, a rule for web pages, and
//! health checks.
//!
//! This crate is internal to zoned, and carries no promise of its own: depend on `zoned`.

mod connection;
mod health;
mod occupancy;
mod port;
mod refusal;
mod rules;
mod sites;

pub use connection::Peer;
pub use health::Health;
pub use port::Port;
pub use rules::Rules;
pub use sites::{Sites, parse_origin};
