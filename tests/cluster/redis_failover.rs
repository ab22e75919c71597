//! Redis with replicas, through promotions.

use std::cell::Cell;

use futures_util::future::join_all;
use serde_json::{Value, json};
use zoned_client::Client;

use crate::harness::{
    Adventurer, Fault, Fleet, PASSWORD, Proxy, Redis, Sentinels, dungeons, eventually,
    free_address, metric, run, until_replicated,
};

/// A cluster with default flags under Sentinel. Only the node `a` has its `ops` port.
struct Watched {
    fleet: Fleet,
    group: Sentinels,
    ops: String,
}

impl Watched {
    async fn start(replicas: usize, wait_for_replicas: usize) -> Self {
        let (primary, group) = Sentinels::start(replicas).await;
        let (mut fleet, ops) = (Fleet::new(dungeons("", &Value::Null), primary), free_address());
        fleet.set("ZONED_REDIS", group.url()).set("ZONED_REDIS_SENTINEL_PASSWORD", PASSWORD);
        fleet.set("ZONED_WAIT_FOR_REPLICAS", wait_for_replicas).launch("b", 1).await;
        fleet.set("ZONED_OPS_LISTEN", &ops).launch("a", 0).await;
        Self { fleet, group, ops }
    }

    async fn until_metric(&self, series: &str, value: f64) {
        eventually(async || metric(&self.ops, series).await, |it| *it == Some(value)).await;
    }

    /// Players mine before, during and after `fault`. Each revision that they are told of must be
    /// new, and what they were told must be stored.
    async fn loses_nothing(&mut self, fault: impl AsyncFnOnce(&mut Self)) {
        let names = ["ann", "bob", "cat"];
        let miners = join_all(names.map(|name| self.fleet.connect(name, 0))).await;
        let (mined, is_over) = (Cell::new(0), Cell::new(false));
        let mine = async |miner: &Client| {
            let mut told = 0;
            while !is_over.get() {
                let revision = miner.loot("mine").await;
                assert!(revision > told, "revision {revision} was paid after {told}");
                told = revision;
                mined.set(mined.get() + 1);
            }
            told
        };
        let until_mined = async || {
            let goal = mined.get() + 10;
            eventually(async || mined.get(), |count| *count >= goal).await;
        };
        let (told, ()) = tokio::join!(join_all(miners.iter().map(mine)), async {
            until_mined().await;
            fault(self).await;
            until_mined().await;
            is_over.set(true);
        });
        for (name, told) in names.into_iter().zip(told) {
            let stored = async || self.fleet.admin(&["player", name]).await;
            let stored = eventually(stored, |it| it.status == Some(0)).await.json();
            assert_eq!(stored["inventory"], json!({"ore": told}));
        }
        for server in self.fleet.nodes.values().chain([&self.fleet.gateways[0].server]) {
            assert!(!server.log().contains("has lost"), "{}", server.log());
        }
    }

    async fn kill_primary(&mut self) {
        self.fleet.redis.kill().await;
        self.group.until_promoted(&mut self.fleet.redis).await;
    }
}

#[tokio::test]
async fn a_planned_failover_loses_nothing() {
    let mut setup = Watched::start(2, 0).await;
    let fault = async |it: &mut Watched| {
        it.group.begin_failover().await;
        it.group.finish_failover(&mut it.fleet.redis).await;
    };
    setup.loses_nothing(fault).await;
    setup.until_metric("zoned_store_replicas", 2.0).await;
}

#[tokio::test]
async fn a_planned_failover_loses_nothing_if_the_old_primary_is_retired() {
    let mut setup = Watched::start(1, 0).await;
    let fault = async |it: &mut Watched| {
        it.group.begin_failover().await;
        it.group.finish_failover(&mut it.fleet.redis).await.kill().await;
    };
    setup.loses_nothing(fault).await;
}

#[tokio::test]
async fn play_resumes_when_the_primary_dies_for_good_whatever_replicas_were_asked_for() {
    let mut setup = Watched::start(1, 1).await;
    setup.loses_nothing(Watched::kill_primary).await;
    setup.until_metric("zoned_store_replicas", 0.0).await;
}

#[tokio::test]
async fn a_lagging_replica_is_waited_for_so_that_its_promotion_loses_nothing() {
    let mut setup = Watched::start(1, 0).await;
    let fault = async |it: &mut Watched| {
        it.group.replicas[0].fall_behind().await;
        let grant = it.fleet.admin(&["party", "set", "red", "dan"]).await;
        grant.assert_fails(1, "is not following it");
        it.kill_primary().await;
    };
    setup.loses_nothing(fault).await;
}

#[tokio::test]
async fn play_goes_on_without_a_dead_replica_which_is_waited_for_again_when_it_is_back() {
    let mut setup = Watched::start(1, 0).await;
    setup.loses_nothing(async |it: &mut Watched| it.group.replicas[0].kill().await).await;
    setup.until_metric("zoned_store_replicas", 0.0).await;
    setup.group.replicas[0].restart().await;
    setup.until_metric("zoned_store_replicas", 1.0).await;
}

#[tokio::test]
async fn a_minority_of_sentinels_cannot_excuse_a_replica() {
    let mut setup = Watched::start(1, 0).await;
    let ann = setup.fleet.connect("ann", 0).await;
    ann.loot("mine").await;
    for sentinel in &mut setup.group.sentinels[1..] {
        sentinel.kill().await;
    }
    setup.group.replicas[0].kill().await;
    let listed = async || {
        let listed =
            setup.group.sentinels[0].query::<redis::Value>(&["SENTINEL", "SLAVES", "main"]);
        format!("{:?}", listed.await)
    };
    eventually(listed, |it| it.contains("s_down")).await;

    // A process that starts now asks at once, and so has heard all that it will.
    let ops = free_address();
    setup.fleet.set("ZONED_OPS_LISTEN", &ops).set("ZONED_REDIS_WAIT_MS", 60_000);
    let mut gateway = setup.fleet.command(&["gateway", "--listen=127.0.0.1:0"]);
    let _gateway = gateway.arg("--admin-listen=127.0.0.1:0").spawn().unwrap();
    let waiting = async || {
        let is_up = tokio::net::TcpStream::connect(&ops).await.is_ok();
        if is_up { metric(&ops, "zoned_store_waiting").await } else { None }
    };
    assert_eq!(eventually(waiting, Option::is_some).await, Some(1.0));
    assert_eq!(ann.interact("mine", None).await.unwrap_err().reason(), "store_unavailable");

    setup.group.sentinels[1].restart().await;
    assert_eq!(ann.loot("mine").await, 2);
}

#[tokio::test]
async fn promoting_a_replica_that_was_down_stops_the_world() {
    let mut setup = Watched::start(1, 0).await;
    let ann = setup.fleet.connect("ann", 0).await;
    ann.loot("mine").await;
    setup.group.replicas[0].kill().await;
    setup.until_metric("zoned_store_replicas", 0.0).await;
    assert_eq!(ann.loot("mine").await, 2);
    setup.fleet.redis.kill().await;
    setup.group.replicas[0].restart().await;

    // Sentinel would not choose a replica that has not reached its primary since it started.
    let replica = &setup.group.replicas[0];
    replica.query::<()>(&["REPLICAOF", "NO", "ONE"]).await.unwrap();
    let (ip, port) = replica.address.split_once(':').unwrap();
    for sentinel in &setup.group.sentinels {
        for command in [
            &["REMOVE", "main"][..],
            &["MONITOR", "main", ip, port, "2"],
            &["SET", "main", "auth-pass", PASSWORD],
        ] {
            sentinel.query::<()>(&[&["SENTINEL"], command].concat()).await.unwrap();
        }
    }
    setup.until_metric("zoned_world_lost", 1.0).await;
    assert_eq!(ann.interact("mine", None).await.unwrap_err().reason(), "store_unavailable");
    setup.fleet.admin(&["feed"]).await.assert_fails(1, "gone back to an earlier state");
}

#[tokio::test]
async fn a_node_that_starts_on_a_plain_url_does_not_take_an_old_primary_for_a_lone_one() {
    let (mut primary, mut group) = Sentinels::start(1).await;
    group.begin_failover().await;
    let old = group.finish_failover(&mut primary).await.url();
    let mut fleet = Fleet::new(dungeons("", &Value::Null), primary);
    let finished = run(&mut fleet.set("ZONED_REDIS", old).node("a", &free_address())).await;
    assert_eq!((finished.status, &*finished.stdout), (Some(1), ""), "{finished:?}");
}

#[tokio::test]
async fn a_wrong_address_or_master_is_named() {
    let (primary, group) = Sentinels::start(1).await;
    let mut fleet = Fleet::new(dungeons("", &Value::Null), primary);
    let misspelt = group.url().replace("/main", "/mian");
    for (url, message) in [
        (group.sentinels[0].url(), "it is a Sentinel"),
        (group.replicas[0].url(), "it is a replica"),
        (misspelt, "it watches no such master"),
    ] {
        if url.contains("sentinel") {
            fleet.set("ZONED_REDIS_SENTINEL_PASSWORD", PASSWORD);
        }
        let mut node = fleet.set("ZONED_REDIS", url).node("a", &free_address());
        run(&mut node).await.assert_fails(1, message);
    }
    let one_dead = format!("{},{}", free_address(), group.sentinels[0].address);
    fleet.set("ZONED_REDIS", Sentinels::url_at(&one_dead)).launch("a", 1).await;
    assert_eq!(fleet.connect("ann", 0).await.loot("mine").await, 1);
}

/// A fleet without Sentinels. It reaches its primary by a name that can be moved.
struct Unwatched {
    fleet: Fleet,
    name: Proxy,
    replica: Redis,
    replication: Proxy,
}

impl Unwatched {
    /// Ann has mined once, which the replica has. It hears of nothing more.
    async fn start(wait_for_replicas: u32) -> (Self, Client) {
        let redis = Redis::start_with(|_| Vec::new()).await;
        let mut fleet = Fleet::new(dungeons("", &Value::Null), redis);
        let (name, replication) =
            (Proxy::to(&fleet.redis.address).await, Proxy::to(&fleet.redis.address).await);
        let replica = Redis::replica_of(&replication.address).await;
        until_replicated(&fleet.redis, 1).await;
        fleet.set("ZONED_REDIS", Redis::url_at(&name.address));
        fleet.set("ZONED_WAIT_FOR_REPLICAS", wait_for_replicas).launch("a", 1).await;
        let ann = fleet.connect("ann", 0).await;
        ann.loot("mine").await;
        // From now on the gateway's own reads need not wait, until something else is written.
        fleet.admin(&["player", "ann"]).await.json();
        replication.set(Fault::Stall);
        (Self { fleet, name, replica, replication }, ann)
    }
}

#[tokio::test]
async fn without_sentinel_a_promotion_loses_nothing_that_was_acknowledged() {
    for wait_for_replicas in [0, 1] {
        let (mut setup, ann) = Unwatched::start(wait_for_replicas).await;
        assert_eq!(ann.interact("mine", None).await.unwrap_err().reason(), "outcome_unknown");
        assert_eq!(ann.count("ore"), 1);
        setup.fleet.redis.kill().await;
        setup.replica.query::<()>(&["REPLICAOF", "NO", "ONE"]).await.unwrap();
        setup.name.redirect(&setup.replica.address);

        // The request that was in doubt runs once, on the new primary.
        assert_eq!((ann.loot("mine").await, ann.count("ore")), (2, 2));
        assert_eq!(setup.fleet.admin(&["feed"]).await.json()["last_id"], 2);
    }
}

#[tokio::test]
async fn an_operator_hears_of_a_grant_only_when_the_replica_has_it() {
    let (Unwatched { fleet, replication, replica: _replica, name: _name }, _ann) =
        Unwatched::start(0).await;
    let grant = ["grant", "ann", "gem", "--request-id", "ticket"];
    let meanwhile = async {
        let length = async || fleet.redis.query::<u64>(&["LLEN", "zoned:test:{0}:feed"]).await;
        eventually(length, |it| *it == Ok(2)).await.unwrap();
        for call in [&grant[..], &["feed"], &["player", "ann"]] {
            fleet.admin(call).await.assert_fails(1, "is not keeping up");
        }
    };
    tokio::join!(fleet.admin(&grant), meanwhile).0.assert_fails(1, "is not keeping up");

    replication.set(Fault::None);
    let granted = eventually(async || fleet.admin(&grant).await, |it| it.status == Some(0)).await;
    assert_eq!(granted.json(), json!({"inventory": {"gem": 1, "ore": 1}, "repeated": true}));
    assert_eq!(fleet.admin(&["feed"]).await.json()["entries"][1]["grants"], json!({"gem": 1}));
}
