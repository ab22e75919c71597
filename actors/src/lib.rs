//! The zone actor and its supervisor.
//!
//! A zone actor is a thin driver. Its lifecycle, which does no I/O, says when to step the pure zone
//! and when to give it up. Store calls run on another runtime, and their answers come back as
//! messages.
//!
//! Each module uses only those above it:
//!
//! | Module | Job |
//! |---|---|
//! | `storage` | A zone's reads and commits, in the store's own terms |
//! | `ending` | Why a zone stops |
//! | `lifecycle` | When a zone steps, decides, sleeps, moves and unloads |
//! | `host` | What the zones of one node share |
//! | `zone` | The actor, and the handles that reach it |
//! | `supervisor` | Starts zones, and limits their restarts |
//!
//! This crate is internal to zoned, and carries no promise of its own: depend on `zoned`.

mod ending;
mod host;
mod lifecycle;
mod storage;
mod supervisor;
mod zone;

pub use ending::{Crash, Departure, Ending};
pub use host::{
    Alarms, Clock, Games, Host, LoadCounter, PendingRecordings, Recording, Service, Services,
    Watchdog,
};
pub use storage::{
    AdmissionError, BackendStep, BackendTransaction, Invalidations, MemoryZoneStore, OpenError,
    Opened, ReadError, Rejection, Transacted, ZoneStore, ZoneStoreError, earlier_answer,
    edit_offline_player,
};
pub use supervisor::{Supervisor, SupervisorError};
pub use zone::{Delivery, Session, ZoneError, ZoneHandle};
