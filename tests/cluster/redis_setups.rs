//! Redis as it is run for real: restarted, behind TLS, or addressed wrongly.

use std::fs;
use std::time::Duration;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use serde_json::Value;
use zoned_client::{Intent, Vec2};

use crate::harness::{
    Adventurer, Fleet, PASSWORD, Redis, Server, dungeons, eventually, free_address, run,
};

async fn fleet() -> Fleet {
    Fleet::new(dungeons("", &Value::Null), Redis::start_with(|_| Vec::new()).await)
}

async fn assert_refuses(fleet: &Fleet, message: &str) {
    run(&mut fleet.node("a", &free_address())).await.assert_fails(1, message);
}

#[tokio::test]
async fn through_a_restart_of_redis_players_move_and_no_zone_changes_hands() {
    let mut fleet = fleet().await;
    fleet.set("ZONED_LEASE_MS", 2250).launch("ab", 1).await;
    let ann = fleet.connect("ann", 0).await;
    ann.loot("mine").await;
    let before = fleet.zones().await;
    fleet.redis.kill().await;

    // A walk that takes longer than a lease.
    ann.steer(Intent::Target(Vec2::new(29.0, 5.0)));
    eventually(async || ann.position().x, |x| *x > 28.9).await;
    assert_eq!(ann.interact("mine", None).await.unwrap_err().reason(), "store_unavailable");
    fleet.redis.restart().await;
    assert_eq!(ann.loot("mine").await, 2);
    fleet.redis.query::<()>(&["SCRIPT", "FLUSH"]).await.unwrap();
    assert_eq!((ann.interact("mine", None).await.unwrap().revision, ann.count("ore")), (3, 3));
    // Loot can be stored before any node has renewed its lease, and until then no zone is listed.
    let after = eventually(async || fleet.zones().await, |it| !it.is_empty()).await;
    assert_eq!((after, ann.replica().resets()), (before, 1));
}

#[tokio::test]
async fn redis_is_reached_over_tls_with_a_client_certificate() {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(rcgen::DnType::CommonName, "test authority");
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let params = CertificateParams::new(["127.0.0.1".into()]).unwrap();
    let certificate = params.signed_by(&key, &authority).unwrap();

    let (address, mut paths) = (free_address(), Vec::new());
    let redis = Redis::start_with(|folder| {
        let mut args = vec!["--tls-port".to_owned(), address.split_once(':').unwrap().1.into()];
        for (name, pem) in [
            ("ca-cert", authority.pem()),
            ("cert", certificate.pem()),
            ("key", key.serialize_pem()),
        ] {
            let path = folder.join(name).to_str().unwrap().to_owned();
            fs::write(&path, pem).unwrap();
            args.extend([format!("--tls-{name}-file"), path.clone()]);
            paths.push(path);
        }
        args
    })
    .await;
    let mut fleet = Fleet::new(dungeons("", &Value::Null), redis);
    fleet.set("ZONED_REDIS", format!("rediss://:{PASSWORD}@{address}"));
    assert_refuses(&fleet, "UnknownIssuer").await;
    fleet.set("ZONED_REDIS_CA", &paths[0]);
    assert_refuses(&fleet, "cannot connect to Redis").await;
    fleet.set("ZONED_REDIS_CERT", &paths[1]).set("ZONED_REDIS_KEY", &paths[2]).launch("a", 1).await;
    assert_eq!(fleet.connect("ann", 0).await.loot("mine").await, 1);
}

#[tokio::test]
async fn a_cluster_that_is_down_and_a_wrong_password_are_refused_by_name() {
    let bus = free_address().split_once(':').unwrap().1.to_owned();
    let args = ["--cluster-enabled", "yes", "--cluster-port", &bus];
    let cluster = Redis::start_with(|_| args.map(String::from).into()).await;
    let mut fleet = Fleet::new(dungeons("", &Value::Null), cluster);
    assert_refuses(&fleet, "it says that its cluster is down").await;
    let alone = Redis::start().await;
    let several = Redis::url_at(&format!("{},{}", alone.address, free_address()));
    assert_refuses(fleet.set("ZONED_REDIS", several), "is not in a cluster").await;

    let address = fleet.redis.address.clone();
    assert_refuses(fleet.set("ZONED_REDIS", format!("redis://{address}")), "password").await;
    assert_refuses(fleet.set("ZONED_REDIS", format!("redis://:wrong@{address}")), "password").await;
}

#[tokio::test]
async fn no_error_repeats_the_password() {
    const SECRET: &str = "open-sesame";
    let mut fleet = fleet().await;
    // It answers HELLO as an unknown command, quoting the arguments.
    let old = Redis::start_with(|_| ["--rename-command", "HELLO", ""].map(String::from).into());
    let (old, address) = (old.await, fleet.redis.address.clone());
    // Valkey would ask for its own password first.
    old.query::<()>(&["CONFIG", "SET", "requirepass", ""]).await.unwrap();
    for (url, expected) in [
        (format!("redis://:{SECRET}@{address}"), "password"),
        (format!("redis://:{SECRET}@{}", old.address), "lacks a command"),
        (format!("redis://:{SECRET}@{address}/first"), "invalid Redis URL"),
        (format!("redis://:{SECRET}@127.0.0.1:port"), "invalid Redis URL"),
        (format!("redis://:{SECRET}@{address},redis://:{SECRET}@{address}"), "HOST:PORT,HOST:PORT"),
        (format!("reddis://:{SECRET}@{address}"), "invalid Redis URL"),
        (format!("redis+sentinel://:{SECRET}@{address}"), "invalid Redis URL"),
        (format!("redis+sentinel://:{SECRET}@{}/main", old.address), "lacks a command"),
    ] {
        if url.contains("sentinel") {
            fleet.set("ZONED_REDIS_SENTINEL_PASSWORD", SECRET);
        }
        fleet.set("ZONED_REDIS", url);
        for mut command in [fleet.node("a", &free_address()), fleet.command(&["export"])] {
            let finished = run(&mut command).await;
            finished.assert_fails(1, expected);
            assert!(!finished.stderr.contains(SECRET), "{finished:?}");
        }
    }
    let help = run(&mut fleet.command(&["node", "--help"])).await.stdout;
    assert!(help.contains("ZONED_REDIS") && !help.contains(SECRET), "{help}");
}

#[tokio::test]
async fn a_node_can_wait_for_redis_at_its_start() {
    let mut fleet = fleet().await;
    fleet.redis.kill().await;
    let node = fleet.set("ZONED_REDIS_WAIT_MS", 60_000).node("a", &free_address());
    let restart = async {
        tokio::time::sleep(Duration::from_millis(500)).await;
        fleet.redis.restart().await;
    };
    let _node = tokio::join!(Server::start(node), restart);
    fleet.launch("", 1).await;
    assert_eq!(fleet.connect("ann", 0).await.loot("mine").await, 1);
}
