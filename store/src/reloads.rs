//! The value by which one gateway tells the others that the content has been reloaded.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::kinds::CONTENT_GROUPS;
use crate::value::{decode_or_default, encode};
use crate::{Commit, Damage, RecordGroup, Result, Store, ValueKey, Write};

/// The latest reload, or the default if there has been none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reload {
    /// How many there have been.
    #[serde(skip)]
    pub count: u64,
    /// Of its files.
    pub fingerprint: u64,
}

fn key() -> ValueKey {
    let group =
        RecordGroup { kind: CONTENT_GROUPS.into(), owner: String::new(), map: String::new() };
    ValueKey { group, name: "reload".into() }
}

/// Reads the latest reload.
///
/// # Errors
/// The store failed, or holds something unreadable.
pub async fn latest(store: &Store) -> Result<Reload> {
    let stored = store.read(&[key()]).await?.pop().unwrap_or_default();
    let unreadable = |fault| Damage::Reload(Arc::new(fault));
    Ok(Reload { count: stored.revision, ..decode_or_default(&stored).map_err(unreadable)? })
}

/// Says that the cluster now runs the files with this fingerprint.
///
/// # Errors
/// The store failed. Calling again is safe.
pub async fn announce(store: &Store, fingerprint: u64) -> Result<()> {
    let value = encode(&Reload { count: 0, fingerprint });
    let writes = vec![Write { key: key(), value, is_shared: false }];
    store.commit(&Commit { writes, ..Commit::default() }).await.map(drop)
}
