//! What goes into a zone and what comes out of it, as plain data that every part may use.

mod account;
mod admin;
mod checkpoint;
mod commit;
mod container;
mod game_record;
mod input;
mod interaction;
mod journal;
mod output;
mod phase;
pub(crate) mod saved;
mod service;
mod stored;
mod topic;
pub(crate) mod with_revisions;

pub use self::account::Account;
pub use self::admin::{
    Adjustment, AdminChange, AdminRequest, ObjectEdit, PlayerEdit, Ticket, ZoneCall,
};
pub use self::checkpoint::{Checkpoint, SavedPlayer, SavedState};
pub use self::commit::{Actor, Commit, Destination, FeedEntry, RequestId, Settlement};
pub use self::container::Container;
pub use self::game_record::{GameRecord, GameRecordKey};
pub use self::input::{Action, Arrival, Input, Intent, StoredCharacter};
pub use self::interaction::{Interaction, Ruling};
pub(crate) use self::journal::RecordChange;
pub use self::journal::{Announcement, JournalId, RunningEntry};
pub use self::output::{
    Answer, Dismissal, Done, Event, GameMessage, ItemNews, Message, Outcome, Outputs,
};
pub use self::phase::StepPhase;
pub use self::saved::{Saved, SnapshotError};
pub(crate) use self::service::{MAX_SERVICE_BYTES, ServiceEntry};
pub use self::service::{ServiceAnswer, ServiceCall, ServiceCallId, ServiceError};
pub use self::stored::{
    Fact, Key, Membership, PaidRounds, Party, PartyCall, RecordKey, RoundScope, Value, Watch,
    WatchKey,
};
pub use self::topic::{TopicCall, TopicMessage};
