//! The few operations that every back end provides. They know nothing of zones or players.
//!
//! A back end keeps tables and logs. A table maps fields to bytes. A log is a list whose entries
//! keep their positions when older ones are dropped. Each belongs to one partition, and an
//! [`Operation`] is atomic within its partition.

pub(crate) mod local;
pub(crate) mod memory;

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use tokio::sync::broadcast;

pub use self::memory::Memory;
use crate::{Invalidation, Presence, Result, random_id};

/// The number of a partition, from 0.
pub type Partition = u16;

/// About how many fields one page of a table has.
pub(crate) const PAGE: usize = 512;

/// Where a world's bytes are kept.
#[async_trait]
pub trait Backend: Send + Sync + 'static {
    /// How many partitions it has. That never changes.
    fn partitions(&self) -> Partition;

    /// Checks the conditions, and if they all hold, reads and then writes.
    async fn execute(&self, partition: Partition, operation: &Operation) -> Result<Outcome>;

    /// Listens for what is [published](Write::Publish) from now on.
    async fn subscribe(&self) -> Result<broadcast::Receiver<Invalidation>>;

    /// A count that rises when this process finds that an operator has restored the world or accepted
    /// a loss. It rises before any operation runs on that world, and a gap in invalidations follows.
    fn restorations(&self) -> u64 {
        0
    }

    /// Shows others that the process of this number exists, if the back end has a way to.
    async fn open_presence(&self, _process: u64) -> Result<Option<Presence>> {
        Ok(None)
    }

    /// Whether the presence that a process has opened on `server` is known to have ended.
    async fn is_absent(&self, _process: u64, _server: &str) -> Result<bool> {
        Ok(false)
    }

    /// A number that nobody else will draw. Only a back end for tests draws them from a seed.
    fn random(&self) -> u64 {
        random_id()
    }
}

/// Names a table or a log.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    /// Where it lies.
    pub partition: Partition,
    /// Its name there.
    pub name: Arc<str>,
    /// How many others are likely to want it. A transaction is decided where this is highest,
    /// because it holds no locks there.
    pub contention: u8,
}

/// One atomic step in one partition.
#[derive(Clone, Debug, Default)]
pub struct Operation {
    /// What must be true.
    pub conditions: Vec<Condition>,
    /// What to read.
    pub reads: Vec<Read>,
    /// What to write, in order.
    pub writes: Vec<Write>,
    /// What must be true before it is answered.
    pub durability: Durability,
    /// Whether it runs although the back end is full. It must then free memory, or need little.
    pub runs_when_full: bool,
}

/// What must be true for an [`Operation`] to run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    /// No value in this table contains any of these [`TOKEN_BYTES`]-long tokens.
    Unlocked(Key, Bytes),
    /// Each field's value starts with the given bytes. Empty bytes mean that it is absent.
    Fields(Key, Vec<(String, Bytes)>),
    /// The field holds a lower number than this. An absent field counts as 0.
    Below(Key, String, u64),
    /// The table has at most this many fields.
    AtMostFields(Key, u64),
    /// The log has at most this many entries.
    AtMostEntries(Key, u64),
    /// The partition's clock has not reached this time.
    Before(u64),
    /// The partition's clock has reached this time. It will never show an earlier one again.
    After(u64),
}

/// The length of a lock's token.
pub const TOKEN_BYTES: usize = 8;

/// What an [`Operation`] reads.
#[derive(Clone, Debug)]
pub enum Read {
    /// Those of these fields that are present.
    Fields(Key, Vec<String>),
    /// The page of a table at this cursor. The first is at 0. A field may be on several pages.
    Page(Key, u64),
    /// The number of a table's fields.
    Size(Key),
    /// Entries of a log.
    Entries {
        /// Which log.
        key: Key,
        /// The lowest position that is wanted.
        from: u64,
        /// The most entries that are wanted.
        limit: usize,
    },
}

/// What an [`Operation`] writes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Write {
    /// Sets fields.
    Put(Key, Vec<(String, Bytes)>),
    /// Sets those of the fields that are present.
    Update(Key, Vec<(String, Bytes)>),
    /// Sets the field whose name is the operation's [`number`](Outcome::number).
    PutNumbered(Key, Bytes),
    /// Deletes fields.
    Delete(Key, Vec<String>),
    /// Deletes a table.
    Clear(Key),
    /// Adds to the number in a field, and deletes the field unless the sum is above 0.
    Add(Key, String, i64),
    /// Adds entries to a log, and drops the oldest beyond a capacity. They are dropped in runs, so
    /// the log may have a 64th more.
    Append(Key, Vec<Bytes>, u64),
    /// Replaces the entry at a position, if it is still kept.
    Rewrite(Key, u64, Bytes),
    /// Drops a log's entries before a position. A log that ends sooner goes on from there.
    Trim(Key, u64),
    /// Tells subscribers that the value of this [`ValueKey`](crate::ValueKey), in JSON, has changed.
    Publish(Bytes),
}

/// What must be true before an [`Operation`] is answered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Durability {
    /// Nothing. Fences and revisions make it harmless if the answer turns out to be wrong.
    #[default]
    Advisory,
    /// The replicas have what it read.
    Read,
    /// The replicas have what it wrote.
    Saved,
    /// The back end's settings are safe and the replicas have what it wrote. Anyone may be told of
    /// it, so it is counted in the partition's history.
    Counted,
    /// Nothing, since it can be done again if it is lost. It is counted, so that whoever reads what
    /// it wrote waits for the replicas.
    Repeatable,
}

/// The answer to an [`Operation`].
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Whether it ran.
    pub verdict: Verdict,
    /// The count of the partition's history. Each counted operation that runs gets a new one.
    pub number: u64,
    /// The back end's time in Unix milliseconds, if the operation read anything or had a deadline.
    pub now_ms: u64,
    /// The clock that deadlines are judged by, in the same cases. It is never behind `now_ms`.
    pub clock_ms: u64,
    /// One for each read, if it ran.
    pub found: Vec<Found>,
}

/// Whether an [`Operation`] ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    /// It did.
    #[default]
    Done,
    /// It met a lock, and wrote nothing.
    Locked,
    /// Another condition failed, and it wrote nothing.
    Refused,
}

/// The answer to a [`Read`].
#[derive(Clone, Debug, Default)]
pub struct Found {
    /// The fields of a table.
    pub fields: Vec<(String, Bytes)>,
    /// The cursor of the table's next page, or 0 after the last.
    pub cursor: u64,
    /// The size of the table.
    pub size: u64,
    /// The entries of a log, each with its position.
    pub entries: Vec<(u64, Bytes)>,
    /// The positions of all that the log keeps.
    pub kept: std::ops::Range<u64>,
}

impl Key {
    pub(crate) fn new(partition: Partition, name: impl Into<Arc<str>>) -> Self {
        Self { partition, name: name.into(), contention: 0 }
    }
}

impl Read {
    pub(crate) fn field(key: &Key, field: impl Into<String>) -> Self {
        Self::Fields(key.clone(), vec![field.into()])
    }

    pub(crate) fn key(&self) -> &Key {
        match self {
            Self::Fields(key, _) | Self::Page(key, _) | Self::Size(key) => key,
            Self::Entries { key, .. } => key,
        }
    }
}

impl Operation {
    /// Whether running it changes anything.
    pub(crate) fn is_write(&self) -> bool {
        !self.writes.is_empty()
            || self.conditions.iter().any(|it| matches!(it, Condition::After(_)))
    }

    pub(crate) fn is_counted(&self) -> bool {
        self.is_write() && matches!(self.durability, Durability::Counted | Durability::Repeatable)
    }

    pub(crate) fn needs_time(&self) -> bool {
        let is_deadline = |it: &_| matches!(it, Condition::Before(_) | Condition::After(_));
        !self.reads.is_empty() || self.conditions.iter().any(is_deadline)
    }
}

/// The length at which a log of this capacity is cut back.
pub(crate) fn longest_log(capacity: u64) -> u64 {
    capacity.saturating_add(capacity / 64)
}
