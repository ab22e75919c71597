//! The name and the partition of every table and log.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::backend::{Key, Partition};
use crate::kinds::{CONTENT_GROUPS, GLOBAL_GROUPS};
use crate::{INSTANCE_GROUPS, PLAYER_GROUPS, RecordGroup};

/// How many logs the players' histories are spread over, so that finding one player's reads little.
pub(crate) const HISTORY_LOGS: u16 = 256;

/// How many logs the topics are spread over.
pub(crate) const TOPIC_LOGS: usize = 16;

/// How the names of the tables start that only running processes need.
pub(crate) const TRANSIENT: &str = "live:";

/// Whose a key is. All of one owner's keys lie in one partition.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner<'a> {
    Player(&'a str),
    Zone(&'a str),
    /// A party, or anything else that players share and that has a name.
    Party(&'a str),
    /// The `global` records of one map.
    Map(&'a str),
    /// The directory, the content's manifest and the feed.
    World,
}

impl<'a> Owner<'a> {
    pub(crate) fn of(group: &'a RecordGroup) -> Self {
        match &*group.kind {
            INSTANCE_GROUPS => Self::Zone(&group.owner),
            GLOBAL_GROUPS => Self::Map(&group.map),
            CONTENT_GROUPS => Self::World,
            kind if PLAYER_GROUPS.contains(&kind) => Self::Player(&group.owner),
            _ => Self::Party(&group.owner),
        }
    }
}

/// Makes the keys of a back end that has this many partitions.
#[derive(Clone, Copy)]
pub(crate) struct Keys(pub(crate) Partition);

impl Keys {
    /// A character: its head, value, position, game state and replies.
    pub(crate) fn character(self, player: &str) -> Key {
        self.key(Owner::Player(player), &["character", player])
    }

    /// The log that has the player's history, among others'.
    pub(crate) fn history(self, player: &str) -> Key {
        let number = hash(Owner::Player(player)) % u64::from(HISTORY_LOGS);
        self.key(Owner::Player(player), &["history", &number.to_string()])
    }

    /// The parties that the player has a receipt from.
    pub(crate) fn issuers(self, player: &str) -> Key {
        self.key(Owner::Player(player), &["issuers", player])
    }

    /// The players who have a receipt from the party.
    pub(crate) fn holders(self, party: &str) -> Key {
        self.key(Owner::Party(party), &["holders", party])
    }

    /// A zone: its row, fence, game state, snapshot and the number of its last checkpoint.
    pub(crate) fn zone(self, zone: &str) -> Key {
        self.key(Owner::Zone(zone), &["zone", zone])
    }

    pub(crate) fn reservations(self, zone: &str) -> Key {
        self.key(Owner::Zone(zone), &["reservations", zone])
    }

    /// The characters that the zone may write, each with its last checkpoint.
    pub(crate) fn listings(self, zone: &str) -> Key {
        self.key(Owner::Zone(zone), &["listings", zone])
    }

    /// The checkpointed game state of each of those.
    pub(crate) fn states(self, zone: &str) -> Key {
        self.key(Owner::Zone(zone), &["states", zone])
    }

    /// The zone's own commits that it may still send again.
    pub(crate) fn own_commits(self, zone: &str) -> Key {
        self.key(Owner::Zone(zone), &["own", zone])
    }

    /// The instances of a holder, given as its kind and name.
    pub(crate) fn instances(self, kind: &str, name: &str) -> Key {
        let owner = match kind {
            "solo" => Owner::Player(name),
            "copies" => Owner::Zone(name),
            _ => Owner::Party(name),
        };
        self.key(owner, &["instances", kind, name])
    }

    pub(crate) fn group(self, group: &RecordGroup) -> Key {
        self.key(Owner::of(group), &["values", &group.kind, &group.owner, &group.map])
    }

    /// The names of an owner's groups. Owners that are never deleted have no such table.
    pub(crate) fn groups_of(self, owner: Owner<'_>) -> Option<Key> {
        let (kind, name) = match owner {
            Owner::Player(name) => ("player", name),
            Owner::Zone(name) => ("zone", name),
            Owner::Party(name) => ("party", name),
            Owner::Map(_) | Owner::World => return None,
        };
        Some(self.key(owner, &["groups", kind, name]))
    }

    /// One of the logs that carry topics' messages. They are spread evenly over the partitions.
    pub(crate) fn topics(self, log: usize) -> Key {
        let partition = log * usize::from(self.0) / TOPIC_LOGS;
        Key::new(partition as Partition, format!("{TRANSIENT}topics:{log}"))
    }

    /// One of the world's own tables or logs.
    pub(crate) fn world(self, name: &str) -> Key {
        Key { partition: 0, name: name.into(), contention: contention(Owner::World) }
    }

    /// The log to which a commit that is about `owner` adds its feed entries. Among several
    /// partitions that is an outbox, from which they are collected.
    pub(crate) fn outbox_of(self, owner: Owner<'_>) -> Key {
        if self.0 == 1 { self.world("feed") } else { self.key(owner, &["outbox"]) }
    }

    fn key(self, owner: Owner<'_>, parts: &[&str]) -> Key {
        let partition = (hash(owner) % u64::from(self.0)) as Partition;
        Key { partition, name: join(parts).into(), contention: contention(owner) }
    }
}

fn hash(owner: Owner<'_>) -> u64 {
    match owner {
        Owner::Player(name) => xxh3_64_with_seed(name.as_bytes(), 1),
        Owner::Zone(name) => xxh3_64_with_seed(name.as_bytes(), 2),
        Owner::Party(name) => xxh3_64_with_seed(name.as_bytes(), 3),
        Owner::Map(name) => xxh3_64_with_seed(name.as_bytes(), 4),
        Owner::World => 0,
    }
}

fn contention(owner: Owner<'_>) -> u8 {
    match owner {
        Owner::Player(_) => 0,
        Owner::Party(_) => 1,
        Owner::Zone(_) => 2,
        Owner::Map(_) => 3,
        Owner::World => 4,
    }
}

/// The characters that would join two parts or open a hash tag, each with what stands for it.
const ESCAPES: [(char, &str); 4] = [('%', "%25"), (':', "%3A"), ('{', "%7B"), ('}', "%7D")];

/// No two lists of parts give the same name, whatever they contain.
pub(crate) fn join(parts: &[&str]) -> String {
    let mut name = String::with_capacity(parts.iter().map(|it| it.len() + 1).sum());
    for part in parts {
        for character in part.chars() {
            match ESCAPES.iter().find(|(it, _)| *it == character) {
                Some((_, escape)) => name.push_str(escape),
                None => name.push(character),
            }
        }
        name.push(':');
    }
    name.pop();
    name
}

/// The parts that [`join`] made `name` of.
pub(crate) fn split(name: &str) -> Vec<String> {
    let unescape = |part: &str| {
        let escapes = ESCAPES.iter().rev();
        escapes.fold(part.to_owned(), |part, (it, escape)| part.replace(escape, &it.to_string()))
    };
    name.split(':').map(unescape).collect()
}

/// The group that the table of this name holds, if it holds one.
pub(crate) fn group_named(name: &str) -> Option<RecordGroup> {
    let [table, kind, owner, map] = split(name).try_into().ok()?;
    (table == "values").then_some(RecordGroup { kind, owner, map })
}

/// The zone that the table of this name is, if it is one.
pub(crate) fn zone_named(name: &str) -> Option<String> {
    let [table, zone] = split(name).try_into().ok()?;
    (table == "zone").then_some(zone)
}

/// Whether a table or log of this name shows that somebody has used the world. Gateways and nodes
/// write the others as soon as they start.
pub(crate) fn is_state(name: &str) -> bool {
    match group_named(name) {
        Some(group) => group.kind != CONTENT_GROUPS,
        None => !name.starts_with(TRANSIENT) && !["header", "feed_state"].contains(&name),
    }
}
