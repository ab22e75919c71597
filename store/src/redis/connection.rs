//! One connection to Redis, which knows whether a failed call was ever sent.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use redis::aio::MultiplexedConnection;
use redis::{
    AsyncConnectionConfig, Client, Cmd, FromRedisValue, IntoConnectionInfo, ProtocolVersion,
    PushInfo, PushKind, RedisError, RedisResult, ScriptInvocation,
};
use tokio::sync::Mutex;

use crate::{FORMAT_VERSION, Result, StoreError};

/// How long Redis may take to accept a connection or to answer.
const TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Connection {
    client: Client,
    /// `Redis at HOST:PORT`, for messages. The URL may hold a password.
    place: String,
    format_key: String,
    state: Mutex<State>,
}

enum State {
    New,
    Open(Socket),
    Failed(Instant, StoreError),
}

#[derive(Clone)]
struct Socket {
    redis: MultiplexedConnection,
    is_closed: Arc<AtomicBool>,
}

impl Connection {
    pub(super) async fn open(url: &str, format_key: String) -> Result<Self> {
        let invalid = |error| {
            StoreError::Unavailable(format!("invalid Redis URL (try redis://HOST:PORT): {error}"))
        };
        let info = url.into_connection_info().map_err(invalid)?;
        // RESP3 reports a closed connection at once, so the next call is known not to have been sent.
        let settings = info.redis_settings().clone().set_protocol(ProtocolVersion::RESP3);
        let connection = Self {
            place: format!("Redis at {}", info.addr()),
            client: Client::open(info.set_redis_settings(settings)).map_err(invalid)?,
            format_key,
            state: Mutex::new(State::New),
        };
        connection.socket().await?;
        Ok(connection)
    }

    pub(super) async fn run<T: FromRedisValue>(&self, call: &ScriptInvocation<'_>) -> Result<T> {
        let mut socket = self.socket().await?;
        let answer = call.invoke_async(&mut socket.redis).await;
        self.judge(answer, &socket)
    }

    pub(super) async fn query<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        let mut socket = self.socket().await?;
        let answer = command.query_async(&mut socket.redis).await;
        self.judge(answer, &socket)
    }

    /// An error from Redis itself means that nothing was written, since scripts check first.
    fn judge<T>(&self, answer: RedisResult<T>, socket: &Socket) -> Result<T> {
        answer.map_err(|error| {
            if error.code().is_some() {
                return StoreError::Unavailable(format!("{} refused: {error}", self.place));
            }
            socket.is_closed.store(true, Ordering::Relaxed);
            StoreError::InDoubt(format!("{} did not answer: {error}", self.place))
        })
    }

    /// Callers that wait for one attempt to connect share its result.
    async fn socket(&self) -> Result<Socket> {
        let asked = Instant::now();
        let mut state = self.state.lock().await;
        match &*state {
            State::Open(socket) if !socket.is_closed.load(Ordering::Relaxed) => {
                return Ok(socket.clone());
            }
            State::Failed(at, error) if asked < *at => return Err(error.clone()),
            _ => {}
        }
        let attempt = self.connect().await;
        *state =
            attempt.clone().map_or_else(|error| State::Failed(Instant::now(), error), State::Open);
        attempt
    }

    async fn connect(&self) -> Result<Socket> {
        let is_closed = Arc::new(AtomicBool::new(false));
        let watch = {
            let is_closed = is_closed.clone();
            move |push: PushInfo| {
                is_closed.fetch_or(push.kind == PushKind::Disconnection, Ordering::Relaxed);
                Ok::<_, Infallible>(())
            }
        };
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(TIMEOUT))
            .set_response_timeout(Some(TIMEOUT))
            .set_push_sender(watch);
        let failed = |error: RedisError| {
            StoreError::Unavailable(format!("cannot connect to {}: {error}", self.place))
        };
        let mut redis = self
            .client
            .get_multiplexed_async_connection_with_config(&config)
            .await
            .map_err(failed)?;

        let mut record_format = redis::pipe();
        record_format.set_nx(&self.format_key, FORMAT_VERSION).ignore().get(&self.format_key);
        let (found,): (String,) = record_format.query_async(&mut redis).await.map_err(failed)?;
        if found != FORMAT_VERSION.to_string() {
            return Err(StoreError::Format {
                place: format!("{} (key {})", self.place, self.format_key),
                found,
            });
        }
        Ok(Socket { redis, is_closed })
    }
}
