//! Conditions, costs, grants and timing, which transitions and presets write alike.

use zoned_objects::{Effects, Name, Stack};

use crate::condition;
use crate::reader::{Table, Value};

/// Ten years, which keeps every deadline far from overflow.
pub(crate) const MAX_DELAY_MS: u64 = 10 * 365 * 24 * 60 * 60 * 1000;

pub(crate) fn read(table: &Table<'_>) -> Effects {
    let stack = |value: &Value<'_>| stack(value, None);
    Effects {
        conditions: condition::read(table),
        costs: table.each("costs", stack),
        grants: table.each("grants", stack),
        set_flags: table.each("set_flags", Value::name),
        clear_flags: table.each("clear_flags", Value::name),
        sets_spawn: table.read("sets_spawn", Value::boolean).unwrap_or(false),
        shift_player: shift_player(table),
        shift_zone: table.read("shift_zone", Value::world_state).map(|(name, _)| name),
        event_ids: table.each("event_ids", Value::name),
        cooldown_ms: table
            .read("cooldown_ms", |it| it.integer(0..=MAX_DELAY_MS))
            .filter(|ms| *ms > 0),
        respawn_after_ms: table.read("respawn_after_ms", |it| it.integer(1..=MAX_DELAY_MS)),
    }
}

fn shift_player(table: &Table<'_>) -> Option<Vec<Name>> {
    let unshifts = table.read("unshift_player", Value::boolean).unwrap_or(false);
    let states = table.read("shift_player", |value| match value.world_states()? {
        _ if unshifts => value.error("\"shift_player\" cannot stand beside \"unshift_player\""),
        states => Some(states.into_iter().map(|(name, _)| name).collect()),
    });
    states.or(unshifts.then(Vec::new))
}

pub(crate) fn stack(value: &Value<'_>, default_quantity: Option<u32>) -> Option<Stack> {
    let table = value.table()?;
    let item_id = table.require("item_id", Value::name);
    let quantity = |value: &Value<'_>| value.integer(1..=u32::MAX);
    let quantity = match default_quantity {
        Some(default) => table.read("quantity", quantity).or(Some(default)),
        None => table.require("quantity", quantity),
    };
    Some(Stack { item_id: item_id?, quantity: quantity? })
}
