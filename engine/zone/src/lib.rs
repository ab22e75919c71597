//! One running zone, as a pure function of its inputs.
//!
//! [`Zone::step`] does no I/O and reads no clock. What must be durable leaves it as a [`Commit`],
//! and takes effect only when the answer comes back as an [`Input::Settled`].

mod avatar;
mod checkpoint;
mod commit;
mod game;
mod input;
mod interest;
mod level;
mod movement;
mod output;
mod records;
mod replication;
mod requests;
mod scene;
mod transaction;
mod zone;

pub use avatar::{Avatar, PlayerId};
pub use checkpoint::SavedPosition;
pub use commit::{Actor, Commit, CommitId, FeedEntry, RecordKey, RequestId, Settlement};
pub use game::{Game, ObjectChange};
pub use input::{Action, AdminCall, Arrival, CharacterFence, Input, Intent, SessionId};
pub use output::{Dismissal, Done, Event, Message, Outcome, Outputs};
pub use scene::Scene;
pub use zone::Zone;

#[cfg(test)]
mod tests;
