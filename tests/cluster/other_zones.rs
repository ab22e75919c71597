//! One zone's calls to another, across real nodes.

use serde_json::{Value, json};
use zoned_client::Client;

use crate::harness::{Adventurer, Fleet, Player, Redis, dungeons, eventually, zoned};
use crate::protocol::{converse_at, hello, text};

async fn surveyors() -> Fleet {
    let mut fleet = Fleet::new(dungeons("", &Value::Null), Redis::start().await);
    fleet.set("ZONED_TEST_GAME", "surveyor").launch("ab", 2).await;
    fleet
}

async fn ask(client: &Client, kind: &str, about: &str) -> String {
    client.say(kind, about).await;
    client.read("answer").await
}

#[tokio::test]
async fn a_game_reads_changes_and_resets_a_zone_on_any_node() {
    let mut fleet = surveyors().await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 1).await);
    let cave = bob.travel().await;
    for _ in ["on one node", "and on two"] {
        bob.loot("coin").await;
        assert_eq!(ask(&ann, "count", &cave).await, "Count(12)");
        assert!(ask(&ann, "resolve", &format!("{cave} coin")).await.starts_with("claimed@"));
        assert_eq!(ask(&ann, "reset", &cave).await, "Reset(1)");
        assert_eq!(ask(&ann, "count", &cave).await, "Count(13)");
        fleet.swap_node(&cave).await;
    }
    for (about, refusal) in [
        ("moon coin", "unknown_zone"),
        ("cave:99 coin", "unknown_zone"),
        ("hut dragon", "unknown_object"),
        ("hut mine", "player_required"),
    ] {
        assert_eq!(ask(&ann, "resolve", about).await, refusal, "{about}");
    }

    // A call waits out the death of the other zone's node, and counts once.
    assert_eq!(ask(&ann, "use", "hut altar").await, "on@1");
    if fleet.owner("hut").await == fleet.owner("town").await {
        fleet.swap_node("hut").await;
    }
    let owner = fleet.owner("hut").await;
    fleet.server(&owner).kill().await;
    assert_eq!(ask(&ann, "use", "hut altar").await, "off@2");
    assert_eq!(ask(&ann, "resolve", "hut altar").await, "off@2");
}

#[tokio::test]
async fn a_client_resets_another_zone_once_if_the_game_lets_it() {
    let fleet = surveyors().await;
    let (ann, address) = (fleet.connect("ann", 0).await, &fleet.gateways[1].players_address);
    let reset = |zone| text(&json!({"request": {"number": 1, "resetZone": {"zone": zone}}}));
    assert_eq!(ask(&ann, "use", "hut altar").await, "on@1");
    for (player, zone) in [("bob", "hut"), ("warden", "town")] {
        let heard = converse_at(address, vec![hello(player), reset(zone)], "reply").await;
        assert_eq!(heard.last().unwrap()["reply"]["refused"], "reset_refused");
    }

    let heard = converse_at(address, vec![hello("warden"), reset("hut")], "reply").await;
    assert_eq!(heard.last().unwrap()["reply"]["reset"], 1);
    assert_eq!(ask(&ann, "use", "hut altar").await, "on@3");
    let login = &heard[0]["welcome"]["login"];
    let resume = json!({"hello": {"protocolVersion": 1, "name": "warden", "resumeLogin": login}});
    let heard = converse_at(address, vec![text(&resume), reset("hut")], "reply").await;
    assert_eq!(heard.last().unwrap()["reply"]["reset"], 1);
    assert_eq!(ask(&ann, "resolve", "hut altar").await, "on@3");

    let mut warden =
        Player::start(zoned(&["play", "--url", &fleet.url(0), "--name", "warden"])).await;
    let is_answered = |it: &Value| it["reason"] != "rate_limited";
    assert_eq!(eventually(async || warden.ask("reset hut").await, is_answered).await["reset"], 1);
}
