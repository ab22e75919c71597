//! The condition language.

use std::cell::Cell;
use std::fmt::Display;
use std::ops::RangeInclusive;

use zoned_objects::{Condition, ObjectTest};

use super::items::{self, Items};
use crate::reader::{Document, Table, Value};

/// How deeply `all`, `any` and `not` may nest.
const MAX_DEPTH: usize = 8;

/// How many conditions one list may hold, nested ones included.
const MAX_TERMS: usize = 64;

/// The first problem that the reader found in a condition.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConditionError(String);

/// Reads one condition from JSON, as content writes it.
///
/// # Errors
/// The first thing that is wrong with it.
pub fn parse_condition(json: &str) -> Result<Condition, ConditionError> {
    let document = Document::parse("condition", json.as_bytes());
    let parsed = document.root().and_then(|root| condition(&root, 1, &Cell::new(0)));
    match document.take_problems().into_iter().next() {
        Some(problem) => Err(ConditionError(problem.message)),
        None => parsed.ok_or_else(|| ConditionError("not a condition".to_owned())),
    }
}

/// The list under `conditions`.
pub(crate) fn read(table: &Table<'_>) -> Vec<Condition> {
    let terms = Cell::new(0);
    table.each("conditions", |it| condition(it, 1, &terms))
}

fn condition(value: &Value<'_>, depth: usize, terms: &Cell<usize>) -> Option<Condition> {
    const KINDS: [&str; 11] = [
        "all",
        "any",
        "not",
        "has_item",
        "has_flag",
        "has_tag",
        "tagged",
        "world_state",
        "zone_state",
        "party_size",
        "object",
    ];
    terms.update(|terms| terms + 1);
    if depth > MAX_DEPTH {
        return value.error(format!("conditions nest more than {MAX_DEPTH} deep"));
    } else if terms.get() == MAX_TERMS + 1 {
        return value.error(format!("more than {MAX_TERMS} conditions in one list"));
    }
    let (kind, argument) = value.table()?.exactly_one(&KINDS)?;
    let inner = |value: &Value<'_>| condition(value, depth + 1, terms);
    let list = || Some(argument.list()?.iter().filter_map(inner).collect());
    Some(match KINDS[kind] {
        "all" => Condition::All(list()?),
        "any" => Condition::Any(list()?),
        "not" => Condition::Not(Box::new(inner(&argument)?)),
        "has_item" => match items::held(&argument, Some(1))? {
            Items::Counted(stack) => Condition::HasItem(stack),
            Items::Unique(uniques) => Condition::HasUniques(uniques),
        },
        "has_flag" => Condition::HasFlag(argument.name()?),
        "has_tag" => Condition::HasTag(argument.tag()?),
        "tagged" => {
            let table = argument.table()?;
            let (tag, counts) =
                (table.require("tag", Value::tag), range(&table, ["min", "max"], 0..=u32::MAX)?);
            // With no bound given, it asks whether there are any.
            let is_bare = !table.has("min") && !table.has("max");
            Condition::Tagged(tag?, if is_bare { 1..=u32::MAX } else { counts })
        }
        "world_state" => Condition::WorldState(argument.world_state()?.0),
        "zone_state" => Condition::ZoneState(argument.world_state()?.0),
        "party_size" => {
            Condition::PartySize(range(&argument.table()?, ["min", "max"], 1..=u32::MAX)?)
        }
        _ => {
            let table = argument.table()?;
            let [id, state] = ["id", "state"].map(|key| table.read(key, Value::name));
            let tag = table.read("tag", Value::tag);
            let values = range(&table, ["min_value", "max_value"], i32::MIN..=i32::MAX)?;
            Condition::Object(ObjectTest { id, state, values, tag })
        }
    })
}

/// The part of `whole` between two optional keys.
fn range<T>(
    table: &Table<'_>,
    keys: [&'static str; 2],
    whole: RangeInclusive<T>,
) -> Option<RangeInclusive<T>>
where
    T: TryFrom<i64> + PartialOrd + Display + Copy,
{
    let [min, max] = keys.map(|key| table.read(key, |it| it.integer(whole.clone())));
    let range = min.unwrap_or(*whole.start())..=max.unwrap_or(*whole.end());
    if range.is_empty() {
        table.whole().error(format!("{:?} is above {:?}", keys[0], keys[1]))
    } else {
        Some(range)
    }
}
