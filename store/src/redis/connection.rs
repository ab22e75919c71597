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
use tokio::sync::{Mutex, broadcast};

use crate::{FORMAT_VERSION, Hint, MAX_UNREAD_HINTS, Result, StoreError};

/// How long Redis may take to accept a connection or to answer.
const TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Connection {
    client: Client,
    /// `Redis at HOST:PORT`, for messages. The URL may hold a password.
    place: String,
    format_key: String,
    hints_channel: String,
    hints: broadcast::Sender<Hint>,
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
    pub(super) async fn open(url: &str, format_key: String, hints_channel: String) -> Result<Self> {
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
            hints_channel,
            hints: broadcast::Sender::new(MAX_UNREAD_HINTS),
            state: Mutex::new(State::New),
        };
        connection.socket().await?;
        Ok(connection)
    }

    /// From now on each new connection subscribes too, and reports the gap before it.
    pub(super) async fn hints(&self) -> Result<broadcast::Receiver<Hint>> {
        let hints = self.hints.subscribe();
        let mut socket = self.socket().await?;
        let answer = socket.redis.subscribe(&self.hints_channel).await;
        self.judge(answer, &socket).map(|()| hints)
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
            let (is_closed, hints) = (is_closed.clone(), self.hints.clone());
            move |push: PushInfo| {
                is_closed.fetch_or(push.kind == PushKind::Disconnection, Ordering::Relaxed);
                if let (PushKind::Message, [_, redis::Value::BulkString(key)]) =
                    (&push.kind, &*push.data)
                {
                    drop(hints.send(serde_json::from_slice(key).map_or(Hint::Gap, Hint::Changed)));
                }
                Ok::<_, Infallible>(())
            }
        };
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(TIMEOUT))
            .set_response_timeout(Some(TIMEOUT))
            .set_push_sender(watch);
        let failed = |error: RedisError| {
            StoreError::Unavailable(format!(
                "cannot connect to {}: {}",
                self.place,
                describe(&error)
            ))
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
        if self.hints.receiver_count() > 0 {
            redis.subscribe(&self.hints_channel).await.map_err(failed)?;
            drop(self.hints.send(Hint::Gap));
        }
        Ok(Socket { redis, is_closed })
    }
}

/// The parser's own account of a stranger's greeting runs to several lines.
fn describe(error: &RedisError) -> String {
    match error.kind() {
        redis::ErrorKind::Parse => "what answers there is not Redis".to_owned(),
        _ => error.to_string().replace('\n', " "),
    }
}
