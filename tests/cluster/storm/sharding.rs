//! The faults of a Redis Cluster whose primaries have a replica each.

use fastrand::Rng;

use super::replication::PAUSE;
use super::weather::Kind;
use crate::harness::{Move, Shards};

/// How many partitions' slots one fault moves.
const SLOTS_MOVED: usize = 12;

/// They take turns, so that even a short run has the first few.
pub(super) const KINDS: [Kind; 9] = [
    Kind::KillPrimary,
    Kind::MoveSlots,
    Kind::PlannedFailover,
    Kind::LagReplicasThenKillPrimary,
    Kind::KillReplica,
    Kind::LagReplica,
    Kind::RestartRedis,
    Kind::CloseConnections,
    Kind::FlushScripts,
];

pub(super) struct Cluster {
    pub(super) shards: Shards,
    /// The shard that the current fault befalls.
    struck: usize,
    moves: Vec<Move>,
}

impl Cluster {
    pub(super) async fn start() -> Self {
        Self { shards: Shards::start(1).await, struck: 0, moves: Vec::new() }
    }

    pub(super) async fn strike(&mut self, kind: Kind, random: &mut Rng) {
        self.struck = random.usize(..self.shards.0.len());
        let shard = &mut self.shards.0[self.struck];
        match kind {
            Kind::KillPrimary | Kind::RestartRedis => shard.primary.kill().await,
            Kind::MoveSlots => self.begin_moves(random).await,
            Kind::PlannedFailover => {
                shard.replicas[0].query(&["CLUSTER", "FAILOVER"]).await.unwrap()
            }
            Kind::LagReplicasThenKillPrimary => shard.replicas[0].fall_behind().await,
            Kind::KillReplica => shard.replicas[0].kill().await,
            Kind::LagReplica => shard.replicas[0].query(&PAUSE).await.unwrap(),
            Kind::CloseConnections => {
                shard.primary.query(&["CLIENT", "KILL", "TYPE", "normal"]).await.unwrap()
            }
            Kind::FlushScripts => shard.primary.query(&["SCRIPT", "FLUSH"]).await.unwrap(),
            _ => unreachable!("{kind:?} does not befall a cluster"),
        }
    }

    /// Returns when every replica has caught up, since promoting one that has not is a real loss.
    pub(super) async fn cure(&mut self, kind: Kind) {
        let shard = &mut self.shards.0[self.struck];
        match kind {
            Kind::KillPrimary => shard.until_promoted().await.restart().await,
            Kind::MoveSlots => self.shards.finish_moves(std::mem::take(&mut self.moves)).await,
            Kind::PlannedFailover => _ = shard.until_promoted().await,
            Kind::LagReplicasThenKillPrimary => {
                shard.primary.kill().await;
                shard.replicas[0].catch_up().await;
                shard.until_promoted().await.restart().await;
            }
            Kind::KillReplica => shard.replicas[0].restart().await,
            Kind::LagReplica => shard.replicas[0].query(&["CLIENT", "UNPAUSE"]).await.unwrap(),
            Kind::RestartRedis => shard.primary.restart().await,
            _ => {}
        }
        self.shards.settle().await;
    }

    /// The busiest partitions move, with those of players, zones and the directory among them.
    async fn begin_moves(&mut self, random: &mut Rng) {
        let primary = &self.shards.0[self.struck].primary;
        let mut keys: Vec<String> = primary.query(&["KEYS", "*}:*"]).await.unwrap();
        keys.retain(|it| {
            [":character:", ":zone:", ":placements"].iter().any(|kind| it.contains(kind))
        });
        keys.sort();
        keys.dedup_by(|a, b| a.split('}').next() == b.split('}').next());
        random.shuffle(&mut keys);
        keys.truncate(SLOTS_MOVED);
        let to = (self.struck + random.usize(1..self.shards.0.len())) % self.shards.0.len();
        self.moves = self.shards.begin_moves(&keys, self.struck, to).await;
    }
}
