//! A Redis, nodes and a gateway.

use std::process::Stdio;

use serde_json::Value;
use zoned_client::{Client, Credential};

use super::metrics::Metrics;
use super::process::{Process, free_address, myself_as, program_as};
use super::servers::Redis;
use super::worlds::World;
use super::{Options, Result, until};

/// A gateway or a node.
pub struct Server {
    pub process: Process,
    ops: String,
}

pub struct Fleet {
    pub gateway: Server,
    /// Each is named by its index.
    pub nodes: Vec<Server>,
    pub redis: Redis,
    /// The gateway's port for players.
    pub players: String,
    admin_url: String,
    world: World,
}

impl Server {
    async fn start(world: &World, redis: &Redis, arguments: &[&str]) -> Result<Self> {
        let mut command = match &world.program {
            Some(program) => program_as(program, world.game),
            None => myself_as(world.game)?,
        };
        let ops = free_address()?;
        command.args(arguments).args(["--insecure", "--redis", &redis.url, "--ops-listen", &ops]);
        // The audit log passes any filter, and forming parties fills it.
        command.stderr(if arguments[0] == "gateway" { Stdio::null() } else { Stdio::inherit() });
        let process = Process::serving(command.arg("--world").arg(&world.folder), &ops).await?;
        Ok(Self { process, ops })
    }

    pub async fn metrics(&self) -> Result<Metrics> {
        Metrics::of(&self.ops).await
    }
}

impl Fleet {
    pub async fn start(options: &Options, world: World, nodes: usize) -> Result<Self> {
        Self::on(Redis::start(options).await?, world, nodes).await
    }

    pub async fn on(redis: Redis, world: World, nodes: usize) -> Result<Self> {
        let (players, admin) = (free_address()?, free_address()?);
        let arguments = ["gateway", "--listen", &players, "--admin-listen", &admin];
        let gateway = Server::start(&world, &redis, &arguments).await?;
        let admin_url = format!("http://{admin}");
        let mut fleet = Self { gateway, nodes: Vec::new(), redis, players, admin_url, world };
        for index in 0..nodes {
            let node = fleet.start_node(index).await?;
            fleet.nodes.push(node);
        }
        Ok(fleet)
    }

    /// Returns once the node holds its lease.
    pub async fn start_node(&self, index: usize) -> Result<Server> {
        let (name, listen) = (index.to_string(), free_address()?);
        let arguments = ["node", "--name", &name, "--listen", &listen];
        let node = Server::start(&self.world, &self.redis, &arguments).await?;
        let has_renewed = |it: &Metrics| it.sum("lease_renewals_total", "ok") > 0.0;
        until("a node's lease", async || node.metrics().await.ok().filter(has_renewed)).await?;
        Ok(node)
    }

    /// The first node's metrics, once it has this many players in zones of `template`.
    pub async fn until_players(&self, template: &str, count: usize) -> Result<Metrics> {
        let has_them = |it: &Metrics| it.sum("players", template) == count as f64;
        let ask = async || self.nodes[0].metrics().await.ok().filter(has_them);
        until(&format!("{count} players in {template}"), ask).await
    }

    /// The start zone, as `zoned admin zones` lists it.
    pub async fn town(&self) -> Result<Value> {
        let mut command = myself_as(self.world.game)?;
        command.args(["admin", "--json", "--url", &self.admin_url, "zones"]);
        let zones = Process::start(&mut command)?.json().await?;
        let town = zones.as_array().into_iter().flatten().find(|it| it["zone"] == "town");
        Ok(town.ok_or("the town is not running")?.clone())
    }

    /// The index of the node that runs the start zone.
    pub async fn host(&self) -> Result<usize> {
        Ok(self.town().await?["node"].as_str().unwrap_or_default().parse()?)
    }

    /// Starts `zoned bots` over WebSocket, with more `flags`.
    pub fn bots(&self, count: usize, flags: &str) -> Result<Process> {
        let mut command = myself_as(self.world.game)?;
        command.args(["bots", "--json", "--count", &count.to_string()]).args(flags.split(' '));
        command.args(["--url", &format!("ws://{}", self.players), "--admin-url", &self.admin_url]);
        Process::start(&mut command)
    }

    pub async fn player(&self, name: String) -> Result<Client> {
        Ok(Client::connect(&format!("ws://{}", self.players), Credential::Name(name)).await?)
    }
}

/// Whether all the bots of a report got in, stayed in and kept their items.
pub fn all_played(bots: &Value) -> bool {
    let has_no_errors = bots["errors"].as_object().is_some_and(|it| it.is_empty());
    has_no_errors
        && bots["joined"] == bots["bots"]
        && bots["reconnects"] == 0
        && bots["lost_items"] == 0
}
