//! What a server says of itself in `INFO`.

use std::collections::HashMap;

use redis::aio::MultiplexedConnection;

use super::dialer::address;

/// Why zoned cannot use a server, whatever its settings.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum Unfit {
    #[error("it is a Sentinel; try redis+sentinel://HOST:PORT/MASTER")]
    Sentinel,
    #[error("it is still loading its data")]
    Loading,
    #[error("it is a replica, and takes no writes")]
    Replica,
}

/// The fields of an answer to `INFO`.
pub(super) struct Report(HashMap<String, String>);

/// A replica that has had its first synchronisation and is connected.
pub(super) struct Online {
    pub(super) address: String,
    /// How far in the primary's stream of writes it has confirmed.
    pub(super) offset: u64,
}

impl Report {
    pub(super) async fn of(redis: &mut MultiplexedConnection) -> redis::RedisResult<Self> {
        Ok(Self::parse(&redis::cmd("INFO").query_async::<String>(redis).await?))
    }

    pub(super) fn parse(text: &str) -> Self {
        let fields = text.lines().filter_map(|line| line.split_once(':'));
        Self(fields.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
    }

    pub(super) fn unfitness(&self) -> Option<Unfit> {
        if self.is("redis_mode", "sentinel") || self.is("server_mode", "sentinel") {
            Some(Unfit::Sentinel)
        } else if self.is("loading", "1") {
            // Meanwhile it also says that it has no append-only file.
            Some(Unfit::Loading)
        } else {
            self.is("role", "slave").then_some(Unfit::Replica)
        }
    }

    pub(super) fn is_in_cluster(&self) -> bool {
        self.is("cluster_enabled", "1")
    }

    /// Valkey gives the version of Redis that it is compatible with.
    pub(super) fn major_version(&self) -> u64 {
        let version = self.get("redis_version").and_then(|it| it.split('.').next()?.parse().ok());
        version.unwrap_or(u64::MAX)
    }

    /// How much of its `maxmemory` the server uses, or 0 if it has none.
    pub(super) fn memory_percent(&self) -> u8 {
        let bytes = |name| self.get(name).and_then(|it| it.parse::<u64>().ok()).unwrap_or(0);
        let used = bytes("used_memory").saturating_sub(bytes("mem_not_counted_for_evict"));
        (used * 100).checked_div(bytes("maxmemory")).map_or(0, |it| it.min(100) as u8)
    }

    /// Changes when the server restarts.
    pub(super) fn run_id(&self) -> &str {
        self.get("run_id").unwrap_or_default()
    }

    /// Changes when the server restarts or is promoted.
    pub(super) fn identity(&self) -> String {
        format!("{}/{}", self.run_id(), self.get("master_replid").unwrap_or_default())
    }

    /// Whether the server has taken over another's stream of writes.
    pub(super) fn was_promoted(&self) -> bool {
        self.get("second_repl_offset").is_some_and(|it| it != "-1")
    }

    pub(super) fn online_replicas(&self) -> Vec<Online> {
        let lines = (0..).map_while(|index| self.get(&format!("slave{index}")));
        let online = |line: &str| {
            let field = |name| line.split(',').find_map(|it| it.strip_prefix(name));
            let replica = Online {
                address: address(field("ip=")?, field("port=")?),
                offset: field("offset=")?.parse().ok()?,
            };
            (field("state=")? == "online").then_some(replica)
        };
        lines.filter_map(online).collect()
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub(super) fn is(&self, name: &str, value: &str) -> bool {
        self.get(name) == Some(value)
    }
}
