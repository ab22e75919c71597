//! One connection to Redis, which knows whether a failed call was ever sent.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use redis::aio::MultiplexedConnection;
use redis::{
    AsyncConnectionConfig, FromRedisValue, PushInfo, PushKind, RedisError, ScriptInvocation,
};
use tokio::sync::{Mutex, broadcast};

use super::archive::IMPORTING;
use super::report::Report;
use super::scripts::{CONNECT, Step};
use super::server::{Server, describe};
use crate::{
    FORMAT_VERSION, Hint, MAX_UNREAD_HINTS, RedisOptions, Result, StoreError, StoreOptions,
    random_id,
};

/// How long Redis may take to accept a connection or to answer.
const TIMEOUT: Duration = Duration::from_secs(2);

/// The pause between two attempts at the first connection.
const START_PAUSE: Duration = Duration::from_millis(200);

/// How long one wait for replicas may hold up the connection.
const REPLICA_TIMEOUT_MS: u64 = 500;

pub(super) struct Connection {
    server: Server,
    options: StoreOptions,
    replicas: u32,
    hints: broadcast::Sender<Hint>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The latest, which may have closed.
    socket: Option<Arc<Socket>>,
    failure: Option<(Instant, StoreError)>,
}

struct Socket {
    redis: MultiplexedConnection,
    /// `Redis at HOST:PORT`, for messages. The URL may hold a password.
    place: String,
    is_closed: Arc<AtomicBool>,
    /// How far Redis's history had got in the answers so far. `connect.lua` explains both.
    term: String,
    count: AtomicU64,
    /// When the latest wait for replicas began, and whether they answered.
    last_wait: Mutex<Option<(Instant, bool)>>,
}

impl Connection {
    pub(super) async fn open(redis: &RedisOptions, options: StoreOptions) -> Result<Self> {
        let connection = Self {
            server: Server::new(redis)?,
            options,
            replicas: redis.wait_for_replicas,
            hints: broadcast::Sender::new(MAX_UNREAD_HINTS),
            state: Mutex::default(),
        };
        patiently(redis.patience, || connection.socket()).await?;
        Ok(connection)
    }

    pub(super) async fn warnings(&self) -> Result<Vec<String>> {
        let socket = self.socket().await?;
        let mut redis = socket.redis.clone();
        let asked = redis::cmd("CONFIG").arg(("GET", "appendfsync")).query_async(&mut redis).await;
        let settings: HashMap<String, String> = asked.unwrap_or_default();
        let faults =
            Report::of(&mut redis).await.warnings(settings.get("appendfsync").map(|it| &**it));
        Ok(faults.iter().map(|fault| format!("{} {fault}", socket.place)).collect())
    }

    /// From now on each new connection subscribes too, and reports the gap before it.
    pub(super) async fn hints(&self) -> Result<broadcast::Receiver<Hint>> {
        let hints = self.hints.subscribe();
        let socket = self.socket().await?;
        let answer = socket.redis.clone().subscribe(self.options.key(&["hints"])).await;
        answer.map(|()| hints).map_err(|error| socket.judge(&error))
    }

    /// Takes `step`, with the arguments that `describe` gives it.
    pub(super) async fn run<T: FromRedisValue>(
        &self,
        step: &Step,
        describe: impl FnOnce(&mut ScriptInvocation<'_>),
    ) -> Result<T> {
        let mut call = step.call(&self.options.key(&[]));
        describe(&mut call);
        let socket = self.socket().await?;
        let answer = call.invoke_async(&mut socket.redis.clone()).await;
        let (count, answer) = answer.map_err(|error| socket.judge(&error))?;
        if step.must_last && self.replicas > 0 {
            socket.wait_for(self.replicas).await?;
        }
        // In this order, the next connection checks the history behind every answer that is given.
        socket.count.fetch_max(count, SeqCst);
        if socket.is_closed.load(SeqCst) {
            return Err(StoreError::InDoubt(format!(
                "the connection to {} was lost",
                socket.place
            )));
        }
        Ok(answer)
    }

    pub(super) fn waits_for_replicas(&self) -> bool {
        self.replicas > 0
    }

    /// Callers that wait for one attempt to connect share its result.
    async fn socket(&self) -> Result<Arc<Socket>> {
        let asked = Instant::now();
        let mut state = self.state.lock().await;
        match (&state.socket, &state.failure) {
            (Some(socket), _) if !socket.is_closed.load(SeqCst) => return Ok(socket.clone()),
            (_, Some((at, error))) if asked < *at => return Err(error.clone()),
            _ => {}
        }
        match self.connect(state.socket.as_deref()).await {
            Ok(socket) => Ok(state.socket.insert(Arc::new(socket)).clone()),
            Err(error) => Err(state.failure.insert((Instant::now(), error)).1.clone()),
        }
    }

    async fn connect(&self, last: Option<&Socket>) -> Result<Socket> {
        let client = self.server.primary().await?;
        let place = format!("Redis at {}", client.get_connection_info().addr());
        let unfit =
            |why: &str| StoreError::Unavailable(format!("cannot connect to {place}: {why}"));
        let failed = |error: RedisError| unfit(&describe(&error));

        let is_closed = Arc::new(AtomicBool::new(false));
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(TIMEOUT))
            .set_response_timeout(Some(TIMEOUT))
            .set_push_sender(listener(is_closed.clone(), self.hints.clone()));
        let mut redis =
            client.get_multiplexed_async_connection_with_config(&config).await.map_err(failed)?;
        let report = Report::of(&mut redis).await;
        report.unfitness().map_or(Ok(()), |why| Err(unfit(why)))?;

        let seen = last.map_or(("", 0), |it| (&it.term, it.count.load(SeqCst)));
        let mut call = CONNECT.call(&self.options.key(&[]));
        call.arg((FORMAT_VERSION, report.identity(), random_id(), seen));
        let (count, (found, term, has_lost)): (u64, (String, String, bool)) =
            call.invoke_async(&mut redis).await.map_err(failed)?;
        if found.starts_with(IMPORTING) {
            return Err(unfit("an import of the world is under way, or must be run again"));
        } else if found != FORMAT_VERSION.to_string() {
            let place = format!("{place} (key {})", self.options.key(&["format"]));
            return Err(StoreError::Format { place, found });
        } else if has_lost {
            tracing::warn!("{place} may have lost writes, so every zone claims again and reloads");
        }
        if self.hints.receiver_count() > 0 {
            redis.subscribe(self.options.key(&["hints"])).await.map_err(failed)?;
            drop(self.hints.send(Hint::Gap));
        }
        Ok(Socket {
            redis,
            place,
            is_closed,
            term,
            count: count.into(),
            last_wait: Mutex::default(),
        })
    }
}

impl Socket {
    /// An error from Redis itself means that nothing was written, since scripts check first.
    fn judge(&self, error: &RedisError) -> StoreError {
        let message = error.to_string();
        if error.code().is_none() {
            self.is_closed.store(true, SeqCst);
            return StoreError::InDoubt(format!("{} did not answer: {message}", self.place));
        }
        // Either may mean that another server is the primary by now.
        let is_deposed = matches!(error.code(), Some("READONLY" | "NOREPLICAS"))
            || ["READONLY", "NOREPLICAS"].iter().any(|code| message.contains(code));
        self.is_closed.fetch_or(is_deposed, SeqCst);
        StoreError::Unavailable(format!("{} refused: {message}", self.place))
    }

    /// One `WAIT` covers every write that was answered before it began, so callers share it.
    async fn wait_for(&self, replicas: u32) -> Result<()> {
        let written = Instant::now();
        let mut last_wait = self.last_wait.lock().await;
        if last_wait.is_none_or(|(began, _)| began <= written) {
            let began = Instant::now();
            let mut wait = redis::cmd("WAIT");
            let answer =
                wait.arg((replicas, REPLICA_TIMEOUT_MS)).query_async(&mut self.redis.clone()).await;
            let reached: u32 = answer.map_err(|error| self.judge(&error)).unwrap_or(0);
            *last_wait = Some((began, reached >= replicas));
        }
        let short = || {
            StoreError::InDoubt(format!(
                "fewer than {replicas} replicas of {} have the write",
                self.place
            ))
        };
        last_wait.is_some_and(|(_, have_it)| have_it).then_some(()).ok_or_else(short)
    }
}

/// Tries to connect until that works or `patience` has run out.
pub(super) async fn patiently<T, F: Future<Output = Result<T>>>(
    patience: Duration,
    connect: impl Fn() -> F,
) -> Result<T> {
    let (started, mut has_warned) = (Instant::now(), false);
    loop {
        match connect().await {
            Err(StoreError::Unavailable(why)) if started.elapsed() < patience => {
                if !std::mem::replace(&mut has_warned, true) {
                    tracing::warn!("waiting for Redis: {why}");
                }
                tokio::time::sleep(START_PAUSE).await;
            }
            connected => return connected,
        }
    }
}

fn listener(
    is_closed: Arc<AtomicBool>,
    hints: broadcast::Sender<Hint>,
) -> impl Fn(PushInfo) -> std::result::Result<(), Infallible> {
    move |push| {
        is_closed.fetch_or(push.kind == PushKind::Disconnection, SeqCst);
        if let (PushKind::Message, [_, redis::Value::BulkString(key)]) = (&push.kind, &*push.data) {
            drop(hints.send(serde_json::from_slice(key).map_or(Hint::Gap, Hint::Changed)));
        }
        Ok(())
    }
}
