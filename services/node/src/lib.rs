//! A node: it holds a lease, hosts zones, and serves them to gateways over gRPC.
//!
//! This crate is internal to zoned, and carries no promise of its own: depend on `zoned`.

mod admin_requests;
mod census;
mod drain;
mod error;
mod health;
mod hosting;
mod identity;
mod lease;
mod link;
mod manifest;
mod node;
mod orphans;
mod recording;
mod reload;
mod service;
mod tasks;
mod transactions;

pub use error::NodeError;
pub use node::{Node, NodeConfig};
pub use zoned_actors::Games;
