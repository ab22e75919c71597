//! Every durable request, from its arrival to its answer.
//!
//! A player's request, a touch, a game's call and an operator's change are all a `Request`, which
//! has one life:
//!
//! 1. It **waits** in the [`Requests`] queue, behind the earlier requests of its actor and behind
//!    commits that write what it reads.
//! 2. It is **decided** in a `pass`, on a `draft` that changes nothing. Requests that rest on each
//!    other's results form a batch.
//! 3. It is **in flight** until the store has answered its batch. A conflict sends it back to wait.
//! 4. It is **answered**, by an [`Event`] that the caller acts on.
//!
//! Only one rule depends on who asks. A client or an operator can ask again, so they are answered
//! after a timeout whatever the store does. Game code cannot, so its calls stay open until they are
//! stored or refused on their merits.

mod condition;
mod context;
mod decision;
mod draft;
mod event;
mod gates;
mod grant;
mod in_flight;
mod journal;
mod open_calls;
mod pass;
mod plan;
mod queue;
mod request;
mod service_calls;
mod task;
mod transaction;

pub use self::condition::Condition;
pub(crate) use self::context::{Context, Policy};
pub(crate) use self::event::{Event, Stored};
pub(crate) use self::gates::check_reset_zone;
pub use self::grant::Grant;
pub(crate) use self::journal::Journal;
pub(crate) use self::queue::Requests;
pub(crate) use self::request::Asker;
pub(crate) use self::task::{Task, Transfer};
pub use self::transaction::Transaction;
