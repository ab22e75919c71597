//! The catalog's `loot_tables`.

use std::collections::BTreeMap;
use std::sync::Arc;

use zoned_ids::Name;
use zoned_objects::{LootEntry, LootTable};

use super::items::{self, Grant};
use crate::reader::{Ids, Table, Value};
use crate::unknown;

const MAX_ROLLS: u32 = 64;

pub(super) type LootTables = BTreeMap<Name, Arc<LootTable>>;

/// Broken tables are listed too, so that the grants that name them are not blamed.
pub(super) fn read(file: &Table<'_>) -> LootTables {
    let mut ids = Ids::default();
    let tables = file.each("loot_tables", |it| loot_table(it, &mut ids));
    tables.into_iter().map(|it| (it.id.clone(), Arc::new(it))).collect()
}

pub(super) fn find(id: &Value<'_>, tables: &LootTables) -> Option<Arc<LootTable>> {
    let name = id.text()?;
    let known = tables.keys().map(|it| &**it);
    tables.get(name).cloned().or_else(|| id.error(unknown("loot table", name, known)))
}

fn loot_table(value: &Value<'_>, ids: &mut Ids) -> Option<LootTable> {
    let mut table = value.table()?;
    let id = table.identify("loot table", ids);
    let rolls = table.read("rolls", |it| it.integer(1..=MAX_ROLLS)).unwrap_or(1);
    let entries = table.require("entries", entries).unwrap_or_default();
    Some(LootTable { id: id?, rolls, entries })
}

fn entries(value: &Value<'_>) -> Option<Vec<LootEntry>> {
    let listed = value.list()?;
    if listed.is_empty() {
        return value.expected("a list of at least one entry");
    }
    Some(listed.iter().filter_map(entry).collect())
}

fn entry(value: &Value<'_>) -> Option<LootEntry> {
    let table = value.table()?;
    let weight = table.read("weight", |it| it.integer(1..=u32::MAX)).unwrap_or(1);
    let granted = table.each("grants", |value| match items::grant(value)? {
        Grant::Items(items) => Some(items),
        Grant::Table(id) => {
            id.error("an entry grants counted and unique items, and cannot roll a loot table")
        }
    });
    let (grants, unique_grants) = items::split(granted);
    Some(LootEntry { weight, grants, unique_grants })
}
