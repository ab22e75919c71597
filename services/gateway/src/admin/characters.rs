//! Reading characters from the store.

use tonic::Status;
use zoned_objects::{Character, Item};
use zoned_proto::v1::{ItemCount, UniqueItem};
use zoned_store::value::{self, decode_or_default};
use zoned_store::{Store, StoredCharacter, economy};

use super::status::{check, unavailable};

pub(super) async fn find(store: &Store, player: &str) -> Result<StoredCharacter, Status> {
    check("the player's name", player)?;
    let stored = store.character(player).await.map_err(unavailable)?;
    stored.ok_or_else(|| Status::not_found(format!("no player {player:?} has ever joined")))
}

pub(super) fn decode(stored: &StoredCharacter) -> Result<Character, Status> {
    decode_or_default(&stored.character)
        .map_err(|fault| Status::data_loss(format!("the stored character {fault}")))
}

pub(super) fn inventory(character: &Character) -> Vec<ItemCount> {
    let items = character.inventory.iter();
    items.map(|(id, quantity)| ItemCount { item_id: id.into(), quantity }).collect()
}

/// In order of id.
pub(super) async fn items(store: &Store, player: &str) -> Result<Vec<UniqueItem>, Status> {
    let mut items = Vec::new();
    for (key, stored) in store.load(&[economy::items(player)]).await.map_err(unavailable)? {
        let Item { kind, data, revision, .. } = value::decode(&stored.value).map_err(|fault| {
            Status::data_loss(format!("the stored item {:?} {fault}", key.name))
        })?;
        items.push(UniqueItem {
            id: key.name,
            kind: kind.to_string(),
            data: data.to_string(),
            revision,
        });
    }
    items.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(items)
}

/// What the game has saved for the player, as JSON.
pub(super) fn saved(stored: &StoredCharacter) -> Option<String> {
    let saved: serde_json::Value = serde_json::from_slice(&stored.state).ok()?;
    saved.pointer("/state/value").map(ToString::to_string)
}
