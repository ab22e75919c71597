//! The flags that say how to reach Redis.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use tokio::sync::watch;
use zoned_store::{RedisOptions, RedisStatus, Risk};

use crate::failure::Failure;

#[derive(clap::Args)]
#[group(id = "redis flags")]
pub(crate) struct Args {
    /// Where Redis is: redis://[[USER]:PASSWORD@]HOST:PORT[/DB], for a Redis Cluster with any members as HOST:PORT,HOST:PORT, or through Sentinel
    /// redis+sentinel://[[USER]:PASSWORD@]HOST:PORT[,HOST:PORT…]/MASTER[/DB]. With rediss for redis, over TLS
    #[arg(long, env = "ZONED_REDIS", hide_env_values = true, value_name = "URL", required = true)]
    redis: Option<String>,

    /// What the Sentinels ask for. The URL's password is the primary's
    #[arg(
        long,
        env = "ZONED_REDIS_SENTINEL_PASSWORD",
        hide_env_values = true,
        value_name = "PASSWORD"
    )]
    redis_sentinel_password: Option<String>,

    /// The PEM certificates that vouch for Redis [default: the system's]
    #[arg(long, env = "ZONED_REDIS_CA", value_name = "FILE")]
    redis_ca: Option<PathBuf>,

    /// A PEM certificate to show to Redis
    #[arg(long, env = "ZONED_REDIS_CERT", value_name = "FILE", requires = "redis_key")]
    redis_cert: Option<PathBuf>,

    /// That certificate's PEM key
    #[arg(long, env = "ZONED_REDIS_KEY", value_name = "FILE", requires = "redis_cert")]
    redis_key: Option<PathBuf>,

    /// How long to wait for Redis at the start
    #[arg(long, env = "ZONED_REDIS_WAIT_MS", default_value_t = 0, value_name = "MS")]
    redis_wait_ms: u64,

    /// The fewest replicas that must have a write, less any that are down under Sentinel or were promoted. Writes always wait for the replicas that zoned finds
    #[arg(long, env = "ZONED_WAIT_FOR_REPLICAS", default_value_t = 0, value_name = "COUNT")]
    wait_for_replicas: u32,

    /// Run on a Redis that can lose acknowledged writes: in a `restart`, by `eviction`, or because its settings are `unverified`
    #[arg(long, env = "ZONED_ACCEPT_DATA_LOSS", value_name = "LOSS,…", value_delimiter = ',')]
    #[arg(value_parser = risk(), hide_possible_values = true)]
    accept_data_loss: Vec<Risk>,

    #[arg(skip)]
    status: watch::Sender<RedisStatus>,
}

fn risk() -> impl TypedValueParser<Value = Risk> {
    PossibleValuesParser::new(Risk::ALL.map(Risk::name))
        .try_map(|name| Risk::ALL.into_iter().find(|it| it.name() == name).ok_or("no such loss"))
}

impl Args {
    /// Absent only under a command that can do without Redis.
    pub(crate) fn url(&self) -> Option<&str> {
        self.redis.as_deref()
    }

    /// Follows what a store that is opened with these flags finds out about Redis.
    pub(crate) fn status(&self) -> watch::Receiver<RedisStatus> {
        self.status.subscribe()
    }

    pub(crate) fn options(&self) -> Result<RedisOptions, Failure> {
        let certificate = read(self.redis_cert.as_ref(), "--redis-cert")?;
        Ok(RedisOptions {
            url: self.url().unwrap_or_default().into(),
            sentinel_password: self.redis_sentinel_password.clone(),
            ca: read(self.redis_ca.as_ref(), "--redis-ca")?,
            identity: certificate.zip(read(self.redis_key.as_ref(), "--redis-key")?),
            wait_for_replicas: self.wait_for_replicas,
            accepted_risks: self.accept_data_loss.clone(),
            status: self.status.clone(),
            wait_at_start: Duration::from_millis(self.redis_wait_ms),
        })
    }
}

fn read(file: Option<&PathBuf>, flag: &str) -> Result<Option<Vec<u8>>, Failure> {
    let Some(file) = file else { return Ok(None) };
    let failed =
        |fault: &str| Failure::Failed(format!("cannot read {} ({flag}): {fault}", file.display()));
    let text = std::fs::read_to_string(file).map_err(|error| failed(&error.to_string()))?;
    if text.contains("-----BEGIN") { Ok(Some(text.into())) } else { Err(failed("it is not PEM")) }
}
