//! A Redis whose settings could lose writes.

use std::fs;

use serde_json::Value;

use crate::harness::{
    Adventurer, Fleet, Redis, Server, dungeons, eventually, free_address, metric, run,
};

async fn set(redis: &Redis, name: &str, value: &str) {
    redis.query::<()>(&["CONFIG", "SET", name, value]).await.unwrap();
}

async fn until_rewritten(redis: &Redis) {
    let info = async || redis.query::<String>(&["INFO", "persistence"]).await.unwrap();
    eventually(info, |it| it.contains("aof_rewrite_in_progress:0")).await;
}

#[tokio::test]
async fn a_redis_that_can_lose_writes_is_refused_unless_that_loss_is_accepted() {
    let mut fleet = Fleet::new(dungeons("", &Value::Null), Redis::start().await);
    let export = concat!(env!("CARGO_MANIFEST_DIR"), "/../store/src/archive/version-1.jsonl");
    for (name, value, safe, loss, other_loss) in [
        ("maxmemory-policy", "allkeys-lru", "volatile-lru", "eviction", "restart"),
        ("appendfsync", "everysec", "always", "restart", "eviction"),
        ("no-appendfsync-on-rewrite", "yes", "no", "restart", "unverified"),
        ("appendonly", "no", "yes", "restart", "eviction,unverified"),
    ] {
        set(&fleet.redis, name, value).await;
        fleet.set("ZONED_ACCEPT_DATA_LOSS", other_loss);
        let gateway = ["gateway", "--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0"];
        let import = ["import", export, "--prefix=other"];
        for mut command in
            [fleet.node("a", &free_address()), fleet.command(&gateway), fleet.command(&import)]
        {
            let finished = run(&mut command).await;
            finished.assert_fails(1, &format!("{name} is {value}"));
            finished.assert_fails(1, &format!("--accept-data-loss {loss}\n"));
        }
        Server::start(fleet.set("ZONED_ACCEPT_DATA_LOSS", loss).node(name, &free_address())).await;
        set(&fleet.redis, name, safe).await;
    }
    until_rewritten(&fleet.redis).await;
    fleet.set("ZONED_ACCEPT_DATA_LOSS", "").launch("a", 1).await;
    assert_eq!(fleet.connect("ann", 0).await.loot("mine").await, 1);
}

#[tokio::test]
async fn durable_actions_stop_while_redis_is_unsafe_or_hides_its_settings() {
    let (mut fleet, ops) =
        (Fleet::new(dungeons("", &Value::Null), Redis::start().await), free_address());
    let user = async |rule| fleet.redis.query::<()>(&["ACL", "SETUSER", "zoned", rule]).await;
    let manual = include_str!("../../docs/storage.md");
    let rules = manual.lines().find_map(|it| it.strip_prefix("ACL SETUSER zoned on >PASSWORD "));
    for rule in ["on", ">secret"].into_iter().chain(rules.unwrap().split(' ')) {
        user(rule).await.unwrap();
    }
    fleet.set("ZONED_REDIS", format!("redis://zoned:secret@{}", fleet.redis.address));
    fleet.launch("", 1).await;
    fleet.set("ZONED_OPS_LISTEN", &ops).launch("a", 0).await;
    let ann = fleet.connect("ann", 0).await;
    assert_eq!(ann.loot("mine").await, 1);

    for (revision, cause, harm, cure) in [
        (2, "appendonly is no", "CONFIG SET appendonly no", "CONFIG SET appendonly yes"),
        (3, "+config|get", "ACL SETUSER zoned -config", "ACL SETUSER zoned +config|get"),
    ] {
        fleet.redis.query::<()>(&Vec::from_iter(harm.split(' '))).await.unwrap();
        eventually(async || metric(&ops, "zoned_store_unsafe").await, |it| *it == Some(1.0)).await;
        assert_eq!(ann.interact("mine", None).await.unwrap_err().reason(), "store_unavailable");
        eventually(async || fleet.nodes["a"].log(), |it| it.contains(cause)).await;
        let party = async || {
            fleet.admin(&["party", "set", &format!("p{}", fastrand::u32(..)), "bob"]).await
        };
        eventually(party, |it| it.status != Some(0)).await.assert_fails(1, cause);

        fleet.redis.query::<()>(&Vec::from_iter(cure.split(' '))).await.unwrap();
        assert_eq!(ann.loot("mine").await, revision);
        eventually(async || metric(&ops, "zoned_store_unsafe").await, |it| *it == Some(0.0)).await;
    }
}

#[tokio::test]
async fn a_user_without_info_is_told_what_to_change() {
    let mut fleet = Fleet::new(dungeons("", &Value::Null), Redis::start().await);
    fleet.redis.query::<()>(&["ACL", "SETUSER", "default", "-info"]).await.unwrap();
    let mut node = fleet.set("ZONED_ACCEPT_DATA_LOSS", "unverified").node("b", &free_address());
    run(&mut node).await.assert_fails(1, "+info");
}

#[tokio::test]
async fn a_redis_that_is_loading_its_data_is_waited_for_and_not_taken_for_unsafe() {
    let slow = Redis::start_with(|_| ["--key-load-delay", "500"].map(String::from).into());
    let mut fleet = Fleet::new(dungeons("", &Value::Null), slow.await);
    let mut writes = redis::pipe();
    for _ in 0..4000 {
        writes.cmd("INCR").arg("filler");
    }
    writes.exec_async(&mut fleet.redis.connect().await.unwrap()).await.unwrap();
    fleet.redis.kill().await;
    let node = fleet.set("ZONED_REDIS_WAIT_MS", 60_000).node("a", &free_address());
    let (node, ()) = tokio::join!(Server::start(node), fleet.redis.restart());
    assert!(!node.log().contains("can lose writes"), "{}", node.log());
}

#[tokio::test]
async fn the_advice_for_a_stock_redis_keeps_its_data_when_followed_word_for_word() {
    let redis = Redis::start_stock(|folder| {
        let file = folder.join("redis.conf");
        fs::write(&file, "maxmemory-policy allkeys-lru\n").unwrap();
        vec![file.to_str().unwrap().into()]
    });
    let mut fleet = Fleet::new(dungeons("", &Value::Null), redis.await);
    fleet.set("ZONED_ACCEPT_DATA_LOSS", "restart,eviction").launch("a", 1).await;
    assert_eq!(fleet.connect("ann", 0).await.loot("mine").await, 1);
    fleet.nodes.clear();
    fleet.gateways.clear();

    fleet.set("ZONED_ACCEPT_DATA_LOSS", "");
    let advice = run(&mut fleet.node("b", &free_address())).await.stderr;
    let commands = Vec::from_iter(advice.split('`').skip(1).step_by(2));
    let (last, changes) = commands.split_last().unwrap();
    assert!(changes[0].starts_with("CONFIG SET"), "{advice}");
    for command in changes {
        fleet.redis.query::<()>(&Vec::from_iter(command.split(' '))).await.unwrap();
    }
    let awaited = advice.split("shows ").nth(1).unwrap().split('.').next().unwrap();
    let info = async || fleet.redis.query::<String>(&Vec::from_iter(last.split(' '))).await;
    eventually(info, |it| it.as_ref().unwrap().contains(awaited)).await.unwrap();

    fleet.redis.kill().await;
    fleet.redis.restart().await;
    fleet.launch("b", 1).await;
    assert_eq!(fleet.connect("ann", 0).await.loot("mine").await, 2);
}
