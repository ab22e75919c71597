//! One world on a Redis Cluster.

use std::fs;

use serde_json::{Value, json};
use zoned_client::Client;
use zoned_store::{RedisOptions, StoreOptions, conformance, open_redis};

use crate::harness::{
    Adventurer, Authority, Fleet, PASSWORD, Redis, Shards, dungeons, eventually, free_address,
    metric, run,
};

/// Its own Redis is not used.
async fn fleet_on(shards: &Shards) -> Fleet {
    let mut fleet = Fleet::new(dungeons("", &Value::Null), Redis::start().await);
    fleet.set("ZONED_REDIS", shards.url());
    fleet
}

/// A player whose character lies on `shard`, or with `is_there` false on any other.
async fn player_on(
    fleet: &Fleet,
    shards: &Shards,
    shard: usize,
    is_there: bool,
) -> (String, Client) {
    for name in (0..).map(|it| format!("{{{is_there}}} {it}")) {
        let player = fleet.connect(&name, 0).await;
        let pattern = format!("*:character:{}", name.replace('{', "%7B").replace('}', "%7D"));
        if (shards.holder_of(&pattern).await == Some(shard)) == is_there {
            return (name, player);
        }
    }
    unreachable!("every shard has players")
}

#[tokio::test]
async fn a_cluster_conforms() {
    let shards = Shards::start(0).await;
    // Any one member leads to the others.
    let options = RedisOptions::new(shards.0[1].primary.url());
    let open = async |world: StoreOptions| open_redis(&options, world).await.unwrap();
    conformance::run(open).await;
    conformance::prefixes_keep_worlds_apart(open).await;
}

#[tokio::test]
async fn the_loss_of_each_primary_in_turn_loses_nothing() {
    let mut shards = Shards::start(1).await;
    let mut fleet = fleet_on(&shards).await;
    fleet.launch("a", 1).await;
    let ann = fleet.connect("ann", 0).await;
    for (shard, revision) in (0..3).zip(1..) {
        assert_eq!([ann.loot("mine").await, ann.loot("shrine").await], [revision; 2]);
        shards.0[shard].primary.kill().await;
        shards.0[shard].until_promoted().await.restart().await;
        shards.settle().await;
    }
    assert_eq!([ann.loot("mine").await, ann.loot("shrine").await], [4; 2]);
    let feed = fleet.admin(&["feed", "--limit", "1000"]).await.json();
    let entries = feed["entries"].as_array().unwrap();
    assert!(entries.iter().map(|it| it["id"].as_u64().unwrap()).eq(1..=entries.len() as u64));
    let anns = entries.iter().filter(|it| it["player"] == "ann").map(|it| &it["placement"]);
    assert_eq!(Vec::from_iter(anns), ["mine", "shrine"].repeat(4));
}

#[tokio::test]
async fn a_shard_that_is_away_stops_only_the_players_that_it_has() {
    let mut shards = Shards::start(0).await;
    let (mut fleet, ops) = (fleet_on(&shards).await, free_address());
    fleet.without_game().launch("a", 0).await;
    fleet.set("ZONED_OPS_LISTEN", &ops).launch("", 1).await;
    drop(fleet.connect("first", 0).await);
    let needed = [shards.holder_of("*:placements").await, shards.holder_of("*:zone:town").await];
    let spare = (0..3).find(|it| !needed.contains(&Some(*it))).unwrap();
    let (_, stopped) = player_on(&fleet, &shards, spare, true).await;
    let (name, spared) = player_on(&fleet, &shards, spare, false).await;

    shards.0[spare].primary.kill().await;
    let refusal = async || stopped.interact("mine", None).await.unwrap_err().reason().to_owned();
    eventually(refusal, |it| it == "store_unavailable").await;
    assert_eq!(spared.interact("mine", None).await.unwrap().revision, 1);
    assert_eq!(fleet.admin(&["feed"]).await.json()["entries"][0]["player"], name);
    let away = async || metric(&ops, "zoned_store_partitions_away").await;
    eventually(away, |it| it.is_some_and(|count| (84.0..=87.0).contains(&count))).await;
    let log = async || fleet.nodes["a"].log();
    eventually(log, |it| it.contains(&shards.0[spare].primary.address)).await;

    shards.0[spare].primary.restart().await;
    assert_eq!(stopped.loot("mine").await, 1);
    eventually(away, |it| *it == Some(0.0)).await;
}

#[tokio::test]
async fn slots_move_during_play_and_invalidations_follow_them() {
    let shards = Shards::start(0).await;
    let mut fleet = fleet_on(&shards).await;
    fleet.launch("a", 1).await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 0).await);
    let (anns, bobs) = (ann.travel().await, bob.travel().await);
    assert!(anns != bobs && ann.loot("shrine").await == 1);

    for (pattern, revision) in
        ["*:character:ann", "*:values:global:*", "*:placements"].into_iter().zip(2..)
    {
        let from = shards.holder_of(pattern).await.unwrap();
        let keys: Vec<String> = shards.0[from].primary.query(&["KEYS", pattern]).await.unwrap();
        let moves = shards.begin_moves(&keys[..1], from, (from + 1) % 3).await;
        let (looted, ()) = tokio::join!(ann.loot("shrine"), shards.finish_moves(moves));
        assert_eq!((looted, ann.count("blessing")), (revision, revision));
        let seen = async || bob.replica().object("shrine").map(|it| it.state.revision);
        eventually(seen, |it| *it == Some(revision)).await;
    }
    assert!(!fleet.nodes["a"].log().contains("lost"), "{}", fleet.nodes["a"].log());
}

#[tokio::test]
async fn a_shard_that_comes_back_empty_stops_the_world_even_if_no_process_saw_it() {
    let shards = Shards::start(0).await;
    let folder = tempfile::tempdir().unwrap();
    let backup = folder.path().join("backup").to_str().unwrap().to_owned();
    let mut fleet = fleet_on(&shards).await;
    fleet.launch("a", 1).await;
    assert_eq!(fleet.connect("ann", 0).await.loot("mine").await, 1);
    assert_eq!(run(&mut fleet.command(&["export", &backup])).await.status, Some(0));

    for (shard, cure) in
        [&["import", &backup, "--replace"][..], &["accept-loss"]].iter().cycle().take(3).enumerate()
    {
        fleet.server("a").signal("TERM").await;
        fleet.server("a").exit_status().await;
        fleet.gateways.clear();
        shards.0[shard].primary.query::<()>(&["FLUSHALL"]).await.unwrap();
        run(&mut fleet.command(&["export", &backup])).await.assert_fails(1, "has lost the world");
        run(&mut fleet.node("b", &free_address())).await.assert_fails(1, "has lost the world");
        let cured = run(&mut fleet.command(cure)).await;
        assert_eq!(cured.status, Some(0), "{cured:?}");
        fleet.launch("a", 1).await;
        let player = fleet.connect(&format!("player {shard}"), 0).await;
        assert_eq!(player.loot("mine").await, 1);
        player.travel().await;
    }
    assert_eq!(fleet.admin(&["player", "ann"]).await.json()["inventory"], json!({"ore": 1}));
}

#[tokio::test]
async fn a_player_is_erased_from_every_shard() {
    let shards = Shards::start(0).await;
    let mut fleet = fleet_on(&shards).await;
    fleet.launch("a", 1).await;
    fleet.admin(&["party", "set", "red", "Zelinda", "bob"]).await.json();
    let player = fleet.connect("Zelinda", 0).await;
    for placement in ["mine", "hoard", "shrine"] {
        player.loot(placement).await;
    }
    assert_eq!(fleet.admin(&["erase", "Zelinda", "--yes"]).await.json()["erased"], true);
    for server in shards.servers() {
        assert_eq!(server.keys_with("Zelinda").await, [""; 0]);
    }
    let feed = fleet.admin(&["feed", "--limit", "1000"]).await.json();
    assert_eq!(
        feed["entries"].as_array().unwrap().iter().filter(|it| it["erased"] == true).count(),
        3
    );
}

#[tokio::test]
async fn a_cluster_is_reached_over_tls_by_a_user_with_the_manuals_access_rules() {
    let authority = Authority::vouching_for("127.0.0.1");
    let mut addresses = Vec::new();
    let shards = Shards::start_with(0, |folder| {
        let address = free_address();
        let port = address.split_once(':').unwrap().1;
        let mut args = format!("--tls-port {port} --tls-auth-clients no --tls-cluster yes");
        for (setting, file) in [("ca-cert", "ca"), ("cert", "cert"), ("key", "key")] {
            fs::copy(authority.file(file), folder.join(file)).unwrap();
            args += &format!(" --tls-{setting}-file {}", folder.join(file).display());
        }
        addresses.push(address);
        args.split(' ').map(String::from).collect()
    })
    .await;
    let manual = include_str!("../../docs/storage.md");
    let rules = manual.lines().find_map(|it| it.strip_prefix("ACL SETUSER zoned on >PASSWORD "));
    let rules = format!("ACL SETUSER zoned on >{PASSWORD} {}", rules.unwrap());
    for server in shards.servers() {
        server.query::<()>(&Vec::from_iter(rules.split(' '))).await.unwrap();
    }

    let mut fleet = fleet_on(&shards).await;
    fleet.set("ZONED_REDIS", format!("rediss://zoned:{PASSWORD}@{}", addresses.join(",")));
    fleet.set("ZONED_REDIS_CA", authority.file("ca")).launch("a", 1).await;
    let ann = fleet.connect("ann", 0).await;
    assert_eq!([ann.loot("mine").await, ann.loot("shrine").await], [1, 1]);
    assert!(run(&mut fleet.command(&["export"])).await.stdout.contains("\"player\":\"ann\""));
}
