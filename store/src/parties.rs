//! Who is in which party, kept in cells with ordinary commits.
//!
//! Each member's own cell repeats the whole list. A zone that checks one player's membership in a
//! commit has thereby checked who else is in the party.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::value::{decode_or_default, encode};
use crate::{CellKey, Commit, Committed, Result, Shelf, Store, StoreError, Write};

/// The most players in one party.
pub const MAX_MEMBERS: usize = 64;

/// The kind of the shelf that says which party a player is in.
pub(crate) const MEMBER_SHELVES: &str = "member";

/// How often a change is worked out again after losing a race or an answer.
const MAX_ATTEMPTS: usize = 64;

/// A party as a player's cell, or the party's own, holds it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Roster {
    /// The party's name. A player in none has no name here, and no members.
    pub party: Option<String>,
    /// In order of name.
    pub members: BTreeSet<String>,
    #[serde(flatten)]
    unknown: serde_json::Map<String, serde_json::Value>,
}

/// The cell that says which party `player` is in. It has its shelf to itself.
pub fn membership_key(player: &str) -> CellKey {
    key(MEMBER_SHELVES, player)
}

fn party_key(party: &str) -> CellKey {
    key("roster", party)
}

fn key(kind: &str, owner: &str) -> CellKey {
    CellKey {
        shelf: Shelf { kind: kind.into(), owner: owner.into(), map: String::new() },
        name: "party".into(),
    }
}

/// Reads the party of `player`.
///
/// # Errors
/// The store failed, or holds something unreadable.
pub async fn of(store: &dyn Store, player: &str) -> Result<Roster> {
    let mut change = Change::default();
    change.read(store, [membership_key(player)]).await?;
    Ok(change.roster(&membership_key(player)).clone())
}

/// Makes `members` the whole of `party` in one step, taking them out of any other.
///
/// # Errors
/// The store failed, or holds something unreadable. Calling again is safe.
pub async fn set(store: &dyn Store, party: &str, members: &BTreeSet<String>) -> Result<()> {
    regroup(store, Some(party), members).await
}

/// Takes `player` out of their party, if they are in one.
///
/// # Errors
/// As for [`set`].
pub async fn leave(store: &dyn Store, player: &str) -> Result<()> {
    regroup(store, None, &[player.to_owned()].into()).await
}

async fn regroup(store: &dyn Store, party: Option<&str>, members: &BTreeSet<String>) -> Result<()> {
    let mut doubt = None;
    for _ in 0..MAX_ATTEMPTS {
        let attempt = async { store.commit(&Change::plan(store, party, members).await?).await };
        match attempt.await {
            Ok(Committed::Applied) => return Ok(()),
            Ok(_) => {}
            Err(error @ StoreError::InDoubt(_)) if doubt.is_none() => doubt = Some(error),
            Err(error) => return Err(doubt.unwrap_or(error)),
        }
    }
    Err(doubt.unwrap_or_else(|| StoreError::Unavailable("the party keeps changing".into())))
}

/// The cells that a change has read, each with its revision.
#[derive(Default)]
struct Change(BTreeMap<CellKey, (u64, Roster)>);

impl Change {
    async fn plan(
        store: &dyn Store,
        party: Option<&str>,
        members: &BTreeSet<String>,
    ) -> Result<Commit> {
        let mut change = Self::default();
        change.read(store, members.iter().map(|it| membership_key(it))).await?;
        let mut parties: BTreeSet<_> =
            change.0.values().filter_map(|(_, it)| it.party.clone()).collect();
        parties.extend(party.map(str::to_owned));
        change.read(store, parties.iter().map(|it| party_key(it))).await?;
        let affected: Vec<_> =
            parties.iter().flat_map(|it| change.roster(&party_key(it)).members.clone()).collect();
        change.read(store, affected.iter().map(|it| membership_key(it))).await?;

        let mut wanted: BTreeMap<_, _> =
            affected.iter().map(|it| (membership_key(it), (None, BTreeSet::new()))).collect();
        for name in parties {
            let list = if Some(&*name) == party {
                members.clone()
            } else {
                &change.roster(&party_key(&name)).members - members
            };
            for key in list.iter().map(|it| membership_key(it)).chain([party_key(&name)]) {
                wanted.insert(key, (Some(name.clone()), list.clone()));
            }
        }
        let writes = wanted.into_iter().filter_map(|(key, (party, members))| {
            let before = change.roster(&key);
            let after = Roster { party, members, unknown: before.unknown.clone() };
            (after != *before).then(|| Write { value: encode(&after), key, is_shared: true })
        });
        let reads = change.0.iter().map(|(key, (revision, _))| (key.clone(), *revision));
        Ok(Commit { reads: reads.collect(), writes: writes.collect(), ..Commit::default() })
    }

    async fn read(
        &mut self,
        store: &dyn Store,
        keys: impl IntoIterator<Item = CellKey>,
    ) -> Result<()> {
        let keys: Vec<_> = keys.into_iter().filter(|key| !self.0.contains_key(key)).collect();
        for (cell, key) in store.read(&keys).await?.into_iter().zip(keys) {
            let unreadable = |fault| {
                StoreError::Unavailable(format!("the party of {:?} {fault}", key.shelf.owner))
            };
            let roster = decode_or_default(&cell).map_err(unreadable)?;
            self.0.insert(key, (cell.revision, roster));
        }
        Ok(())
    }

    fn roster(&self, key: &CellKey) -> &Roster {
        &self.0[key].1
    }
}
