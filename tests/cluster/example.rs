//! The game of `examples/hunt` on a cluster, and recordings of it.

use std::path::Path;

use serde_json::json;
use zoned_client::{Client, Intent, Replica, Vec2};

use crate::harness::{Adventurer, Fleet, Redis, eventually, patiently, run, zoned};

const WORLD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/hunt/world");

async fn forest(nodes: &str) -> Fleet {
    let mut fleet = Fleet::new(tempfile::tempdir().unwrap(), Redis::start().await);
    fleet.set("ZONED_WORLD", WORLD).set("ZONED_TEST_GAME", "hunt").launch(nodes, 1).await;
    fleet
}

/// In percent.
fn health(replica: &Replica) -> Option<u32> {
    let (_, wolf) = replica.entities().find(|(_, it)| it.archetype() == "wolf")?;
    Some((wolf.field("health")?.float()? * 100.0).round() as u32)
}

/// Swings until one blow has landed, and returns the health that is left.
async fn strike(hunter: &Client) -> Option<u32> {
    let before = health(&hunter.replica());
    let swing = async || {
        hunter.send_message("attack", b"").await.unwrap();
        // Steers and messages keep their order, so the frame that echoes this one has the blow.
        let number = hunter.steer(Intent::Target(Vec2::new(20.0, 10.0)));
        patiently("a steer", hunter.wait_until(|it| it.steered() >= number)).await.unwrap();
        health(&hunter.replica())
    };
    eventually(swing, |after| *after != before).await
}

#[tokio::test]
async fn the_wolf_keeps_its_health_through_a_handover_and_a_failover_and_pays_once() {
    let mut fleet = forest("abc").await;
    let ann = fleet.connect("ann", 0).await;
    assert_eq!([strike(&ann).await, strike(&ann).await], [Some(75), Some(50)]);

    let (first, resets) = (fleet.owner("forest").await, ann.replica().resets());
    assert_eq!(fleet.admin(&["drain", &first]).await.status, Some(0));
    patiently("the handover", ann.wait_until(|it| it.resets() > resets)).await.unwrap();
    let second = fleet.owner("forest").await;
    assert_ne!(second, first);
    assert_eq!(health(&ann.replica()), Some(50));

    let resets = ann.replica().resets();
    fleet.server(&second).kill().await;
    patiently("the failover", ann.wait_until(|it| it.resets() > resets)).await.unwrap();
    assert_eq!(health(&ann.replica()), Some(50));

    assert_eq!([strike(&ann).await, strike(&ann).await], [Some(25), None]);
    eventually(async || ann.count("pelt"), |count| *count == 1).await;
}

#[tokio::test]
async fn a_recorded_fight_reruns_to_the_same_hash_or_names_the_tick_that_differs() {
    let (mut fleet, folder) = (forest("a").await, tempfile::tempdir().unwrap());
    let file = folder.path().join("fight").to_str().unwrap().to_owned();
    let ann = fleet.connect("ann", 0).await;
    strike(&ann).await;
    let (url, resets) = (fleet.admin_url(), ann.replica().resets());
    let mut record = zoned(&["admin", "--json", "--url", &url, "record", "forest", &file]);
    let recording = tokio::spawn(async move { run(&mut record).await });
    patiently("the restart", ann.wait_until(|it| it.resets() > resets)).await.unwrap();
    let bob = fleet.connect("bob", 0).await;
    while strike(&ann).await.is_some() {}
    eventually(async || ann.count("pelt"), |count| *count == 1).await;
    bob.leave().await;
    let played = ann.replica().tick();
    eventually(
        async || replay(&file, "hunt", &[]).await.json(),
        |it| it["ticks"].as_u64() >= Some(played),
    )
    .await;
    fleet.server("a").kill().await;
    assert_eq!(recording.await.unwrap().json()["ended"], "the zone's node has gone");

    let same = replay(&file, "hunt", &[]).await;
    assert_eq!((same.status, &same.json()["ok"]), (Some(0), &json!(true)), "{same:?}");
    let slower = folder.path().join("world");
    copy_world(&slower, |text| {
        text.replace(r#""speed": 4"#, r#""speed": 0"#).replace("[5, 10]", "[6, 10]")
    });
    let other = replay(&file, "hunt", &["--in-world", slower.to_str().unwrap()]).await;
    assert_eq!(other.status, Some(1));
    assert!(other.json()["differs_at"].as_u64().is_some_and(|tick| tick <= played), "{other:?}");
    let world = format!("{WORLD}/world.toml");
    replay(&world, "hunt", &[]).await.assert_fails(1, "is not a recording of a zone");
}

#[tokio::test]
async fn a_recording_keeps_to_its_limits_and_overwrites_nothing() {
    let (fleet, folder) = (forest("a").await, tempfile::tempdir().unwrap());
    let _ann = fleet.connect("ann", 0).await;
    let file = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let record = async |name, flags: &[&str]| {
        fleet.admin(&[&["record", "forest", &file(name)], flags].concat()).await
    };
    assert_eq!(record("brief", &["--seconds", "1"]).await.json()["ended"], "the time is up");
    assert_eq!(
        record("small", &["--max-bytes", "4000"]).await.json()["ended"],
        "it reached its size limit"
    );
    assert!(std::fs::metadata(file("small")).unwrap().len() <= 4000);
    assert_eq!(replay(&file("small"), "hunt", &[]).await.json()["ok"], true);

    record("small", &[]).await.assert_fails(1, "exists");
    record("none", &["--max-bytes", "100"]).await.assert_fails(1, "the zone alone take");
    record("none", &["--seconds", "3601"]).await.assert_fails(1, "3600 at most");
    assert!(!Path::new(&file("none")).exists());
}

#[tokio::test]
async fn a_recording_that_ends_in_a_panic_reruns_to_it() {
    let (fleet, folder) = (Fleet::start("", "a").await, tempfile::tempdir().unwrap());
    let file = folder.path().join("bang").to_str().unwrap().to_owned();
    let ann = fleet.connect("ann", 0).await;
    let (zone, resets) = (ann.travel().await, ann.replica().resets());
    let bang = async {
        patiently("the restart", ann.wait_until(|it| it.resets() > resets)).await.unwrap();
        ann.interact("bomb", None).await
    };
    let args = ["record", &zone, &file];
    drop(tokio::join!(fleet.admin(&args), bang));
    let rerun = replay(&file, "keeper", &[]).await;
    assert!(rerun.json()["panicked_at"].is_u64() && rerun.stderr.contains("a bomb"), "{rerun:?}");
}

async fn replay(file: &str, game: &str, flags: &[&str]) -> crate::harness::Finished {
    run(zoned(&["replay", "--json", file]).args(flags).env("ZONED_TEST_GAME", game)).await
}

fn copy_world(to: &Path, edit: impl Fn(String) -> String) {
    std::fs::create_dir_all(to.join("zones")).unwrap();
    for file in ["world.toml", "world_object_catalog.json", "zones/forest.json"] {
        let text = std::fs::read_to_string(Path::new(WORLD).join(file)).unwrap();
        std::fs::write(to.join(file), edit(text)).unwrap();
    }
}
