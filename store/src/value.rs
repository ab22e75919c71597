//! The form of stored values: a JSON object whose `v` is its version.
//!
//! A field can be added without raising the version, since whatever is rewritten keeps the fields
//! that it does not know.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const VERSION: u64 = 1;

/// Why a stored value cannot be read. The message follows the value's name.
#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    /// It is not JSON of the expected shape.
    #[error("is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
    /// Another version of zoned wrote it.
    #[error("has version {0}, and this version of zoned reads only {VERSION}")]
    Version(u64),
}

/// The parser's errors cannot be compared, so their messages are.
impl PartialEq for DecodeError {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl Eq for DecodeError {}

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

/// Reads a stored value. A value that was never written gives the default.
///
/// # Errors
/// It is damaged, or of another version.
pub fn decode_or_default<T: DeserializeOwned + Default>(
    stored: &crate::VersionedValue,
) -> Result<T, DecodeError> {
    if stored.revision == 0 { Ok(T::default()) } else { decode(&stored.value) }
}

/// Reads a stored value.
///
/// # Errors
/// It is damaged, or of another version.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, DecodeError> {
    match serde_json::from_slice::<Versioned<()>>(bytes)?.v {
        VERSION => Ok(serde_json::from_slice::<Versioned<T>>(bytes)?.value),
        other => Err(DecodeError::Version(other)),
    }
}
