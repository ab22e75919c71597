use std::process::Stdio;
use std::sync::LazyLock;

use testcontainers::core::{IntoContainerPort, WaitFor};
use testcontainers::runners::AsyncRunner;
use testcontainers::{ContainerAsync, GenericImage, ImageExt};
use tokio::process::{Child, Command};

use super::{eventually, free_address};

const PASSWORD: &str = "test-password";
const SETTINGS: [&str; 6] =
    ["--appendonly", "yes", "--appendfsync", "always", "--requirepass", PASSWORD];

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
    _container: Option<ContainerAsync<GenericImage>>,
    _process: Option<(Child, tempfile::TempDir)>,
}

impl Redis {
    pub(crate) async fn start() -> Self {
        let redis = match SOURCE.split_once(' ') {
            Some(("image", image)) => Self::in_container(image).await,
            Some(("server", program)) => Self::as_process(program),
            _ => panic!(
                "ZONED_TEST_REDIS must be `image NAME:TAG` or `server PATH`, not {:?}",
                *SOURCE
            ),
        };
        eventually(async || redis.query::<String>(&["PING"]).await, Result::is_ok).await.unwrap();
        redis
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
        let config = redis::AsyncConnectionConfig::new().set_response_timeout(None);
        let mut connection = redis::Client::open(self.url())?
            .get_multiplexed_async_connection_with_config(&config)
            .await?;
        redis::cmd(words[0]).arg(&words[1..]).query_async(&mut connection).await
    }

    async fn in_container(image: &str) -> Self {
        let (name, tag) = image.rsplit_once(':').unwrap_or((image, "latest"));
        let container = GenericImage::new(name, tag)
            .with_exposed_port(6379.tcp())
            .with_wait_for(WaitFor::message_on_stdout("Ready to accept connections"))
            .with_cmd(std::iter::once("redis-server").chain(SETTINGS));
        let container = container.start().await.unwrap();
        let (host, port) = (
            container.get_host().await.unwrap(),
            container.get_host_port_ipv4(6379).await.unwrap(),
        );
        let host = host.to_string().replace("localhost", "127.0.0.1");
        Self { address: format!("{host}:{port}"), _container: Some(container), _process: None }
    }

    fn as_process(program: &str) -> Self {
        let (address, folder) = (free_address(), tempfile::tempdir().unwrap());
        let (host, port) = address.split_once(':').unwrap();
        let mut command = Command::new(program);
        command.args(["--bind", host, "--port", port]).args(SETTINGS).current_dir(&folder);
        let child = command.stdout(Stdio::null()).kill_on_drop(true).spawn().unwrap();
        Self { address, _container: None, _process: Some((child, folder)) }
    }
}
