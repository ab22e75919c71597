/// The version of the layout of keys and tables. A store that records another is refused.
pub(crate) const FORMAT_VERSION: u64 = 2;

/// Which world of a store is meant, and how much of its past is kept.
#[derive(Clone, Debug)]
pub struct StoreOptions {
    /// Keeps this world's keys apart from those of others in the same store.
    pub prefix: String,
    /// About how many entries the feed keeps. The oldest make room for new ones.
    pub feed_capacity: u64,
    /// About how many changes the players' histories keep between them.
    pub history_capacity: u64,
}

impl StoreOptions {
    /// The `feed_capacity` that nodes have by default.
    pub const FEED_CAPACITY: u64 = 100_000;

    /// The `history_capacity` that nodes have by default.
    pub const HISTORY_CAPACITY: u64 = 250_000;

    /// The options of a process that drops nothing. Only nodes are told how much to keep.
    pub fn new(prefix: impl Into<String>) -> Self {
        Self { prefix: prefix.into(), feed_capacity: u64::MAX, history_capacity: u64::MAX }
    }

    /// The name of the Redis key or redb table that holds the world's format. It is the same in
    /// every format, so that any version of zoned finds the world and knows whether it can read it.
    pub(crate) fn format_key(&self) -> String {
        format!("zoned:{}:format", self.prefix.replace('%', "%25").replace(':', "%3A"))
    }
}

/// The prefixes whose format keys are among `keys`, in order.
pub(crate) fn worlds_among(keys: &[String]) -> Vec<String> {
    let worlds = keys.iter().filter_map(|key| {
        let prefix = key.strip_prefix("zoned:")?.strip_suffix(":format")?;
        (!prefix.contains(':')).then(|| prefix.replace("%3A", ":").replace("%25", "%"))
    });
    worlds.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
