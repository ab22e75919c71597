//! One connection to the primary. It knows whether a failed call was ever sent, whether the server
//! is safe to write to, and when its replicas have a write.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, ConnectionAddr, PushInfo, PushKind, RedisError};

use super::cluster;
use super::dialer::{self, describe};
use super::names::Names;
use super::replicas::{ReplicaSet, Shortfall};
use super::report::{Online, Report};
use super::sentinels::{Sentinels, View};
use super::server::Server;
use super::settings::{Inspector, read_config};
use crate::{Damage, RedisOptions, Result, StoreError, UnsafeSettings};

/// `WAIT` holds up every other call on the connection, so a long wait is made of short ones.
const WAIT_SLICE_MS: u64 = 100;

/// How long the replicas may take before a write is left in doubt.
const CONFIRM_TIMEOUT: Duration = Duration::from_millis(500);

/// A process that was paused for longer inspects the primary again before it confirms a write.
const MAX_INSPECTION_AGE: Duration = Duration::from_secs(3);

/// Every Sentinel listens to this channel on each server that it watches.
const SENTINEL_CHANNEL: &str = "__sentinel__:hello";

pub(super) struct Primary {
    redis: MultiplexedConnection,
    client: Client,
    timeouts: Timeouts,
    server: Arc<Server>,
    /// As the URL, the Sentinels or the cluster give it.
    address: String,
    /// `Redis at HOST:PORT`, for messages. The URL may hold a password.
    place: String,
    identity: String,
    run_id: String,
    is_closed: Arc<AtomicBool>,
    /// Shared with earlier connections to the same run of the server.
    findings: Arc<Mutex<Findings>>,
    /// When the latest wait for replicas began, and how it ended.
    last_wait: tokio::sync::Mutex<Option<(Instant, Result<()>)>>,
}

/// What the inspections so far have found.
struct Findings {
    at: Instant,
    inspector: Inspector,
    unsafe_settings: Option<UnsafeSettings>,
    replicas: ReplicaSet,
    names: Names,
    memory_percent: u8,
}

/// How long Redis may take to accept a connection, and to answer.
#[derive(Clone, Copy)]
pub(super) struct Timeouts {
    pub(super) connection: Duration,
    pub(super) response: Duration,
}

/// How to connect.
pub(super) struct Dial<'a> {
    pub(super) server: &'a Arc<Server>,
    pub(super) options: &'a RedisOptions,
    pub(super) timeouts: Timeouts,
    /// The connection that this one replaces.
    pub(super) last: Option<&'a Primary>,
}

/// Connects to any server, and asks for its `INFO`. `on_push` gets what it sends unasked.
pub(super) async fn connect_to(
    client: &Client,
    timeouts: Timeouts,
    on_push: impl Fn(PushInfo) + Send + Sync + 'static,
) -> Result<(MultiplexedConnection, Report)> {
    let failed = |error: RedisError| cannot_connect(client, &describe(&error));
    let config = AsyncConnectionConfig::new()
        .set_connection_timeout(Some(timeouts.connection))
        .set_response_timeout(Some(timeouts.response))
        .set_push_sender(move |push: PushInfo| {
            on_push(push);
            Ok::<(), Infallible>(())
        });
    let mut redis =
        client.get_multiplexed_async_connection_with_config(&config).await.map_err(failed)?;
    let report = Report::of(&mut redis).await.map_err(failed)?;
    Ok((redis, report))
}

pub(super) fn cannot_connect(client: &Client, why: &str) -> StoreError {
    let address = client.get_connection_info().addr();
    StoreError::Unavailable(format!("cannot connect to Redis at {address}: {why}"))
}

impl Primary {
    /// Connects and inspects.
    pub(super) async fn connect(
        Dial { server, options, timeouts, last }: Dial<'_>,
    ) -> Result<Self> {
        let (client, address, views) = match &**server {
            Server::Fixed(client) | Server::Member(client) => {
                let address = match client.get_connection_info().addr() {
                    ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. } => {
                        dialer::address(host, &port.to_string())
                    }
                    other => other.to_string(),
                };
                (*client.clone(), address, Vec::new())
            }
            Server::Watched(sentinels) => {
                let views = sentinels.survey().await?;
                let address = views[0].primary.clone();
                (sentinels.dialer().primary(&address)?, address, views)
            }
        };
        let place = format!("Redis at {address}");
        let is_closed = Arc::new(AtomicBool::new(false));
        let closing = is_closed.clone();
        let on_push = move |push: PushInfo| {
            closing.fetch_or(push.kind == PushKind::Disconnection, SeqCst);
        };
        let (redis, report) = connect_to(&client, timeouts, on_push).await?;
        if let Some(why) = report.unfitness() {
            return Err(cannot_connect(&client, &why.to_string()));
        }

        let findings = match last.filter(|it| it.run_id == report.run_id()) {
            Some(last) => last.findings.clone(),
            None => Arc::new(Mutex::new(Findings {
                at: Instant::now(),
                inspector: Inspector::new(&options.accepted_risks),
                unsafe_settings: None,
                replicas: ReplicaSet::new(
                    options.wait_for_replicas as usize,
                    report.was_promoted(),
                ),
                names: Names::default(),
                memory_percent: 0,
            })),
        };
        let primary = Self {
            redis,
            client,
            timeouts,
            server: server.clone(),
            address,
            place,
            identity: report.identity(),
            run_id: report.run_id().into(),
            is_closed,
            findings,
            last_wait: tokio::sync::Mutex::default(),
        };
        primary.update_findings(&report, views).await.map_err(StoreError::unsent)?;
        Ok(primary)
    }

    pub(super) fn redis(&self) -> MultiplexedConnection {
        self.redis.clone()
    }

    /// Makes another connection to the same server.
    pub(super) async fn connect_again(
        &self,
        on_push: impl Fn(PushInfo) + Send + Sync + 'static,
    ) -> Result<MultiplexedConnection> {
        Ok(connect_to(&self.client, self.timeouts, on_push).await?.0)
    }

    pub(super) fn address(&self) -> &str {
        &self.address
    }

    /// How much of its `maxmemory` the server uses, or 0 if it has none.
    pub(super) fn memory_percent(&self) -> u8 {
        self.findings.lock().memory_percent
    }

    pub(super) fn place(&self) -> &str {
        &self.place
    }

    /// Changes when the server restarts or is promoted.
    pub(super) fn identity(&self) -> &str {
        &self.identity
    }

    /// Changes only when the server restarts.
    pub(super) fn run_id(&self) -> &str {
        &self.run_id
    }

    pub(super) fn is_closed(&self) -> bool {
        self.is_closed.load(SeqCst)
    }

    /// No answer that is still on its way will be believed.
    pub(super) fn close(&self) {
        self.is_closed.store(true, SeqCst);
    }

    /// How many replicas a write waits for.
    pub(super) fn replicas(&self) -> usize {
        self.findings.lock().replicas.required()
    }

    pub(super) fn check_settings(&self) -> Result<()> {
        let found = self.findings.lock().unsafe_settings.clone();
        found.map_or(Ok(()), |it| Err(StoreError::Unsafe(it)))
    }

    /// Fails if a write that is sent now could not be confirmed.
    pub(super) fn check_replicas(&self) -> Result<()> {
        self.findings.lock().replicas.check_online().map_err(|it| self.unconfirmed(&it).unsent())
    }

    /// Whether the server may be a primary whose replica has just been promoted, and that Sentinels
    /// which the URL does not name are about to demote.
    pub(super) async fn may_be_deposed(&self) -> Result<bool> {
        if !matches!(*self.server, Server::Fixed(_)) || self.replicas() > 0 {
            return Ok(false);
        }
        let report = Report::of(&mut self.redis()).await.map_err(|error| self.classify(&error))?;
        let mut listeners = redis::cmd("PUBSUB");
        let listeners = listeners.arg(("NUMSUB", SENTINEL_CHANNEL));
        let listeners: redis::RedisResult<(String, u64)> =
            listeners.query_async(&mut self.redis()).await;
        Ok(report.is("repl_backlog_active", "1") && listeners.is_ok_and(|(_, count)| count > 0))
    }

    /// Reads the server's settings and replicas again, and asks the Sentinels about them.
    pub(super) async fn inspect(&self) -> Result<()> {
        let views = match &*self.server {
            // While no Sentinel answers, no replica leaves, so going on is safe.
            Server::Watched(sentinels) => sentinels.survey().await.unwrap_or_default(),
            Server::Fixed(_) | Server::Member(_) => Vec::new(),
        };
        let report = Report::of(&mut self.redis()).await.map_err(|error| self.classify(&error))?;
        self.update_findings(&report, views).await
    }

    /// `views` are the Sentinels', if any have answered.
    async fn update_findings(&self, report: &Report, views: Vec<View>) -> Result<()> {
        let config = read_config(&mut self.redis()).await.map_err(|error| self.classify(&error))?;
        let mut names = Names::default();
        let online = self.online_replicas(report, &mut names).await?;
        {
            let mut findings = self.findings.lock();
            let now = Instant::now();
            findings.at = now;
            findings.memory_percent = report.memory_percent();
            findings.names = names.clone();
            findings.unsafe_settings = findings.inspector.check(&self.place, report, &config).err();
            findings.replicas.observe(&online, now);
        }
        match &*self.server {
            Server::Fixed(_) => self.findings.lock().replicas.drop_absent(Instant::now()),
            Server::Member(_) => self.follow_cluster(&online).await?,
            Server::Watched(_) if views.is_empty() => {}
            Server::Watched(sentinels) => self.follow_sentinels(sentinels, views, names).await?,
        }
        Ok(())
    }

    async fn follow_cluster(&self, online: &[Online]) -> Result<()> {
        let nodes = redis::cmd("CLUSTER").arg("NODES").query_async(&mut self.redis()).await;
        let nodes: String = nodes.map_err(|error| self.classify(&error))?;
        if nodes.contains("myself,slave") {
            return Err(self.deposed());
        }
        let view = [cluster::view_of(&nodes, online)];
        let replicas = &mut self.findings.lock().replicas;
        replicas.admit(&view, Instant::now());
        replicas.vote(&view);
        Ok(())
    }

    /// Fails if the newest view names another primary.
    async fn follow_sentinels(
        &self,
        sentinels: &Sentinels,
        mut views: Vec<View>,
        mut names: Names,
    ) -> Result<()> {
        for view in &mut views {
            self.translate(view, &mut names).await;
        }
        if views[0].primary != self.address {
            return Err(self.deposed());
        }
        let current = Vec::from_iter(views.iter().filter(|it| it.primary == self.address).cloned());
        self.findings.lock().replicas.admit(&current, Instant::now());
        let has_suspects = !self.findings.lock().replicas.suspects(&views).is_empty();
        if has_suspects {
            self.hold_vote(sentinels, views, names).await;
        }
        Ok(())
    }

    /// Sentinels that are cut off with this primary see every replica as down, while the others
    /// promote one. So only a majority can take a replica out.
    async fn hold_vote(&self, sentinels: &Sentinels, mut views: Vec<View>, mut names: Names) {
        let Some(peers) = sentinels.majority_with(&views[0]).await else { return };
        for mut view in peers {
            self.translate(&mut view, &mut names).await;
            views.push(view);
        }
        if views.iter().all(|it| it.primary == self.address) {
            self.findings.lock().replicas.vote(&views);
        }
    }

    /// Gives the servers in `view` the names that this connection knows them by.
    async fn translate(&self, view: &mut View, names: &mut Names) {
        let mut own = self.address.clone();
        names.resolve(&mut own).await;
        names.resolve(&mut view.primary).await;
        if view.primary == own {
            view.primary.clone_from(&self.address);
        }
        for replica in &mut view.replicas {
            names.resolve(&mut replica.address).await;
        }
        view.replicas.retain(|it| it.address != own && it.run_id != self.run_id);
        self.findings.lock().replicas.merge_aliases(view);
    }

    async fn online_replicas(&self, report: &Report, names: &mut Names) -> Result<Vec<Online>> {
        if report.unfitness().is_some() {
            return Err(self.deposed());
        }
        let mut online = report.online_replicas();
        for replica in &mut online {
            names.resolve(&mut replica.address).await;
        }
        Ok(online)
    }

    /// Waits until every replica that could be promoted has all that this connection has written.
    /// One wait covers every write that was answered before it began, so callers share it.
    pub(super) async fn confirm(&self) -> Result<()> {
        if matches!(*self.server, Server::Fixed(_)) && self.replicas() == 0 {
            return Ok(());
        }
        let written = Instant::now();
        let mut last_wait = self.last_wait.lock().await;
        match &*last_wait {
            Some((began, outcome)) if *began > written => outcome.clone(),
            _ => {
                let began = Instant::now();
                last_wait.insert((began, self.wait(began).await)).1.clone()
            }
        }
    }

    async fn wait(&self, began: Instant) -> Result<()> {
        let is_stale = self.findings.lock().at.elapsed() > MAX_INSPECTION_AGE;
        if is_stale {
            self.inspect().await?;
        }
        loop {
            self.findings.lock().replicas.check_online().map_err(|it| self.unconfirmed(&it))?;
            let mut questions = redis::pipe();
            questions.cmd("WAIT").arg((self.replicas(), WAIT_SLICE_MS));
            questions.cmd("INFO").arg("replication");
            let answers = questions.query_async(&mut self.redis()).await;
            let (reached, info): (usize, String) =
                answers.map_err(|error| self.classify(&error).sent())?;
            let mut names = self.findings.lock().names.clone();
            let online = self.online_replicas(&Report::parse(&info), &mut names).await?;

            let mut findings = self.findings.lock();
            findings.replicas.observe(&online, Instant::now());
            match findings.replicas.check_reached(&online, reached) {
                Err(_) if began.elapsed() < CONFIRM_TIMEOUT => {}
                outcome => return outcome.map_err(|it| self.unconfirmed(&it)),
            }
        }
    }

    /// An error from Redis itself means that nothing was written, since scripts check first.
    pub(super) fn classify(&self, error: &RedisError) -> StoreError {
        let (place, message) = (&self.place, describe(error));
        if error.code().is_none() {
            self.close();
            StoreError::InDoubt(format!("{place} did not answer: {message}"))
        } else if message.contains("READONLY") {
            self.deposed().unsent()
        } else if message.contains("WRONGTYPE") {
            Damage::WrongType(format!("{place} refused: {message}")).into()
        } else {
            StoreError::Unavailable(format!("{place} refused: {message}"))
        }
    }

    /// An error of a call that has written nothing, or whose job must be run again anyway.
    pub(super) fn refusal(&self, error: &RedisError) -> StoreError {
        StoreError::Unavailable(format!("{} failed: {}", self.place, describe(error)))
    }

    fn deposed(&self) -> StoreError {
        self.close();
        StoreError::InDoubt(format!("{} is no longer the primary", self.place))
    }

    fn unconfirmed(&self, shortfall: &Shortfall) -> StoreError {
        StoreError::InDoubt(format!("{} cannot confirm writes: {shortfall}", self.place))
    }
}
