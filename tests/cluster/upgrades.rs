//! Nodes that do not all have the same maps, as in a rolling upgrade.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use zoned_client::{Intent, Vec2};

use crate::harness::{Adventurer, Fleet, Redis, dungeons, eventually};

const SETTINGS: &str = "instances.release_after_ms = 1000";

/// The [`dungeons`] with only their town, and no way out of it.
fn town_alone() -> TempDir {
    let world = dungeons(SETTINGS, &json!({"portals": []}));
    for zone in ["cave", "hut"] {
        fs::remove_file(world.path().join(format!("zones/{zone}.json"))).unwrap();
    }
    world
}

/// The node `a` and a gateway, which have every map. What starts later has only the town.
async fn fleet() -> (Fleet, TempDir) {
    let mut fleet = Fleet::new(dungeons(SETTINGS, &Value::Null), Redis::start().await);
    fleet.launch("a", 1).await;
    let lesser = town_alone();
    fleet.set("ZONED_WORLD", lesser.path().display());
    (fleet, lesser)
}

#[tokio::test]
async fn the_instances_of_a_removed_template_are_released() {
    let (mut fleet, _lesser) = fleet().await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 0).await);
    let caves = [ann.travel().await, bob.travel().await];
    assert_eq!([ann.loot("coin").await, bob.loot("coin").await], [1, 1]);
    // Bob never comes back to give up his reservation.
    let listings =
        ["HVALS", &format!("zoned:test:{{0}}:listings:{}", caves[1].replace(':', "%3A"))];
    let listed = async || fleet.redis.query::<Vec<String>>(&listings).await.unwrap().concat();
    eventually(listed, |it| it.contains(" +")).await;
    fleet.server("a").kill().await;
    fleet.gateways.clear();
    drop((ann, bob));

    fleet.launch("b", 1).await;
    let ann = fleet.connect("ann", 0).await;
    assert_eq!((&*ann.zone(), ann.count("gold")), ("town", 1));
    for cave in caves {
        let id = cave.strip_prefix("cave:").unwrap();
        eventually(async || fleet.traces_of(id).await, Vec::is_empty).await;
    }
}

#[tokio::test]
async fn a_node_without_the_template_keeps_an_instance_for_its_player() {
    let (mut fleet, _lesser) = fleet().await;
    let ann = fleet.connect("ann", 0).await;
    let cave = ann.travel().await;
    assert_eq!(ann.loot("well").await, 1);
    ann.loot("altar").await;
    fleet.launch("b", 0).await;
    let first = fleet.zones().await[&cave]["epoch"].as_u64().unwrap();
    fleet.server("a").signal("TERM").await;
    fleet.server("a").exit_status().await;

    // Each claim is an attempt to release it.
    let claim = ["HGET", "zoned:test:{0}:placements", &cave];
    let tried = format!("{{\"epoch\":{},", first + 1);
    let entry = async || fleet.redis.query::<String>(&claim).await.unwrap();
    eventually(entry, |it| it.starts_with(&tried) && !it.contains("running")).await;
    fleet.server("a").restart().await;
    assert_eq!((ann.loot("well").await, ann.zone()), (2, cave));
    ann.loot("altar").await;
    assert_eq!(ann.hear("prayers: 2").await, "prayers: 2 here, 2 own");
}

#[tokio::test]
async fn a_drain_fails_if_a_zone_comes_back_for_want_of_its_map() {
    let (mut fleet, _lesser) = fleet().await;
    let ann = fleet.connect("ann", 0).await;
    let cave = ann.travel().await;
    fleet.launch("b", 0).await;
    let message = format!("1 of 2 zones came back to node \"a\", such as {cave:?}");
    fleet.admin(&["drain", "a"]).await.assert_fails(1, &message);
    assert_eq!(fleet.owner("town").await, "b");

    // The drained node offers it once more, and then lets it run.
    ann.steer(Intent::Target(Vec2::new(29.0, 5.0)));
    eventually(async || ann.position().x, |x| *x > 28.9).await;
    let zone = &fleet.zones().await[&cave];
    assert!(zone["node"] == "a" && zone["epoch"].as_u64() <= Some(3), "{zone}");

    fleet.server("b").signal("TERM").await;
    fleet.server("b").exit_status().await;
    let whole = dungeons(SETTINGS, &Value::Null);
    fleet.set("ZONED_WORLD", whole.path().display()).launch("c", 0).await;
    eventually(async || fleet.owner(&cave).await, |node| node == "c").await;
    assert_eq!(fleet.admin(&["drain", "a"]).await.json()["drained"], true);
}
