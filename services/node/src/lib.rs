//! A node: it holds a lease, hosts zones, and serves them to gateways over gRPC.

mod census;
mod chores;
mod drain;
mod lease;
mod link;
mod node;
mod orders;
mod recording;
mod reload;
mod service;
mod translate;

pub use node::{Node, NodeConfig, NodeError};
pub use zoned_actors::Games;
