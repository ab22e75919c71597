//! A gateway: it authenticates players, routes them to their zones, and serves the admin API.
//!
//! It never simulates, and passes frames on without reading them.

mod admin;
mod admission;
mod attach;
mod feed;
mod gateway;
mod grpc;
mod hosting;
mod link;
mod page;
mod router;
mod session;
mod websocket;

pub use admission::Admission;
pub use gateway::{Gateway, GatewayConfig};
pub use page::Page;
