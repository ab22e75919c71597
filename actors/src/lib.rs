//! The zone actor and its supervisor.
//!
//! A zone actor is a thin driver: it gathers inputs, steps the pure zone on a timer, and hands
//! store calls to another runtime, whose answers come back as messages.

mod checkpoint_line;
mod clock;
mod errands;
mod handle;
mod hints;
mod host;
mod ledger;
mod seat;
mod stored;
mod supervisor;
mod zone_actor;

pub use clock::Clock;
pub use handle::{Session, ZoneHandle};
pub use hints::Hints;
pub use host::{Games, Host, Tally};
pub use ledger::{Barred, Ledger};
pub use seat::Delivery;
pub use supervisor::Supervisor;
