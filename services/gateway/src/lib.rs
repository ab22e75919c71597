//! A gateway: it authenticates players, routes them to their zones, and serves the admin API.
//!
//! It never simulates, and passes frames on without reading them.
//!
//! This crate is internal to zoned, and carries no promise of its own: depend on `zoned`.

mod admin;
mod admission;
mod console;
mod dialler;
mod floors;
mod gateway;
mod invisible;
mod limits;
mod link;
mod live_world;
mod page;
mod play;
mod proto_json;
mod retry;
mod router;

pub use admission::Admission;
pub use dialler::Dialler;
pub use gateway::{Gateway, GatewayConfig};
pub use limits::Limits;
pub use page::Page;
