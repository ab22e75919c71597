//! What each player was granted and paid, kept in cells with the commits that did it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::value::{decode, encode};
use crate::{CellKey, Commit, Result, Shelf, Store, StoreError, Write};

/// How many changes to a character its history covers.
pub(crate) const CAPACITY: u64 = 256;

/// The kind of a shelf that is a ring, with one cell for each revision of the character.
pub(crate) const HISTORY_SHELVES: &str = "history";

/// The kind of a shelf with one cell for each ticket that has been honoured.
pub(crate) const TICKET_SHELVES: &str = "granted";

/// The entries of one commit.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Change<T> {
    /// The revision that it gave the character.
    pub revision: u64,
    /// In order.
    pub entries: Vec<T>,
}

/// Adds `entries` to the history of the character that `commit` changes, if there are any and it
/// does.
pub fn note<T: Serialize>(commit: &mut Commit, entries: Vec<T>) {
    if let Some(character) =
        commit.character.as_ref().filter(|it| it.value.is_some() && !entries.is_empty())
    {
        let revision = character.revision + 1;
        let key = CellKey {
            shelf: shelf(HISTORY_SHELVES, &character.player),
            name: (revision % CAPACITY).to_string(),
        };
        commit.writes.push(Write {
            key,
            value: encode(&Change { revision, entries }),
            is_shared: false,
        });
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
    store: &dyn Store,
    player: &str,
    ticket: &str,
) -> Result<Option<T>> {
    let cell = store.read(&[ticket_key(player, ticket)]).await?.pop().filter(|it| it.revision > 0);
    cell.map(|it| readable(player, &it.value)).transpose()
}

/// A player's history, newest first.
///
/// # Errors
/// The store failed, or holds something unreadable.
pub async fn of<T: DeserializeOwned>(store: &dyn Store, player: &str) -> Result<Vec<Change<T>>> {
    let cells = store.load(&[shelf(HISTORY_SHELVES, player)]).await?;
    let mut changes: Vec<Change<T>> =
        cells.iter().map(|(_, it)| readable(player, &it.value)).collect::<Result<_>>()?;
    changes.sort_by_key(|it| std::cmp::Reverse(it.revision));
    // A change without entries leaves its cell as it was. What lingers there may lie beyond a gap.
    let newest = changes.first().map_or(0, |it| it.revision);
    changes.retain(|it| newest - it.revision < CAPACITY);
    Ok(changes)
}

fn readable<T: DeserializeOwned>(player: &str, bytes: &[u8]) -> Result<T> {
    decode(bytes)
        .map_err(|fault| StoreError::Unavailable(format!("the history of {player:?} {fault}")))
}

fn ticket_key(player: &str, ticket: &str) -> CellKey {
    CellKey { shelf: shelf(TICKET_SHELVES, player), name: ticket.into() }
}

fn shelf(kind: &str, player: &str) -> Shelf {
    Shelf { kind: kind.into(), owner: player.into(), map: String::new() }
}
