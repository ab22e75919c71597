//! Where a game's unique items, containers and own records are stored.

use xxhash_rust::xxh3::xxh3_64;

use crate::kinds::{GLOBAL_GROUPS, INSTANCE_GROUPS, ITEM_GROUPS};
use crate::parties::membership_key;
use crate::{RecordGroup, ValueKey};

/// How many groups the `global` records of a game are spread over, and so how many partitions.
const GLOBAL_RECORD_GROUPS: u64 = 256;

/// The name of a [`payment`] in its group.
pub const PAYMENT: &str = "payment";

/// The group with a value for each unique item of `player`, named by its id.
pub fn items(player: &str) -> RecordGroup {
    RecordGroup { kind: ITEM_GROUPS.into(), owner: player.into(), map: String::new() }
}

/// The group with a value for each drop and container of `zone`, named by its id.
pub fn containers(zone: &str) -> RecordGroup {
    // No map's id starts with a space.
    RecordGroup { kind: INSTANCE_GROUPS.into(), owner: zone.into(), map: " containers".into() }
}

/// The game's record `name` of an owner, who is given as a kind of group and a name.
pub fn game_record((kind, owner): (&str, &str), name: &str) -> ValueKey {
    let map = match kind {
        GLOBAL_GROUPS => format!(" records {}", xxh3_64(name.as_bytes()) % GLOBAL_RECORD_GROUPS),
        _ => " records".into(),
    };
    ValueKey {
        group: RecordGroup { kind: kind.into(), owner: owner.into(), map },
        name: name.into(),
    }
}

/// The value that tells a player's zone that somebody else has written the character. It lies beside
/// the player's membership, which that zone watches anyway.
pub fn payment(player: &str) -> ValueKey {
    ValueKey { name: PAYMENT.into(), ..membership_key(player) }
}
