//! Runs operations in this process, on any ordered map. `redis/lua/execute.lua` does the same in
//! Redis.

use std::ops::Range;

use bytes::Bytes;

use super::{
    Condition, Found, Key, Operation, Outcome, Read, TOKEN_BYTES, Verdict, Write, longest_log,
};
use crate::{Invalidation, Result};

/// The table that holds a partition's count, its clock and the bounds of its logs.
const HEADER: &str = "header";

/// One partition's tables, by name.
pub(crate) trait Tables {
    fn get(&self, table: &str, field: &str) -> Result<Option<Bytes>>;

    /// In order.
    fn fields(&self, table: &str) -> Result<Vec<(String, Bytes)>>;

    /// Without a value, it deletes the field.
    fn set(&mut self, table: &str, field: &str, value: Option<Bytes>) -> Result<()>;
}

/// Runs `operation`, and adds what it publishes to `published`.
pub(crate) fn execute(
    tables: &mut impl Tables,
    operation: &Operation,
    now_ms: u64,
    published: &mut Vec<Invalidation>,
) -> Result<Outcome> {
    let floor_ms = number(tables, HEADER, "clock")?;
    let mut outcome = Outcome {
        number: number(tables, HEADER, "count")?,
        now_ms,
        clock_ms: now_ms.max(floor_ms),
        ..Outcome::default()
    };
    for condition in &operation.conditions {
        if !holds(tables, condition, outcome.clock_ms)? {
            let is_lock = matches!(condition, Condition::Unlocked(..));
            outcome.verdict = if is_lock { Verdict::Locked } else { Verdict::Refused };
            return Ok(outcome);
        }
    }
    outcome.found = operation.reads.iter().map(|it| read(tables, it)).collect::<Result<_>>()?;

    if operation.is_counted() {
        outcome.number += 1;
        set_number(tables, HEADER, "count", outcome.number)?;
    }
    for condition in &operation.conditions {
        if let Condition::After(time_ms) = condition {
            set_number(tables, HEADER, "clock", floor_ms.max(*time_ms))?;
        }
    }
    for it in &operation.writes {
        write(tables, it, outcome.number, published)?;
    }
    Ok(outcome)
}

fn holds(tables: &impl Tables, condition: &Condition, clock_ms: u64) -> Result<bool> {
    Ok(match condition {
        Condition::Unlocked(key, tokens) => {
            !tables.fields(&key.name)?.iter().any(|(_, held)| contains_any(held, tokens))
        }
        Condition::Fields(key, fields) => {
            for (field, start) in fields {
                let is_as_expected = match tables.get(&key.name, field)? {
                    Some(value) => !start.is_empty() && value.starts_with(start),
                    None => start.is_empty(),
                };
                if !is_as_expected {
                    return Ok(false);
                }
            }
            true
        }
        Condition::Below(key, field, limit) => number(tables, &key.name, field)? < *limit,
        Condition::AtMostFields(key, most) => tables.fields(&key.name)?.len() as u64 <= *most,
        Condition::AtMostEntries(key, most) => {
            let kept = kept(tables, key)?;
            kept.end - kept.start <= *most
        }
        Condition::Before(time_ms) => clock_ms < *time_ms,
        Condition::After(time_ms) => clock_ms >= *time_ms,
    })
}

/// Whether a lock's value has any of `tokens` in it.
pub(crate) fn contains_any(held: &[u8], tokens: &[u8]) -> bool {
    tokens.chunks(TOKEN_BYTES).any(|token| held.windows(TOKEN_BYTES).any(|it| it == token))
}

fn read(tables: &impl Tables, read: &Read) -> Result<Found> {
    let mut found = Found::default();
    match read {
        Read::Fields(key, fields) => {
            for field in fields {
                found.fields.extend(tables.get(&key.name, field)?.map(|it| (field.clone(), it)));
            }
        }
        // Nobody else waits for this process's own memory or file, so one page has it all.
        Read::Page(key, _) => found.fields = tables.fields(&key.name)?,
        Read::Size(key) => found.size = tables.fields(&key.name)?.len() as u64,
        Read::Entries { key, from, limit } => {
            found.kept = kept(tables, key)?;
            for position in (found.kept.start.max(*from)..found.kept.end).take(*limit) {
                let entry = tables.get(&key.name, &position.to_string())?;
                found.entries.push((position, entry.unwrap_or_default()));
            }
        }
    }
    Ok(found)
}

fn write(
    tables: &mut impl Tables,
    write: &Write,
    operation_number: u64,
    published: &mut Vec<Invalidation>,
) -> Result<()> {
    match write {
        Write::Put(key, fields) | Write::Update(key, fields) => {
            for (field, value) in fields {
                if matches!(write, Write::Put(..)) || tables.get(&key.name, field)?.is_some() {
                    tables.set(&key.name, field, Some(value.clone()))?;
                }
            }
        }
        Write::PutNumbered(key, value) => {
            tables.set(&key.name, &operation_number.to_string(), Some(value.clone()))?;
        }
        Write::Delete(key, fields) => {
            fields.iter().try_for_each(|field| tables.set(&key.name, field, None))?;
        }
        Write::Clear(key) => {
            for (field, _) in tables.fields(&key.name)? {
                tables.set(&key.name, &field, None)?;
            }
        }
        Write::Add(key, field, amount) => {
            let sum = number(tables, &key.name, field)?.saturating_add_signed(*amount);
            set_number(tables, &key.name, field, sum)?;
        }
        Write::Append(key, entries, capacity) => {
            let mut kept = kept(tables, key)?;
            for entry in entries {
                tables.set(&key.name, &kept.end.to_string(), Some(entry.clone()))?;
                kept.end += 1;
            }
            set_number(tables, HEADER, &format!("end {}", key.name), kept.end)?;
            if kept.end - kept.start > longest_log(*capacity) {
                trim(tables, key, kept.end - capacity)?;
            }
        }
        Write::Rewrite(key, position, entry) => {
            if kept(tables, key)?.contains(position) {
                tables.set(&key.name, &position.to_string(), Some(entry.clone()))?;
            }
        }
        Write::Trim(key, position) => trim(tables, key, *position)?,
        Write::Publish(message) => published.push(Invalidation::parse(message)),
    }
    Ok(())
}

fn kept(tables: &impl Tables, log: &Key) -> Result<Range<u64>> {
    let start = number(tables, HEADER, &format!("start {}", log.name))?;
    Ok(start..start.max(number(tables, HEADER, &format!("end {}", log.name))?))
}

fn trim(tables: &mut impl Tables, log: &Key, position: u64) -> Result<()> {
    let kept = kept(tables, log)?;
    for dropped in kept.start..position.min(kept.end) {
        tables.set(&log.name, &dropped.to_string(), None)?;
    }
    set_number(tables, HEADER, &format!("start {}", log.name), kept.start.max(position))
}

fn number(tables: &impl Tables, table: &str, field: &str) -> Result<u64> {
    Ok(tables.get(table, field)?.map_or(0, |it| parse_number(&it)))
}

/// The number that [`Write::Add`] keeps in a field.
pub(crate) fn parse_number(value: &[u8]) -> u64 {
    str::from_utf8(value).ok().and_then(|it| it.trim_end().parse().ok()).unwrap_or(0)
}

fn set_number(tables: &mut impl Tables, table: &str, field: &str, number: u64) -> Result<()> {
    tables.set(table, field, (number > 0).then(|| number.to_string().into()))
}
