//! Conditions, costs, grants and timing, which transitions and presets write alike.

use zoned_ids::Name;
use zoned_objects::Effects;

use super::condition;
use super::items::{self, Grant};
use super::loot::{self, LootTables};
use crate::reader::{Table, Value};

/// Ten years, which keeps every deadline far from overflow.
pub(crate) const MAX_DELAY_MS: u64 = 10 * 365 * 24 * 60 * 60 * 1000;

pub(super) fn read(table: &Table<'_>, loot_tables: &LootTables) -> Effects {
    let conditions = condition::read(table);
    let (costs, unique_costs) = items::split(table.each("costs", |it| items::held(it, None)));
    let mut granted = Vec::new();
    let mut tables = Vec::new();
    for grant in table.each("grants", items::grant) {
        match grant {
            Grant::Items(items) => granted.push(items),
            Grant::Table(id) => tables.extend(loot::find(&id, loot_tables)),
        }
    }
    let (grants, unique_grants) = items::split(granted);
    Effects {
        conditions,
        costs,
        grants,
        unique_costs,
        unique_grants,
        tables,
        new_items: Vec::new(),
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
