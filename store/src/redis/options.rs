use std::time::Duration;

use tokio::sync::watch;

use super::status::RedisStatus;
use crate::Risk;

/// How to reach Redis.
#[derive(Clone, Default)]
pub struct RedisOptions {
    /// `redis://[[USER]:PASSWORD@]HOST:PORT[/DB]`, which may list several members of a cluster, or
    /// `redis+sentinel://[[USER]:PASSWORD@]HOST:PORT[,HOST:PORT…]/MASTER[/DB]`. `rediss` uses TLS.
    pub url: String,
    /// What Sentinels ask for. The URL's password is the primary's.
    pub sentinel_password: Option<String>,
    /// PEM certificates to trust instead of the system's.
    pub ca: Option<Vec<u8>>,
    /// A PEM certificate and its key, to show to Redis.
    pub identity: Option<(Vec<u8>, Vec<u8>)>,
    /// The fewest replicas that must have a write, less those that are known to be gone.
    pub wait_for_replicas: u32,
    /// The losses that the operator accepts. Settings that risk any other are refused.
    pub accepted_risks: Vec<Risk>,
    /// Where the store says how safe its writes are, from its first attempt to connect.
    pub status: watch::Sender<RedisStatus>,
    /// How long to keep trying for the first connection.
    pub wait_at_start: Duration,
}

impl RedisOptions {
    /// The Redis at `url`, and nothing more.
    pub fn new(url: impl Into<String>) -> Self {
        Self { url: url.into(), ..Self::default() }
    }
}
