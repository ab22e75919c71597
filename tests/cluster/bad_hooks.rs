//! A hook that comes again after a crash does not keep its zone down by causing the crash.

use serde_json::Value;

use crate::harness::{Adventurer, Fleet, Redis, dungeons, eventually};

/// Has a player pull `lever` in the town, and returns how often the town has started by the time
/// that it plays on with an empty journal.
async fn starts_after(lever: &str, nodes: &str) -> Value {
    let mut fleet = Fleet::new(dungeons("", &Value::Null), Redis::start().await);
    fleet.set("ZONED_HANG_MS", 2000).launch(nodes, 1).await;
    let ann = fleet.connect("ann", 0).await;
    // The answer may come too late, but the lever is pulled.
    drop(ann.interact(lever, None).await);
    eventually(async || fleet.journals().await, Vec::is_empty).await;
    assert_eq!((ann.loot("mine").await, ann.zone()), (1, "town".into()));
    fleet.zones().await["town"]["epoch"].clone()
}

#[tokio::test]
async fn a_hook_that_always_panics_is_tried_twice() {
    assert_eq!(starts_after("volcano", "a").await, 3);
}

#[tokio::test]
async fn a_hook_that_hangs_is_tried_once() {
    assert_eq!(starts_after("tar_pit", "ab").await, 2);
}

#[tokio::test]
async fn a_hook_that_kills_its_process_is_tried_four_times() {
    assert_eq!(starts_after("abyss", "abcde").await, 5);
}
