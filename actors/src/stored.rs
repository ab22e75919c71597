//! The zone's keys and values as the store holds them.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use zoned_objects::{Name, Owner, Record, Revision, Scope};
use zoned_store::parties::{Roster, membership_key};
use zoned_store::value::{decode, encode};
use zoned_store::{Cell, CellKey, Shelf, Write};
use zoned_zone::{Done, Fact, Key, Party, RecordKey, Topic, Value};

const RECEIPTS: &str = "receipts";

/// Where a player stands.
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

#[derive(Serialize, Deserialize)]
struct Instance {
    zone: Name,
}

pub(crate) fn position(at: Vec3) -> Vec<u8> {
    encode(&Position { at: at.into() })
}

pub(crate) fn shelf(topic: &Topic, map: &str) -> Shelf {
    let (kind, owner) = match topic {
        Topic::Membership(player) => return membership_key(player).shelf,
        Topic::Records(Owner::Player(name)) => ("player", &**name),
        Topic::Records(Owner::Party(name)) => ("party", &**name),
        Topic::Records(Owner::PartyOfOne(name)) => ("solo", &**name),
        Topic::Records(Owner::Instance(name)) => ("instance", &**name),
        Topic::Records(Owner::Global) => ("global", ""),
    };
    Shelf { kind: kind.to_owned(), owner: owner.to_owned(), map: map.to_owned() }
}

pub(crate) fn cell_key(key: &Key, map: &str) -> CellKey {
    let (shelf, name) = match key {
        Key::Membership(player) => return membership_key(player),
        Key::Record(RecordKey { owner, placement }) => {
            (shelf(&Topic::Records(owner.clone()), map), placement)
        }
        Key::Instance { party, prefix } => (shelf(&Topic::Records(party.clone()), ""), prefix),
        Key::Receipt { player, placement } => (
            Shelf { kind: RECEIPTS.into(), owner: player.to_string(), map: map.to_owned() },
            placement,
        ),
    };
    CellKey { shelf, name: name.to_string() }
}

/// The key of the cell `name` on the shelf of `topic`.
pub(crate) fn key_in(topic: &Topic, name: &str) -> Key {
    match topic {
        Topic::Records(owner) => {
            Key::Record(RecordKey { owner: owner.clone(), placement: name.into() })
        }
        Topic::Membership(player) => Key::Membership(player.clone()),
    }
}

pub(crate) fn write(key: &Key, value: &Value, map: &str) -> Option<Write> {
    let is_shared = matches!(key, Key::Record(it) if matches!(it.owner.scope(), Scope::PerParty | Scope::Global));
    let value = match value {
        Value::Record(record) => encode(record),
        Value::Receipt(receipt) => encode(receipt),
        Value::Instance(zone) => encode(&Instance { zone: zone.clone() }),
        // A party is written whole, by `zoned_store::parties`.
        Value::Membership(_) => return None,
    };
    Some(Write { key: cell_key(key, map), value, is_shared })
}

pub(crate) fn fact(key: Key, cell: &Cell) -> Result<Fact, String> {
    let revision = Revision(cell.revision);
    let value = match &key {
        _ if cell.revision == 0 => Err("has gone from the store".to_owned()),
        Key::Record(_) => decode(&cell.value).map(|mut record: Record| {
            record.revision = revision;
            Value::Record(record)
        }),
        Key::Receipt { .. } => decode(&cell.value).map(Value::Receipt),
        Key::Instance { .. } => decode(&cell.value).map(|it: Instance| Value::Instance(it.zone)),
        Key::Membership(_) => {
            decode(&cell.value).map(|Roster { party, members, .. }| {
                Value::Membership(party.map(|name| {
                    Party::new(name.into(), members.into_iter().map(Name::from).collect())
                }))
            })
        }
    };
    match value {
        Ok(value) => Ok(Fact { key, revision, value }),
        Err(fault) => Err(format!("the stored value of {key:?} {fault}")),
    }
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
