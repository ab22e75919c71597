//! A world that Redis has lost or rolled back, and the ways to go on.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use zoned_client::Client;

use crate::harness::{
    Adventurer, Finished, Fleet, Proxy, Redis, dungeons, eventually, free_address, http, metric,
    patiently, run,
};

/// Ann has mined twice, which the backup has, and then five times more.
struct Played {
    fleet: Fleet,
    ann: Client,
    /// Leads to Redis.
    name: Proxy,
    /// The node's and the gateway's.
    ops: [String; 2],
    backup: String,
    /// Every key as it was at the backup.
    dump: Vec<(String, Vec<u8>)>,
    _folder: TempDir,
}

impl Played {
    async fn start() -> Self {
        let mut fleet = Fleet::new(dungeons("", &Value::Null), Redis::start().await);
        let (name, ops) = (Proxy::to(&fleet.redis.address).await, [free_address(), free_address()]);
        fleet.set("ZONED_REDIS", Redis::url_at(&name.address));
        fleet.set("ZONED_OPS_LISTEN", &ops[0]).launch("a", 0).await;
        fleet.set("ZONED_OPS_LISTEN", &ops[1]).launch("", 1).await;
        fleet.set("ZONED_OPS_LISTEN", "");
        let (ann, _folder) = (fleet.connect("ann", 0).await, tempfile::tempdir().unwrap());
        assert_eq!([ann.loot("mine").await, ann.loot("mine").await], [1, 2]);

        let backup = _folder.path().join("backup.jsonl").to_str().unwrap().to_owned();
        assert_eq!(run(&mut fleet.command(&["export", &backup])).await.status, Some(0));
        let script = "local all = {} for i, key in ipairs(redis.call('KEYS', '*')) do
            all[i] = { key, redis.call('DUMP', key) } end return all";
        let dump = fleet.redis.query(&["EVAL", script, "0"]).await.unwrap();
        for _ in 0..5 {
            ann.loot("mine").await;
        }
        Self { fleet, ann, name, ops, backup, dump, _folder }
    }

    async fn zoned(&self, args: &[&str]) -> Finished {
        run(&mut self.fleet.command(args)).await
    }

    async fn succeed(&self, args: &[&str]) -> String {
        let finished = self.zoned(args).await;
        assert_eq!(finished.status, Some(0), "{finished:?}");
        finished.stdout
    }

    /// As if Redis had loaded its own snapshot of that moment.
    async fn roll_back(&self) {
        let mut restore = redis::pipe();
        restore.atomic().cmd("FLUSHALL");
        for (key, value) in &self.dump {
            restore.cmd("RESTORE").arg((key, 0, value));
        }
        restore.exec_async(&mut self.fleet.redis.connect().await.unwrap()).await.unwrap();
    }

    async fn until_lost(&self, is_lost: bool) {
        for ops in &self.ops {
            let readiness = async || http(ops, &["GET /readyz"], "").await.0;
            eventually(readiness, |status| (*status == 503) == is_lost).await;
            assert_eq!(metric(ops, "zoned_world_lost").await, Some(u8::from(is_lost).into()));
            assert_eq!(http(ops, &["GET /livez"], "").await.0, 200);
        }
    }

    /// Nothing is stored, no process starts, and the backup is kept.
    async fn assert_stopped(&self, cause: &str) {
        assert_eq!(
            self.ann.interact("mine", None).await.unwrap_err().reason(),
            "store_unavailable"
        );
        self.until_lost(true).await;
        eventually(async || self.fleet.nodes["a"].log(), |it| it.contains(cause)).await;
        self.fleet.admin(&["feed", "--after", "7"]).await.assert_fails(1, cause);
        let node = run(&mut self.fleet.node("b", &free_address())).await;
        node.assert_fails(1, "`zoned accept-loss`");

        let good = fs::read(&self.backup).unwrap();
        self.zoned(&["export", &self.backup]).await.assert_fails(1, cause);
        assert_eq!(fs::read(&self.backup).unwrap(), good);
    }

    /// Bob mines seven times. A backend that had read all of Ann's seven entries skips none of his.
    async fn assert_goes_on_after(&self, last_kept: u64) {
        self.until_lost(false).await;
        let bob = self.fleet.connect("bob", 0).await;
        for _ in 0..7 {
            bob.loot("mine").await;
        }
        let stale = self.fleet.admin(&["feed", "--after", "7"]).await;
        stale.assert_fails(1, "history has changed");
        stale.assert_fails(1, &format!("the feed goes on after {last_kept}\n"));
        let feed = self.fleet.admin(&["feed", "--after", &last_kept.to_string()]).await.json();
        let entries = feed["entries"].as_array().unwrap();
        assert_eq!(Vec::from_iter(entries.iter().map(|it| &it["player"])), ["bob"; 7]);
        assert!(entries[0]["id"].as_u64() > Some(7));
    }
}

#[tokio::test]
async fn a_flushed_world_stores_nothing_until_it_is_restored() {
    let world = Played::start().await;
    let mut follower = world.fleet.command(&["admin", "--url", &world.fleet.admin_url()]);
    follower.args(["feed", "--follow", "--after", "6"]);
    let mut follower = follower.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut followed = BufReader::new(follower.stdout.take().unwrap()).lines();
    patiently("an entry", followed.next_line()).await.unwrap().unwrap();

    world.fleet.redis.query::<()>(&["FLUSHALL"]).await.unwrap();
    world.assert_stopped("come back without the world").await;
    world.succeed(&["import", &world.backup, "--replace"]).await;
    world.assert_goes_on_after(2).await;
    assert_eq!((world.ann.loot("mine").await, world.ann.count("ore")), (3, 3));

    let (mut told, mut stderr) = (String::new(), follower.stderr.take().unwrap());
    patiently("the follower to end", stderr.read_to_string(&mut told)).await.unwrap();
    assert!(told.ends_with("the feed goes on after 2\n"), "{told}");

    // The restored world is the backup's own, and its export has both runs of ids.
    world.succeed(&["export", &world.backup]).await;
    let imported = world.succeed(&["import", &world.backup, "--prefix", "copy"]).await;
    assert!(imported.contains("feed entries: 10"), "{imported}");
}

#[tokio::test]
async fn a_world_that_goes_on_from_nothing_is_still_guarded_against_edits() {
    let mut world = Played::start().await;
    world.fleet.redis.query::<()>(&["FLUSHALL"]).await.unwrap();
    world.until_lost(true).await;
    assert!(world.succeed(&["accept-loss"]).await.contains("come back without the world"));
    world.assert_goes_on_after(0).await;

    let edited = dungeons("", &Value::Null);
    let town = edited.path().join("zones/town.json");
    let renamed = fs::read_to_string(&town).unwrap().replace(r#""id":"coin""#, r#""id":"penny""#);
    fs::write(town, renamed).unwrap();
    let mut node =
        world.fleet.set("ZONED_WORLD", edited.path().display()).node("b", &free_address());
    assert!(run(&mut node).await.stderr.contains("would pay again"));
}

#[tokio::test]
async fn a_renamed_world_does_not_start_empty_while_the_old_one_cannot_be_read() {
    let mut world = Played::start().await;
    world.roll_back().await;
    world.until_lost(true).await;

    let renamed = dungeons("", &Value::Null);
    fs::write(renamed.path().join("world.toml"), "name = 'new'\nstart_zone = 'town'").unwrap();
    let mut node =
        world.fleet.set("ZONED_WORLD", renamed.path().display()).node("b", &free_address());
    run(&mut node).await.assert_fails(1, "cannot tell whether \"new\" is a new name of \"test\"");
    assert_eq!(world.fleet.redis.query(&["EXISTS", "zoned:new:format"]).await, Ok(false));
}

#[tokio::test]
async fn a_rolled_back_world_stores_nothing_until_its_loss_is_accepted() {
    let world = Played::start().await;
    world.roll_back().await;
    world.assert_stopped("gone back to an earlier state").await;
    assert!(world.succeed(&["accept-loss"]).await.contains("gone back to an earlier state"));
    world.assert_goes_on_after(2).await;
    assert_eq!((world.ann.loot("mine").await, world.ann.count("ore")), (3, 3));

    // The operator's word was for that loss only.
    world.roll_back().await;
    world.until_lost(true).await;
}

#[tokio::test]
async fn a_world_that_was_started_afresh_in_an_empty_redis_is_stopped_and_spares_the_backup() {
    let mut world = Played::start().await;
    world.fleet.redis.kill().await;
    let empty = Redis::start().await;
    world.fleet.set("ZONED_REDIS", empty.url()).launch("c", 1).await;
    let twin = world.fleet.connect("twin", 1).await;
    assert_eq!(twin.loot("mine").await, 1);
    let export = ["export", &world.backup];
    world.zoned(&export).await.assert_fails(1, "is a backup of an earlier world of this name");

    world.name.redirect(&empty.address);
    world.until_lost(true).await;
    assert_eq!(twin.interact("mine", None).await.unwrap_err().reason(), "store_unavailable");

    world.succeed(&["accept-loss"]).await;
    assert_eq!(twin.loot("mine").await, 2);
    world.zoned(&export).await.assert_fails(1, "give --discard-backup");
    world.succeed(&["export", &world.backup, "--discard-backup"]).await;
}

#[tokio::test]
async fn a_rollback_that_no_process_saw_does_not_reach_the_backup() {
    let mut world = Played::start().await;
    world.succeed(&["export", &world.backup]).await;
    for server in [world.fleet.nodes.get_mut("a").unwrap(), &mut world.fleet.gateways[0].server] {
        server.kill().await;
    }
    world.roll_back().await;
    // Redis restarts to load a snapshot, so it is not the server that the history names.
    world.fleet.redis.query::<()>(&["HDEL", "zoned:test:{0}:header", "server"]).await.unwrap();
    world.fleet.gateways.clear();
    world.fleet.launch("b", 1).await;
    let bob = world.fleet.connect("bob", 0).await;
    for _ in 0..9 {
        bob.loot("mine").await;
    }
    let export = ["export", &world.backup];
    world.zoned(&export).await.assert_fails(1, "has writes that the store has lost");
    assert!(world.succeed(&["accept-loss"]).await.contains("whose feed ends at entry 11"));
    world.succeed(&export).await;
}

#[tokio::test]
async fn a_process_that_strays_into_another_world_stops_only_itself() {
    let mut other = Fleet::new(dungeons("", &Value::Null), Redis::start().await);
    other.launch("a", 1).await;
    let mut world = Played::start().await;
    world.name.redirect(&other.redis.address);
    world.fleet.redis.kill().await;
    world.until_lost(true).await;
    world.fleet.admin(&["feed"]).await.assert_fails(1, "another world of that name");
    assert_eq!(other.connect("ann", 0).await.loot("mine").await, 1);
}

#[tokio::test]
async fn restarts_that_a_process_has_missed_are_no_loss() {
    let redis = Redis::start_with(|_| Vec::new()).await;
    let mut fleet = Fleet::new(dungeons("", &Value::Null), redis);
    fleet.launch("a", 2).await;
    let ann = fleet.connect("ann", 0).await;
    ann.loot("mine").await;
    let stored = async |fleet: &Fleet| {
        let answer =
            eventually(async || fleet.admin(&["player", "ann"]).await, |it| it.status == Some(0));
        answer.await.json()["inventory"].take()
    };
    assert_eq!(stored(&fleet).await, json!({"ore": 1}));
    drop(ann);

    let folder = tempfile::tempdir().unwrap();
    let mut export = fleet.command(&["export", folder.path().join("backup").to_str().unwrap()]);
    assert_eq!(run(&mut export).await.status, Some(0));
    let bob = fleet.connect("bob", 1).await;
    fleet.gateways[0].server.signal("STOP").await;
    for _ in 0..3 {
        fleet.redis.kill().await;
        fleet.redis.restart().await;
        bob.loot("mine").await;
    }
    fleet.gateways[0].server.signal("CONT").await;
    assert_eq!(stored(&fleet).await, json!({"ore": 1}));
    assert!(!fleet.gateways[0].server.log().contains("has lost"));
    assert_eq!(run(&mut export).await.status, Some(0));
}
