//! Nodes that gateways cannot reach, twins, and game code that hangs.

use std::time::Duration;

use serde_json::{Value, json};
use zoned_client::{Intent, Vec2};

use crate::harness::{
    Adventurer, Fault, Fleet, Proxy, Server, eventually, free_address, http, metric, run,
};

/// Long enough that a busy machine does not look like a hang.
const HANG_MS: u64 = 2000;

/// Starts a node with `flags`, and returns where its probes and metrics are.
async fn launch(fleet: &mut Fleet, name: &str, listen: &str, flags: &[&str]) -> String {
    let (mut node, ops) = (fleet.node(name, listen), free_address());
    node.args(["--ops-listen", &ops]).args(flags);
    fleet.nodes.insert(name.into(), Server::start(node).await);
    ops
}

async fn describe(fleet: &Fleet, name: &str) -> Value {
    let nodes = fleet.admin(&["nodes"]).await.json();
    nodes.as_array().unwrap().iter().find(|it| it["node"] == name).unwrap().clone()
}

async fn until_standing(fleet: &Fleet, name: &str, standing: &str) -> Value {
    eventually(async || describe(fleet, name).await, |it| it["standing"] == standing).await
}

async fn until_readiness(ops: &str, status: u16) {
    eventually(async || http(ops, &["GET /readyz"], "").await.0, |it| *it == status).await;
}

async fn until_unreachable_is(ops: &str, value: f64) {
    eventually(async || metric(ops, "zoned_node_unreachable").await, |it| *it == Some(value)).await;
}

/// Waits until gateways have made several more rounds of probes, and nodes have had time to act.
async fn let_probes_pass() {
    tokio::time::sleep(Duration::from_secs(7)).await;
}

#[tokio::test]
async fn a_node_at_a_wrong_address_takes_no_zones_and_is_listed_with_the_reason() {
    let mut fleet = Fleet::start("", "").await;
    let address_of_a = free_address();
    fleet.set("ZONED_REBALANCE_MS", 50);
    launch(&mut fleet, "a", &address_of_a, &[]).await;
    let ann = fleet.connect("ann", 0).await;
    for _ in 0..6 {
        fleet.admin(&["instance", "create", "cave"]).await.json();
    }
    let probes = ["HLEN", "zoned:test:{0}:live:probes"];
    eventually(async || fleet.redis.query::<u32>(&probes).await.unwrap(), |it| *it == 1).await;

    let gateway = fleet.gateways[0].admin_address.clone();
    for (name, advertised, reason) in [
        ("b", &address_of_a, "another node, \"a\", answers there"),
        ("c", &free_address(), "Connection refused"),
        ("d", &gateway, "no gateway reaches it"),
    ] {
        let ops = launch(&mut fleet, name, &free_address(), &["--advertise", advertised]).await;
        assert_eq!(http(&ops, &["GET /readyz"], "").await.0, 503, "it is never ready");
        fleet.admin(&["move", "town", name]).await.assert_fails(1, "is unreachable");
        let listed = until_standing(&fleet, name, "unreachable").await;
        assert!(listed["problem"].as_str().unwrap().contains(reason), "{listed}");
    }
    fleet.admin(&["drain", "b"]).await.assert_fails(1, "another node, \"a\", answers there");
    fleet.admin(&["drain", "a"]).await.assert_fails(1, "no other node takes zones");
    assert_eq!(describe(&fleet, "a").await["standing"], "open");

    ann.travel().await;
    let zones = fleet.zones().await;
    assert!(zones.values().all(|it| it["node"] == "a" && it["epoch"] == 1), "{zones:?}");
    assert_eq!(zones.len(), 8);
}

#[tokio::test]
async fn a_node_that_gateways_lose_hands_its_zones_over_and_recovers_by_itself() {
    let (mut fleet, address) = (Fleet::start("", "").await, free_address());
    let line = Proxy::to(&address).await;
    let flags = ["--advertise", &line.address, "--lease-ms", "600000"];
    let ops = launch(&mut fleet, "a", &address, &flags).await;
    let ann = fleet.connect("ann", 0).await;
    fleet.launch("b", 0).await;

    for (fault, revision) in [(Fault::Cut, 1), (Fault::Stall, 2)] {
        line.set(fault);
        eventually(async || ann.is_paused(), |it| *it).await;
        assert_eq!((ann.loot("mine").await, &*fleet.owner("town").await), (revision, "b"));
        until_unreachable_is(&ops, 1.0).await;
        until_readiness(&ops, 503).await;

        line.set(Fault::None);
        until_unreachable_is(&ops, 0.0).await;
        until_readiness(&ops, 200).await;
        assert_eq!(fleet.admin(&["move", "town", "a"]).await.json()["moved"], true);
        eventually(async || ann.is_paused(), |it| !*it).await;
    }
}

#[tokio::test]
async fn a_gateway_that_is_cut_off_moves_no_zone_with_or_without_another() {
    let mut fleet = Fleet::start("", "").await;
    fleet.gateways.clear();
    fleet.set("ZONED_CLUSTER_SECRET", "the secret that nodes and one gateway have");
    let ops = launch(&mut fleet, "a", &free_address(), &[]).await;
    fleet.launch("b", 1).await;
    let ann = fleet.connect("ann", 0).await;
    ann.travel().await;
    let placed = async |fleet: &Fleet| {
        let zones = fleet.zones().await.into_values();
        Vec::from_iter(zones.map(|it| json!([it["zone"], it["node"], it["epoch"]])))
    };
    let before = placed(&fleet).await;

    fleet
        .set("ZONED_CLUSTER_SECRET", "a secret that only the second gateway has")
        .launch("", 1)
        .await;
    let_probes_pass().await;
    assert!(fleet.gateways[1].server.log().contains("the cluster secret is wrong"));
    assert!(!fleet.nodes["a"].log().contains("no gateway reaches"));
    assert_eq!(placed(&fleet).await, before);

    fleet.gateways[0].server.kill().await;
    until_unreachable_is(&ops, 1.0).await;
    let_probes_pass().await;
    assert_eq!(http(&ops, &["GET /readyz"], "").await.0, 200);
    fleet.gateways[0].server.restart().await;
    until_unreachable_is(&ops, 0.0).await;
    assert_eq!((ann.loot("mine").await, placed(&fleet).await), (1, before));
}

#[tokio::test]
async fn a_twin_with_the_same_address_is_refused_and_a_restart_does_not_wait_for_the_lease() {
    let (mut fleet, address) = (Fleet::start("", "").await, free_address());
    fleet.set("ZONED_LEASE_MS", 600_000);
    launch(&mut fleet, "a", &address, &[]).await;
    let ann = fleet.connect("ann", 0).await;

    run(fleet.node("a", &free_address()).args(["--advertise", &address]))
        .await
        .assert_fails(1, &format!("another node named \"a\" is running at {address}"));
    assert_eq!((ann.loot("mine").await, ann.replica().resets()), (1, 1));
    assert_eq!(fleet.zones().await["town"]["epoch"], 1);

    fleet.server("a").kill().await;
    fleet.server("a").restart().await;
    assert_eq!(ann.loot("mine").await, 2);
}

#[tokio::test]
async fn a_hung_zone_is_reported_and_runs_again_elsewhere_while_its_neighbours_go_on() {
    let mut fleet = Fleet::start("", "").await;
    // With one thread for all zones' actors, a hook that held it would stop them all.
    fleet.set("ZONED_HANG_MS", HANG_MS).set("TOKIO_WORKER_THREADS", 1);
    let ops = launch(&mut fleet, "a", &free_address(), &[]).await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 1).await);
    let cave = ann.travel().await;
    ann.loot("coin").await;
    fleet.launch("b", 0).await;

    let folder = tempfile::tempdir().unwrap();
    let release = folder.path().join("release");
    ann.send_message("stall", release.to_str().unwrap().as_bytes()).await.unwrap();
    assert_eq!(bob.loot("mine").await, 1);
    assert_eq!(ann.hear("zoned.").await, "zoned.zone_crashed");
    assert_eq!((ann.loot("mine").await, ann.count("gold"), &ann.zone()), (1, 1, &cave));
    assert_eq!([fleet.owner(&cave).await, fleet.owner("town").await], ["b", "a"]);
    assert_eq!((bob.loot("mine").await, bob.replica().resets()), (2, 1));

    let hung = async || metric(&ops, r#"zoned_zones_hung{template="cave"}"#).await;
    assert_eq!(hung().await, Some(1.0));
    until_readiness(&ops, 503).await;
    assert_eq!(describe(&fleet, "a").await["hung_zones"], json!([cave]));
    let log = fleet.nodes["a"].log();
    assert!(log.lines().any(|it| it.contains("zone has hung") && it.contains(&cave)), "{log}");

    std::fs::write(release, "").unwrap();
    until_readiness(&ops, 200).await;
    eventually(hung, |it| *it == Some(0.0)).await;
    eventually(async || describe(&fleet, "a").await, |it| it["problem"].is_null()).await;
}

#[tokio::test]
async fn a_node_whose_hook_hangs_in_a_handover_still_hands_on_the_rest_and_exits() {
    let mut fleet = Fleet::start("", "").await;
    fleet
        .set("ZONED_HANG_MS", HANG_MS)
        .set("ZONED_STOP_MS", 600_000)
        .set("ZONED_LEASE_MS", 600_000);
    fleet.launch("a", 0).await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 1).await);
    let cave = ann.travel().await;
    fleet.launch("b", 0).await;

    let folder = tempfile::tempdir().unwrap();
    let trap = folder.path().join("trap");
    ann.send_message("stall_in_save", trap.to_str().unwrap().as_bytes()).await.unwrap();
    ann.send_message("beg", b"").await.unwrap();
    ann.hear("begged").await;
    std::fs::write(trap, "").unwrap();
    fleet.server("a").signal("TERM").await;
    assert_eq!(fleet.server("a").exit_status().await, Some(0));
    assert!(fleet.nodes["a"].log().contains("zone has hung"));
    assert_eq!([ann.loot("mine").await, bob.loot("mine").await], [1, 1]);
    assert_eq!([fleet.owner(&cave).await, fleet.owner("town").await], ["b", "b"]);
}

#[tokio::test]
async fn a_map_that_hangs_wherever_it_runs_is_quarantined_and_stops_costing_threads() {
    let mut fleet = Fleet::start("zones.quarantine_ms = 1000", "").await;
    fleet.set("ZONED_HANG_MS", HANG_MS).set("ZONED_TEST_STALL_AT_START", "cave");
    fleet.launch("abcde", 0).await;
    let bob = fleet.connect("bob", 1).await;
    let hangs = async || {
        let nodes = fleet.admin(&["nodes"]).await.json();
        let each = nodes.as_array().unwrap().iter().map(|it| it["hung_zones"].as_array());
        each.flatten().map(Vec::len).sum::<usize>()
    };

    for (name, expected_hangs) in [("ann", 2), ("cat", 4), ("dan", 4)] {
        let player = fleet.connect(name, 0).await;
        player.steer(Intent::Target(Vec2::new(5.0, 9.0)));
        eventually(async || player.replica().resets(), |it| *it > 1).await;
        assert_eq!((&*player.zone(), player.loot("mine").await), ("town", 1));
        eventually(hangs, |it| *it == expected_hangs).await;
    }
    // Each quarantine has ended by now, and has been renewed without another attempt.
    tokio::time::sleep(Duration::from_millis(3 * HANG_MS)).await;
    assert_eq!(hangs().await, 4);
    assert_eq!((bob.loot("mine").await, bob.replica().resets()), (1, 1));
}
