//! An answer for scripts, and the same for people.

use serde_json::{Value, json};
use time::OffsetDateTime;
use zoned_proto::v1::{ItemCount, Point};

use crate::commands::rounded;

pub(super) struct Answer {
    pub(super) text: String,
    pub(super) json: Value,
}

impl Answer {
    /// `columns` are the keys that people see.
    pub(super) fn list(columns: &[&str], rows: impl IntoIterator<Item = Value>) -> Self {
        let rows = Vec::from_iter(rows);
        Self { text: table(columns, &rows), json: rows.into() }
    }

    pub(super) fn one(columns: &[&str], json: Value) -> Self {
        Self { text: table(columns, std::slice::from_ref(&json)), json }
    }

    /// Adds a list under `key`, and below the text unless it is empty.
    pub(super) fn with(mut self, key: &str, list: Self) -> Self {
        if list.json != json!([]) {
            self.text = format!("{}\n\n{}", self.text, list.text);
        }
        self.json[key] = list.json;
        self
    }
}

pub(super) fn point(at: Option<Point>) -> Value {
    json!(at.map(|it| [it.x, it.y, it.z].map(rounded)))
}

/// A transition may list an item twice.
pub(super) fn items(items: &[ItemCount]) -> Value {
    items.iter().fold(json!({}), |mut counts, ItemCount { item_id, quantity }| {
        counts[item_id] = json!(counts[item_id].as_u64().unwrap_or(0) + quantity);
        counts
    })
}

/// JSON that the admin API has sent as text.
pub(super) fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_default()
}

/// Leaves out those of `keys` that have nothing to say.
pub(super) fn without_empty(mut object: Value, keys: &[&str]) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|key, value| {
            !keys.contains(&&**key) || !(cell(key, value).is_empty() || *value == false)
        });
    }
    object
}

fn table(columns: &[&str], rows: &[Value]) -> String {
    let header = columns
        .iter()
        .map(|key| key.strip_suffix("_ms").filter(|_| is_time(key)).unwrap_or(key).to_uppercase());
    let rows = rows.iter().map(|row| columns.iter().map(|key| cell(key, &row[key])).collect());
    let rows: Vec<Vec<_>> = std::iter::once(header.collect()).chain(rows).collect();
    let widths: Vec<_> = (0..columns.len())
        .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0))
        .collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<_> =
            row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn is_time(key: &str) -> bool {
    ["at_ms", "stamp_ms", "until_ms"].iter().any(|it| key.ends_with(it))
}

pub(super) fn cell(key: &str, value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::Null => String::new(),
        _ if ["data", "saved"].contains(&key) => value.to_string(),
        Value::Object(item) if item.get("kind").is_some_and(Value::is_string) => {
            format!("{} {}", cell("", &item["kind"]), cell("", &value["id"]))
        }
        Value::Bool(it) => if *it { "yes" } else { "no" }.into(),
        Value::Number(ms) if is_time(key) => {
            ms.as_i64().and_then(utc).unwrap_or_else(|| ms.to_string())
        }
        Value::Number(it) => it.to_string(),
        Value::String(it) => it.clone(),
        Value::Array(all) => joined(all.iter().map(|it| cell("", it)).collect()),
        Value::Object(counts) => {
            joined(counts.iter().map(|(item, count)| format!("{count} {item}")).collect())
        }
    }
}

fn utc(unix_ms: i64) -> Option<String> {
    let at = OffsetDateTime::from_unix_timestamp(unix_ms / 1000).ok()?;
    Some(format!("{}T{:02}:{:02}:{:02}Z", at.date(), at.hour(), at.minute(), at.second()))
}
