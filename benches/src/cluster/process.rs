use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;
use tokio::net::TcpStream;
use tokio::process::{Child, Command};

use super::{ROLE, Result, until};

/// The unit of CPU time in `/proc`.
const JIFFY: Duration = Duration::from_millis(10);

/// A child, which is killed when this is dropped.
pub struct Process {
    child: Child,
    id: u32,
}

/// A loopback address that nothing listens on.
pub fn free_address() -> Result<String> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string())
}

/// This program in another role.
pub fn myself_as(role: &str) -> Result<Command> {
    Ok(program_as(&std::env::current_exe()?, role))
}

/// The caller's own `ZONED_` and `OTEL_` settings do not reach it.
pub fn program_as(program: &Path, role: &str) -> Command {
    let mut command = Command::new(program);
    let log = std::env::var("ZONED_LOG").unwrap_or("error".into());
    command.env_clear().env(ROLE, role).env("ZONED_LOG", log);
    command
}

impl Process {
    pub fn start(command: &mut Command) -> Result<Self> {
        let program = command.as_std().get_program().to_owned();
        let child = command.stdout(Stdio::piped()).kill_on_drop(true).spawn();
        let child = child.map_err(|error| format!("cannot start {program:?}: {error}"))?;
        Ok(Self { id: child.id().ok_or("a process has ended at once")?, child })
    }

    /// Starts a server, and waits until it listens.
    pub async fn serving(command: &mut Command, address: &str) -> Result<Self> {
        let process = Self::start(command)?;
        let what = format!("{:?} to listen", command.as_std());
        until(&what, async || TcpStream::connect(address).await.ok()).await?;
        Ok(process)
    }

    /// In user and kernel mode, on all its threads.
    pub fn cpu_time(&self) -> Result<Duration> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.id))?;
        let (_, after_name) = stat.rsplit_once(") ").ok_or("/proc has an unknown format")?;
        let jiffies = after_name.split(' ').skip(11).take(2).map(str::parse::<u32>);
        Ok(JIFFY * jiffies.sum::<std::result::Result<u32, _>>()?)
    }

    /// Its resident memory, without the program's own pages.
    pub fn memory_kb(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id))?;
        let line = status.lines().find_map(|it| it.strip_prefix("RssAnon:"));
        let kibibytes: f64 =
            line.ok_or("a process has ended")?.trim_end_matches("kB").trim().parse()?;
        Ok(kibibytes * 1.024)
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Sends it a signal such as `TERM`.
    pub async fn signal(&self, name: &str) -> Result<()> {
        let kill = format!("kill -{name} {}", self.id);
        Ok(Command::new("/bin/sh").args(["-c", &kill]).status().await.map(drop)?)
    }

    pub async fn kill(&mut self) -> Result<()> {
        Ok(self.child.kill().await?)
    }

    pub async fn end(&mut self) -> Result<()> {
        Ok(self.child.wait().await.map(drop)?)
    }

    /// What it prints by the time that it ends.
    pub async fn json(self) -> Result<Value> {
        let output = self.child.wait_with_output().await?;
        let silent = |_| format!("a process printed no JSON, and ended with {}", output.status);
        Ok(serde_json::from_slice(&output.stdout).map_err(silent)?)
    }
}
