//! Zones that move on purpose: on SIGTERM, on a drain, and to a node that has joined.

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use zoned_client::{Intent, Vec2};

use crate::harness::{
    Adventurer, Fault, Fleet, Proxy, Redis, Server, dungeons, eventually, free_address, patiently,
    until_arrived,
};

/// No lease lapses, so whatever moves was handed over.
async fn fleet_with_long_leases() -> Fleet {
    let mut fleet = Fleet::new(dungeons("", &Value::Null), Redis::start().await);
    fleet.set("ZONED_LEASE_MS", 600_000);
    fleet
}

#[tokio::test]
async fn a_drain_and_a_sigterm_rewind_nothing_and_lose_no_request() {
    let mut fleet = fleet_with_long_leases().await;
    fleet.launch("a", 2).await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 1).await);
    fleet.admin(&["drain", "a"]).await.assert_fails(1, "no other node takes zones");
    fleet.admin(&["drain", "z"]).await.assert_fails(1, "unknown node \"z\"");
    fleet.launch("b", 0).await;
    ann.steer(Intent::Target(Vec2::new(9.0, 5.0)));
    eventually(async || ann.position().x, |x| *x > 8.9).await;
    ann.steer(Intent::Direction(Vec2::new(0.05, 0.0)));

    let moving = async {
        let drained = fleet.admin(&["drain", "a"]).await.json();
        assert_eq!(drained, json!({"node": "a", "drained": true, "moved": 1}));
        eventually(async || ann.replica().resets(), |resets| *resets == 2).await;
        assert_eq!(fleet.owner("town").await, "b");
        fleet.admin(&["drain", "a", "--undo"]).await.json();
        fleet.server("b").signal("TERM").await;
        assert_eq!(fleet.server("b").exit_status().await, Some(0));
    };
    let praying = async {
        for count in 1..250 {
            let is_last = bob.replica().resets() == 3;
            assert_eq!(bob.interact("altar", None).await.unwrap().revision, count);
            assert_eq!(bob.hear("prayers").await, format!("prayers: {count} here, {count} own"));
            if is_last {
                return;
            }
        }
        panic!("the zone did not move twice");
    };
    let mut farthest = 0.0;
    let watching = ann.wait_until(|replica| {
        let x = replica.position(replica.avatar().unwrap(), replica.tick() as f64).x;
        assert!(x > farthest - 0.06, "from {farthest} back to {x}");
        farthest = x.max(farthest);
        replica.resets() == 3
    });
    tokio::join!(moving, praying, watching).2.unwrap();
    assert_eq!(fleet.owner("town").await, "a");
    assert_eq!([ann, bob].map(|it| it.traffic().lost_connections), [0, 0]);
}

#[tokio::test]
async fn a_zone_stays_until_its_games_calls_are_stored() {
    let mut fleet = fleet_with_long_leases().await;
    let (line, direct) = (Proxy::to(&fleet.redis.address).await, fleet.redis.url());
    fleet.set("ZONED_REDIS", Redis::url_at(&line.address)).launch("a", 0).await;
    fleet.set("ZONED_REDIS", direct).launch("", 1).await;
    let ann = fleet.connect("ann", 0).await;
    fleet.launch("b", 0).await;
    line.set(Fault::LoseEveryCommit);
    ann.send_message("beg", b"").await.unwrap();
    ann.hear("begged").await;

    let mending = async {
        let log = async || fleet.nodes["a"].log();
        eventually(log, |it| it.contains("its game's calls have not been stored")).await;
        assert_eq!((&*fleet.owner("town").await, ann.count("alms")), ("a", 0));
        line.set(Fault::None);
    };
    // A lost commit closes the connection under any other call, so the drain may have to be repeated.
    let drain = async || fleet.admin(&["drain", "a"]).await;
    let draining = eventually(drain, |it| !it.stderr.contains("Redis at"));
    let (drained, ()) = tokio::join!(draining, mending);
    assert_eq!((&drained.json()["moved"], &*fleet.owner("town").await), (&json!(1), "b"));
    assert_eq!(fleet.admin(&["player", "ann"]).await.json()["inventory"], json!({"alms": 1}));
}

#[tokio::test]
async fn a_zone_moves_although_each_message_of_a_steady_stream_makes_a_call() {
    const OPEN_CALLS: u64 = 5;
    let mut fleet = fleet_with_long_leases().await;
    fleet.set("ZONED_MAX_MESSAGES_PER_SECOND", 100_000).launch("a", 1).await;
    let ann = fleet.connect("ann", 0).await;
    fleet.launch("b", 0).await;

    // Each grant that is paid is replaced at once, so the game is never without open calls.
    let begging = async {
        let mut sent = 0;
        while ann.replica().resets() == 1 {
            let paid = ann.count("alms");
            while sent < paid + OPEN_CALLS {
                ann.send_message("beg", b"").await.unwrap();
                sent += 1;
            }
            let news = ann.wait_until(|it| {
                it.resets() > 1 || it.inventory().get("alms").is_some_and(|count| *count > paid)
            });
            patiently("a grant", news).await.unwrap();
        }
    };
    let draining = async {
        eventually(async || ann.count("alms"), |paid| *paid > 0).await;
        assert_eq!(fleet.admin(&["drain", "a"]).await.json()["moved"], 1);
    };
    tokio::join!(begging, draining);
    assert_eq!(fleet.owner("town").await, "b");
}

#[tokio::test]
async fn new_zones_go_to_the_least_loaded_node_and_one_that_joins_gets_a_share() {
    let mut fleet = fleet_with_long_leases().await;
    fleet.set("ZONED_REBALANCE_MS", 300).launch("a", 1).await;
    let names: Vec<_> = (0..8).map(|number| format!("player {number}")).collect();
    let players = join_all(names.iter().map(|name| fleet.connect(name, 0))).await;
    join_all(players.iter().map(Adventurer::travel)).await;
    fleet.launch("b", 0).await;
    let on_b = async || fleet.zones().await.values().filter(|it| it["node"] == "b").count();
    eventually(on_b, |count| *count >= 3).await;
    assert_eq!(join_all(players.iter().map(|it| it.loot("well"))).await, [1; 8]);

    fleet.launch("c", 0).await;
    let created = fleet.admin(&["instance", "create", "cave"]).await.json();
    assert_eq!(fleet.owner(created["zone"].as_str().unwrap()).await, "c");
}

#[tokio::test]
async fn a_process_exits_by_its_deadline_whatever_its_connections_do() {
    let mut fleet = fleet_with_long_leases().await;
    let line = Proxy::to(&fleet.redis.address).await;
    fleet.set("ZONED_REDIS", Redis::url_at(&line.address)).set("ZONED_STOP_MS", 300);
    let address = free_address();
    let mut node = Server::start(fleet.node("a", &address)).await;
    fleet.launch("", 1).await;
    let _ann = fleet.connect("ann", 0).await;
    let gateway = &mut fleet.gateways[0];
    let _silent = join_all([&address, &gateway.players_address].map(TcpStream::connect)).await;

    line.set(Fault::Stall);
    for server in [&mut node, &mut gateway.server] {
        server.signal("TERM").await;
        assert_eq!(server.exit_status().await, Some(0));
    }
}

#[tokio::test]
async fn a_snapshot_that_cannot_be_read_gives_way_to_the_checkpoint() {
    let mut fleet = fleet_with_long_leases().await;
    fleet.launch("a", 1).await;
    let ann = fleet.connect("ann", 0).await;
    ann.steer(Intent::Target(Vec2::new(9.0, 5.0)));
    until_arrived(&ann, 9.0).await;
    ann.loot("altar").await;
    let stopped = ann.steer(Intent::Stop);
    eventually(async || ann.replica().steered(), |number| *number == stopped).await;
    fleet.server("a").signal("TERM").await;
    fleet.server("a").exit_status().await;

    let replaced = ["HSET", "zoned:test:{0}:zone:town", "snapshot", "{\"v\":2}\n"];
    assert_eq!(fleet.redis.query::<u32>(&replaced).await, Ok(0));
    fleet.launch("b", 0).await;
    assert_eq!(ann.loot("altar").await, 2);
    assert_eq!(ann.hear("prayers: 2").await, "prayers: 2 here, 2 own");
    assert!((ann.position().x - 9.0).abs() < 0.01, "{}", ann.position());
}
