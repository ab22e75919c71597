//! A node: it holds a lease, hosts zones, and serves them to gateways over gRPC.

mod lease;
mod link;
mod node;
mod service;
mod translate;

pub use node::{Node, NodeConfig, NodeError};
pub use zoned_actors::Games;
