//! Where the manifest of a world's content is stored.
//!
//! The store does not read the manifest. It is an ordinary value, so both back ends and their
//! exports carry it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::kinds::CONTENT_GROUPS;
use crate::value::{decode_or_default, encode};
use crate::{
    Commit, Committed, Damage, INSTANCE_GROUPS, Node, RecordGroup, Result, Store, StoreError,
    ValueKey, Write,
};

/// The names of the rounds that game code has paid, for each zone that has any.
type PaidRounds = BTreeMap<String, Vec<String>>;

/// A manifest as it was read, with what it takes to revise it.
pub struct Reading<M> {
    /// The default, if the store has none.
    pub manifest: M,
    /// The paid rounds of the zones that were asked for.
    pub paid: PaidRounds,
    revision: u64,
}

/// The nodes that have started with another release than the manifest's latest.
#[derive(Default, Serialize, Deserialize)]
struct Rollbacks {
    /// The rollback that each is part of, by its name and incarnation.
    nodes: BTreeMap<String, String>,
}

fn key() -> ValueKey {
    value_key("manifest")
}

fn value_key(name: &str) -> ValueKey {
    let group =
        RecordGroup { kind: CONTENT_GROUPS.into(), owner: String::new(), map: String::new() };
    ValueKey { group, name: name.into() }
}

/// Reads the manifest, and the paid rounds of the `zones` that it leads to.
///
/// # Errors
/// The store failed, or holds something unreadable.
pub async fn read<M: DeserializeOwned + Default>(
    store: &Store,
    zones: impl Fn(&M) -> Vec<String>,
) -> Result<Reading<M>> {
    let stored = store.read(&[key()]).await?.pop().unwrap_or_default();
    let unreadable = |fault| Damage::Manifest(Arc::new(fault));
    let manifest = decode_or_default(&stored).map_err(unreadable)?;

    let group = |owner| RecordGroup { kind: INSTANCE_GROUPS.into(), owner, map: String::new() };
    let groups: Vec<_> = zones(&manifest).into_iter().map(group).collect();
    let mut paid = PaidRounds::new();
    if !groups.is_empty() {
        for (key, _) in store.load(&groups).await? {
            paid.entry(key.group.owner).or_default().push(key.name);
        }
    }
    Ok(Reading { manifest, paid, revision: stored.revision })
}

/// Stores what `revise` makes of the manifest, and returns that or its refusal. If another process
/// writes in between, it starts over.
///
/// # Errors
/// The store failed. Calling again is safe.
pub async fn update<M: Serialize + DeserializeOwned + Default + PartialEq, E>(
    store: &Store,
    zones: impl Fn(&M) -> Vec<String>,
    revise: impl Fn(&M, &PaidRounds) -> std::result::Result<M, E>,
) -> Result<std::result::Result<M, E>> {
    let mut may_be_written = false;
    loop {
        let Reading { manifest, paid, revision } = read(store, &zones).await?;
        let revised = match revise(&manifest, &paid) {
            Ok(revised) if revised != manifest => revised,
            unchanged => return Ok(unchanged),
        };
        let commit = Commit {
            reads: vec![(key(), revision)],
            writes: vec![Write { key: key(), value: encode(&revised), is_shared: false }],
            ..Commit::default()
        };
        match store.commit(&commit).await {
            Ok(Committed::Applied) => return Ok(Ok(revised)),
            Ok(_) => {}
            // The next reading tells whether it was written.
            Err(StoreError::InDoubt(_)) if !may_be_written => may_be_written = true,
            Err(error) => return Err(error),
        }
    }
}

/// Notes that `node` is part of the rollback called `name`, and says whether every live node is.
/// Call it until it says so.
///
/// # Errors
/// The store failed, or holds something unreadable.
pub async fn join_rollback(store: &Store, node: &Node, name: &str) -> Result<bool> {
    let key = value_key("rollbacks");
    let stored = store.read(std::slice::from_ref(&key)).await?.pop().unwrap_or_default();
    let unreadable = |fault| Damage::Rollbacks(Arc::new(fault));
    let mut rollbacks: Rollbacks = decode_or_default(&stored).map_err(unreadable)?;
    let id = |node: &Node| format!("{}/{}", node.name, node.incarnation);
    let members = store.directory(Some("")).await?.nodes;
    let live: Vec<_> = members.iter().map(|it| id(&it.node)).collect();

    rollbacks.nodes.retain(|it, _| live.contains(it));
    if rollbacks.nodes.insert(id(node), name.to_owned()).as_deref() != Some(name) {
        let commit = Commit {
            reads: vec![(key.clone(), stored.revision)],
            writes: vec![Write { key, value: encode(&rollbacks), is_shared: false }],
            ..Commit::default()
        };
        // After a conflict, the next call writes it again.
        store.commit(&commit).await?;
    }
    let has_joined = |node: &String| rollbacks.nodes.get(node).is_some_and(|it| it == name);
    Ok(live.contains(&id(node)) && live.iter().all(has_joined))
}
