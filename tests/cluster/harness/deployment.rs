use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;
use zoned_client::{Client, Credential};

use super::{
    Finished, Player, Proxy, Redis, SECRETS, Server, Wire, free_address, run, smoke_world, zoned,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    /// `zoned dev`, and players by name.
    Dev,
    /// A gateway, a node and Redis, with all three secrets, and players by token.
    Cluster,
}

/// The smoke world, running.
pub(crate) struct Deployment {
    pub(crate) players_address: String,
    pub(crate) admin_address: String,
    /// The process that runs the zones: `dev`, or the node `a`.
    pub(crate) host: Server,
    pub(crate) cluster: Option<Cluster>,
    pub(crate) data: TempDir,
}

pub(crate) struct Cluster {
    pub(crate) gateway: Server,
    pub(crate) node_address: String,
    /// Between the node `a` and Redis.
    pub(crate) proxy: Proxy,
    pub(crate) redis: Redis,
}

impl Deployment {
    pub(crate) async fn start(shape: Shape) -> Self {
        Self::start_with(shape, &[]).await
    }

    /// `variables` go to the process that runs the zones.
    pub(crate) async fn start_with(shape: Shape, variables: &[(&str, &str)]) -> Self {
        let (players_address, admin_address) = (free_address(), free_address());
        let ports = ["--listen", &players_address, "--admin-listen", &admin_address];
        let data = tempfile::tempdir().unwrap();
        let (mut host, cluster) = match shape {
            Shape::Dev => {
                let mut dev = zoned(&["dev"]);
                dev.env("ZONED_WORLD", smoke_world()).args(ports).arg("--data").arg(data.path());
                (dev, None)
            }
            Shape::Cluster => {
                let (redis, node_address) = (Redis::start().await, free_address());
                let proxy = Proxy::to(&redis.address).await;
                let mut gateway = Self::member("gateway", &redis.url());
                gateway.args(ports);
                let mut node = Self::member("node", &Redis::url_at(&proxy.address));
                node.args(["--name", "a", "--listen", &node_address]);
                (
                    node,
                    Some(Cluster {
                        gateway: Server::start(gateway).await,
                        node_address,
                        proxy,
                        redis,
                    }),
                )
            }
        };
        host.envs(variables.iter().copied());
        Self { players_address, admin_address, host: Server::start(host).await, cluster, data }
    }

    /// A `gateway` or `node` of the smoke world, with every secret.
    pub(crate) fn member(role: &str, redis_url: &str) -> Command {
        let mut command = zoned(&[role, "--world", smoke_world(), "--redis", redis_url]);
        command.envs(SECRETS);
        command
    }

    pub(crate) fn cluster(&mut self) -> &mut Cluster {
        self.cluster.as_mut().unwrap()
    }

    pub(crate) fn node(&mut self, name: &str) -> Command {
        let mut node = Self::member("node", &self.cluster().redis.url());
        node.args(["--name", name, "--listen", &free_address()]);
        node
    }

    pub(crate) async fn token(name: &str) -> String {
        run(zoned(&["token", name]).envs(SECRETS)).await.stdout.trim().to_owned()
    }

    pub(crate) async fn join(&self, name: &str, wire: Wire) -> Player {
        let mut play = zoned(&["play", "--url", &wire.url(&self.players_address)]);
        match self.cluster {
            None => play.args(["--name", name]),
            Some(_) => play.args(["--token", &Self::token(name).await]),
        };
        Player::start(play).await
    }

    /// A player in this process, over gRPC.
    pub(crate) async fn connect(&self, name: &str) -> Client {
        let credential = match self.cluster {
            None => Credential::Name(name.into()),
            Some(_) => Credential::Token(Self::token(name).await),
        };
        Client::connect(&Wire::Grpc.url(&self.players_address), credential).await.unwrap()
    }

    pub(crate) async fn admin(&self, args: &[&str]) -> Finished {
        run(zoned(&["admin", "--url", &Wire::Grpc.url(&self.admin_address)])
            .args(args)
            .envs(SECRETS))
        .await
    }

    pub(crate) async fn zones(&self) -> Value {
        self.admin(&["--json", "zones"]).await.json()
    }
}
