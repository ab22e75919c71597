use std::path::Path;

use super::{PASSWORD, Redis, eventually, free_address, until_replicated};

const SLOTS: usize = 16_384;
const SHARDS: usize = 3;

/// A Redis Cluster of three primaries.
pub(crate) struct Shards(pub(crate) Vec<Shard>);

pub(crate) struct Shard {
    pub(crate) primary: Redis,
    pub(crate) replicas: Vec<Redis>,
}

/// A slot that has begun to move from one shard to another.
pub(crate) struct Move {
    slot: String,
    from: usize,
    to: usize,
}

async fn id_of(server: &Redis) -> String {
    server.query(&["CLUSTER", "MYID"]).await.unwrap()
}

async fn nodes_of(server: &Redis) -> String {
    server.query(&["CLUSTER", "NODES"]).await.unwrap_or_default()
}

async fn is_primary(server: &Redis) -> bool {
    nodes_of(server)
        .await
        .lines()
        .any(|it| it.contains("myself,master") && it.split(' ').count() > 8)
}

impl Shards {
    /// Each primary has this many replicas.
    pub(crate) async fn start(replicas: usize) -> Self {
        Self::start_with(replicas, |_| Vec::new()).await
    }

    /// `prepare` is as for [`Redis::start_with`], and is called for each server.
    pub(crate) async fn start_with(
        replicas: usize,
        mut prepare: impl FnMut(&Path) -> Vec<String>,
    ) -> Self {
        let mut servers = Vec::new();
        for _ in 0..SHARDS * (1 + replicas) {
            let bus = free_address().split_once(':').unwrap().1.to_owned();
            let settings = format!(
                "--cluster-enabled yes --cluster-port {bus} --cluster-node-timeout 2000 \
                 --cluster-require-full-coverage no --cluster-replica-validity-factor 0 \
                 --cluster-allow-replica-migration no --masterauth {PASSWORD}"
            );
            let settings = Vec::from_iter(settings.split(' ').map(String::from));
            servers.push((Redis::start_with(|it| [prepare(it), settings].concat()).await, bus));
        }
        for (index, (server, _)) in servers.iter().enumerate() {
            let epoch = (index + 1).to_string();
            server.query::<()>(&["CLUSTER", "SET-CONFIG-EPOCH", &epoch]).await.unwrap();
            if index < SHARDS {
                let [first, last] = [index * SLOTS / SHARDS, (index + 1) * SLOTS / SHARDS - 1];
                let range = ["CLUSTER", "ADDSLOTSRANGE", &first.to_string(), &last.to_string()];
                server.query::<()>(&range).await.unwrap();
            }
            for (other, bus) in &servers[..index] {
                let (ip, port) = other.address.split_once(':').unwrap();
                server.query::<()>(&["CLUSTER", "MEET", ip, port, bus]).await.unwrap();
            }
        }

        let mut servers = servers.into_iter().map(|(server, _)| server);
        let primaries = servers.by_ref().take(SHARDS);
        let mut shards =
            Vec::from_iter(primaries.map(|primary| Shard { primary, replicas: Vec::new() }));
        for (index, replica) in servers.enumerate() {
            let shard = &mut shards[index % SHARDS];
            let follow = ["CLUSTER", "REPLICATE", &id_of(&shard.primary).await];
            eventually(async || replica.query::<()>(&follow).await, Result::is_ok).await.unwrap();
            shard.replicas.push(replica);
        }
        let mut shards = Self(shards);
        shards.settle().await;
        shards
    }

    pub(crate) fn servers(&self) -> impl Iterator<Item = &Redis> {
        self.0.iter().flat_map(|it| std::iter::once(&it.primary).chain(&it.replicas))
    }

    /// It lists every server.
    pub(crate) fn url(&self) -> String {
        Redis::url_at(&Vec::from_iter(self.servers().map(|it| &*it.address)).join(","))
    }

    /// The shard that has a key which matches `pattern`.
    pub(crate) async fn holder_of(&self, pattern: &str) -> Option<usize> {
        for (index, shard) in self.0.iter().enumerate() {
            let keys: Vec<String> = shard.primary.query(&["KEYS", pattern]).await.unwrap();
            if !keys.is_empty() {
                return Some(index);
            }
        }
        None
    }

    /// Waits until every server runs, knows every other's role, and has all that its primary has.
    pub(crate) async fn settle(&mut self) {
        let count = self.servers().count();
        let is_settled = async || {
            let mut is_settled = true;
            for shard in &mut self.0 {
                shard.follow_promotion().await;
            }
            let mut roles = Vec::new();
            for Shard { primary, replicas } in &self.0 {
                is_settled &= is_primary(primary).await;
                roles.push((id_of(primary).await, replicas.len()));
            }
            for server in self.servers() {
                let (nodes, info) =
                    (nodes_of(server).await, server.query(&["CLUSTER", "INFO"]).await);
                let follow = |id| nodes.matches(&format!("slave {id}")).count();
                is_settled &= nodes.matches(" connected").count() == count
                    && !["fail", "handshake"].iter().any(|it| nodes.contains(it))
                    && roles.iter().all(|(id, replicas)| follow(id) == *replicas)
                    && info.is_ok_and(|it: String| it.contains("cluster_state:ok"));
            }
            is_settled
        };
        eventually(is_settled, |it| *it).await;
        for Shard { primary, replicas } in &self.0 {
            until_replicated(primary, replicas.len()).await;
        }
    }

    /// Begins to move the slots of these keys, which `from` has, and moves one key of each.
    pub(crate) async fn begin_moves(&self, keys: &[String], from: usize, to: usize) -> Vec<Move> {
        let (source, target) = (&self.0[from].primary, &self.0[to].primary);
        let mut moves = Vec::new();
        for key in keys {
            let slot = source.query::<u16>(&["CLUSTER", "KEYSLOT", key]).await.unwrap().to_string();
            let importing = ["CLUSTER", "SETSLOT", &slot, "IMPORTING", &id_of(source).await];
            target.query::<()>(&importing).await.unwrap();
            let migrating = ["CLUSTER", "SETSLOT", &slot, "MIGRATING", &id_of(target).await];
            source.query::<()>(&migrating).await.unwrap();
            moves.push(Move { slot, from, to });
            self.move_keys(&moves[moves.len() - 1], "1").await;
        }
        moves
    }

    pub(crate) async fn finish_moves(&self, moves: Vec<Move>) {
        for it in moves {
            while self.move_keys(&it, "100").await {}
            let owner = id_of(&self.0[it.to].primary).await;
            for shard in [it.to, it.from, SHARDS - it.to - it.from] {
                let assign = ["CLUSTER", "SETSLOT", &it.slot, "NODE", &owner];
                self.0[shard].primary.query::<()>(&assign).await.unwrap();
            }
        }
    }

    /// Says whether there were any.
    async fn move_keys(&self, Move { slot, from, to }: &Move, most: &str) -> bool {
        let (source, target) = (&self.0[*from].primary, &self.0[*to].primary);
        let keys: Vec<String> =
            source.query(&["CLUSTER", "GETKEYSINSLOT", slot, most]).await.unwrap();
        let (ip, port) = target.address.split_once(':').unwrap();
        let mut migrate = vec!["MIGRATE", ip, port, "", "0", "30000", "AUTH", PASSWORD, "KEYS"];
        migrate.extend(keys.iter().map(String::as_str));
        !keys.is_empty() && source.query::<String>(&migrate).await.map(|_| true).unwrap()
    }
}

impl Shard {
    /// Waits for a promotion. Then `primary` is the new one, and the old one is returned.
    pub(crate) async fn until_promoted(&mut self) -> &mut Redis {
        let promoted = eventually(async || self.follow_promotion().await, Option::is_some).await;
        &mut self.replicas[promoted.unwrap()]
    }

    /// Swaps the primary with a replica that has taken over, and returns that one's place.
    async fn follow_promotion(&mut self) -> Option<usize> {
        for (index, replica) in self.replicas.iter_mut().enumerate() {
            if is_primary(replica).await {
                std::mem::swap(&mut self.primary, replica);
                return Some(index);
            }
        }
        None
    }
}
