//! A character's unique items, which are stored one by one so that a commit writes only its changes.

use zoned_ids::Revision;
use zoned_objects::{Character, Item};
use zoned_store::value::{decode, encode};
use zoned_store::{Store, ValueKey, Write, economy};

use super::error::{Loaded, ReadError};
use super::stored::Payment;

/// Reads the items of `player`. Read the character first: a commit that rests on its revision then
/// rests on these too.
pub(super) async fn load(store: &Store, player: &str) -> Loaded<Vec<Item>> {
    let values = store.load(&[economy::items(player)]).await?;
    Ok(values.iter().map(|(_, it)| decode(&it.value).map_err(ReadError::Item)).collect())
}

/// The writes that store what has become of the items of `player`.
pub(super) fn writes(player: &str, character: &Character) -> impl Iterator<Item = Write> {
    character.items.changes().map(|(id, item)| Write {
        key: ValueKey { group: economy::items(player), name: id.to_string() },
        value: item.map(encode).unwrap_or_default(),
        is_shared: false,
    })
}

/// The write that has the zone of `player` read their character again, which is now at `revision`.
pub(super) fn payment(player: &str, revision: Revision) -> Write {
    Write { key: economy::payment(player), value: encode(&Payment { revision }), is_shared: true }
}
