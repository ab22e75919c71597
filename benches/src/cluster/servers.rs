//! One Redis primary, or a Redis Cluster of three.

use std::path::PathBuf;
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use tempfile::TempDir;
use tokio::process::Command;

use super::process::{Process, free_address};
use super::{Options, Result, until};

const SLOTS: usize = 16_384;
const CLUSTER_PRIMARIES: usize = 3;

/// Every primary syncs each write to disk, as the shipped settings have it.
pub struct Redis {
    pub primaries: Vec<Process>,
    /// Of the first.
    pub url: String,
    data: Vec<TempDir>,
}

impl Redis {
    pub async fn start(options: &Options) -> Result<Self> {
        let mut redis = Self { primaries: Vec::new(), url: String::new(), data: Vec::new() };
        redis.url = url_of(&redis.add(options, &[]).await?);
        Ok(redis)
    }

    pub async fn start_cluster(options: &Options) -> Result<Self> {
        let mut redis = Self { primaries: Vec::new(), url: String::new(), data: Vec::new() };
        let mut members: Vec<(String, String)> = Vec::new();
        for index in 0..CLUSTER_PRIMARIES {
            let bus = free_address()?.replace("127.0.0.1:", "");
            let address =
                redis.add(options, &["--cluster-enabled", "yes", "--cluster-port", &bus]).await?;
            let slots = [index, index + 1].map(|it| it * SLOTS / CLUSTER_PRIMARIES);
            let mut setup = redis::pipe();
            setup.cmd("CLUSTER").arg(("ADDSLOTSRANGE", slots[0], slots[1] - 1));
            for (other, bus) in &members {
                setup.cmd("CLUSTER").arg("MEET").arg(Vec::from_iter(other.split(':'))).arg(bus);
            }
            setup.exec_async(&mut connect(&url_of(&address)).await?).await?;
            members.push((address, bus));
        }
        for (address, _) in &members {
            let mut member = connect(&url_of(address)).await?;
            let is_up = async || {
                let info =
                    redis::cmd("CLUSTER").arg("INFO").query_async::<String>(&mut member).await;
                info.ok().filter(|it| it.contains("cluster_state:ok"))
            };
            until("the cluster to form", is_up).await?;
        }
        redis.url = url_of(&members[0].0);
        Ok(redis)
    }

    /// Starts a server, and returns its address.
    async fn add(&mut self, options: &Options, flags: &[&str]) -> Result<String> {
        // The system's folder for temporary files is often in memory, where a sync costs nothing.
        let beside_program = std::env::current_exe()?.parent().map(PathBuf::from);
        let data = TempDir::new_in(beside_program.unwrap_or_default())?;
        let address = free_address()?;
        let (host, port) = address.split_once(':').ok_or("an address has a port")?;
        let mut command = Command::new(&options.redis_server);
        command.args(["--bind", host, "--port", port, "--save", "", "--loglevel", "warning"]);
        command.args(["--appendonly", "yes", "--appendfsync", "always", "--dir"]).arg(data.path());
        self.primaries.push(Process::serving(command.args(flags), &address).await?);
        self.data.push(data);
        Ok(address)
    }

    pub async fn connect(&self) -> Result<MultiplexedConnection> {
        connect(&self.url).await
    }

    /// Of all its primaries.
    pub fn cpu_time(&self) -> Result<Duration> {
        self.primaries.iter().map(Process::cpu_time).sum()
    }
}

fn url_of(address: &str) -> String {
    format!("redis://{address}")
}

async fn connect(url: &str) -> Result<MultiplexedConnection> {
    Ok(redis::Client::open(url)?.get_multiplexed_async_connection().await?)
}
