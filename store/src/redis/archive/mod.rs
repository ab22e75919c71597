//! Export and import, a page at a time, so that Redis is never held up for long.

mod export;
mod import;

use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, FromRedisValue, RedisError, ToRedisArgs};

use super::report::Report;
use super::scripts::Step;
use super::server::{Server, describe};
use crate::{RedisOptions, Result, StoreError, StoreOptions, options};

pub(super) use self::import::IMPORTING;

const CONNECTION_TIMEOUT: Duration = Duration::from_secs(5);
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(30);

/// About how many keys one call reads or writes.
const PAGE: usize = 256;

/// Exports and imports the worlds in a Redis.
///
/// It has one connection and never makes another, so no work spans a restart or a promotion.
pub struct RedisArchivist {
    redis: MultiplexedConnection,
    /// `Redis at HOST:PORT`.
    place: String,
    replicas: u32,
}

impl RedisArchivist {
    /// Connects, and writes nothing.
    ///
    /// # Errors
    /// The URL is malformed, Redis does not answer, or it is a replica or a Cluster.
    pub async fn connect(options: &RedisOptions) -> Result<Self> {
        let server = Server::new(options)?;
        super::connection::patiently(options.patience, async || {
            let client = server.primary().await?;
            let place = format!("Redis at {}", client.get_connection_info().addr());
            let unfit =
                |why: &str| StoreError::Unavailable(format!("cannot connect to {place}: {why}"));
            let config = AsyncConnectionConfig::new()
                .set_connection_timeout(Some(CONNECTION_TIMEOUT))
                .set_response_timeout(Some(RESPONSE_TIMEOUT));
            let redis = client.get_multiplexed_async_connection_with_config(&config).await;
            let mut redis = redis.map_err(|error| unfit(&describe(&error)))?;
            Report::of(&mut redis).await.unfitness().map_or(Ok(()), |why| Err(unfit(why)))?;
            Ok(Self { redis, place, replicas: options.wait_for_replicas })
        })
        .await
    }

    /// The prefixes that are in use, in order.
    ///
    /// # Errors
    /// Redis is away.
    pub async fn worlds(&self) -> Result<Vec<String>> {
        Ok(options::worlds_among(&self.keys("zoned:*:format").await?))
    }

    /// A key may be listed twice.
    async fn keys(&self, pattern: &str) -> Result<Vec<String>> {
        let (mut keys, mut cursor) = (Vec::new(), 0);
        loop {
            let (next, page): (u64, Vec<String>) =
                self.ask("SCAN", (cursor, "MATCH", pattern, "COUNT", 4 * PAGE)).await?;
            keys.extend(page);
            if next == 0 {
                return Ok(keys);
            }
            cursor = next;
        }
    }

    async fn keys_of(&self, world: &StoreOptions) -> Result<Vec<String>> {
        let literal: String = world.key(&[]).chars().flat_map(|it| ['\\', it]).collect();
        self.keys(&format!("{literal}:*")).await
    }

    async fn format_of(&self, world: &StoreOptions) -> Result<Option<String>> {
        self.ask("GET", world.key(&["format"])).await
    }

    async fn ask<T: FromRedisValue>(&self, command: &str, args: impl ToRedisArgs) -> Result<T> {
        let answer = redis::cmd(command).arg(args).query_async(&mut self.redis.clone()).await;
        answer.map_err(|error| self.failed(&error))
    }

    async fn run<T: FromRedisValue>(
        &self,
        world: &StoreOptions,
        step: &Step,
        args: impl ToRedisArgs,
    ) -> Result<T> {
        let mut call = step.call(&world.key(&[]));
        let answer = call.arg(args).invoke_async::<(u64, T)>(&mut self.redis.clone()).await;
        answer.map(|(_, answer)| answer).map_err(|error| self.failed(&error))
    }

    fn failed(&self, error: &RedisError) -> StoreError {
        StoreError::Unavailable(format!("{} failed: {}", self.place, describe(error)))
    }
}
