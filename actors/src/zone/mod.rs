//! The zone actor, and the handles that reach it.

mod actor;
mod admin_calls;
mod bad_hooks;
mod driver;
mod engine;
mod gauges;
mod handle;
mod handover;
mod message;
mod opening;
mod sessions;
mod shared;
mod sink;
mod store_calls;
mod subscriptions;
mod traces;

pub(crate) use self::gauges::count_stop;
pub use self::handle::{Session, ZoneHandle};
pub use self::shared::ZoneError;
pub use self::sink::Delivery;
