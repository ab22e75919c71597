//! The zone's values and keys as the store holds them.
//!
//! A value is a JSON object whose `v` is its version. A field can be added without raising it,
//! since records and characters write back the fields that they do not know.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zoned_objects::{Owner, Record, Revision};
use zoned_store::{Cell, CellKey, Shelf};
use zoned_zone::{Done, RecordKey};

const VALUE_VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    v: u64,
    #[serde(flatten)]
    value: T,
}

/// What a checkpoint saves of a player.
#[derive(Serialize, Deserialize)]
pub(crate) struct Position {
    pub(crate) at: [f32; 3],
}

/// What the store remembers of a request.
#[derive(Serialize, Deserialize)]
pub(crate) struct Reply {
    pub(crate) done: Done,
    /// The zone's epoch and commit number, by which a commit that is sent again knows its own reply.
    pub(crate) commit: [u64; 2],
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(&Versioned { v: VALUE_VERSION, value })
        .expect("stored values are JSON objects")
}

/// The error is in words that follow the name of the value.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let damaged = |error| format!("is damaged: {error}");
    match serde_json::from_slice::<Versioned<()>>(bytes).map_err(damaged)?.v {
        VALUE_VERSION => Ok(serde_json::from_slice::<Versioned<T>>(bytes).map_err(damaged)?.value),
        other => Err(format!(
            "has version {other}, and this version of zoned reads only {VALUE_VERSION}"
        )),
    }
}

pub(crate) fn shelf(owner: &Owner, map: &str) -> Shelf {
    let (kind, owner) = match owner {
        Owner::Player(name) => ("player", &**name),
        Owner::PartyOfOne(name) => ("solo", &**name),
        Owner::Instance(name) => ("instance", &**name),
        Owner::Global => ("global", ""),
    };
    Shelf { kind: kind.to_owned(), owner: owner.to_owned(), map: map.to_owned() }
}

pub(crate) fn cell_key(key: &RecordKey, map: &str) -> CellKey {
    CellKey { shelf: shelf(&key.owner, map), name: key.placement.to_string() }
}

/// Reads cells that were loaded from the shelves of `owners`.
pub(crate) fn records<'a>(
    cells: Vec<(CellKey, Cell)>,
    owners: impl Iterator<Item = &'a Owner> + Clone,
) -> Result<Vec<(RecordKey, Record)>, String> {
    let read = |(key, cell): (CellKey, Cell)| {
        let owner = owners.clone().find(|owner| shelf(owner, &key.shelf.map) == key.shelf)?.clone();
        Some(match decode::<Record>(&cell.value) {
            Ok(mut record) => {
                record.revision = Revision(cell.revision);
                Ok((RecordKey { owner, placement: key.name.into() }, record))
            }
            Err(_) if cell.revision == 0 => {
                Err(format!("the record of {:?} has gone from the store", key.name))
            }
            Err(fault) => Err(format!("the stored record of {:?} {fault}", key.name)),
        })
    };
    cells.into_iter().filter_map(read).collect()
}

#[cfg(test)]
mod tests {
    use zoned_objects::Character;

    use super::*;

    #[test]
    fn fields_from_a_later_version_are_written_back() {
        let record = br#"{"v":1,"state":"open","value":-3,"respawn_at_ms":9007199254740993,"glow":{"hue":[1]}}"#;
        assert_eq!(encode(&decode::<Record>(record).unwrap()), record);
        let character = br#"{"v":1,"inventory":{"gold":18446744073709551615},"title":"Dame"}"#;
        assert_eq!(encode(&decode::<Character>(character).unwrap()), character);
    }

    #[test]
    fn another_version_is_refused_by_name() {
        let error = decode::<Character>(br#"{"v":2,"bag":[]}"#).unwrap_err();
        assert_eq!(error, "has version 2, and this version of zoned reads only 1");
    }
}
