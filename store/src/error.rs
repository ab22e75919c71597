use std::path::PathBuf;
use std::sync::Arc;

use crate::UnsafeSettings;
use crate::options::FORMAT_VERSION;
use crate::value::DecodeError;

/// The result of a call to the store.
pub type Result<T> = std::result::Result<T, StoreError>;

/// Why a call to the store has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The store is away or refuses calls for now. Nothing was written.
    #[error("{0}")]
    Unavailable(String),
    /// The call was sent and its answer was lost. It may have written.
    #[error("{0}")]
    InDoubt(String),
    /// Redis's settings could lose writes, so nothing was written.
    #[error("{0}")]
    Unsafe(UnsafeSettings),
    /// Redis no longer has all that was stored, so nothing was written.
    #[error(
        "{place} has lost the world {world:?}: {loss}. Restore a backup with \
         `zoned import --replace`, or go on from what it has now with `zoned accept-loss`"
    )]
    Lost {
        /// Which store.
        place: String,
        /// The world's prefix.
        world: String,
        /// What has happened to it.
        loss: Loss,
    },
    /// The embedded store's file is there, and has nothing in it.
    #[error(
        "{} is empty, so any world that it held is lost; import a backup, or delete the file to \
         start a new world",
        .0.display()
    )]
    EmptyFile(PathBuf),
    /// Another version of zoned wrote the store.
    #[error(
        "{place} has store format {found}, \
         and this version of zoned reads only format {FORMAT_VERSION}"
    )]
    Format {
        /// Which store.
        place: String,
        /// The version that it records.
        found: String,
    },
    /// Another process has the embedded store open.
    #[error("the data folder {} is locked by another process", .0.display())]
    Locked(PathBuf),
    /// Something that is stored cannot be read, and waiting will not mend it. Nothing was written.
    #[error(transparent)]
    Damaged(#[from] Damage),
    /// The options name no Redis that zoned could use.
    #[error(transparent)]
    Options(#[from] OptionsError),
    /// A world has one export at a time.
    #[error(
        "cannot export {world:?}: another export is under way, or was cut off within the last \
         {hold_s} seconds"
    )]
    ExportUnderWay {
        /// The world's prefix.
        world: String,
        /// How long an export that has fallen silent still counts.
        hold_s: u64,
    },
    /// A change lost every race against others, or found no room. Nothing was written.
    #[error("the store is too busy with other changes to the same things")]
    Contended,
    /// The world is in the format of an earlier release, or on its way from it.
    #[error(
        "{place} has the world {world:?} in an earlier format; stop its gateways and nodes, and \
         run `zoned migrate`"
    )]
    NeedsMigration {
        /// Which store.
        place: String,
        /// The world's prefix.
        world: String,
    },
}

/// What cannot be read, because it is damaged or another version of zoned wrote it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Damage {
    /// A character's value.
    #[error("the stored character {0}")]
    Character(Arc<DecodeError>),
    /// This player's history or tickets.
    #[error("the history of {0:?} {1}")]
    History(String, Arc<DecodeError>),
    /// The roster of this player or party.
    #[error("the party of {0:?} {1}")]
    Party(String, Arc<DecodeError>),
    /// The manifest of the world's content.
    #[error("the content's manifest {0}")]
    Manifest(Arc<DecodeError>),
    /// The nodes that run an earlier release.
    #[error("the list of rollbacks {0}")]
    Rollbacks(Arc<DecodeError>),
    /// The note of the latest reload.
    #[error("the latest reload {0}")]
    Reload(Arc<DecodeError>),
    /// One of the store's own values, in the table of this name.
    #[error("the store's table {0:?} is damaged")]
    Row(String),
    /// A key in Redis of a type that zoned did not give it, in Redis's words.
    #[error("{0}")]
    WrongType(String),
    /// A key that an export or a migration came upon.
    #[error(
        "cannot read all of {world:?}: this version of zoned does not understand the key {key}"
    )]
    UnknownKey {
        /// The world's prefix.
        world: String,
        /// The whole key.
        key: String,
    },
}

/// What is wrong with the options for reaching Redis.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OptionsError {
    /// The URL lists several servers, and this one is no member of a cluster.
    #[error(
        "the Redis URL lists several servers, and {0} is not in a cluster; name only the primary, \
         or use redis+sentinel://"
    )]
    NotACluster(String),
    /// The cluster's servers lack sharded channels.
    #[error("a Redis Cluster must run version 7 or later, and {0} is older")]
    OldCluster(String),
    /// The URL cannot be parsed, for the parser's reason.
    #[error("invalid Redis URL (try redis://HOST:PORT: {0})")]
    MalformedUrl(String),
    /// The client library cannot use the URL, for its own reason.
    #[error("invalid Redis URL ({0})")]
    UnusableUrl(String),
    /// A Sentinel URL names no master.
    #[error("invalid Redis URL (try redis+sentinel://HOST:PORT,HOST:PORT/MASTER)")]
    NoMaster,
    /// Whole URLs are listed where their addresses should be.
    #[error("invalid Redis URL (for a cluster, try redis://HOST:PORT,HOST:PORT)")]
    SeveralUrls,
    /// The certificates cannot be used, for the TLS library's reason.
    #[error("invalid certificates for Redis: {0}")]
    InvalidCertificates(String),
    /// There are certificates, and the URL does not use TLS.
    #[error("certificates for Redis need a rediss:// URL")]
    CertificatesWithoutTls,
    /// There is a password for Sentinels, and the URL names none.
    #[error("a Sentinel password needs a redis+sentinel:// URL")]
    PasswordWithoutSentinels,
}

/// How a world has been lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Loss {
    /// Redis was flushed, or came back empty.
    #[error("it has come back without the world")]
    Gone,
    /// Redis was restored, or a replica that had not caught up was promoted.
    #[error("it has gone back to an earlier state, without writes that were acknowledged")]
    RolledBack,
    /// The address now leads to a Redis that has long had a world of the same name.
    #[error("it has another world of that name")]
    Replaced,
}

impl StoreError {
    /// The same failure, for a caller whose own call has written nothing.
    pub(crate) fn unsent(self) -> Self {
        if let Self::InDoubt(message) = self { Self::Unavailable(message) } else { self }
    }

    /// The same failure, for a caller whose own call has been carried out.
    pub(crate) fn sent(self) -> Self {
        Self::InDoubt(self.to_string())
    }
}
