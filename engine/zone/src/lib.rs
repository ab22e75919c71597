//! One running zone, as a pure function of its inputs.
//!
//! This crate is internal to zoned, and any release may change it. Only what `zoned` re-exports is
//! promised, and only under those names.
//!
//! [`Zone::step`] does no I/O and reads no clock. What must be durable leaves it as a [`Commit`],
//! and takes effect only when the answer comes back as an [`Input::Settled`].
//!
//! Each part owns its state, and uses only the parts above it in this table.
//!
//! | Part | Holds |
//! |---|---|
//! | `ids`, `error`, `io` | Plain data: ids, errors, inputs and outputs |
//! | `level` | What never changes: geometry, placements, documents |
//! | `records` | The zone's copy of the stored records, by owner |
//! | `sim` | Bodies, movement, pawns, navigation, spawners, timers, tags, world states |
//! | `players` | Joining, leaving, sessions and characters |
//! | `durable` | Every durable request, from arrival to answer |
//! | `replication` | What each player is told |
//! | `topics` | The topics that the game listens to, and what it publishes |
//! | `save` | Checkpoints, snapshots, recordings |
//! | `api` | [`Game`], the [`Scene`] facade, and the phases that call the game's hooks |
//! | `zone`, `replay`, `testing` | The step as a list of phases, and what drives it without a node |

mod api;
mod durable;
mod error;
mod ids;
mod io;
mod level;
mod players;
mod records;
mod replay;
mod replication;
mod save;
mod sim;
mod testing;
mod topics;
mod zone;

pub use api::{Game, ObjectChange, Scene, schema_of};
pub use durable::{Condition, Grant, Transaction};
pub use error::{SceneError, StartError};
pub use ids::{CallId, CommitId, Entity, ObjectId, PawnId, PlayerId, SessionId};
pub use io::{
    Account, Action, Actor, Adjustment, AdminChange, AdminRequest, Announcement, Answer, Arrival,
    Checkpoint, Commit, Container, Destination, Dismissal, Done, Event, Fact, FeedEntry,
    GameMessage, GameRecord, GameRecordKey, Input, Intent, Interaction, ItemNews, JournalId, Key,
    Membership, Message, ObjectEdit, Outcome, Outputs, PaidRounds, Party, PartyCall, PlayerEdit,
    RecordKey, RequestId, RoundScope, Ruling, RunningEntry, Saved, SavedPlayer, SavedState,
    ServiceAnswer, ServiceCall, ServiceCallId, ServiceError, Settlement, SnapshotError, StepPhase,
    StoredCharacter, Ticket, TopicCall, TopicMessage, Value, Watch, WatchKey, ZoneCall,
};
pub use level::{Levels, Placement};
pub use players::Avatar;
pub use replay::{Replay, ReplayError, Verdict};
pub use replication::Declarations;
pub use save::recording::recording_header;
pub use save::{Snapshot, Start};
pub use sim::{Found, Hit, Pawn, Query};
pub use testing::{Claimed, TestStore, TestZone};
pub use zone::Zone;
pub use zoned_ids::{Fence, Holder, PartyChange};
pub use zoned_replication::Stats as ReplicationStats;
pub use zoned_wire::Document;

#[cfg(test)]
mod tests;
