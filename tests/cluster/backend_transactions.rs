//! Transactions through the admin API, while players play.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::{Adventurer, Finished, Fleet, patiently};

async fn transact(fleet: &Fleet, id: &str, steps: &Value) -> Finished {
    fleet.admin(&["transact", &steps.to_string(), "--request-id", id, "--reason", "shop"]).await
}

fn count(player: &str, action: &str, item: &str, quantity: u64) -> Value {
    json!({"player": player, action: {"itemId": item, "quantity": quantity}})
}

#[tokio::test]
async fn a_purchase_is_one_call_that_counts_once_however_many_make_it() {
    let fleet = Fleet::start("", "ab").await;
    let ann = fleet.connect("ann", 0).await;
    let make = json!({"player": "ann", "make": {"kind": "sword", "data": r#"{"sharpness":3}"#}});
    let purchase = json!([count("ann", "take", "gem", 2), make]);
    transact(&fleet, "order 1", &purchase)
        .await
        .assert_fails(1, "step 1 is refused: condition_failed");

    fleet.admin(&["grant", "ann", "gem=3"]).await.json();
    let answers = join_all((0..6).map(|_| transact(&fleet, "order 1", &purchase))).await;
    let answers = Vec::from_iter(answers.iter().map(Finished::json));
    assert_eq!(answers.iter().filter(|it| it["repeated"] == false).count(), 1, "{answers:?}");
    assert!(answers.iter().all(|it| it["made"] == answers[0]["made"]));
    let id = answers[0]["made"][0].as_str().unwrap();

    patiently("the sword", ann.wait_until(|it| it.items().contains_key(id))).await.unwrap();
    patiently("the price", ann.wait_until(|it| it.inventory()["gem"] == 1)).await.unwrap();
    let player = fleet.admin(&["player", "ann"]).await.json();
    assert_eq!(player["items"], json!([{"id": id, "kind": "sword", "data": {"sharpness": 3}}]));
    let history = fleet.admin(&["history", "ann", id]).await.json();
    assert_eq!(
        (&history[0]["request_id"], &history[0]["costs"]),
        (&json!("order 1"), &json!({"gem": 2}))
    );
    transact(&fleet, "order 1", &json!([make])).await.assert_fails(1, "used for other steps");
}

#[tokio::test]
async fn the_backend_and_a_zone_write_one_character_in_turn_and_lose_nothing() {
    let fleet = Fleet::start("", "ab").await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 1).await);
    fleet.admin(&["grant", "bob", "ore=20"]).await.json();
    bob.leave().await;
    let gift = json!([count("bob", "take", "ore", 1), count("ann", "give", "ore", 1)]);
    let giving = async {
        for number in 0..20 {
            transact(&fleet, &format!("gift {number}"), &gift).await.json();
        }
    };
    let mining = async {
        for turn in 1..=30 {
            ann.loot("mine").await;
            if turn % 10 == 0 {
                ann.travel().await;
            }
        }
    };
    tokio::join!(giving, mining);
    patiently("the ore", ann.wait_until(|it| it.inventory()["ore"] == 50)).await.unwrap();
    assert_eq!(fleet.admin(&["player", "bob"]).await.json()["inventory"], json!({}));
}

#[tokio::test]
async fn the_backend_keeps_records_and_erasing_takes_a_players_along_with_their_items() {
    let fleet = Fleet::start("", "a").await;
    let _ann = fleet.connect("annabel", 0).await;
    let put = |revision: u64, value: &str| {
        let key = json!({"scope": "per_player", "owner": "annabel", "name": "quests"});
        let record = json!({"record": {"key": key, "revision": revision, "value": value}});
        json!([{"player": "annabel", "make": {"kind": "medal"}}, record])
    };
    transact(&fleet, "1", &put(0, "[1]")).await.json();
    transact(&fleet, "2", &put(0, "[2]"))
        .await
        .assert_fails(1, "step 2 is refused: record_changed");
    transact(&fleet, "2", &put(1, "[1, 2]")).await.json();
    let read =
        async || fleet.admin(&["game-record", "per_player", "quests", "annabel"]).await.json();
    assert_eq!(read().await, json!({"revision": 2, "value": [1, 2]}));
    assert_eq!(
        fleet.admin(&["player", "annabel"]).await.json()["items"].as_array().unwrap().len(),
        2
    );

    fleet.admin(&["erase", "annabel", "--yes"]).await.json();
    assert_eq!(read().await, json!({"revision": 0, "value": null}));
    assert_eq!(fleet.traces_of("annabel").await, [""; 0]);
}

#[tokio::test]
async fn a_faulty_transaction_is_refused_with_its_cause() {
    let fleet = Fleet::start("", "a").await;
    let _ann = fleet.connect("ann", 0).await;
    let crowd = Value::from_iter((0..65).map(|it| count(&format!("p{it}"), "give", "ore", 1)));
    let large = json!({"kind": "scroll", "data": json!("x".repeat(4096)).to_string()});
    for (steps, cause) in [
        (json!([]), "1 to 1024 steps, not 0"),
        (crowd, "at most 64 players, not 65"),
        (json!([{"player": "ann"}]), "step 1: it has no action"),
        (json!([count("ann", "give", "ore", 0)]), "must be 1 to 4294967295"),
        (
            json!([count("ann", "give", "ore", 1), count("zed", "give", "ore", 1)]),
            "no player \"zed\"",
        ),
        (json!([{"player": "ann", "make": {"kind": "sword", "data": "{"}}]), "not JSON"),
        (json!([{"player": "ann", "make": large}]), "item_too_large"),
        (json!([{"player": "ann", "roll": "dragon"}]), "loot table"),
        (json!([{"player": "ann", "destroy": "nothing"}]), "unknown_item"),
        (json!([{"player": "ann", "requireFlag": "king"}]), "condition_failed"),
        (json!([{"record": {"key": {"scope": "guild", "name": "bank"}}}]), "not \"guild\""),
    ] {
        transact(&fleet, "1", &steps).await.assert_fails(1, cause);
    }
    assert_eq!(fleet.admin(&["player", "ann"]).await.json()["inventory"], json!({}));
}
