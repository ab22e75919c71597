//! Conditions, costs, grants and timing, which transitions and presets write alike.

use zoned_objects::{Condition, Effects, Stack};

use crate::reader::{Table, Value};

/// Ten years, which keeps every deadline far from overflow.
const MAX_DELAY_MS: u64 = 10 * 365 * 24 * 60 * 60 * 1000;

/// How deeply `all`, `any` and `not` may nest.
const MAX_CONDITION_DEPTH: usize = 8;

pub(crate) fn read(table: &Table<'_>) -> Effects {
    let stack = |value: &Value<'_>| stack(value, None);
    Effects {
        conditions: table.each("conditions", |it| condition(it, 1)),
        costs: table.each("costs", stack),
        grants: table.each("grants", stack),
        event_ids: table.each("event_ids", Value::name),
        cooldown_ms: table
            .read("cooldown_ms", |it| it.integer(0..=MAX_DELAY_MS))
            .filter(|ms| *ms > 0),
        respawn_after_ms: table.read("respawn_after_ms", |it| it.integer(1..=MAX_DELAY_MS)),
    }
}

fn stack(value: &Value<'_>, default_quantity: Option<u32>) -> Option<Stack> {
    let table = value.table()?;
    let item_id = table.require("item_id", Value::name);
    let quantity = |value: &Value<'_>| value.integer(1..=u32::MAX);
    let quantity = match default_quantity {
        Some(default) => table.read("quantity", quantity).or(Some(default)),
        None => table.require("quantity", quantity),
    };
    Some(Stack { item_id: item_id?, quantity: quantity? })
}

fn condition(value: &Value<'_>, depth: usize) -> Option<Condition> {
    const KINDS: [&str; 4] = ["all", "any", "not", "has_item"];
    if depth > MAX_CONDITION_DEPTH {
        return value.error(format!("conditions nest more than {MAX_CONDITION_DEPTH} deep"));
    }
    let (kind, argument) = value.table()?.exactly_one(&KINDS)?;
    let inner = |value: &Value<'_>| condition(value, depth + 1);
    let list = || Some(argument.list()?.iter().filter_map(inner).collect());
    Some(match KINDS[kind] {
        "all" => Condition::All(list()?),
        "any" => Condition::Any(list()?),
        "not" => Condition::Not(Box::new(inner(&argument)?)),
        _ => Condition::HasItem(stack(&argument, Some(1))?),
    })
}
