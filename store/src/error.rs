use std::path::PathBuf;

use crate::FORMAT_VERSION;

/// Why a call to the store has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// Nothing was written.
    #[error("{0}")]
    Unavailable(String),
    /// The call was sent and its answer was lost. It may have written.
    #[error("{0}")]
    InDoubt(String),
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
}
