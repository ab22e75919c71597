//! Many players use one record at once.

use futures_util::future::join_all;
use serde_json::json;

use crate::harness::{Adventurer, Fleet, Redis, patiently, world_of};

const PLAYERS: i32 = 200;

async fn each_use_succeeds_and_counts_once(scope: &str) {
    let definitions = json!([{
        "id": "well", "rule": "counter", "limit": 1_000_000, "scope": scope, "reach_check": false,
        "grants": [{"item_id": "water", "quantity": 1}],
    }]);
    let objects = json!([{"id": "well", "definition": "well", "at": [25, 5], "radius": 0.5}]);
    let world = world_of(&definitions, json!({"objects": objects}));
    let mut fleet = Fleet::new(world, Redis::start().await);
    fleet.without_game().launch("a", 2).await;
    let mut players = Vec::new();
    for index in 0..PLAYERS as usize {
        players.push(fleet.connect(&format!("player-{index}"), index).await);
    }

    let uses = join_all(players.iter().map(|player| player.interact("well", None)));
    let replies = patiently("every answer", uses).await;
    let refusals =
        Vec::from_iter(replies.iter().filter_map(|it| Some(it.as_ref().err()?.reason())));
    assert!(refusals.is_empty(), "{} were refused: {refusals:?}", refusals.len());
    let mut values = Vec::from_iter(replies.into_iter().map(|it| it.unwrap().value));
    values.sort_unstable();
    assert_eq!(values, Vec::from_iter(1..=PLAYERS));
    assert!(players.iter().all(|player| player.count("water") == 1));

    // Another node knows only what the store holds.
    drop(players);
    fleet.server("a").kill().await;
    fleet.launch("b", 0).await;
    let player = patiently("the zone to move", fleet.connect("player-0", 0)).await;
    let next = patiently("an answer", player.interact("well", None)).await.unwrap();
    assert_eq!((next.value, player.count("water")), (PLAYERS + 1, 2));
}

#[tokio::test]
async fn two_hundred_players_use_a_counter_of_their_zone_at_once() {
    each_use_succeeds_and_counts_once("per_instance").await;
}

#[tokio::test]
async fn two_hundred_players_use_a_global_counter_at_once() {
    each_use_succeeds_and_counts_once("global").await;
}
