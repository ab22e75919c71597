//! Finds the primary that has a slot, and keeps one connection to each primary.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::select_ok;
use parking_lot::Mutex;
use redis::{Cmd, FromRedisValue, RedisError};

use super::cluster::{SlotMap, endpoint};
use super::dialer::Dialer;
use super::layout::{SLOTS, Slot, slot_of};
use super::primary::{Dial, Primary, Timeouts, cannot_connect, connect_to};
use super::server::{Listed, Server};
use crate::{OptionsError, RedisOptions, Result, StoreError};

/// How many members are asked for the map of slots at once.
const MEMBERS_ASKED: usize = 4;

/// The map is asked for at most this often.
const MAP_INTERVAL: Duration = Duration::from_millis(100);

/// How long a call waits for a slot that is moving, and its pause between two tries.
pub(super) const MOVE_TIMEOUT: Duration = Duration::from_secs(2);
pub(super) const MOVE_PAUSE: Duration = Duration::from_millis(5);

pub(super) struct Router {
    options: RedisOptions,
    timeouts: Timeouts,
    topology: Topology,
}

enum Topology {
    Single(Arc<Shard>),
    Cluster(Box<Cluster>),
}

struct Cluster {
    dialer: Dialer,
    /// The members that the URL lists.
    seeds: Vec<String>,
    map: Mutex<Map>,
    /// When the map was last asked for.
    asked: tokio::sync::Mutex<Option<Instant>>,
}

struct Map {
    by_slot: Vec<Option<Arc<Shard>>>,
    by_address: HashMap<String, Arc<Shard>>,
    /// Those to ask for the map, in turn.
    members: Vec<String>,
}

/// A primary, which may not be connected.
struct Shard {
    server: Arc<Server>,
    state: tokio::sync::Mutex<ShardState>,
}

#[derive(Default)]
struct ShardState {
    /// The latest, which may have closed.
    primary: Option<Arc<Primary>>,
    /// Whoever asked before the time gets the error, and makes no attempt of their own.
    failure: Option<(Instant, StoreError)>,
}

/// What a cluster's refusal means for the call that got it. Nothing has run.
pub(super) enum Redirection {
    /// The slot has another primary, which the router now knows.
    Moved,
    /// The slot is on its way to another primary.
    Moving,
}

impl Router {
    /// Finds out whether the URL leads to one primary or to a cluster.
    pub(super) async fn discover(options: &RedisOptions, timeouts: Timeouts) -> Result<Self> {
        let topology = match Listed::new(options)? {
            Listed::Sentinels(it) => Topology::Single(Shard::new(Server::Watched(it))),
            Listed::Servers(dialer, seeds) => Topology::of(*dialer, seeds, timeouts).await?,
        };
        let router = Self { options: options.clone(), timeouts, topology };
        router.refresh().await?;
        Ok(router)
    }

    pub(super) fn is_cluster(&self) -> bool {
        matches!(self.topology, Topology::Cluster(_))
    }

    pub(super) async fn primary(&self, slot: Slot) -> Result<Arc<Primary>> {
        let cluster = match &self.topology {
            Topology::Single(shard) => return self.connect(shard).await,
            Topology::Cluster(cluster) => cluster,
        };
        let owner = || cluster.map.lock().by_slot[usize::from(slot)].clone();
        let known = owner();
        let error = match &known {
            Some(shard) => match self.connect(shard).await {
                Ok(primary) => return Ok(primary),
                Err(error) => error,
            },
            None => StoreError::Unavailable(format!("no member of the cluster has slot {slot}")),
        };
        drop(self.refresh().await);
        match owner() {
            Some(shard) if known.is_none_or(|it| !Arc::ptr_eq(&it, &shard)) => {
                self.connect(&shard).await
            }
            _ => Err(error),
        }
    }

    /// Every primary that has a slot.
    pub(super) async fn primaries(&self) -> Result<Vec<Arc<Primary>>> {
        self.refresh().await?;
        let mut shards = match &self.topology {
            Topology::Single(shard) => vec![shard.clone()],
            Topology::Cluster(it) => it.map.lock().by_slot.iter().flatten().cloned().collect(),
        };
        shards.sort_by_key(Arc::as_ptr);
        shards.dedup_by(|a, b| Arc::ptr_eq(a, b));
        futures_util::future::try_join_all(shards.iter().map(|it| self.connect(it))).await
    }

    /// Sends a command about `key` to the primary that has it.
    pub(super) async fn ask<T: FromRedisValue>(&self, key: &str, command: &Cmd) -> Result<T> {
        let (slot, started) = (slot_of(key), Instant::now());
        loop {
            let primary = self.primary(slot).await?;
            let error = match command.query_async(&mut primary.redis()).await {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            match self.redirection(&primary, &error).await {
                Some(_) if started.elapsed() < MOVE_TIMEOUT => tokio::time::sleep(MOVE_PAUSE).await,
                _ => return Err(primary.classify(&error).unsent()),
            }
        }
    }

    /// Learns from an `error` that `primary` has answered with.
    pub(super) async fn redirection(
        &self,
        primary: &Primary,
        error: &RedisError,
    ) -> Option<Redirection> {
        let Topology::Cluster(cluster) = &self.topology else { return None };
        match error.code()? {
            "MOVED" => {
                let (to, slot) = error.redirect_node()?;
                let (host, port) = to.rsplit_once(':')?;
                let mut map = cluster.map.lock();
                let shard = map.shard(&endpoint(host, port, primary.address()), &cluster.dialer);
                *map.by_slot.get_mut(usize::from(slot))? = shard.ok();
                Some(Redirection::Moved)
            }
            "ASK" | "TRYAGAIN" => Some(Redirection::Moving),
            // The primary may be cut off from the others, which then promote its replica.
            "CLUSTERDOWN" => {
                let slots_of = || cluster.map.lock().by_address.contains_key(primary.address());
                (self.refresh().await.is_ok() && !slots_of()).then_some(Redirection::Moved)
            }
            _ => None,
        }
    }

    /// Callers that wait for one attempt to connect share its result.
    async fn connect(&self, shard: &Shard) -> Result<Arc<Primary>> {
        let asked = Instant::now();
        let mut state = shard.state.lock().await;
        match (&state.primary, &state.failure) {
            (Some(primary), _) if !primary.is_closed() => return Ok(primary.clone()),
            (_, Some((until, error))) if asked < *until => return Err(error.clone()),
            _ => {}
        }
        let dial = Dial {
            server: &shard.server,
            options: &self.options,
            timeouts: self.timeouts,
            last: state.primary.as_deref(),
        };
        match Primary::connect(dial).await {
            Ok(primary) => Ok(state.primary.insert(primary.into()).clone()),
            Err(error) => Err(state.failure.insert((Instant::now(), error)).1.clone()),
        }
    }

    /// Asks a few members which primary has which slots, and believes the first that answers. If
    /// that one is behind, the primary that it names corrects it.
    async fn refresh(&self) -> Result<()> {
        let Topology::Cluster(cluster) = &self.topology else { return Ok(()) };
        let mut asked = cluster.asked.lock().await;
        if asked.is_some_and(|it| it.elapsed() < MAP_INTERVAL) {
            return Ok(());
        }
        let members = {
            let members = &mut cluster.map.lock().members;
            let count = MEMBERS_ASKED.min(members.len());
            members.rotate_left(count);
            members[..count].to_vec()
        };
        let asking = members.iter().map(|it| cluster.ask_for_map(it, self.timeouts).boxed());
        let answer = select_ok(asking).await.map(|(map, _)| map);
        *asked = Some(Instant::now());
        cluster.adopt(answer?)
    }
}

impl Topology {
    async fn of(dialer: Dialer, seeds: Vec<String>, timeouts: Timeouts) -> Result<Self> {
        let asking = seeds.iter().map(|seed| {
            let dialer = &dialer;
            async move {
                let client = dialer.primary(seed)?;
                let (_, report) = connect_to(&client, timeouts, drop).await?;
                Ok::<_, StoreError>((seed, client, report))
            }
            .boxed()
        });
        let (seed, client, report) = select_ok(asking).await?.0;
        if !report.is_in_cluster() && seeds.len() == 1 {
            return Ok(Self::Single(Shard::new(Server::Fixed(client.into()))));
        } else if !report.is_in_cluster() {
            return Err(OptionsError::NotACluster(seed.clone()).into());
        } else if report.major_version() < 7 {
            return Err(OptionsError::OldCluster(seed.clone()).into());
        }
        // The member that has answered is among the first to be asked for the map.
        let members = vec![seed.clone()];
        let map = Map { by_slot: vec![None; SLOTS], by_address: HashMap::new(), members };
        Ok(Self::Cluster(Box::new(Cluster { dialer, seeds, map: map.into(), asked: None.into() })))
    }
}

impl Cluster {
    async fn ask_for_map(&self, member: &str, timeouts: Timeouts) -> Result<SlotMap> {
        let client = self.dialer.primary(member)?;
        let (mut redis, _) = connect_to(&client, timeouts, drop).await?;
        match SlotMap::ask(&mut redis, member).await {
            Ok(Some(map)) => Ok(map),
            Ok(None) => Err(cannot_connect(&client, "it says that its cluster is down")),
            Err(error) => Err(cannot_connect(&client, &super::dialer::describe(&error))),
        }
    }

    fn adopt(&self, SlotMap { ranges, mut members }: SlotMap) -> Result<()> {
        let mut map = self.map.lock();
        map.by_address.retain(|address, _| ranges.iter().any(|(_, it)| it == address));
        map.by_slot.fill(None);
        for (slots, address) in ranges {
            let shard = map.shard(&address, &self.dialer)?;
            slots.for_each(|slot| map.by_slot[usize::from(slot)] = Some(shard.clone()));
        }
        // A seed's name may lead to a new member when all the known ones have gone.
        members.extend(self.seeds.iter().cloned());
        map.members.retain(|it| members.contains(it));
        for member in members {
            if !map.members.contains(&member) {
                map.members.push(member);
            }
        }
        Ok(())
    }
}

impl Map {
    fn shard(&mut self, address: &str, dialer: &Dialer) -> Result<Arc<Shard>> {
        if !self.by_address.contains_key(address) {
            let shard = Shard::new(Server::Member(dialer.primary(address)?.into()));
            self.by_address.insert(address.into(), shard);
        }
        Ok(self.by_address[address].clone())
    }
}

impl Shard {
    fn new(server: Server) -> Arc<Self> {
        Arc::new(Self { server: server.into(), state: tokio::sync::Mutex::default() })
    }
}
