//! The faults, and the cluster that they befall: three nodes, two gateways and Redis.
//!
//! If Redis has replicas, a process's line leads to a Sentinel, which names the primary's own address.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use super::{replication, sharding, unfenced};
use crate::harness::{Fault, Fleet, Proxy, Redis, Sentinels, Server, free_address};

const NODES: [&str; 3] = ["a", "b", "c"];
const GATEWAYS: usize = 2;

/// Processes are numbered nodes first, and Redis comes last.
const REDIS: usize = NODES.len() + GATEWAYS;

/// A line is either closed, or left open with nothing getting through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Kill,
    Freeze,
    Terminate,
    CutFromRedis,
    StallRedis,
    CutFromGateways,
    StallGateways,
    RestartRedis,
    FlushScripts,
    PlannedFailover,
    KillPrimary,
    KillReplica,
    LagReplica,
    LagReplicasThenKillPrimary,
    MoveSlots,
    CloseConnections,
}

/// What Redis is, beside the fleet's own server.
pub(super) enum Setup {
    Alone,
    Sentinels(Sentinels),
    /// The fleet's own server is not used.
    Cluster(sharding::Cluster),
}

pub(super) struct Sky {
    pub(super) fleet: Fleet,
    pub(super) faults: BTreeMap<Kind, u64>,
    pub(super) setup: Setup,
    /// By process.
    to_redis: Vec<Proxy>,
    to_nodes: Vec<Proxy>,
    _unfenced: JoinSet<()>,
}

impl Sky {
    pub(super) async fn over(mut fleet: Fleet, setup: Setup, is_unfenced: bool) -> Self {
        let redis = match &setup {
            Setup::Sentinels(group) => group.sentinels[0].address.clone(),
            _ => fleet.redis.address.clone(),
        };
        let url_at = |line: &str| match &setup {
            Setup::Alone => Redis::url_at(line),
            Setup::Sentinels(_) => Sentinels::url_at(line),
            Setup::Cluster(cluster) => cluster.shards.url(),
        };
        let (redis, _unfenced) =
            if is_unfenced { unfenced::before(redis).await } else { (redis, JoinSet::new()) };
        let (mut to_redis, mut to_nodes) = (Vec::new(), Vec::new());
        for process in 0..REDIS {
            to_redis.push(Proxy::to(&redis).await);
            fleet.set("ZONED_REDIS", url_at(&to_redis[process].address));
            let Some(&name) = NODES.get(process) else {
                fleet.launch("", 1).await;
                continue;
            };
            let address = free_address();
            to_nodes.push(Proxy::to(&address).await);
            let mut node = fleet.node(name, &address);
            node.args(["--advertise", &to_nodes[process].address]);
            fleet.nodes.insert(name.into(), Server::start(node).await);
        }
        Self { fleet, faults: BTreeMap::new(), setup, to_redis, to_nodes, _unfenced }
    }

    pub(super) fn fault_count(&self) -> u64 {
        self.faults.values().sum()
    }

    /// Up to three faults that overlap, on different processes. Most last up to two and a half
    /// leases. A few outlast every timeout on a connection.
    pub(super) async fn round(&mut self, random: &mut Rng, at_most: u64) {
        let mut victims: Vec<_> = (0..=REDIS).collect();
        random.shuffle(&mut victims);
        victims.truncate(random.u64(1..=3).min(at_most) as usize);
        let mut cures = Vec::new();
        for victim in victims {
            let kind = self.choose(victim, random);
            let length_ms = if random.u32(..100) == 0 { 12_000 } else { random.u64(50..2500) };
            *self.faults.entry(kind).or_default() += 1;
            println!(
                "fault {}: {kind:?} on process {victim} for {length_ms} ms",
                self.fault_count()
            );
            self.strike(victim, kind, random).await;
            cures.push((length_ms, Instant::now(), victim, kind));
        }
        cures.sort_unstable();
        let mut restarts = Vec::new();
        let mut is_redis_struck = cures.iter().any(|it| it.2 == REDIS);
        for (length_ms, struck, victim, kind) in cures {
            sleep_until(struck + Duration::from_millis(length_ms)).await;
            restarts.extend(matches!(kind, Kind::Kill | Kind::Terminate).then_some(victim));
            self.cure(victim, kind).await;
            // A process that starts waits for Redis, whose own cure must not wait for that.
            is_redis_struck &= victim != REDIS;
            if !is_redis_struck {
                for victim in restarts.drain(..) {
                    self.server(victim).exit_status().await;
                    self.server(victim).restart().await;
                }
            }
        }
    }

    fn choose(&self, victim: usize, random: &mut Rng) -> Kind {
        let next = |kinds: &[Kind]| *kinds.iter().min_by_key(|kind| self.faults.get(kind)).unwrap();
        match &self.setup {
            Setup::Sentinels(_) if victim == REDIS => next(&replication::KINDS),
            Setup::Cluster(_) if victim == REDIS => next(&sharding::KINDS),
            // Processes reach a cluster's members directly, so those lines cannot be cut.
            Setup::Cluster(_) => std::iter::repeat_with(|| choose(victim, random))
                .find(|it| !matches!(it, Kind::CutFromRedis | Kind::StallRedis))
                .unwrap(),
            _ => choose(victim, random),
        }
    }

    async fn strike(&mut self, victim: usize, kind: Kind, random: &mut Rng) {
        match &mut self.setup {
            Setup::Sentinels(group) if victim == REDIS => {
                return replication::strike(group, &mut self.fleet.redis, kind).await;
            }
            Setup::Cluster(cluster) if victim == REDIS => {
                return cluster.strike(kind, random).await;
            }
            _ => {}
        }
        match kind {
            Kind::Kill => self.server(victim).kill().await,
            Kind::Freeze => self.server(victim).signal("STOP").await,
            Kind::Terminate => self.server(victim).signal("TERM").await,
            Kind::CutFromRedis => self.to_redis[victim].set(Fault::Cut),
            Kind::StallRedis => self.to_redis[victim].set(Fault::Stall),
            Kind::CutFromGateways => self.to_nodes[victim].set(Fault::Cut),
            Kind::StallGateways => self.to_nodes[victim].set(Fault::Stall),
            Kind::RestartRedis => self.fleet.redis.kill().await,
            Kind::FlushScripts => self.fleet.redis.query(&["SCRIPT", "FLUSH"]).await.unwrap(),
            _ => unreachable!("{kind:?} needs replicas"),
        }
    }

    async fn cure(&mut self, victim: usize, kind: Kind) {
        match &mut self.setup {
            Setup::Sentinels(group) if victim == REDIS => {
                return replication::cure(group, &mut self.fleet.redis, kind).await;
            }
            Setup::Cluster(cluster) if victim == REDIS => return cluster.cure(kind).await,
            _ => {}
        }
        match kind {
            Kind::Freeze => self.server(victim).signal("CONT").await,
            Kind::CutFromRedis | Kind::StallRedis => self.to_redis[victim].set(Fault::None),
            Kind::CutFromGateways | Kind::StallGateways => self.to_nodes[victim].set(Fault::None),
            Kind::RestartRedis => self.fleet.redis.restart().await,
            _ => {}
        }
    }

    fn server(&mut self, process: usize) -> &mut Server {
        match NODES.get(process) {
            Some(name) => self.fleet.server(name),
            None => &mut self.fleet.gateways[process - NODES.len()].server,
        }
    }
}

fn choose(victim: usize, random: &mut Rng) -> Kind {
    use Kind::*;
    let kinds: &[_] = match victim {
        REDIS => &[RestartRedis, RestartRedis, RestartRedis, FlushScripts],
        _ if victim >= NODES.len() => {
            &[Kill, Kill, Freeze, Freeze, Terminate, CutFromRedis, StallRedis]
        }
        _ => &[
            Kill,
            Kill,
            Freeze,
            Freeze,
            Terminate,
            CutFromRedis,
            StallRedis,
            CutFromGateways,
            StallGateways,
        ],
    };
    kinds[random.usize(..kinds.len())]
}
