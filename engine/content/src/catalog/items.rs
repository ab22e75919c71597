//! Counted and unique items, as costs, grants and conditions write them.

use serde_json::Value as Json;
use zoned_objects::{MAX_ITEM_BYTES, MAX_ITEMS, Stack, Uniques};

use crate::reader::{Table, Value};

/// The most unique items that one grant makes.
const MAX_MADE: u32 = 64;

/// A number of one item.
pub(super) enum Items {
    Counted(Stack),
    Unique(Uniques),
}

/// One member of a `grants` list.
pub(super) enum Grant<'a> {
    Items(Items),
    /// Where the id of a loot table stands.
    Table(Value<'a>),
}

pub(super) fn grant<'a>(value: &Value<'a>) -> Option<Grant<'a>> {
    let table = value.table()?;
    Some(match form(&table, &["item_id", "unique", "table"])? {
        ("item_id", id) => Grant::Items(counted(&table, &id, None)?),
        ("unique", kind) => Grant::Items(unique(&table, &kind, MAX_MADE)?),
        (_, id) => Grant::Table(id),
    })
}

/// What a cost or a condition asks the player to have. `default_quantity` is for counted items.
pub(super) fn held(value: &Value<'_>, default_quantity: Option<u32>) -> Option<Items> {
    let table = value.table()?;
    match form(&table, &["item_id", "unique"])? {
        ("item_id", id) => counted(&table, &id, default_quantity),
        (_, kind) => unique(&table, &kind, MAX_ITEMS as u32),
    }
}

pub(super) fn split(items: Vec<Items>) -> (Vec<Stack>, Vec<Uniques>) {
    let mut stacks = Vec::new();
    let mut uniques = Vec::new();
    for item in items {
        match item {
            Items::Counted(it) => stacks.push(it),
            Items::Unique(it) => uniques.push(it),
        }
    }
    (stacks, uniques)
}

/// The one of `keys` that the table has, which decides what its other keys may be.
fn form<'a>(table: &Table<'a>, keys: &[&'static str]) -> Option<(&'static str, Value<'a>)> {
    let Some((index, value)) = table.exactly_one(keys) else {
        table.excuse(&["quantity", "data"]);
        return None;
    };
    Some((keys[index], value))
}

fn counted(table: &Table<'_>, id: &Value<'_>, default_quantity: Option<u32>) -> Option<Items> {
    let quantity = |value: &Value<'_>| value.integer(1..=u32::MAX);
    let quantity = match default_quantity {
        Some(default) => table.read("quantity", quantity).or(Some(default)),
        None => table.require("quantity", quantity),
    };
    Some(Items::Counted(Stack { item_id: id.name()?, quantity: quantity? }))
}

fn unique(table: &Table<'_>, kind: &Value<'_>, max_quantity: u32) -> Option<Items> {
    let data = table.read("data", data).unwrap_or_else(|| Json::Object(Default::default()));
    let quantity = table.read("quantity", |it| it.integer(1..=max_quantity)).unwrap_or(1);
    Some(Items::Unique(Uniques { kind: kind.name()?, data, quantity }))
}

fn data(value: &Value<'_>) -> Option<Json> {
    let data = value.json()?;
    if !data.is_object() {
        return value.expected("a table of keys and values");
    }
    let bytes = data.to_string().len();
    if bytes > MAX_ITEM_BYTES {
        return value.error(format!(
            "\"data\" takes {bytes} bytes as JSON, and an item holds at most {MAX_ITEM_BYTES}"
        ));
    }
    Some(data)
}
