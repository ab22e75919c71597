//! Erasing a player leaves their name in no key.

use serde_json::{Value, json};

use crate::harness::{Adventurer, Fleet, Redis, dungeons, patiently};

const NAME: &str = "Zelinda";

#[tokio::test]
async fn a_player_whom_a_snapshot_holds_is_erased_from_every_key_and_stays_gone() {
    let mut fleet = Fleet::new(dungeons("", &Value::Null), Redis::start().await);
    fleet.launch("a", 1).await;
    fleet.admin(&["party", "set", "red", NAME, "bob"]).await.json();
    let (player, bob) = (fleet.connect(NAME, 0).await, fleet.connect("bob", 0).await);
    for placement in ["mine", "hoard", "shrine"] {
        player.loot(placement).await;
    }
    bob.loot("mine").await;
    let reason = format!("{NAME} asked");
    fleet.admin(&["grant", NAME, "gem", "--reason", &reason, "--request-id", NAME]).await.json();
    fleet.server("a").signal("TERM").await;
    fleet.server("a").exit_status().await;
    assert!(fleet.redis.keys_with(NAME).await.contains(&"zoned:test:{0}:zone:town".into()));

    assert_eq!(fleet.admin(&["erase", NAME, "--yes"]).await.json()["erased"], true);
    assert_eq!(fleet.redis.keys_with(NAME).await, [""; 0]);

    fleet.server("a").restart().await;
    assert_eq!(bob.loot("mine").await, 2);
    let closed = patiently("the session to end", player.wait_until(|_| false)).await;
    assert_eq!(closed.err().unwrap().reason(), "kicked");
    assert_eq!(fleet.redis.keys_with(NAME).await, [""; 0]);

    let feed = fleet.admin(&["feed", "--after", "2"]).await.json();
    let entries = feed["entries"].as_array().unwrap().iter();
    assert_eq!(
        Value::from_iter(entries.map(|it| json!([
            it["id"],
            it["player"],
            it["erased"],
            it["grants"]
        ]))),
        json!([
            [3, null, true, {"blessing": 1}],
            [4, "bob", null, {"ore": 1}],
            [5, null, true, {"gem": 1}],
            [6, "bob", null, {"ore": 1}],
        ])
    );
}
