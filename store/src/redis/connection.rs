//! Runs operations on whichever server is a partition's primary, and gives an answer only when
//! nothing that it rests on can be lost in a failover.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::broadcast;
use tokio::time::sleep;

use super::history::{self, Joined, Mark, Term};
use super::layout::Layout;
use super::presence;
use super::primary::{Primary, Timeouts};
use super::program::Program;
use super::replicas::ABSENCE_LIMIT;
use super::router::{MOVE_PAUSE, MOVE_TIMEOUT, Redirection, Router};
use super::status::Reporter;
use super::subscriptions::Subscriptions;
use crate::backend::{Backend, Durability, Key, Operation, Outcome, Partition, Read, Verdict};
use crate::{
    Invalidation, Loss, Presence, RedisOptions, Result, StoreError, StoreOptions, wait_for_store,
};

const TIMEOUTS: Timeouts =
    Timeouts { connection: Duration::from_secs(2), response: Duration::from_secs(2) };

/// The pause between two inspections of Redis's settings, its replicas and the world's history.
const INSPECTION_INTERVAL: Duration = Duration::from_millis(500);

/// How many partitions' histories one inspection looks at, beside those whose primary has changed.
const PULSES: usize = 8;

/// The error with which `execute.lua` refuses an operation whose term is over.
pub(super) const HISTORY_CHANGED: &str = "HISTORY";

pub(super) struct Connection {
    router: Router,
    layout: Layout,
    partitions: Vec<PartitionState>,
    /// While any partition is lost, nothing runs in any.
    losses: Mutex<BTreeMap<Partition, StoreError>>,
    subscriptions: Subscriptions,
    reporter: Reporter,
    is_open: AtomicBool,
    restorations: AtomicU64,
    next_pulse: AtomicUsize,
}

#[derive(Default)]
struct PartitionState {
    /// The latest, which may have closed.
    session: Mutex<Option<Arc<Session>>>,
    /// Absent until something has been stored.
    mark: Mutex<Option<Mark>>,
    /// Held while joining. Whoever asked before the time gets the error, and makes no attempt.
    failure: tokio::sync::Mutex<Option<(Instant, StoreError)>>,
}

/// A connection on which a partition has been opened.
struct Session {
    primary: Arc<Primary>,
    term: Term,
    opened_ms: u64,
    /// The partition must be opened again, although the connection is sound.
    is_outdated: AtomicBool,
}

impl Session {
    fn is_closed(&self) -> bool {
        self.is_outdated.load(SeqCst) || self.primary.is_closed()
    }
}

impl Connection {
    pub(super) async fn open(redis: &RedisOptions, world: &StoreOptions) -> Result<Arc<Self>> {
        let connection =
            wait_for_store(redis.wait_at_start, || Self::try_open(redis, world)).await?;
        let connection = Arc::new(connection);
        tokio::spawn(keep_inspecting(Arc::downgrade(&connection)));
        Ok(connection)
    }

    async fn try_open(redis: &RedisOptions, world: &StoreOptions) -> Result<Self> {
        let router = Router::discover(redis, TIMEOUTS).await?;
        let layout = Layout::new(world, router.is_cluster());
        let mut connection = Self {
            router,
            partitions: layout.partitions().map(|_| PartitionState::default()).collect(),
            layout,
            losses: Mutex::default(),
            subscriptions: Subscriptions::new(),
            reporter: Reporter::new(redis.status.clone()),
            is_open: false.into(),
            restorations: 0.into(),
            next_pulse: 0.into(),
        };
        connection.session(0).await?;
        // Another shard that is away stops only what needs it.
        for joined in
            join_all(connection.layout.partitions().map(|it| connection.session(it))).await
        {
            if let Err(error @ (StoreError::Lost { .. } | StoreError::Unsafe(_))) = joined {
                return Err(error);
            }
        }
        connection.report();
        connection.reporter.start_logging();
        connection.is_open = true.into();
        Ok(connection)
    }

    /// The session on which `program` ran, and its outcome.
    async fn send(
        &self,
        partition: Partition,
        program: &Program<'_>,
        must_be_safe: bool,
    ) -> Result<(Arc<Session>, Outcome)> {
        let started = Instant::now();
        loop {
            let session = self.session(partition).await?;
            let primary = &*session.primary;
            if must_be_safe {
                primary.check_settings()?;
                primary.check_replicas()?;
            }
            let call = program.call(Some((&session.term.id, self.confirmed_count(partition))));
            let answer = call.invoke_async(&mut primary.redis()).await;
            let error = match answer.and_then(|it| program.outcome(it)) {
                Ok(Some(outcome)) => return Ok((session, outcome)),
                Ok(None) => StoreError::Unavailable("an export has closed the store".into()),
                // Nothing has run, and connecting again tells what has changed.
                Err(error) if error.code() == Some(HISTORY_CHANGED) => {
                    primary.close();
                    continue;
                }
                Err(error) => {
                    match self.router.redirection(primary, &error).await {
                        Some(Redirection::Moved) => session.is_outdated.store(true, SeqCst),
                        Some(Redirection::Moving) => {}
                        None => return Err(primary.classify(&error)),
                    }
                    primary.refusal(&error)
                }
            };
            if started.elapsed() > MOVE_TIMEOUT {
                return Err(error);
            }
            sleep(MOVE_PAUSE).await;
        }
    }

    /// `WAIT` covers only what precedes a connection's own last write. So a read of what others
    /// have written is confirmed by writing after it.
    async fn confirm_read(&self, partition: Partition, session: &Session) -> Result<()> {
        let primary = &session.primary;
        if primary.replicas() == 0 {
            return Ok(());
        }
        primary.check_replicas()?;
        let nothing = Operation::default();
        let call = Program::new(&self.layout, partition, &nothing).with_barrier().call(None);
        let written = call.invoke_async::<()>(&mut primary.redis()).await;
        written.map_err(|error| primary.classify(&error))?;
        primary.confirm().await
    }

    fn state(&self, partition: Partition) -> &PartitionState {
        &self.partitions[usize::from(partition)]
    }

    fn confirmed_count(&self, partition: Partition) -> u64 {
        self.state(partition).mark.lock().as_ref().map_or(0, |it| it.count)
    }

    /// The next session checks the mark only once this one is closed. So it checks the history
    /// behind every answer that has been given.
    fn advance_mark(
        &self,
        partition: Partition,
        session: &Session,
        outcome: &Outcome,
    ) -> Result<()> {
        let mut mark = self.state(partition).mark.lock();
        if session.is_closed() {
            let place = session.primary.place();
            return Err(StoreError::InDoubt(format!("the connection to {place} was lost")));
        }
        match &mut *mark {
            Some(mark) if mark.term.id == session.term.id => {
                mark.count = mark.count.max(outcome.number)
            }
            _ if outcome.number == 0 => {}
            _ => {
                let (term, count) = (session.term.clone(), outcome.number);
                *mark = Some(Mark { term, count, seen_ms: session.opened_ms });
            }
        }
        if let Some(mark) = &mut *mark {
            mark.seen_ms = mark.seen_ms.max(outcome.now_ms);
        }
        Ok(())
    }

    fn open_session(&self, partition: Partition) -> Option<Arc<Session>> {
        self.state(partition).session.lock().clone().filter(|it| !it.is_closed())
    }

    /// Callers that wait for one attempt to join share its result.
    async fn session(&self, partition: Partition) -> Result<Arc<Session>> {
        if let Some(session) = self.open_session(partition) {
            return Ok(session);
        }
        let (state, asked) = (self.state(partition), Instant::now());
        let mut failure = state.failure.lock().await;
        match (self.open_session(partition), &*failure) {
            (Some(session), _) => return Ok(session),
            (_, Some((until, error))) if asked < *until => return Err(error.clone()),
            _ => {}
        }
        let joined = self.join(partition).await;
        let mut losses = self.losses.lock();
        match &joined {
            Ok(session) => {
                losses.remove(&partition);
                *state.session.lock() = Some(session.clone());
            }
            Err(error @ StoreError::Lost { .. }) => {
                losses.insert(partition, error.clone());
                *failure = Some((Instant::now() + INSPECTION_INTERVAL, error.clone()));
            }
            Err(error) => *failure = Some((Instant::now(), error.clone())),
        }
        self.reporter.world(losses.values().next());
        joined
    }

    async fn join(&self, partition: Partition) -> Result<Arc<Session>> {
        let (primary, joined) = self.join_owner(partition).await?;
        let (world, place) = (&self.layout.world, primary.place());
        let first = self.open_session(0).filter(|_| partition > 0);
        let first = first.filter(|it| it.term.world_id != joined.term.world_id);
        let is_foreign = first.is_some();
        // An import may have given the world another id since the first partition was opened.
        if let Some(first) = first {
            first.is_outdated.store(true, SeqCst);
        }
        if joined.is_importing() {
            return Err(history::importing(place));
        } else if let Some(loss) = joined.loss().or(is_foreign.then_some(Loss::Replaced)) {
            // An old primary that a Sentinel still names lacks writes too, but can confirm nothing.
            if primary.confirm().await.is_err() {
                let doubt = StoreError::Unavailable(format!(
                    "{place} lacks acknowledged writes, which a replica may still have"
                ));
                self.reporter.replicas(primary.replicas(), Some(&doubt));
                return Err(doubt);
            }
            return Err(history::lost(loss, world, &primary));
        } else if joined.has_changed() {
            if partition == 0 {
                tracing::info!("an operator has restored the world or accepted its loss");
            }
            *self.state(partition).mark.lock() = None;
            self.restorations.fetch_add(1, SeqCst);
            self.subscriptions.report_gap();
        }
        let Joined { term, now_ms, .. } = joined;
        Ok(Arc::new(Session { primary, term, opened_ms: now_ms, is_outdated: false.into() }))
    }

    async fn join_owner(&self, partition: Partition) -> Result<(Arc<Primary>, Joined)> {
        let started = Instant::now();
        loop {
            let primary = self.router.primary(self.layout.slot(partition)).await?;
            let is_starting = !self.is_open.load(SeqCst);
            if is_starting {
                primary.check_settings()?;
                outwait_failover(&primary).await.map_err(StoreError::unsent)?;
            }
            // One primary may come back with anything. On a cluster the key may be on another shard.
            if partition == 0 && (is_starting || !self.layout.is_cluster()) {
                history::open_world(&self.router, &self.layout, primary.place()).await?;
            }
            let mark = self.state(partition).mark.lock().clone();
            let error = match history::join(&primary, &self.layout, partition, mark.as_ref()).await
            {
                Ok(joined) => return Ok((primary, joined)),
                Err(error) => error,
            };
            match self.router.redirection(&primary, &error).await {
                Some(_) if started.elapsed() < MOVE_TIMEOUT => sleep(MOVE_PAUSE).await,
                _ => return Err(primary.classify(&error).unsent()),
            }
        }
    }

    /// The primaries that partitions are open on, each with those partitions.
    fn shares(&self) -> Vec<(Arc<Primary>, Vec<Partition>)> {
        let mut shares: Vec<(Arc<Primary>, Vec<Partition>)> = Vec::new();
        for partition in self.layout.partitions() {
            let Some(session) = self.open_session(partition) else { continue };
            match shares.iter_mut().find(|(it, _)| Arc::ptr_eq(it, &session.primary)) {
                Some((_, partitions)) => partitions.push(partition),
                None => shares.push((session.primary.clone(), vec![partition])),
            }
        }
        shares
    }

    /// Opens the partitions whose primary has changed, and so checks their histories.
    async fn rejoin(&self) -> Result<()> {
        let closed = self.layout.partitions().filter(|it| self.open_session(*it).is_none());
        let joined = join_all(closed.map(|it| self.session(it))).await;
        let errors = Vec::from_iter(joined.into_iter().filter_map(Result::err));
        // The leases tell when a lone primary is away.
        if self.layout.is_cluster() {
            let away = errors.iter().filter(|it| matches!(it, StoreError::Unavailable(_)));
            self.reporter.partitions_away(&Vec::from_iter(away.cloned()));
        }
        errors.into_iter().next().map_or(Ok(()), Err)
    }

    async fn inspect(&self) -> Result<()> {
        let shares = self.shares();
        let inspected = join_all(shares.iter().map(|(primary, _)| primary.inspect())).await;
        self.report();
        let count = self.partitions.len();
        let first = self.next_pulse.fetch_add(PULSES, SeqCst);
        let pulses = (first..first + PULSES.min(count)).map(|it| (it % count) as Partition);
        let pulses = pulses.filter(|it| self.open_session(*it).is_some()).map(|it| self.pulse(it));
        let pulsed = join_all(pulses).await;
        if self.subscriptions.are_wanted() {
            self.subscriptions.follow(&self.layout, self.shares()).await?;
        }
        inspected.into_iter().chain(pulsed).collect()
    }

    /// Has Redis check the partition's history, and notes the time at which it was whole.
    async fn pulse(&self, partition: Partition) -> Result<()> {
        let reads = vec![Read::Fields(Key::new(partition, ""), Vec::new())];
        let now_ms =
            self.execute(partition, &Operation { reads, ..Operation::default() }).await?.now_ms;
        if let Some(mark) = &mut *self.state(partition).mark.lock() {
            mark.seen_ms = now_ms;
        }
        Ok(())
    }

    /// Reports the worst that any primary shows.
    fn report(&self) {
        let shares = self.shares();
        let primaries = || shares.iter().map(|(primary, _)| primary);
        let Some(replicas) = primaries().map(|it| it.replicas()).min() else { return };
        self.reporter.settings(primaries().find_map(|it| it.check_settings().err()).as_ref());
        self.reporter
            .replicas(replicas, primaries().find_map(|it| it.check_replicas().err()).as_ref());
        self.reporter.memory(primaries().map(|it| it.memory_percent()).max().unwrap_or(0));
    }
}

#[async_trait]
impl Backend for Connection {
    fn partitions(&self) -> Partition {
        self.layout.partitions().end
    }

    async fn execute(&self, partition: Partition, operation: &Operation) -> Result<Outcome> {
        if let Some((_, loss)) = self.losses.lock().iter().find(|(lost, _)| **lost != partition) {
            return Err(loss.clone());
        }
        let program = Program::new(&self.layout, partition, operation);
        let must_be_safe = operation.durability == Durability::Counted && operation.is_write();
        let (session, outcome) = self.send(partition, &program, must_be_safe).await?;

        let primary = &session.primary;
        match operation.durability {
            // The caller tries again, and tells nobody.
            _ if outcome.verdict != Verdict::Done => return Ok(outcome),
            Durability::Advisory | Durability::Repeatable => {
                if primary.replicas() > 0 || operation.is_write() {
                    return Ok(outcome);
                }
            }
            Durability::Read if outcome.number <= self.confirmed_count(partition) => {
                return Ok(outcome);
            }
            Durability::Read => {
                self.confirm_read(partition, &session).await.map_err(StoreError::unsent)?
            }
            // It may have changed nothing, and then the wait says nothing about the count.
            Durability::Saved => {
                return primary.confirm().await.map(|()| outcome).map_err(StoreError::sent);
            }
            Durability::Counted => primary.confirm().await.map_err(StoreError::sent)?,
        }
        self.advance_mark(partition, &session, &outcome).map(|()| outcome)
    }

    async fn subscribe(&self) -> Result<broadcast::Receiver<Invalidation>> {
        self.session(0).await?;
        self.subscriptions.follow(&self.layout, self.shares()).await?;
        Ok(self.subscriptions.receiver())
    }

    fn restorations(&self) -> u64 {
        self.restorations.load(SeqCst)
    }

    async fn open_presence(&self, process: u64) -> Result<Option<Presence>> {
        presence::open(&self.layout, self.session(0).await?.primary.clone(), process).await
    }

    async fn is_absent(&self, process: u64, server: &str) -> Result<bool> {
        presence::is_absent(&self.layout, &self.session(0).await?.primary, process, server).await
    }
}

/// A process that starts in the middle of a failover has never seen the replica that was promoted.
/// So it waits as long as the others wait for a replica that has left.
async fn outwait_failover(primary: &Primary) -> Result<()> {
    if !primary.may_be_deposed().await? {
        return Ok(());
    }
    tracing::warn!(
        "waiting up to {} seconds, since {} has lost its replicas and Sentinels may be replacing \
         it; a redis+sentinel:// URL avoids this",
        ABSENCE_LIMIT.as_secs(),
        primary.place()
    );
    let started = Instant::now();
    while primary.replicas() == 0 && started.elapsed() < ABSENCE_LIMIT {
        sleep(INSPECTION_INTERVAL).await;
        primary.inspect().await?;
    }
    Ok(())
}

/// Runs until the store is dropped. A shard that is away must not hold up the others' inspections,
/// so rejoining has a loop of its own.
async fn keep_inspecting(connection: Weak<Connection>) {
    let repeat = async |is_rejoining: bool| {
        loop {
            sleep(INSPECTION_INTERVAL).await;
            let Some(it) = connection.upgrade() else { return };
            if let Err(error) = if is_rejoining { it.rejoin().await } else { it.inspect().await } {
                tracing::debug!("cannot inspect Redis: {error}");
            }
        }
    };
    tokio::join!(repeat(true), repeat(false));
}
