use std::collections::BTreeMap;

use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;
use zoned_client::{Client, Credential, Intent, Vec2};

use super::{
    Finished, Redis, Server, Wire, dungeons, eventually, free_address, patiently, run, zoned,
};

/// Any number of nodes and gateways that trust names, with the test game of `keeper.rs`.
pub(crate) struct Fleet {
    pub(crate) nodes: BTreeMap<String, Server>,
    pub(crate) gateways: Vec<Gateway>,
    pub(crate) redis: Redis,
    /// For every process that starts from now on.
    pub(crate) variables: BTreeMap<&'static str, String>,
    world: TempDir,
}

pub(crate) struct Gateway {
    pub(crate) server: Server,
    pub(crate) players_address: String,
    pub(crate) admin_address: String,
}

impl Fleet {
    /// The [`dungeons`] with these `settings`, two gateways, and a node for each letter of `nodes`.
    pub(crate) async fn start(settings: &str, nodes: &str) -> Self {
        let mut fleet = Self::new(dungeons(settings, &Value::Null), Redis::start().await);
        fleet.launch(nodes, 2).await;
        fleet
    }

    /// Like [`Fleet::start`], with the test game of `envoy.rs`.
    pub(crate) async fn of_envoys(redis: Redis, nodes: &str) -> Self {
        let mut fleet = Self::new(dungeons("", &Value::Null), redis);
        fleet.set("ZONED_TEST_GAME", "envoy").launch(nodes, 2).await;
        fleet
    }

    /// Edits the world without changing its meaning, and reloads it. That restarts every zone.
    pub(crate) async fn reload(&self) {
        let file = self.world.path().join("world.toml");
        std::fs::write(&file, std::fs::read_to_string(&file).unwrap() + "\n# Edited").unwrap();
        let mut reload = self.command(&["admin", "--url", &self.admin_url(), "--json", "reload"]);
        assert_ne!(run(&mut reload).await.json()["zones"], 0);
    }

    /// Hands a zone to whichever of the nodes `a` and `b` does not have it.
    pub(crate) async fn swap_node(&self, zone: &str) {
        let other = if self.owner(zone).await == "a" { "b" } else { "a" };
        assert_eq!(self.admin(&["move", zone, other]).await.json()["moved"], true);
    }

    /// Nothing runs yet. Zones stay where they are put.
    pub(crate) fn new(world: TempDir, redis: Redis) -> Self {
        let variables = BTreeMap::from([
            ("ZONED_WORLD", world.path().to_str().unwrap().into()),
            ("ZONED_REDIS", redis.url()),
            ("ZONED_INSECURE", "1".into()),
            ("ZONED_REBALANCE_MS", "0".into()),
            ("ZONED_TEST_GAME", "keeper".into()),
        ]);
        Self { nodes: BTreeMap::new(), gateways: Vec::new(), redis, variables, world }
    }

    pub(crate) fn set(&mut self, variable: &'static str, value: impl ToString) -> &mut Self {
        self.variables.insert(variable, value.to_string());
        self
    }

    /// For bots, which would set off the test game's bomb.
    pub(crate) fn without_game(&mut self) -> &mut Self {
        self.variables.remove("ZONED_TEST_GAME");
        self
    }

    pub(crate) async fn launch(&mut self, nodes: &str, gateways: usize) {
        for name in nodes.chars().map(String::from) {
            let node = Server::start(self.node(&name, &free_address())).await;
            self.nodes.insert(name, node);
        }
        for _ in 0..gateways {
            let (players_address, admin_address) = (free_address(), free_address());
            let ports = ["gateway", "--listen", &players_address, "--admin-listen", &admin_address];
            let server = Server::start(self.command(&ports)).await;
            self.gateways.push(Gateway { server, players_address, admin_address });
        }
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = zoned(args);
        command.envs(&self.variables);
        command
    }

    pub(crate) fn node(&self, name: &str, address: &str) -> Command {
        self.command(&["node", "--name", name, "--listen", address])
    }

    pub(crate) fn server(&mut self, node: &str) -> &mut Server {
        self.nodes.get_mut(node).unwrap()
    }

    /// Even gateways are reached over gRPC, and odd ones over WebSocket.
    pub(crate) fn url(&self, gateway: usize) -> String {
        [Wire::Grpc, Wire::WebSocket][gateway % 2].url(&self.gateways[gateway].players_address)
    }

    /// Every gateway, starting with `first`.
    pub(crate) fn urls(&self, first: usize) -> String {
        let count = self.gateways.len();
        Vec::from_iter((0..count).map(|it| self.url((first + it) % count))).join(",")
    }

    pub(crate) fn admin_url(&self) -> String {
        Wire::Grpc.url(&self.gateways[0].admin_address)
    }

    pub(crate) async fn connect(&self, name: &str, gateway: usize) -> Client {
        Client::connect(&self.urls(gateway), Credential::Name(name.into())).await.unwrap()
    }

    pub(crate) async fn admin(&self, args: &[&str]) -> Finished {
        run(zoned(&["admin", "--json", "--url", &self.admin_url()]).args(args)).await
    }

    /// What the admin API lists, by zone.
    pub(crate) async fn zones(&self) -> BTreeMap<String, Value> {
        let Value::Array(zones) = self.admin(&["zones"]).await.json() else { panic!("not a list") };
        zones.into_iter().map(|it| (it["zone"].as_str().unwrap().into(), it)).collect()
    }

    pub(crate) async fn owner(&self, zone: &str) -> String {
        self.zones().await[zone]["node"].as_str().unwrap().into()
    }

    pub(crate) async fn until_gone(&self, zone: &str) {
        eventually(async || self.zones().await, |zones| !zones.contains_key(zone)).await;
    }

    /// The keys of the zones' journals.
    pub(crate) async fn journals(&self) -> Vec<String> {
        self.redis.query(&["KEYS", "*journal"]).await.unwrap()
    }

    pub(crate) async fn traces_of(&self, word: &str) -> Vec<String> {
        self.redis.traces_of(word).await
    }
}

/// Waits until the server has the avatar at `x`. An extrapolated position can pass a target while the
/// server is a step short of it.
pub(crate) async fn until_arrived(client: &Client, x: f64) {
    let told = async || client.replica().avatar().unwrap().segment.origin.x;
    eventually(told, |it| (it - x).abs() < 0.01).await;
}

/// What tests have a player in the [`dungeons`] do.
pub(crate) trait Adventurer {
    fn zone(&self) -> String;

    fn count(&self, item: &str) -> u64;

    /// Walks north onto the portal, and returns the zone that it leads to.
    async fn travel(&self) -> String;

    /// Uses an object, asking again while the store is away, and returns its revision.
    async fn loot(&self, placement: &str) -> u64;

    /// Waits for an event whose id starts with `prefix`, and returns its id and its reason.
    async fn hear(&self, prefix: &str) -> String;

    /// Sends a game message.
    async fn say(&self, kind: &str, text: &str);

    /// Waits for a game message of this kind, and returns its text.
    async fn read(&self, kind: &str) -> String;
}

impl Adventurer for Client {
    fn zone(&self) -> String {
        self.replica().zone().name.clone()
    }

    fn count(&self, item: &str) -> u64 {
        self.replica().inventory().get(item).copied().unwrap_or(0)
    }

    async fn travel(&self) -> String {
        let from = self.zone();
        self.steer(Intent::Target(Vec2::new(5.0, 9.0)));
        patiently("a portal", self.wait_until(|it| it.zone().name != from)).await.unwrap();
        self.zone()
    }

    async fn loot(&self, placement: &str) -> u64 {
        let is_final = |it: &Result<_, zoned_client::Error>| {
            !it.as_ref()
                .is_err_and(|it| ["store_unavailable", "outcome_unknown"].contains(&it.reason()))
        };
        eventually(async || self.interact(placement, None).await, is_final).await.unwrap().revision
    }

    async fn hear(&self, prefix: &str) -> String {
        let next = async || patiently("an event", self.next_event()).await.unwrap();
        let event = eventually(next, |it| it.id.starts_with(prefix)).await;
        [event.id].into_iter().chain(event.reason).collect::<Vec<_>>().join(" ")
    }

    async fn say(&self, kind: &str, text: &str) {
        self.send_message(kind, text.as_bytes()).await.unwrap();
    }

    async fn read(&self, kind: &str) -> String {
        let reading = async {
            loop {
                let message = self.next_message().await.unwrap();
                if message.kind == kind {
                    return String::from_utf8_lossy(&message.payload).into();
                }
            }
        };
        patiently(kind, reading).await
    }
}
