//! Nodes that die or freeze, and zones that crash.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::time::sleep;
use zoned_client::{Client, Intent, Vec2};

use crate::harness::{
    Adventurer, Fault, Fleet, Proxy, Redis, Server, dungeons, eventually, free_address,
};

/// Several times as long as a gateway takes to find a node dead. Only time can show that it does not.
const VERDICT_TIME: Duration = Duration::from_millis(1500);

/// A fleet whose node `a` has the town, and a lease that no test outlasts.
struct Watched {
    fleet: Fleet,
    ann: Client,
    /// From the gateway to `a`.
    to_node: Proxy,
    /// From `a` to Redis.
    to_redis: Proxy,
}

impl Watched {
    async fn start() -> Self {
        let mut fleet =
            Fleet::new(dungeons("", &Value::Null), Redis::start_with(|_| Vec::new()).await);
        fleet.set("ZONED_LEASE_MS", 600_000).set("ZONED_HANG_MS", 600_000);
        let address = free_address();
        let to_node = Proxy::to(&address).await;
        let to_redis = Proxy::to(&fleet.redis.address).await;
        let mut node = fleet.node("a", &address);
        node.args(["--advertise", &to_node.address]);
        node.env("ZONED_REDIS", Redis::url_at(&to_redis.address));
        fleet.nodes.insert("a".into(), Server::start(node).await);
        fleet.launch("", 1).await;
        let ann = fleet.connect("ann", 0).await;
        fleet.launch("b", 0).await;
        eventually(async || lease_of_a(&fleet).await, |it| it.contains("present_on")).await;
        Self { fleet, ann, to_node, to_redis }
    }

    async fn assert_town_has_stayed(&self) {
        assert_eq!(self.ann.loot("mine").await, 1);
        let town = &self.fleet.zones().await["town"];
        assert_eq!([&town["node"], &town["epoch"]], [&json!("a"), &json!(1)]);
    }
}

async fn lease_of_a(fleet: &Fleet) -> String {
    fleet.redis.query(&["HGET", "zoned:test:{0}:live:leases", "a"]).await.unwrap()
}

#[tokio::test]
async fn a_killed_node_loses_its_zones_without_waiting_for_its_lease() {
    let mut world = Watched::start().await;
    assert_eq!(world.ann.loot("mine").await, 1);
    world.fleet.server("a").kill().await;
    assert_eq!((world.ann.loot("mine").await, world.ann.count("ore")), (2, 2));
    assert_eq!(world.fleet.owner("town").await, "b");
}

#[tokio::test]
async fn a_restart_ends_the_lease_of_a_dead_node_that_no_gateway_has_found_dead() {
    let mut fleet = Fleet::new(dungeons("", &Value::Null), Redis::start_with(|_| Vec::new()).await);
    let address = free_address();
    let proxy = Proxy::to(&address).await;
    let mut node = fleet.set("ZONED_LEASE_MS", 600_000).node("a", &address);
    node.args(["--advertise", &proxy.address]);
    fleet.nodes.insert("a".into(), Server::start(node).await);
    eventually(async || lease_of_a(&fleet).await, |it| it.contains("present_on")).await;

    fleet.server("a").kill().await;
    fleet.server("a").restart().await;
    fleet.launch("", 1).await;
    assert_eq!(fleet.connect("ann", 0).await.loot("mine").await, 1);
}

#[tokio::test]
async fn a_node_that_freezes_as_a_renewal_falls_due_still_has_a_whole_lease() {
    let mut fleet = Fleet::new(dungeons("", &Value::Null), Redis::start().await);
    fleet.launch("a", 0).await;
    fleet.server("a").signal("STOP").await;
    let renewed = fleet.redis.query::<u64>(&["HGET", "zoned:test:{0}:live:heard", "at_ms"]).await;
    let next_due_ms = renewed.unwrap() + 1000;
    let lease: Value = serde_json::from_str(&lease_of_a(&fleet).await).unwrap();
    assert!(lease["deadline_ms"].as_u64().unwrap() >= next_due_ms + 3000, "{lease}");
}

#[tokio::test]
async fn a_node_that_a_gateway_cannot_reach_keeps_its_zones_even_while_it_is_frozen() {
    let mut world = Watched::start().await;
    world.to_node.set(Fault::Cut);
    sleep(VERDICT_TIME / 2).await;
    world.fleet.server("a").signal("STOP").await;
    sleep(VERDICT_TIME / 2).await;
    world.to_node.set(Fault::None);
    world.fleet.server("a").signal("CONT").await;
    world.assert_town_has_stayed().await;
    assert_eq!(world.ann.replica().resets(), 2);
}

#[tokio::test]
async fn a_node_that_a_gateway_cannot_reach_keeps_a_zone_that_is_busy() {
    let world = Watched::start().await;
    let folder = tempfile::tempdir().unwrap();
    let release = folder.path().join("release");
    world.ann.say("stall", release.to_str().unwrap()).await;
    sleep(VERDICT_TIME / 2).await;
    world.to_node.set(Fault::Cut);
    sleep(VERDICT_TIME).await;
    world.to_node.set(Fault::None);
    std::fs::write(release, "").unwrap();
    world.assert_town_has_stayed().await;
}

#[tokio::test]
async fn a_node_that_has_lost_only_redis_keeps_its_zones() {
    let world = Watched::start().await;
    world.to_redis.set(Fault::Cut);
    sleep(VERDICT_TIME).await;
    world.to_redis.set(Fault::None);
    world.assert_town_has_stayed().await;
}

#[tokio::test]
async fn a_restart_of_redis_does_not_make_an_unreachable_node_look_dead() {
    let mut world = Watched::start().await;
    world.to_redis.set(Fault::Stall);
    world.fleet.redis.kill().await;
    world.fleet.redis.restart().await;
    world.to_node.set(Fault::Cut);
    sleep(VERDICT_TIME).await;
    world.to_node.set(Fault::None);
    world.to_redis.set(Fault::None);
    world.assert_town_has_stayed().await;
}

#[tokio::test]
async fn the_instances_of_a_killed_node_are_recovered_elsewhere() {
    let mut fleet = Fleet::start("", "a").await;
    let party = join_all(["ann", "bob", "cat"].map(|name| fleet.connect(name, 0))).await;
    let caves = join_all(party.iter().map(Adventurer::travel)).await;
    join_all(party.iter().map(|it| it.loot("well"))).await;
    // Nobody is in this one to ask for it.
    let empty = fleet.admin(&["instance", "create", "cave", "--player", "dan"]).await.json();
    fleet.launch("bc", 0).await;
    fleet.server("a").kill().await;

    let dan = fleet.connect("dan", 1).await;
    for (player, cave) in party.iter().zip(&caves) {
        assert_eq!(
            (player.loot("well").await, player.count("water"), &player.zone()),
            (2, 2, cave)
        );
        assert_ne!(fleet.owner(cave).await, "a");
    }
    let is_running =
        |it: Option<&Value>| it.is_some_and(|it| it["epoch"] == 2 && it["node"] != "a");
    let empty = empty["zone"].as_str().unwrap();
    eventually(async || fleet.zones().await, |zones| is_running(zones.get(empty))).await;
    assert_eq!(dan.travel().await, empty);
}

#[tokio::test]
async fn a_short_freeze_moves_nothing_and_after_a_long_one_the_thawed_node_cannot_write() {
    let mut fleet = Fleet::new(dungeons("", &Value::Null), Redis::start().await);
    fleet.set("ZONED_LEASE_MS", 6000).launch("a", 1).await;
    let player = fleet.connect("timekeeper", 0).await;
    fleet.launch("b", 0).await;
    let town = |node, epoch| json!({"zone": "town", "node": node, "epoch": epoch, "players": 1});

    fleet.server("a").signal("STOP").await;
    sleep(Duration::from_millis(1000)).await;
    fleet.server("a").signal("CONT").await;
    assert_eq!((player.loot("mine").await, player.replica().resets()), (1, 1));
    assert_eq!(fleet.zones().await["town"], town("a", 1));

    fleet.server("a").signal("STOP").await;
    assert_eq!(player.loot("mine").await, 2);
    fleet.server("a").signal("CONT").await;
    // Once it has a lease again and no load, it has tried to write and given the zone up.
    eventually(async || lease_of_a(&fleet).await, |lease| lease.contains(r#""load":0,"#)).await;
    assert_eq!((player.loot("mine").await, &fleet.zones().await["town"]), (3, &town("b", 2)));
    let feed = fleet.admin(&["feed", "--limit", "1000"]).await.json();
    let epochs = feed["entries"].as_array().unwrap().iter().map(|it| it["epoch"].as_u64());
    assert!(epochs.is_sorted(), "{feed}");
}

#[tokio::test]
async fn a_panic_restarts_one_zone_and_its_players_are_told() {
    let fleet = Fleet::start("", "a").await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 1).await);
    let cave = ann.travel().await;
    ann.loot("coin").await;
    ann.loot("bomb").await;
    assert_eq!(ann.hear("zoned.").await, "zoned.zone_crashed");
    assert_eq!((ann.loot("mine").await, ann.count("gold"), &ann.zone()), (1, 1, &cave));

    let zones = fleet.zones().await;
    assert_eq!([&zones[&cave]["epoch"], &zones["town"]["epoch"]], [2, 1]);
    assert_eq!((bob.loot("mine").await, bob.replica().resets()), (1, 1));
}

#[tokio::test]
async fn a_zone_that_keeps_crashing_is_quarantined_and_its_players_are_taken_out() {
    let fleet = Fleet::start("zones.max_restarts = 2", "ab").await;
    fleet.admin(&["party", "set", "red", "ann", "cursed"]).await.json();
    let (ann, cursed) = (fleet.connect("ann", 0).await, fleet.connect("cursed", 1).await);
    let cave = ann.travel().await;
    ann.loot("coin").await;
    cursed.steer(Intent::Target(Vec2::new(5.0, 9.0)));

    eventually(async || ann.zone(), |zone| zone == "town").await;
    let listed = &fleet.zones().await[&cave];
    assert_eq!([&listed["quarantined"], &listed["epoch"]], [&json!(true), &json!(3)]);
    ann.steer(Intent::Target(Vec2::new(3.0, 9.0)));
    assert_eq!(ann.hear("zoned.portal").await, "zoned.portal_refused zone_quarantined");
    // Back in town she heads for the portal again, and is out of the world until it has refused
    // her.
    let stop = cursed.steer(Intent::Stop);
    eventually(async || cursed.replica().steered(), |number| *number >= stop).await;
    assert_eq!((ann.count("gold"), cursed.loot("mine").await), (1, 1));
}

#[tokio::test]
async fn game_state_follows_a_transfer_and_outlasts_a_crash() {
    let mut fleet = Fleet::start("", "ab").await;
    let ann = fleet.connect("ann", 0).await;
    ann.loot("altar").await;
    assert_eq!(ann.hear("prayers").await, "prayers: 1 here, 1 own");
    let cave = ann.travel().await;
    ann.loot("altar").await;
    assert_eq!(ann.hear("prayers").await, "prayers: 1 here, 2 own");

    let states = ["HVALS", &format!("zoned:test:{{0}}:states:{}", cave.replace(':', "%3A"))];
    let stored = async || fleet.redis.query::<Vec<String>>(&states).await.unwrap();
    eventually(stored, |it| *it == [r#"=0 {"v":1,"state":{"value":2}}"#]).await;
    let owner = fleet.owner(&cave).await;
    fleet.server(&owner).kill().await;
    ann.loot("altar").await;
    assert_eq!(ann.hear("prayers").await, "prayers: 2 here, 3 own");
}
