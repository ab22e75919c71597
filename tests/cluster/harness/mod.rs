//! Starts and stops what the tests run against. Everything stops when it is dropped.

mod authority;
mod collector;
mod deployment;
mod dungeons;
mod fleet;
mod http;
mod player;
mod process;
mod proxy;
mod redis;
mod sentinels;
mod shards;
mod world;

use std::time::{Duration, Instant};

pub(crate) use self::authority::Authority;
pub(crate) use self::collector::{Collector, attribute};
pub(crate) use self::deployment::{Deployment, Shape};
pub(crate) use self::dungeons::dungeons;
pub(crate) use self::fleet::{Adventurer, Fleet, until_arrived};
pub(crate) use self::http::{call, http, metric};
pub(crate) use self::player::{Player, Wire};
pub(crate) use self::process::{Finished, SECRETS, Server, free_address, run, zoned};
pub(crate) use self::proxy::{Fault, Proxy};
pub(crate) use self::redis::{PASSWORD, Redis};
pub(crate) use self::sentinels::{Sentinels, until_replicated};
pub(crate) use self::shards::{Move, Shards};
pub(crate) use self::world::{smoke_world, world_of};

/// Far longer than anything should take: it only turns a hang into a failure.
const WAIT_LIMIT: Duration = Duration::from_secs(60);

/// Storms share this. A test that only computes takes it whole, since their many processes starve it.
pub(crate) static CORES: tokio::sync::RwLock<()> = tokio::sync::RwLock::const_new(());

pub(crate) async fn patiently<T>(what: &str, work: impl Future<Output = T>) -> T {
    tokio::time::timeout(WAIT_LIMIT, work)
        .await
        .unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

/// Asks until the answer satisfies `condition`, and returns that answer.
pub(crate) async fn eventually<T: std::fmt::Debug>(
    mut ask: impl AsyncFnMut() -> T,
    condition: impl Fn(&T) -> bool,
) -> T {
    let started = Instant::now();
    loop {
        let answer = ask().await;
        if condition(&answer) {
            return answer;
        }
        assert!(
            started.elapsed() < WAIT_LIMIT,
            "the condition never held; the last answer was {answer:?}"
        );
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}
