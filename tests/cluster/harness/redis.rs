use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;
use std::sync::LazyLock;

use tempfile::TempDir;
use testcontainers::core::{IntoContainerPort, Mount, WaitFor};
use testcontainers::runners::AsyncRunner;
use testcontainers::{ContainerAsync, GenericImage, ImageExt};
use tokio::process::{Child, Command};

use super::{eventually, free_address};

pub(crate) const PASSWORD: &str = "test-password";
const DURABLE: [&str; 4] = ["--appendonly", "yes", "--appendfsync", "always"];
const SETTINGS: [&str; 4] = ["--requirepass", PASSWORD, "--repl-diskless-sync-delay", "0"];

/// `image NAME:TAG` or `server PATH`. The script says which on the terminal, past the capture of
/// test output.
static SOURCE: LazyLock<String> = LazyLock::new(|| {
    let mut find =
        std::process::Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/find-redis"));
    let found = find.stderr(Stdio::inherit()).output().unwrap();
    assert!(found.status.success(), "these tests need Docker or a redis-server: run scripts/test");
    String::from_utf8(found.stdout).unwrap().trim().to_owned()
});

/// A Redis of the test's own, with the settings that the guarantees ask for.
pub(crate) struct Redis {
    pub(crate) address: String,
    host: Host,
    _folder: TempDir,
}

enum Host {
    Container(Box<ContainerAsync<GenericImage>>),
    Process(Box<Command>, Child),
}

impl Redis {
    pub(crate) async fn start() -> Self {
        let Some(image) = image() else { return Self::start_with(|_| Vec::new()).await };
        let container = image
            .with_exposed_port(6379.tcp())
            .with_wait_for(WaitFor::message_on_stdout("Ready to accept connections"))
            .with_cmd(std::iter::once("redis-server").chain(DURABLE).chain(SETTINGS));
        let container = container.start().await.unwrap();
        let host =
            container.get_host().await.unwrap().to_string().replace("localhost", "127.0.0.1");
        let address = format!("{host}:{}", container.get_host_port_ipv4(6379).await.unwrap());
        let (host, _folder) = (Host::Container(container.into()), tempfile::tempdir().unwrap());
        let redis = Self { address, host, _folder };
        redis.until_ready().await;
        redis
    }

    /// One on this machine's own loopback, so that it keeps its address through a restart and can
    /// reach others. `prepare` may put files in a folder, and gives the first arguments.
    pub(crate) async fn start_with(prepare: impl FnOnce(&Path) -> Vec<String>) -> Self {
        Self::start_stock(|folder| [prepare(folder), DURABLE.map(String::from).into()].concat())
            .await
    }

    /// The same, but it persists only as `prepare` says.
    pub(crate) async fn start_stock(prepare: impl FnOnce(&Path) -> Vec<String>) -> Self {
        let (address, folder) = (free_address(), tempfile::tempdir().unwrap());
        let (ip, port) = address.split_once(':').unwrap();
        let mut args = prepare(folder.path());
        args.extend(["--bind", ip, "--port", port].into_iter().chain(SETTINGS).map(String::from));
        let host = if let Some(image) = image() {
            let files = fs::read_dir(&folder).unwrap().map(|it| it.unwrap().path());
            for path in files.chain([folder.path().into()]) {
                fs::set_permissions(path, fs::Permissions::from_mode(0o777)).unwrap();
            }
            let path = folder.path().to_str().unwrap();
            let container = image.with_network("host").with_mount(Mount::bind_mount(path, path));
            let container = container.with_cmd(std::iter::once("redis-server".into()).chain(args));
            Host::Container(container.start().await.unwrap().into())
        } else {
            let program = SOURCE.strip_prefix("server ");
            let mut command = Command::new(
                program.expect("ZONED_TEST_REDIS is `image NAME:TAG` or `server PATH`"),
            );
            command.args(args).current_dir(&folder).stdout(Stdio::null()).kill_on_drop(true);
            let child = command.spawn().unwrap();
            Host::Process(command.into(), child)
        };
        let redis = Self { address, host, _folder: folder };
        redis.until_ready().await;
        redis
    }

    /// A replica that has caught up with the primary at `address`.
    pub(crate) async fn replica_of(address: &str) -> Self {
        let (ip, port) = address.split_once(':').unwrap();
        let args = ["--replicaof", ip, port, "--masterauth", PASSWORD];
        let replica = Self::start_with(|_| args.map(String::from).into()).await;
        let info = async || replica.query::<String>(&["INFO", "replication"]).await.unwrap();
        eventually(info, |it| it.contains("master_link_status:up")).await;
        replica
    }

    /// A replica stops following its primary, and goes on answering Sentinels.
    pub(crate) async fn fall_behind(&self) {
        self.query::<()>(&["CONFIG", "SET", "masterauth", "wrong"]).await.unwrap();
        self.query::<()>(&["CLIENT", "KILL", "TYPE", "master"]).await.unwrap();
    }

    /// Undoes [`fall_behind`](Self::fall_behind).
    pub(crate) async fn catch_up(&self) {
        self.query::<()>(&["CONFIG", "SET", "masterauth", PASSWORD]).await.unwrap();
    }

    /// `kill -9`.
    pub(crate) async fn kill(&mut self) {
        match &mut self.host {
            Host::Container(container) => {
                let mut kill = Command::new("docker");
                assert!(
                    kill.args(["kill", container.id()]).output().await.unwrap().status.success()
                );
                eventually(async || container.is_running().await.unwrap(), |it| !it).await;
            }
            Host::Process(_, child) => child.kill().await.unwrap(),
        }
    }

    pub(crate) async fn restart(&mut self) {
        match &mut self.host {
            Host::Container(container) => container.start().await.unwrap(),
            Host::Process(command, child) => *child = command.spawn().unwrap(),
        }
        self.until_ready().await;
    }

    pub(crate) fn url(&self) -> String {
        Self::url_at(&self.address)
    }

    pub(crate) fn url_at(address: &str) -> String {
        format!("redis://:{PASSWORD}@{address}")
    }

    pub(crate) async fn query<T: redis::FromRedisValue>(
        &self,
        words: &[&str],
    ) -> redis::RedisResult<T> {
        redis::cmd(words[0]).arg(&words[1..]).query_async(&mut self.connect().await?).await
    }

    pub(crate) async fn connect(&self) -> redis::RedisResult<redis::aio::MultiplexedConnection> {
        let config = redis::AsyncConnectionConfig::new().set_response_timeout(None);
        redis::Client::open(self.url())?.get_multiplexed_async_connection_with_config(&config).await
    }

    /// The keys whose name or bytes hold `word`.
    pub(crate) async fn keys_with(&self, word: &str) -> Vec<String> {
        self.query::<()>(&["CONFIG", "SET", "rdbcompression", "no"]).await.unwrap();
        let (mut connection, mut found) = (self.connect().await.unwrap(), Vec::new());
        for key in self.query::<Vec<String>>(&["KEYS", "*"]).await.unwrap() {
            let dump: Option<Vec<u8>> =
                redis::cmd("DUMP").arg(&key).query_async(&mut connection).await.unwrap();
            if key.contains(word)
                || String::from_utf8_lossy(&dump.unwrap_or_default()).contains(word)
            {
                found.push(key);
            }
        }
        found
    }

    /// The same, leaving aside characters and logs, which remember where players were.
    pub(crate) async fn traces_of(&self, word: &str) -> Vec<String> {
        let mut keys = self.keys_with(word).await;
        keys.retain(|key| {
            !["}:character:", "}:history:", "}:feed", "}:outbox"].iter().any(|it| key.contains(it))
        });
        keys
    }

    async fn until_ready(&self) {
        eventually(async || self.query::<String>(&["PING"]).await, Result::is_ok).await.unwrap();
    }
}

fn image() -> Option<GenericImage> {
    let image = SOURCE.strip_prefix("image ")?;
    let (name, tag) = image.rsplit_once(':').unwrap_or((image, "latest"));
    Some(GenericImage::new(name, tag))
}
