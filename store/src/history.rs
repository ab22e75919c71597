//! What each player was granted and paid, stored with the commits that did it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::kinds::TICKET_GROUPS;
use crate::rules::histories;
use crate::value::{decode, encode};
use crate::{CharacterWrite, Commit, Damage, RecordGroup, Result, Store, ValueKey, Write};

/// The entries of one commit.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Change<T> {
    /// The revision that it gave the character.
    pub revision: u64,
    /// In order.
    pub entries: Vec<T>,
}

/// Adds `entries` to the history of a character, if there are any and the commit changes it.
pub fn note<T: Serialize>(character: &mut CharacterWrite, entries: Vec<T>) {
    if character.value.is_some() && !entries.is_empty() {
        character.history = Some(encode(&Change { revision: character.revision + 1, entries }));
    }
}

/// Makes `commit` honour a ticket, and conflict if another has. `entry` says what for.
pub fn honour(commit: &mut Commit, player: &str, ticket: &str, entry: &impl Serialize) {
    let key = ticket_key(player, ticket);
    commit.reads.push((key.clone(), 0));
    commit.writes.push(Write { key, value: encode(entry), is_shared: false });
}

/// What a ticket was honoured for, if it has been.
///
/// # Errors
/// The store failed, or holds something unreadable.
pub async fn honoured<T: DeserializeOwned>(
    store: &Store,
    player: &str,
    ticket: &str,
) -> Result<Option<T>> {
    let stored =
        store.read(&[ticket_key(player, ticket)]).await?.pop().filter(|it| it.revision > 0);
    stored.map(|it| readable(player, &it.value)).transpose()
}

/// As much of a player's history as the world keeps, newest first.
///
/// # Errors
/// The store failed, or holds something unreadable.
pub async fn of<T: DeserializeOwned>(store: &Store, player: &str) -> Result<Vec<Change<T>>> {
    let changes = histories::of(&store.world, player).await?;
    let mut changes: Vec<Change<T>> =
        changes.iter().map(|(_, it)| readable(player, it)).collect::<Result<_>>()?;
    changes.sort_by_key(|it| std::cmp::Reverse(it.revision));
    Ok(changes)
}

fn readable<T: DeserializeOwned>(player: &str, bytes: &[u8]) -> Result<T> {
    decode(bytes).map_err(|fault| Damage::History(player.into(), fault.into()).into())
}

/// A ticket that is for no player has an empty name for one.
fn ticket_key(player: &str, ticket: &str) -> ValueKey {
    let group =
        RecordGroup { kind: TICKET_GROUPS.into(), owner: player.into(), map: String::new() };
    ValueKey { group, name: ticket.into() }
}
