//! Redis as it is run for real: restarted, replicated, watched by Sentinel, behind TLS, or set up
//! wrongly.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use zoned_client::{Client, Intent, Vec2};

use crate::harness::{
    Adventurer, Fault, Fleet, PASSWORD, Proxy, Redis, Server, dungeons, eventually, free_address,
    patiently, run,
};

async fn fleet() -> Fleet {
    Fleet::new(dungeons("", &Value::Null), Redis::start_with(|_| Vec::new()).await)
}

async fn assert_refuses(fleet: &Fleet, message: &str) {
    run(&mut fleet.node("a", &free_address())).await.assert_fails(1, message);
}

/// Waits until `replica` has all that `primary` has now.
async fn until_replicated(primary: &Redis, replica: &Redis) {
    let mark = primary.query::<u64>(&["INCR", "mark"]).await.unwrap();
    eventually(
        async || replica.query::<Option<u64>>(&["GET", "mark"]).await.unwrap(),
        |it| *it == Some(mark),
    )
    .await;
}

#[tokio::test]
async fn through_a_restart_of_redis_players_move_and_no_zone_changes_hands() {
    let mut fleet = fleet().await;
    fleet.launch("ab", 1).await;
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
    assert_eq!((fleet.zones().await, ann.replica().resets()), (before, 1));
}

/// A fleet that reaches its primary by a name that can be moved, and a replica on a line of its
/// own.
struct Replicated {
    fleet: Fleet,
    name: Proxy,
    replica: Redis,
    replication: Proxy,
}

impl Replicated {
    /// Ann has mined once on node `a`, which the replica has. It will hear of nothing more.
    async fn start(wait_for_replicas: u32) -> (Self, Client) {
        let mut fleet = fleet().await;
        let (name, replication) =
            (Proxy::to(&fleet.redis.address).await, Proxy::to(&fleet.redis.address).await);
        let replica = Redis::replica_of(&replication.address).await;
        fleet.set("ZONED_REDIS", Redis::url_at(&name.address));
        fleet.set("ZONED_WAIT_FOR_REPLICAS", wait_for_replicas).launch("a", 1).await;
        let ann = fleet.connect("ann", 0).await;
        ann.loot("mine").await;
        fleet.launch("b", 0).await;
        until_replicated(&fleet.redis, &replica).await;
        replication.set(Fault::Cut);
        replication.until_cut().await;
        (Self { fleet, name, replica, replication }, ann)
    }

    /// The new primary gets a replica too.
    async fn promote(&mut self) -> Redis {
        self.fleet.redis.kill().await;
        self.replica.query::<()>(&["REPLICAOF", "NO", "ONE"]).await.unwrap();
        self.replication.redirect(&self.replica.address);
        self.replication.set(Fault::None);
        let next = Redis::replica_of(&self.replication.address).await;
        self.name.redirect(&self.replica.address);
        next
    }

    async fn epochs_in_feed(&self) -> Vec<u64> {
        let feed = self.fleet.admin(&["feed"]).await.json();
        feed["entries"].as_array().unwrap().iter().map(|it| it["epoch"].as_u64().unwrap()).collect()
    }
}

#[tokio::test]
async fn a_promoted_replica_that_missed_a_claim_has_one_owner_and_loses_only_what_it_missed() {
    let (mut setup, ann) = Replicated::start(0).await;
    setup.fleet.admin(&["drain", "a"]).await.json();
    assert_eq!([ann.loot("mine").await, ann.loot("mine").await], [2, 3]);
    let _next = setup.promote().await;

    assert_eq!((ann.loot("mine").await, ann.count("ore")), (2, 2));
    assert_eq!(setup.fleet.admin(&["player", "ann"]).await.json()["inventory"], json!({"ore": 2}));
    let epochs = setup.epochs_in_feed().await;
    assert!(matches!(epochs[..], [1, later] if later > 1), "{epochs:?}");
}

#[tokio::test]
async fn when_commits_wait_for_a_replica_a_promotion_loses_nothing_that_was_acknowledged() {
    let (mut setup, ann) = Replicated::start(1).await;
    assert_eq!(ann.interact("mine", None).await.unwrap_err().reason(), "outcome_unknown");
    assert_eq!(ann.count("ore"), 1);
    let _next = setup.promote().await;

    assert_eq!((ann.loot("mine").await, ann.count("ore")), (2, 2));
    assert_eq!(setup.epochs_in_feed().await.len(), 2);
}

#[tokio::test]
async fn an_operator_hears_of_a_grant_only_when_the_replica_has_it() {
    let (Replicated { fleet, replication, replica: _replica, name: _name }, _ann) =
        Replicated::start(1).await;
    let grant = ["grant", "ann", "gem", "--request-id", "ticket"];
    let meanwhile = async {
        let stored = async || fleet.admin(&["player", "ann"]).await.json()["inventory"].take();
        eventually(stored, |it| it["gem"] == 1).await;
        fleet.admin(&grant).await.assert_fails(1, "fewer than 1 replicas");
        fleet.admin(&["feed"]).await.assert_fails(1, "fewer than 1 replicas");
    };
    tokio::join!(fleet.admin(&grant), meanwhile).0.assert_fails(1, "fewer than 1 replicas");

    replication.set(Fault::None);
    let granted = eventually(async || fleet.admin(&grant).await, |it| it.status == Some(0)).await;
    assert_eq!(granted.json(), json!({"inventory": {"gem": 1, "ore": 1}, "repeated": true}));
    assert_eq!(fleet.admin(&["feed"]).await.json()["entries"][1]["grants"], json!({"gem": 1}));
}

#[tokio::test]
async fn play_goes_on_after_sentinel_has_promoted_a_replica() {
    let mut fleet = fleet().await;
    let replica = Redis::replica_of(&fleet.redis.address).await;
    let primary = fleet.redis.address.replace(':', " ");
    let sentinel = Redis::start_with(|folder| {
        let file = folder.join("sentinel.conf");
        let watch =
            format!("sentinel monitor main {primary} 1\nsentinel auth-pass main {PASSWORD}\n");
        let haste =
            "sentinel down-after-milliseconds main 2000\nsentinel failover-timeout main 5000\n";
        fs::write(&file, watch + haste).unwrap();
        vec![file.to_str().unwrap().into(), "--sentinel".into()]
    })
    .await;
    fleet.set("ZONED_REDIS", sentinel.url());
    assert_refuses(&fleet, "it is a Sentinel").await;
    fleet.set("ZONED_REDIS", replica.url());
    assert_refuses(&fleet, "it is a replica").await;
    let sentinels = format!("redis+sentinel://:{PASSWORD}@{},{}", free_address(), sentinel.address);
    fleet
        .set("ZONED_REDIS", format!("{sentinels}/mian"))
        .set("ZONED_REDIS_SENTINEL_PASSWORD", PASSWORD);
    assert_refuses(&fleet, "it watches no such master").await;

    fleet.set("ZONED_REDIS", format!("{sentinels}/main")).launch("ab", 1).await;
    let ann = fleet.connect("ann", 0).await;
    ann.loot("mine").await;
    let known = async || {
        format!("{:?}", sentinel.query::<redis::Value>(&["SENTINEL", "REPLICAS", "main"]).await)
    };
    eventually(known, |it| it.contains("\"ok\"")).await;
    until_replicated(&fleet.redis, &replica).await;
    fleet.redis.kill().await;
    assert_eq!((ann.loot("mine").await, ann.count("ore")), (2, 2));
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
async fn a_cluster_and_a_wrong_password_are_refused_by_name() {
    let bus = free_address().split_once(':').unwrap().1.to_owned();
    let args = ["--cluster-enabled", "yes", "--cluster-port", &bus];
    let cluster = Redis::start_with(|_| args.map(String::from).into()).await;
    let mut fleet = Fleet::new(dungeons("", &Value::Null), cluster);
    assert_refuses(&fleet, "does not support Redis Cluster").await;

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
async fn a_redis_that_evicts_or_does_not_persist_gets_a_warning() {
    let fleet = fleet().await;
    for (name, value) in
        [("maxmemory-policy", "allkeys-lru"), ("appendfsync", "everysec"), ("appendonly", "no")]
    {
        fleet.redis.query::<()>(&["CONFIG", "SET", name, value]).await.unwrap();
        let mut node = fleet.node(name, &free_address());
        let mut node = node.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(node.stderr.take().unwrap()).lines();
        let line = async || patiently("a warning", log.next_line()).await.unwrap().unwrap();
        eventually(line, |it| it.contains("WARN") && it.contains(&format!("({name} {value})")))
            .await;
    }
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
