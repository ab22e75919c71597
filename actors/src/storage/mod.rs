//! A zone's reads and commits, in the store's own terms.

mod admission;
mod backend;
mod checkpoint_queue;
mod commits;
mod error;
mod in_memory;
mod invalidations;
mod items;
mod offline;
mod one_off_replies;
mod stored;
mod zone_store;

pub use self::backend::{BackendStep, BackendTransaction, Rejection, Transacted};
pub(crate) use self::checkpoint_queue::CheckpointQueue;
pub use self::error::{AdmissionError, OpenError, ReadError, ZoneStoreError};
pub use self::in_memory::MemoryZoneStore;
pub use self::invalidations::Invalidations;
pub(crate) use self::invalidations::{Inbox, Watcher};
pub use self::offline::{earlier_answer, edit_offline_player};
pub(crate) use self::zone_store::retry_forever;
pub use self::zone_store::{Opened, ZoneStore};
