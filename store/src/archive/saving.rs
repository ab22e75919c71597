//! Makes an archive of a world's copy in memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Archive, Bytes, Change, Character, FeedEntry, Item, VersionedValue, Zone};
use crate::backend::{Durability, Key, Memory};
use crate::rules::keys::{self, group_named};
use crate::rules::zones::{self, ZoneRow};
use crate::rules::{World, characters, feed, histories, parse, values};
use crate::{Damage, Result, Store, StoreOptions};

/// The kinds of table that only running processes need, that follow from the others, or that are
/// read with another.
const LEFT_OUT: &str = "header live hosted placements reservations listings states own groups \
                        instances holders issuers disbanded feed feed_state decisions";

impl Archive {
    /// `copy` has all that the world's partitions held at `at_ms`. Its unfinished transactions are
    /// finished or undone there.
    pub(crate) async fn of(copy: Arc<Memory>, prefix: &str, at_ms: u64) -> Result<Self> {
        let store = Store::new(copy.clone(), StoreOptions::new(prefix));
        let world = &store.world;
        world.coordinator.sweep(true).await?;
        feed::collect(world).await?;

        let mut items = Vec::new();
        for key in copy.keys() {
            add_items(world, &key, &mut items).await?;
        }
        let entries = feed::page(world, 0, usize::MAX).await?.entries.into_iter();
        items.extend(entries.map(|(id, it)| Item::Feed(FeedEntry { id, value: Bytes(it) })));
        drop_later_changes(&mut items);
        Ok(Self::new(prefix, at_ms, items))
    }
}

/// Refuses what it does not know, since a backup that silently lacks something is worse than none.
async fn add_items(world: &World, key: &Key, items: &mut Vec<Item>) -> Result<()> {
    let mut step = world.step(Durability::Advisory);
    let parts = keys::split(&key.name);
    match (&*Vec::from_iter(parts.iter().map(String::as_str)), group_named(&key.name)) {
        (["character", player], _) => {
            let Some((character, replies)) = characters::save(&mut step, player).await? else {
                return Err(Damage::Row(key.name.to_string()).into());
            };
            let characters::Character { head, value, position, state } = character;
            items.push(Item::Character(Character {
                player: (*player).into(),
                zone: head.zone,
                revision: head.revision,
                value: Bytes(value),
                position: position.map(Bytes),
                state: Bytes(state),
                login: head.login,
                last_request: head.last_request,
                replies: replies.into_iter().map(|it| (it.request_id, Bytes(it.value))).collect(),
            }));
        }
        (["zone", name], _) => {
            let row = step.tx.peek(key, zones::ROW).await?;
            let ZoneRow { epoch, holder } = parse(key, &row.unwrap_or_default())?;
            let state = Bytes(step.tx.peek(key, zones::STATE).await?.unwrap_or_default().into());
            let name = (*name).into();
            items.push(Item::Zone(Zone { name, epoch, holder, state, ..Zone::default() }));
        }
        (["history", _], _) => {
            for (_, entry) in histories::read_log(world, key).await? {
                let change =
                    |(player, value): (_, &[u8])| Change { player, value: Bytes(value.into()) };
                items.extend(histories::parse(&entry).map(change).map(Item::Change));
            }
        }
        (_, Some(group)) => {
            for (name, field) in step.tx.scan(key).await? {
                let crate::VersionedValue { revision, value } = values::decode(key, &field)?;
                let (kind, owner, map) =
                    (group.kind.clone(), group.owner.clone(), group.map.clone());
                let value =
                    VersionedValue { kind, owner, map, name, revision, value: Bytes(value) };
                items.push(Item::VersionedValue(value));
            }
        }
        ([kind, ..], _) if LEFT_OUT.split_whitespace().any(|it| it == *kind) => {}
        _ => {
            let world = world.options.prefix.clone();
            return Err(Damage::UnknownKey { world, key: key.name.to_string() }.into());
        }
    }
    Ok(())
}

/// Histories only grow, so they are copied after the export's moment. What came since is told by
/// the characters' revisions.
fn drop_later_changes(items: &mut Vec<Item>) {
    let revisions = BTreeMap::from_iter(items.iter().filter_map(|item| match item {
        Item::Character(it) => Some((it.player.clone(), it.revision)),
        _ => None,
    }));
    items.retain(|item| match item {
        Item::Change(it) => revisions.get(&it.player).is_some_and(|last| it.when().1 <= *last),
        _ => true,
    });
}
