//! The Redis keys of a world: `zoned:PREFIX:{TAG}:NAME`, with one hash tag for each partition.

use std::sync::LazyLock;

use crate::StoreOptions;
use crate::backend::{Key, Partition};
use crate::rules::keys::join;

/// A hash slot of Redis Cluster.
pub(super) type Slot = u16;

pub(super) const SLOTS: usize = 16_384;

/// How many partitions a world has on a cluster. It is part of the stored format.
pub(super) const CLUSTER_PARTITIONS: Partition = 256;

/// For each partition, the lowest number whose slot lies in its share of the slots. So primaries
/// that have equal ranges of slots have equal shares of the world.
static TAGS: LazyLock<Vec<(u32, Slot)>> = LazyLock::new(|| {
    let mut tags = vec![None; CLUSTER_PARTITIONS.into()];
    let share = SLOTS / tags.len();
    for tag in 0.. {
        let slot = slot_of(&tag.to_string());
        tags[usize::from(slot) / share].get_or_insert((tag, slot));
        if tags.iter().all(Option::is_some) {
            break;
        }
    }
    tags.into_iter().flatten().collect()
});

/// Names the keys of one world.
#[derive(Clone)]
pub(super) struct Layout {
    pub(super) world: StoreOptions,
    /// What each partition's keys start with.
    starts: Vec<String>,
}

impl Layout {
    pub(super) fn new(world: &StoreOptions, is_cluster: bool) -> Self {
        let root = join(&["zoned", &world.prefix]);
        let start = |tag: u32| format!("{root}:{{{tag}}}:");
        let starts = if is_cluster {
            TAGS.iter().map(|(tag, _)| start(*tag)).collect()
        } else {
            vec![start(0)]
        };
        Self { world: world.clone(), starts }
    }

    pub(super) fn partitions(&self) -> std::ops::Range<Partition> {
        0..self.starts.len() as Partition
    }

    pub(super) fn is_cluster(&self) -> bool {
        self.starts.len() > 1
    }

    pub(super) fn slot(&self, partition: Partition) -> Slot {
        if self.is_cluster() { TAGS[usize::from(partition)].1 } else { 0 }
    }

    pub(super) fn key(&self, partition: Partition, name: &str) -> String {
        [&self.starts[usize::from(partition)], name].concat()
    }

    /// The table that has the partition's history. Its name is also the partition's channel.
    pub(super) fn header(&self, partition: Partition) -> String {
        self.key(partition, "header")
    }

    /// A key that never exists. While a slot moves, Redis refuses every script that names it, so
    /// none runs with only some of its partition at hand.
    pub(super) fn sentry(&self, partition: Partition) -> Option<String> {
        self.is_cluster().then(|| self.key(partition, "sentry"))
    }

    /// The table or log that a Redis key is, if it is one of this world's.
    pub(super) fn parse(&self, key: &str) -> Option<Key> {
        let (start, name) = key.split_at(key.find("}:")? + 2);
        let partition = self.starts.iter().position(|it| it == start)?;
        Some(Key::new(partition as Partition, name))
    }

    /// Patterns that match all of the world's keys, and those that lie beside its format key.
    pub(super) fn patterns(&self) -> Vec<String> {
        let beside_format = self.world.format_key().trim_end_matches("format").to_owned();
        let mut roots = vec![beside_format, join(&["zoned", &self.world.prefix, ""])];
        roots.dedup();
        let literal = |root: &String| String::from_iter(root.chars().flat_map(|it| ['\\', it]));
        roots.iter().map(|root| literal(root) + "*").collect()
    }
}

/// The slot of any key, by its hash tag if it has one.
pub(super) fn slot_of(key: &str) -> Slot {
    let tag = key.split_once('{').and_then(|(_, rest)| rest.split_once('}')).map(|(tag, _)| tag);
    let hashed = tag.filter(|it| !it.is_empty()).unwrap_or(key);
    crc16::State::<crc16::XMODEM>::calculate(hashed.as_bytes()) % SLOTS as Slot
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_opens_a_hash_tag() {
        assert_eq!([slot_of("123456789"), slot_of("a{123456789}{b}")], [12_739; 2]);
        let layout = Layout::new(&StoreOptions::new("{a}:b"), true);
        for partition in layout.partitions() {
            let key = layout.key(partition, &join(&["character", "{ann}"]));
            assert_eq!((slot_of(&key), slot_of(&key) / 64), (layout.slot(partition), partition));
            assert_eq!(layout.parse(&key), Some(Key::new(partition, "character:%7Bann%7D")));
        }
    }
}
