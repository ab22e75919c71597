//! Reads a world that a file holds in format 1, for its migration.

use prost::Message;
use redb::{Key, ReadableTable, Table, TableDefinition, Value, WriteTransaction};

use super::tables::failed;
use crate::archive::{self, Bytes, Item, Replies};
use crate::{Damage, Result, StoreOptions};

const TABLES: [&str; 5] = ["zones", "characters", "cells", "feed", "feed_run"];

type Text = &'static str;
type Slice = &'static [u8];

/// The fields that only running processes needed are left out of both rows.
#[derive(Message)]
struct ZoneRow {
    #[prost(uint64, tag = "1")]
    epoch: u64,
    #[prost(message, repeated, tag = "5")]
    replies: Vec<ReplyRow>,
    #[prost(bytes, tag = "9")]
    snapshot: Vec<u8>,
    #[prost(string, repeated, tag = "11")]
    holder: Vec<String>,
    #[prost(bytes, tag = "12")]
    state: Vec<u8>,
}

#[derive(Message)]
struct CharacterRow {
    #[prost(string, tag = "3")]
    zone: String,
    #[prost(string, tag = "4")]
    login: String,
    #[prost(uint32, tag = "5")]
    last_request: u32,
    #[prost(uint64, tag = "6")]
    revision: u64,
    #[prost(bytes, tag = "7")]
    value: Vec<u8>,
    #[prost(bytes, optional, tag = "8")]
    position: Option<Vec<u8>>,
    #[prost(message, repeated, tag = "9")]
    replies: Vec<ReplyRow>,
    #[prost(bytes, tag = "11")]
    state: Vec<u8>,
}

#[derive(Message)]
struct ReplyRow {
    #[prost(string, tag = "1")]
    request_id: String,
    #[prost(bytes, tag = "2")]
    value: Vec<u8>,
}

/// Deletes the world's tables. Returns what they held, and the highest id that its feed has used.
pub(super) fn take(file: &WriteTransaction, world: &StoreOptions) -> Result<(Vec<Item>, u64)> {
    let mut items = Vec::new();
    for (name, row) in rows::<ZoneRow>(file, world, "zones")? {
        items.push(Item::Zone(archive::Zone {
            name,
            epoch: row.epoch,
            holder: <[_; 2]>::try_from(row.holder).ok().map(Into::into),
            state: Bytes(row.state),
            snapshot: Bytes(row.snapshot),
            replies: replies(row.replies),
        }));
    }
    for (player, row) in rows::<CharacterRow>(file, world, "characters")? {
        items.push(Item::Character(archive::Character {
            player,
            zone: row.zone,
            revision: row.revision,
            value: Bytes(row.value),
            position: row.position.map(Bytes),
            state: Bytes(row.state),
            login: row.login,
            last_request: row.last_request,
            replies: replies(row.replies),
        }));
    }
    add_values(file, world, &mut items)?;
    for entry in open::<u64, Slice>(file, world, "feed")?.iter().map_err(failed)? {
        let (id, value) = entry.map_err(failed)?;
        let entry = archive::FeedEntry { id: id.value(), value: Bytes(value.value().into()) };
        items.push(Item::Feed(entry));
    }
    let run =
        open::<(), u64>(file, world, "feed_run")?.get(()).map_err(failed)?.map(|it| it.value());

    for table in TABLES {
        let name = table_name(world, table);
        file.delete_table(TableDefinition::<(), ()>::new(&name)).map_err(failed)?;
    }
    Ok((items.into_iter().flat_map(archive::format1::upgrade).collect(), run.unwrap_or(0)))
}

fn add_values(file: &WriteTransaction, world: &StoreOptions, items: &mut Vec<Item>) -> Result<()> {
    let cells = open::<(Text, Text, Text, Text), (u64, Slice)>(file, world, "cells")?;
    for entry in cells.iter().map_err(failed)? {
        let (key, value) = entry.map_err(failed)?;
        let [kind, owner, map, name] = <[_; 4]>::from(key.value()).map(String::from);
        let (revision, value) = (value.value().0, Bytes(value.value().1.into()));
        let value = archive::VersionedValue { kind, owner, map, name, revision, value };
        items.push(Item::VersionedValue(value));
    }
    Ok(())
}

fn rows<R: Message + Default>(
    file: &WriteTransaction,
    world: &StoreOptions,
    table: &str,
) -> Result<Vec<(String, R)>> {
    let rows = open::<Text, Slice>(file, world, table)?;
    let rows = rows.iter().map_err(failed)?.map(|entry| {
        let (key, row) = entry.map_err(failed)?;
        Ok((key.value().into(), R::decode(row.value()).map_err(|_| Damage::Row(table.into()))?))
    });
    rows.collect()
}

fn replies(rows: Vec<ReplyRow>) -> Replies {
    rows.into_iter().map(|row| (row.request_id, Bytes(row.value))).collect()
}

fn open<'t, K: Key + 'static, V: Value + 'static>(
    file: &'t WriteTransaction,
    world: &StoreOptions,
    table: &str,
) -> Result<Table<'t, K, V>> {
    file.open_table(TableDefinition::new(&table_name(world, table))).map_err(failed)
}

fn table_name(world: &StoreOptions, table: &str) -> String {
    format!("{}{table}", world.format_key().trim_end_matches("format"))
}
