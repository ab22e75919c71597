//! Whether a server is fit for the job.

use redis::InfoDict;
use redis::aio::MultiplexedConnection;

use crate::random_id;

pub(super) const NO_CLUSTER: &str = "zoned does not support Redis Cluster, because a commit spans \
    many keys; use one primary, with replicas and Sentinel if you like";

/// What a server says of itself. Access rules may forbid the question.
pub(super) struct Report(Option<InfoDict>);

impl Report {
    pub(super) async fn of(redis: &mut MultiplexedConnection) -> Self {
        Self(redis::cmd("INFO").query_async(redis).await.ok())
    }

    /// Why zoned cannot run on the server.
    pub(super) fn unfitness(&self) -> Option<&'static str> {
        let is = |key, value| self.get(key).is_some_and(|it| it == value);
        if is("cluster_enabled", "1") {
            Some(NO_CLUSTER)
        } else if is("redis_mode", "sentinel") || is("server_mode", "sentinel") {
            Some("it is a Sentinel; try redis+sentinel://HOST:PORT/MASTER")
        } else {
            is("role", "slave").then_some("it is a replica, and takes no writes")
        }
    }

    /// Changes with a restart or a promotion. A server that does not say is new each time.
    pub(super) fn identity(&self) -> String {
        let said = self.get("run_id").zip(self.get("master_replid"));
        said.map_or_else(|| random_id().to_string(), |(run, history)| format!("{run}/{history}"))
    }

    /// The settings that break a guarantee, given the server's `appendfsync` if it told.
    pub(super) fn warnings(&self, appendfsync: Option<&str>) -> Vec<String> {
        let eviction = self.get("maxmemory_policy").filter(|it| it != "noeviction").map(|policy| {
            format!(
                "is set to evict keys (maxmemory-policy {policy}), \
                 which can drop inventories; set noeviction"
            )
        });
        let persistence = match (self.get("aof_enabled").as_deref(), appendfsync) {
            (Some("0"), _) => Some("does not persist each write (appendonly no)".to_owned()),
            (_, Some("always")) => None,
            (_, Some(other)) => Some(format!("does not persist each write (appendfsync {other})")),
            (_, None) => Some("does not say whether it persists each write".to_owned()),
        };
        let persistence = persistence.map(|fault| {
            format!(
                "{fault}, so its restart may lose loot; set appendonly yes and appendfsync always"
            )
        });
        eviction.into_iter().chain(persistence).collect()
    }

    fn get(&self, key: &str) -> Option<String> {
        self.0.as_ref()?.get(key)
    }
}
