use std::process::Stdio;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use super::patiently;

pub(crate) const SECRETS: [(&str, &str); 3] = [
    ("ZONED_JWT_SECRET", "a secret that is long enough for HS256"),
    ("ZONED_ADMIN_TOKEN", "the-admins-password"),
    ("ZONED_CLUSTER_SECRET", "the-nodes-password"),
];

/// `zoned` with `args`, and without the caller's own `ZONED_` and `OTEL_` variables.
/// `ZONED_TEST_BINARY` names another build of it. Its cache lies in the build folder.
pub(crate) fn zoned(args: &[&str]) -> Command {
    let built = env!("CARGO_BIN_EXE_zoned-under-test");
    let mut command = Command::new(std::env::var_os("ZONED_TEST_BINARY").unwrap_or(built.into()));
    for (name, _) in std::env::vars_os().filter(|(name, _)| {
        ["ZONED_", "OTEL_"].iter().any(|it| name.to_string_lossy().starts_with(it))
    }) {
        command.env_remove(name);
    }
    command.env("ZONED_CACHE_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
    command.args(args).stdin(Stdio::null()).kill_on_drop(true);
    command
}

/// A loopback address below the range that the system hands out by itself, so that a server can
/// be restarted on it.
pub(crate) fn free_address() -> String {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let next = || {
        format!(
            "127.0.0.1:{}",
            10_000
                + (std::process::id() % 500 * 40 + TAKEN.fetch_add(1, Ordering::Relaxed)) % 20_000
        )
    };
    std::iter::repeat_with(next)
        .find(|address| std::net::TcpListener::bind(address).is_ok())
        .unwrap()
}

#[derive(Debug)]
pub(crate) struct Finished {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) async fn run(command: &mut Command) -> Finished {
    let output = patiently("a command to end", command.output()).await.unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Finished { status: output.status.code(), stdout, stderr }
}

impl Finished {
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }

    /// It ended with `status`, and said nothing but one line that contains `message`.
    #[track_caller]
    pub(crate) fn assert_fails(&self, status: i32, message: &str) {
        assert_eq!(
            (self.status, &*self.stdout, self.stderr.lines().count()),
            (Some(status), "", 1),
            "{self:?}"
        );
        assert!(self.stderr.starts_with("error: ") && self.stderr.contains(message), "{self:?}");
    }
}

/// A `dev`, `gateway` or `node` that has announced itself. Its log goes to the test's output.
pub(crate) struct Server {
    command: Command,
    child: Child,
    log: Arc<Mutex<String>>,
    _stdout: Lines<BufReader<ChildStdout>>,
}

impl Server {
    pub(crate) async fn start(mut command: Command) -> Self {
        command.stderr(Stdio::piped());
        Self::launch(command).await
    }

    /// Its log goes to `stderr` alone.
    pub(crate) async fn start_logging_to(mut command: Command, stderr: Stdio) -> Self {
        command.stderr(stderr);
        Self::launch(command).await
    }

    async fn launch(mut command: Command) -> Self {
        let log = Arc::default();
        let (child, _stdout) = spawn(&mut command, Arc::clone(&log)).await;
        Self { command, child, log, _stdout }
    }

    /// What it has logged so far.
    pub(crate) fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// `kill -9`.
    pub(crate) async fn kill(&mut self) {
        self.child.kill().await.unwrap();
    }

    pub(crate) async fn restart(&mut self) {
        (self.child, self._stdout) = spawn(&mut self.command, self.log.clone()).await;
    }

    pub(crate) async fn signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.child.id().unwrap());
        assert!(Command::new("sh").args(["-c", &script]).status().await.unwrap().success());
    }

    pub(crate) async fn exit_status(&mut self) -> Option<i32> {
        patiently("a server to end", self.child.wait()).await.unwrap().code()
    }
}

async fn spawn(
    command: &mut Command,
    kept: Arc<Mutex<String>>,
) -> (Child, Lines<BufReader<ChildStdout>>) {
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let stderr = child.stderr.take();
    let logging = tokio::spawn(async move {
        let Some(mut log) = stderr.map(|it| BufReader::new(it).lines()) else { return };
        while let Ok(Some(line)) = log.next_line().await {
            eprintln!("{line}");
            kept.lock().unwrap().extend([&line, "\n"]);
        }
    });
    let mut stdout = BufReader::new(child.stdout.take().unwrap()).lines();
    if patiently("a server to start", stdout.next_line()).await.unwrap().is_none() {
        logging.await.unwrap();
        panic!("the server did not start");
    }
    (child, stdout)
}
