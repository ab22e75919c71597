//! The bounds on JSON that a game or its backend has zoned store.

use serde_json::Value;

/// The most lists and objects inside each other. serde_json writes any depth but reads only 127, and
/// the stored forms add a few.
pub const MAX_JSON_DEPTH: usize = 64;

/// Whether `value` takes at most `max_bytes` as text, and can be read back once it is stored.
pub fn json_fits(value: &Value, max_bytes: usize) -> bool {
    is_shallow(value, MAX_JSON_DEPTH) && value.to_string().len() <= max_bytes
}

fn is_shallow(value: &Value, levels: usize) -> bool {
    let fits = |inner| is_shallow(inner, levels - 1);
    match value {
        Value::Array(all) => levels > 0 && all.iter().all(fits),
        Value::Object(all) => levels > 0 && all.values().all(fits),
        _ => true,
    }
}
