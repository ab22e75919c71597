//! The workloads that run real processes on loopback, with a Redis of their own. They read `/proc`,
//! and so need Linux.

pub mod bare;
pub mod capacity;
pub mod commits;
pub mod economy;
pub mod flat_out;
mod fleet;
pub mod frames;
pub mod game;
mod metrics;
pub mod overload;
pub mod pauses;
pub mod plaza;
mod process;
mod servers;
pub mod sleepers;
pub mod soak;
pub mod worlds;

use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::report::Report;
use crate::timings::{MEASURED_TICKS, WARM_UP_TICKS};

/// The variable that makes this program a bare server, or the `zoned` of one of [`game`]'s games.
pub const ROLE: &str = "BENCH_ROLE";

const TICK: Duration = Duration::from_millis(50);

const WARM_UP: Duration = TICK.saturating_mul(WARM_UP_TICKS as u32);

const MEASURED: Duration = TICK.saturating_mul(MEASURED_TICKS as u32);

/// How long anything that a workload waits for may take.
const TIMEOUT: Duration = Duration::from_secs(60);

/// A workload fails with whatever went wrong.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// What all these workloads take.
#[derive(clap::Args)]
pub struct Options {
    /// The Redis or Valkey that a cluster workload starts
    #[arg(long, default_value = "redis-server", value_name = "PROGRAM")]
    redis_server: PathBuf,
    /// Another release's `zoned`, beside whose node and gateway many-instances is measured
    #[arg(long, value_name = "PROGRAM")]
    peer: Option<PathBuf>,
    /// The .glb file that level and level-instance run
    #[arg(long, value_name = "FILE")]
    level: Option<PathBuf>,
}

impl Options {
    pub fn level(&self) -> Result<&Path> {
        self.level.as_deref().ok_or("this workload needs --level FILE".into())
    }
}

/// Runs a workload. Its processes end with it.
pub fn run(workload: impl Future<Output = Result<Report>>) -> Result<Report> {
    rlimit::increase_nofile_limit(16_384)?;
    tokio::runtime::Runtime::new()?.block_on(workload)
}

/// Asks until there is an answer.
async fn until<T>(what: &str, mut ask: impl AsyncFnMut() -> Option<T>) -> Result<T> {
    let started = Instant::now();
    while started.elapsed() < TIMEOUT {
        if let Some(answer) = ask().await {
            return Ok(answer);
        }
        sleep(TICK).await;
    }
    Err(format!("gave up waiting for {what}").into())
}
