/// What both back ends need to know.
#[derive(Clone, Debug)]
pub struct StoreOptions {
    /// Keeps this world's keys apart from those of others in the same store.
    pub prefix: String,
    /// How many entries the feed keeps. The oldest make room for new ones.
    pub feed_capacity: u64,
}

impl StoreOptions {
    /// The default `feed_capacity`.
    pub const FEED_CAPACITY: u64 = 100_000;

    /// The default options under `prefix`.
    pub fn new(prefix: impl Into<String>) -> Self {
        Self { prefix: prefix.into(), feed_capacity: Self::FEED_CAPACITY }
    }

    /// `zoned:PREFIX:PART:…`. No two lists of parts give the same key, whatever they contain.
    /// `key` in `prelude.lua` does the same.
    pub(crate) fn key(&self, parts: &[&str]) -> String {
        let mut key = String::from("zoned");
        for part in std::iter::once(&self.prefix.as_str()).chain(parts) {
            key.push(':');
            key.push_str(&part.replace('%', "%25").replace(':', "%3A"));
        }
        key
    }
}

/// The prefix and parts that [`StoreOptions::key`] made `key` of.
pub(crate) fn parts_of(key: &str) -> Vec<String> {
    key.split(':').skip(1).map(|part| part.replace("%3A", ":").replace("%25", "%")).collect()
}

/// The prefixes that have a `format` among `keys`, in order.
pub(crate) fn worlds_among(keys: &[String]) -> Vec<String> {
    let worlds = keys.iter().filter_map(|key| match <[_; 2]>::try_from(parts_of(key)) {
        Ok([prefix, kind]) if kind == "format" => Some(prefix),
        _ => None,
    });
    worlds.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
