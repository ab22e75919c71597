//! The form of stored values: a JSON object whose `v` is its version.
//!
//! A field can be added without raising the version, since whatever is rewritten keeps the fields
//! that it does not know.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    v: u64,
    #[serde(flatten)]
    value: T,
}

/// The stored form of `value`.
///
/// # Panics
/// If `value` is not a struct or map.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(&Versioned { v: VERSION, value }).expect("stored values are JSON objects")
}

/// Reads a stored value. A cell that was never written gives the default.
///
/// # Errors
/// What is wrong, in words that follow the value's name.
pub fn decode_or_default<T: DeserializeOwned + Default>(cell: &crate::Cell) -> Result<T, String> {
    if cell.revision == 0 { Ok(T::default()) } else { decode(&cell.value) }
}

/// Reads a stored value.
///
/// # Errors
/// What is wrong, in words that follow the value's name.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let damaged = |error| format!("is damaged: {error}");
    match serde_json::from_slice::<Versioned<()>>(bytes).map_err(damaged)?.v {
        VERSION => Ok(serde_json::from_slice::<Versioned<T>>(bytes).map_err(damaged)?.value),
        other => {
            Err(format!("has version {other}, and this version of zoned reads only {VERSION}"))
        }
    }
}
