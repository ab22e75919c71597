//! `zoned export` and `import`.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use zoned_store::{
    Archive, Commit, Committed, Existing, Imported, RecordGroup, RedisArchivist, RedisOptions,
    StoreOptions, ValueKey, Write, open_redis,
};

use crate::harness::{
    Deployment, Finished, Redis, Shape, Shards, Wire, dungeons, eventually, run, smoke_world, zoned,
};

const VERSION_1: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../store/src/archive/version-1.jsonl");

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

async fn command(args: &[&str]) -> Finished {
    run(&mut zoned(args)).await
}

async fn succeed(args: &[&str]) -> String {
    let finished = command(args).await;
    assert_eq!(finished.status, Some(0), "{finished:?}");
    finished.stdout
}

/// Without the header, which tells the time, and the last line, whose checksum covers it.
fn items(export: &str) -> Vec<&str> {
    let lines = Vec::from_iter(export.lines());
    lines[1..lines.len() - 1].into()
}

/// The sample, as this version writes it.
fn sample_now() -> String {
    let mut file = Vec::new();
    Archive::read(&std::fs::read(VERSION_1).unwrap()[..]).unwrap().write(&mut file).unwrap();
    String::from_utf8(file).unwrap()
}

#[tokio::test]
async fn a_game_moves_from_dev_to_a_cluster_and_back() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("backup.jsonl");
    let mut dev = Deployment::start(Shape::Dev).await;
    let data = text(dev.data.path()).to_owned();
    dev.admin(&["party", "set", "red", "ann", "bob"]).await;
    let mut ann = dev.join("ann", Wire::Grpc).await;
    assert_eq!(ann.use_("cache").await, "open");
    ann.walk(5.0, 17.0).await;
    let crypt = ann.look_until(|look| look["objects"]["hoard"].is_object()).await["zone"].take();
    assert_eq!(ann.use_("hoard").await, "open");
    ann.leave().await;
    command(&["export", "--data", &data]).await.assert_fails(1, "is locked by another process");
    dev.host.kill().await;
    succeed(&["export", text(&file), "--data", &data]).await;

    let mut cluster = Deployment::start(Shape::Cluster).await;
    let url = cluster.cluster().redis.url();
    let import = ["import", text(&file), "--redis", &url];
    command(&import).await.assert_fails(1, "stop the nodes of \"smoke\" first: a");
    cluster.host.signal("TERM").await;
    cluster.host.exit_status().await;
    assert!(succeed(&import).await.starts_with("imported \"smoke\" (characters: 1,"));
    cluster.host.restart().await;

    // The party finds its instance again, and has had the hoard.
    let mut bob = cluster.join("bob", Wire::Grpc).await;
    assert_eq!(bob.use_("cache").await, "open");
    bob.walk(5.0, 17.0).await;
    let look = bob.look_until(|look| look["objects"]["hoard"].is_object()).await;
    assert_eq!((&look["zone"], &look["objects"]["hoard"]["state"]), (&crypt, &json!("open")));
    succeed(&["export", text(&file), "--redis", &url]).await;

    let import = ["import", text(&file), "--data", &data, "--replace"];
    command(&import[..4]).await.assert_fails(1, "has state already; give --replace");
    succeed(&import).await;
    dev.host.restart().await;
    for (player, inventory) in [
        ("ann", json!({"brass_key": 1, "gold": 10, "ruby": 1})),
        ("bob", json!({"brass_key": 1, "gold": 10})),
    ] {
        let look = dev.join(player, Wire::Grpc).await.ask("look").await;
        assert_eq!((&look["zone"], &look["inventory"]), (&crypt, &inventory));
    }
    // A backend that has followed the world all along goes on from its cursor.
    let feed = dev.admin(&["--json", "feed", "--after", "1"]).await.json();
    let entries = feed["entries"].as_array().unwrap();
    assert_eq!(Vec::from_iter(entries.iter().map(|it| &it["player"])), ["ann", "bob"]);
    let stale = dev.admin(&["feed", "--after", "3"]).await;
    stale.assert_fails(1, "history has changed");
}

#[tokio::test]
async fn every_store_gives_back_what_it_took_and_keeps_worlds_apart() {
    let (redis, folder) = (Redis::start().await, tempfile::tempdir().unwrap());
    let empty = folder.path().join("empty.jsonl");
    std::fs::write(&empty, "{\"zoned_export\":1,\"world\":\"s*\"}\n{\"end\":0}\n").unwrap();
    let shards = Shards::start(0).await;

    for store in
        [["--redis", &redis.url()], ["--redis", &shards.url()], ["--data", text(folder.path())]]
    {
        let with = async |args: &[&str]| command(&[args, &store].concat()).await;
        with(&["export"]).await.assert_fails(1, "holds no world");
        with(&["import", VERSION_1]).await;
        assert_eq!(items(&with(&["export"]).await.stdout), items(&sample_now()));
        with(&["import", VERSION_1]).await.assert_fails(1, "has state already");

        // As a pattern, this prefix would match the other.
        with(&["import", VERSION_1, "--prefix", "s*"]).await;
        assert_eq!(items(&with(&["export", "--prefix", "s*"]).await.stdout), items(&sample_now()));
        with(&["import", text(&empty), "--replace"]).await;
        with(&["export", "--prefix", "s*"]).await.assert_fails(1, "nobody has played in \"s*\"");
        let emptied = with(&["export", "--prefix", "s*", "--discard-backup"]).await;
        assert_eq!(items(&emptied.stdout), [""; 0]);
        assert_eq!(
            items(&with(&["export", "--world", smoke_world()]).await.stdout),
            items(&sample_now())
        );

        with(&["export"]).await.assert_fails(2, r#"holds ["s*", "smoke"]; give --prefix"#);
        with(&["export", "--prefix", "smok"]).await.assert_fails(1, "holds no world \"smok\"");
        let other_world =
            with(&["import", text(&empty), "--world", smoke_world(), "--replace"]).await;
        other_world.assert_fails(2, "the export is of \"s*\", and the world is \"smoke\"");
    }
}

#[tokio::test]
async fn a_failure_leaves_the_store_and_the_last_backup_as_they_were() {
    let (redis, folder) = (Redis::start().await, tempfile::tempdir().unwrap());
    let (url, file) = (redis.url(), folder.path().join("backup.jsonl"));
    let sample = std::fs::read_to_string(VERSION_1).unwrap();
    succeed(&["import", VERSION_1, "--redis", &url]).await;

    let cut = sample.replace("{\"end\":10}\n", "");
    std::fs::write(&file, &cut).unwrap();
    let import = command(&["import", text(&file), "--redis", &url, "--replace"]).await;
    import.assert_fails(1, "backup.jsonl is cut short after line 11");
    assert_eq!(items(&succeed(&["export", "--redis", &url]).await), items(&sample_now()));

    redis.query::<()>(&["SET", "zoned:smoke:guild:red", "1"]).await.unwrap();
    let export = command(&["export", text(&file), "--redis", &url]).await;
    export.assert_fails(1, "does not understand the key zoned:smoke:guild:red");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), cut);

    command(&["export"]).await.assert_fails(2, "give either --redis URL or --data DIR");
    let nowhere = folder.path().join("nowhere");
    let mut export = zoned(&["export", "--data", text(&nowhere)]);
    run(export.env("ZONED_REDIS", &url)).await.assert_fails(1, "nowhere holds no world");
    assert!(!nowhere.exists());
}

#[tokio::test]
async fn an_export_replaces_only_a_backup_that_it_follows_from() {
    let folder = tempfile::tempdir().unwrap();
    let [data, file, older] =
        ["data", "backup.jsonl", "older.jsonl"].map(|it| folder.path().join(it));
    let sample = std::fs::read_to_string(VERSION_1).unwrap();
    let export = ["export", text(&file), "--data", text(&data)];
    let last_entry = "{\"feed\":{\"id\":10,\"value\":\"ten\"}}\n{\"end\":10}";
    std::fs::write(&older, sample.replace(last_entry, "{\"end\":9}")).unwrap();
    succeed(&["import", text(&older), "--data", text(&data)]).await;

    for (backup, refusal) in [
        (sample.clone(), "has feed entries up to 10, which the store no longer has"),
        (sample.replace("\"smoke\"", "\"demo\""), "is a backup of the world \"demo\""),
    ] {
        std::fs::write(&file, &backup).unwrap();
        command(&export).await.assert_fails(1, refusal);
        assert_eq!(std::fs::read_to_string(&file).unwrap(), backup);
    }
    std::fs::copy(&older, &file).unwrap();
    succeed(&export).await;
}

#[tokio::test]
async fn a_renamed_world_is_exported_and_imported_under_its_former_name() {
    let (world, data) = (dungeons("", &Value::Null), tempfile::tempdir().unwrap());
    let settings = "name = 'new'\nformerly = ['smoke']\nstart_zone = 'town'";
    std::fs::write(world.path().join("world.toml"), settings).unwrap();
    let place = ["--world", text(world.path()), "--data", text(data.path())];
    let imported = succeed(&[&["import", VERSION_1], &place[..]].concat()).await;
    assert!(imported.starts_with("imported \"smoke\""), "{imported}");
    let exported = succeed(&[&["export"], &place[..]].concat()).await;
    assert_eq!(items(&exported), items(&sample_now()));
}

#[cfg(unix)]
#[tokio::test]
async fn an_export_through_a_link_replaces_its_target_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let [data, link, target] = ["data", "latest", "backup.jsonl"].map(|it| folder.path().join(it));
    succeed(&["import", VERSION_1, "--data", text(&data)]).await;
    let redis = Redis::start().await;
    succeed(&["import", VERSION_1, "--redis", &redis.url()]).await;
    std::os::unix::fs::symlink("backup.jsonl", &link).unwrap();
    succeed(&["export", text(&link), "--data", text(&data)]).await;
    let good = std::fs::read(&target).unwrap();

    // No file may grow, as on a full disk.
    let export = ["export", text(&link), "--redis", &redis.url()];
    let mut limited = tokio::process::Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$0\" \"$@\""]);
    run(limited.arg(zoned(&[]).as_std().get_program()).args(export))
        .await
        .assert_fails(1, "cannot write");
    assert_eq!(std::fs::read(&target).unwrap(), good);

    succeed(&export).await;
    assert!(link.is_symlink() && std::fs::read(&target).unwrap() != good);
}

fn purse(owner: usize) -> ValueKey {
    let group = RecordGroup { kind: "player".into(), owner: owner.to_string(), map: "town".into() };
    ValueKey { group, name: "purse".into() }
}

/// Purses of 100 coins each, in many more keys than one page holds.
const PURSES: usize = 3000;

fn purses() -> String {
    let cell = |owner: usize| {
        json!({"cell": {
            "kind": "player", "owner": owner.to_string(), "map": "town", "name": "purse",
            "revision": 1, "value": "100",
        }})
    };
    let cells: String = (0..PURSES).map(|owner| format!("{}\n", cell(owner))).collect();
    format!("{{\"zoned_export\":1,\"world\":\"smoke\"}}\n{cells}{{\"end\":{PURSES}}}\n")
}

#[tokio::test]
async fn an_import_that_is_cut_off_keeps_servers_out_until_it_is_run_again() {
    let (redis, folder) = (Redis::start().await, tempfile::tempdir().unwrap());
    let (url, file) = (redis.url(), folder.path().join("backup.jsonl"));
    let ending = format!("{{\"feed\":{{\"id\":1,\"value\":\"\"}}}}\n{{\"end\":{}}}", PURSES + 1);
    std::fs::write(&file, purses().replace(&format!("{{\"end\":{PURSES}}}"), &ending)).unwrap();
    let import = ["import", text(&file), "--redis", &url];

    redis.query::<()>(&["ACL", "SETUSER", "default", "-rpush"]).await.unwrap();
    command(&import).await.assert_fails(1, "the import is unfinished, so run it again");
    redis.query::<()>(&["ACL", "SETUSER", "default", "+rpush"]).await.unwrap();
    let node =
        run(Deployment::member("node", &url).args(["--name=a", "--listen=127.0.0.1:0"])).await;
    node.assert_fails(1, "an import of the world is under way, or must be run again");
    command(&["export", "--redis", &url]).await.assert_fails(1, "or must be run again");

    assert!(succeed(&import).await.contains("records: 3000"));
}

#[tokio::test]
async fn an_export_under_load_shows_one_moment() {
    let redis = Redis::start().await;
    export_under_load(RedisOptions::new(redis.url())).await;
    assert_eq!(redis.query(&["EXISTS", "zoned:smoke:{0}:export"]).await, Ok(false));
}

#[tokio::test]
async fn an_export_of_a_cluster_under_load_shows_one_moment() {
    let shards = Shards::start(0).await;
    export_under_load(RedisOptions::new(shards.url())).await;
    assert_eq!(shards.holder_of("*:export").await, None);
}

async fn export_under_load(options: RedisOptions) {
    let world = StoreOptions { feed_capacity: 5, ..StoreOptions::new("smoke") };
    let archivist = RedisArchivist::connect(&options).await.unwrap();
    let archive = Archive::read(purses().as_bytes()).unwrap();
    assert_eq!(archivist.import(&world, &archive, Existing::Keep).await, Ok(Imported::Done));
    let store = open_redis(&options, world.clone()).await.unwrap();

    // Each commit moves a coin, and adds one entry to the feed.
    let is_done = AtomicBool::new(false);
    let trade = async {
        let (mut coins, mut from) = ([100; PURSES], 0);
        while !is_done.load(Ordering::Relaxed) {
            let to = (from + 1237) % PURSES;
            (coins[from], coins[to]) = (coins[from] - 1, coins[to] + 1);
            let write = |it: usize| Write {
                key: purse(it),
                value: coins[it].to_string().into(),
                is_shared: false,
            };
            let (writes, feed) = (vec![write(from), write(to)], vec!["a coin".into()]);
            let committed = store.commit(&Commit { writes, feed, ..Commit::default() }).await;
            assert!(matches!(committed, Ok(Committed::Applied)), "{committed:?}");
            from = (from + 7) % PURSES;
        }
    };
    let check = async {
        eventually(async || store.feed(0, 1).await.unwrap().last_id, |last| *last > 0).await;
        for _ in 0..3 {
            let mut file = Vec::new();
            archivist.export(&world).await.unwrap().write(&mut file).unwrap();
            Archive::read(&file[..]).unwrap();
            let lines = serde_json::Deserializer::from_slice(&file).into_iter::<Value>();
            let lines: Vec<_> = lines.map(Result::unwrap).collect();
            let cells = || lines.iter().filter_map(|it| it.get("cell"));
            let coins = cells().map(|it| it["value"].as_str().unwrap().parse::<usize>().unwrap());
            assert_eq!(coins.sum::<usize>(), 100 * PURSES);
            let writes: u64 = cells().map(|it| it["revision"].as_u64().unwrap() - 1).sum();
            // The import began a new run of ids, at a multiple of a million.
            let newest = lines[lines.len() - 2]["feed"]["id"].as_u64().unwrap();
            assert_eq!(newest % 1_000_000 * 2, writes);
        }
        is_done.store(true, Ordering::Relaxed);
    };
    tokio::join!(trade, check);
}
