//! `zoned migrate`, on the keys that the first release wrote.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::fixtures::first_redis;
use crate::harness::{
    Finished, Redis, eventually, free_address, patiently, run, smoke_world, zoned,
};

async fn command(redis: &Redis, args: &[&str]) -> Finished {
    run(zoned(args).args(["--redis", &redis.url()])).await
}

/// The lines between the header and the checksum.
async fn export(redis: &Redis, prefix: &str) -> Vec<Value> {
    let exported = command(redis, &["export", "--prefix", prefix]).await;
    assert_eq!(exported.status, Some(0), "{exported:?}");
    let lines = Vec::from_iter(exported.stdout.lines().map(|it| serde_json::from_str(it).unwrap()));
    lines[1..lines.len() - 1].into()
}

async fn keys(redis: &Redis, pattern: &str) -> Vec<String> {
    let mut keys: Vec<String> = redis.query(&["KEYS", pattern]).await.unwrap();
    keys.sort();
    keys
}

/// Adds a world in format 1 whose every player has a character, a reply, a record, a change in their
/// history and a feed entry. Its names have braces.
async fn add_crowd(redis: &Redis, players: u32) {
    let mut keys = redis::pipe();
    keys.set("zoned:{crowd}:format", 1).set("zoned:{crowd}:feed_length", players);
    for number in 1..=players {
        let key = |kind: &str, rest: &str| format!("zoned:{{crowd}}:{kind}:{{{number}}}{rest}");
        let fields = [
            ("zone", "town"),
            ("fence", "1/1"),
            ("login", "a"),
            ("revision", "1"),
            ("value", "{}"),
        ];
        keys.hset_multiple(key("character", ""), &fields)
            .rpush(key("replies:character", ""), "a/1\nyes");
        keys.hset_multiple(key("shelf:player", ":town"), &[("r:chest", "2"), ("v:chest", "open")]);
        keys.hset_multiple(
            key("shelf:history", ":"),
            &[("r:1", "1"), ("v:1", r#"{"revision":1}"#)],
        );
        keys.cmd("XADD").arg(("zoned:{crowd}:feed", format!("0-{number}"), "v", number));
    }
    keys.exec_async(&mut redis.connect().await.unwrap()).await.unwrap();
}

#[tokio::test]
async fn a_migration_that_is_killed_again_and_again_loses_nothing_and_spares_other_worlds() {
    const PLAYERS: u32 = 1500;
    let (whole, cut) = (first_redis().await, first_redis().await);
    for redis in [&whole, &cut] {
        add_crowd(redis, PLAYERS).await;
    }
    let migrate = ["migrate", "--prefix", "{crowd}"];
    let migrated = command(&whole, &migrate).await;
    assert!(migrated.stderr.ends_with("4501 of 4501 keys\n"), "{migrated:?}");
    let expected = export(&whole, "{crowd}").await;
    assert_eq!(expected.len(), 4 * PLAYERS as usize);
    let replies = json!([["a/1", "yes"]]);
    assert!(
        expected.iter().filter_map(|it| it.get("character")).all(|it| it["replies"] == replies)
    );

    let others = keys(&cut, "zoned:fixture:*").await;
    let scripts = async || {
        let stats: String = cut.query(&["INFO", "commandstats"]).await.unwrap();
        let calls =
            stats.split("cmdstat_evalsha:calls=").nth(1).and_then(|it| it.split(',').next());
        calls.map_or(0, |it| it.parse::<u32>().unwrap())
    };
    let mut kills = 0;
    while cut.query::<String>(&["GET", "zoned:{crowd}:format"]).await.unwrap() != "2" {
        // Each run gets one step further than the last before it is killed.
        let goal = scripts().await + 2 + kills;
        let mut process = zoned(&migrate);
        let process =
            process.args(["--redis", &cut.url()]).stdout(Stdio::null()).stderr(Stdio::null());
        let mut process = process.spawn().unwrap();
        let reached =
            async { while scripts().await < goal && process.try_wait().unwrap().is_none() {} };
        patiently("the migration's steps", reached).await;
        process.kill().await.unwrap();
        kills += 1;
    }
    assert!(kills > 5, "{kills}");
    assert_eq!(export(&cut, "{crowd}").await, expected);
    assert_eq!(
        keys(&cut, "zoned:{crowd}:*").await,
        ["zoned:{crowd}:format", "zoned:{crowd}:history"]
    );
    assert_eq!(keys(&cut, "zoned:fixture:*").await, others);
    assert!(command(&cut, &migrate).await.stdout.contains("in the current format already"));
}

#[tokio::test]
async fn it_refuses_while_an_old_node_or_gateway_runs_and_bars_those_that_return() {
    let redis = first_redis().await;
    let node = ["node", "--insecure", "--name=a", "--prefix=fixture", "--world", smoke_world()];
    let node = command(&redis, &[&node[..], &["--listen", &free_address()]].concat()).await;
    node.assert_fails(1, "stop its gateways and nodes, and run `zoned migrate`");

    let lease = ["HSET", "zoned:fixture:nodes", "old", "1 32503680000000 0 1 0 3000 old:1"];
    redis.query::<()>(&lease).await.unwrap();
    command(&redis, &["migrate"]).await.assert_fails(1, "still running: old");
    redis.query::<()>(&["HDEL", "zoned:fixture:nodes", "old"]).await.unwrap();

    // This is what a gateway of the first release does four times a second.
    let poll = ["HMGET", "zoned:fixture:shelf:content::", "r:reload", "v:reload"];
    let polling = eventually(async || redis.query::<()>(&poll).await, |_| false);
    tokio::select! {
        _ = polling => {}
        refused = command(&redis, &["migrate"]) => refused.assert_fails(1, "still running: a gateway"),
    }
    assert_eq!(redis.query(&["GET", "zoned:fixture:format"]).await, Ok(1));

    assert_eq!(command(&redis, &["migrate"]).await.stdout, "migrated \"fixture\"\n");
    // Each old process reads the first on connecting, and the second before each answer.
    assert_eq!(redis.query(&["GET", "zoned:fixture:format"]).await, Ok(2));
    redis.query::<()>(&["HGET", "zoned:fixture:history", "count"]).await.unwrap_err();
}

#[tokio::test]
async fn a_full_redis_is_migrated_and_an_unknown_key_changes_nothing() {
    let redis = first_redis().await;
    redis.query::<()>(&["SET", "zoned:fixture:guild:red", "1"]).await.unwrap();
    let before = keys(&redis, "*").await;
    command(&redis, &["migrate"])
        .await
        .assert_fails(1, "does not understand the key zoned:fixture:guild:red");
    assert_eq!(keys(&redis, "*").await, before);

    redis.query::<()>(&["DEL", "zoned:fixture:guild:red"]).await.unwrap();
    redis.query::<()>(&["CONFIG", "SET", "maxmemory", "1"]).await.unwrap();
    let mut process = zoned(&["migrate", "--redis", &redis.url()]);
    let mut process = process.stderr(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut progress = BufReader::new(process.stderr.take().unwrap()).lines();
    let first = patiently("progress", progress.next_line()).await.unwrap().unwrap();
    assert!(first.starts_with("migrating \"fixture\": 0 of "), "{first}");
    assert!(process.wait().await.unwrap().success());
    let characters =
        export(&redis, "fixture").await.into_iter().filter(|it| it.get("character").is_some());
    assert_eq!(characters.count(), 4);
}

#[tokio::test]
async fn a_mistyped_world_is_refused_and_an_empty_redis_needs_nothing() {
    let (old, empty) = (first_redis().await, Redis::start().await);
    let args = ["migrate", "--prefix", "typo"];
    command(&old, &args).await.assert_fails(1, r#"no world "typo", only ["fixture"]"#);
    assert_eq!(command(&empty, &args).await.status, Some(0));
}
