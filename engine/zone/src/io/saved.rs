use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::error::SceneError;

/// Rises when a node could misread another's. A field with a default needs no new version.
const VERSION: u32 = 1;

/// A game's own state, in the form that is stored: any value that serde can write as JSON.
///
/// It outlives the binary that wrote it, so give fields that you add a `#[serde(default)]`. Ids
/// such as [`PlayerId`](crate::PlayerId) mean nothing after a restart: save a player's name
/// instead.
///
/// ```
/// # use zoned_zone::Saved;
/// let saved = Saved::of(&("rat", 7));
/// assert_eq!(saved.read::<(String, u32)>().unwrap(), ("rat".into(), 7));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    /// In a field, so that a value which is written as `null` is still told from none.
    value: serde_json::Value,
}

impl Saved {
    /// A copy of `value`.
    ///
    /// # Panics
    /// If its type has no JSON form, as a map whose keys are tuples has none.
    pub fn of<T: Serialize + ?Sized>(value: &T) -> Self {
        let value = serde_json::to_value(value).unwrap_or_else(|error| {
            panic!("a {} cannot be saved: {error}", std::any::type_name::<T>())
        });
        Self { value }
    }

    /// Whether it is shallow enough to be read back from a journal or a character.
    pub(crate) fn is_storable(&self) -> bool {
        zoned_objects::json_fits(&self.value, usize::MAX)
    }

    /// The value again.
    ///
    /// # Errors
    /// What was saved does not fit `T`.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, SceneError> {
        T::deserialize(&self.value).map_err(|error| {
            let name = std::any::type_name::<T>();
            SceneError::Invalid(format!("what was saved is no {name}: {error}"))
        })
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    v: u32,
    state: T,
}

/// The stored form of a snapshot, or of a character's game state.
pub(crate) fn encode(state: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(&Versioned { v: VERSION, state }).expect("it has only text for keys")
}

/// Why a snapshot or saved game state cannot be read. The message follows its name.
#[derive(Debug, thiserror::Error)]
pub enum SnapshotError {
    /// It is not JSON of the expected shape.
    #[error("is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
    /// Another version of zoned wrote it.
    #[error("has version {0}, and this node reads only {VERSION}")]
    Version(u32),
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, SnapshotError> {
    match serde_json::from_slice::<Versioned<IgnoredAny>>(bytes)?.v {
        VERSION => Ok(serde_json::from_slice::<Versioned<T>>(bytes)?.state),
        other => Err(SnapshotError::Version(other)),
    }
}
