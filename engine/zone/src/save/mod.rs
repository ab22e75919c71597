//! What outlasts a run of a zone: checkpoints, snapshots and recordings.

mod checkpoints;
pub(crate) mod recording;
mod snapshot;
mod start;

pub(crate) use self::checkpoints::Checkpoints;
pub use self::snapshot::Snapshot;
pub(crate) use self::snapshot::{Capture, Extent, Restore, SavedGame};
pub use self::start::Start;
