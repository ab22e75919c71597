//! The one truth of a zoned cluster: leases, the zone directory, characters, records and the feed.
//!
//! The store knows no game rules and treats values as opaque bytes. It has three layers:
//!
//! - A [`Backend`](backend::Backend) runs a few generic operations, each within one partition. There
//!   is one for Redis and Redis Cluster, one for redb, and one in memory.
//! - Transactions make those atomic across partitions.
//! - The rules behind each method of [`Store`] are written once, as transactions.
//!
//! This crate is internal to zoned, and carries no promise of its own: depend on `zoned`.

mod archive;
pub mod backend;
mod batch;
mod character;
mod commit;
#[cfg(any(test, feature = "conformance"))]
pub mod conformance;
mod destination;
mod directory;
pub mod economy;
pub mod embedded;
mod error;
mod feed;
pub mod history;
pub mod journal;
mod kinds;
pub mod manifest;
mod options;
mod ownership;
pub mod parties;
mod random;
mod redis;
pub mod reloads;
mod rules;
mod safety;
mod store;
pub mod topics;
mod transaction;
pub mod value;
mod waiting;

pub use self::archive::{
    Archive, Existing, ForeignFile, Imported, LineFault, Provenance, ReadError, Regression,
};
pub use self::batch::{BatchEnd, MAX_BATCH};
pub use self::character::{Checkpoint, Entered, Entry, Login, Position, StoredCharacter};
pub use self::commit::{
    CharacterWrite, Commit, Committed, Invalidation, REQUEST_WINDOW, RecordGroup, Reply, Request,
    Transfer, ValueKey, VersionedValue, Write, admin_replies,
};
pub use self::destination::{EntryRefusal, InstanceRequest, Released, Room, Target, is_instance};
pub use self::directory::{
    Directory, Lease, Member, Node, Ownership, Presence, Probe, Reachability, Renewal, Standing,
};
pub use self::error::{Damage, Loss, OptionsError, Result, StoreError};
pub use self::feed::{CursorError, FeedPage};
pub use self::kinds::{INSTANCE_GROUPS, PARTY_GROUPS, PLAYER_GROUPS, RECEIPT_GROUPS};
pub use self::options::StoreOptions;
pub use self::ownership::{Claim, Route, Strays, Successor, Vacancy, ZoneFence};
pub use self::random::random_id;
pub use self::redis::{Accepted, Migrated, RedisArchivist, RedisOptions, RedisStatus, open_redis};
pub use self::safety::{Risk, UnsafeSettings};
pub use self::store::Store;
pub use self::waiting::wait_for_store;
pub use zoned_ids::{Fence, Holder, PartyChange};
