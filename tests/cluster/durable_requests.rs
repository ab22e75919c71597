//! The life of a durable request, through outages, crashes and departures.

use serde_json::{Value, json};
use zoned_client::Client;

use crate::harness::{
    Adventurer, Fault, Fleet, Proxy, Redis, dungeons, eventually, patiently, world_of,
};

/// One node, which reaches Redis by the line that is returned, and two gateways.
async fn fleet_of(world: tempfile::TempDir) -> (Fleet, Proxy) {
    let mut fleet = Fleet::new(world, Redis::start().await);
    let (line, direct) = (Proxy::to(&fleet.redis.address).await, fleet.redis.url());
    fleet.set("ZONED_TEST_GAME", "steward").set("ZONED_REDIS", Redis::url_at(&line.address));
    fleet.launch("a", 0).await;
    fleet.set("ZONED_REDIS", direct).launch("", 2).await;
    (fleet, line)
}

async fn until_stored(fleet: &Fleet, player: &str, inventory: Value) {
    let stored = async || fleet.admin(&["player", player]).await.json()["inventory"].clone();
    eventually(stored, |it| *it == inventory).await;
}

async fn until_carries(player: &Client, item: &str, count: u64) {
    eventually(async || player.count(item), |it| *it >= count).await;
    assert_eq!(player.count(item), count);
}

#[tokio::test]
async fn a_grant_made_while_redis_is_away_is_paid_after_its_player_has_left_or_logged_in_again() {
    let (fleet, line) = fleet_of(dungeons("", &Value::Null)).await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 0).await);
    line.set(Fault::Cut);
    line.until_cut().await;
    for player in [&ann, &bob] {
        player.send_message("work", b"").await.unwrap();
        bob.hear("granted").await;
    }
    ann.leave().await;
    // A client's request is given up on, long after the game's would have been.
    assert_eq!(bob.interact("well", None).await.unwrap_err().reason(), "store_unavailable");

    line.set(Fault::None);
    let bob_again = fleet.connect("bob", 1).await;
    until_stored(&fleet, "ann", json!({"wage": 1, "souvenir": 1})).await;
    until_carries(&bob_again, "wage", 1).await;
}

#[tokio::test]
async fn what_leaving_does_is_there_in_the_next_zone_and_at_the_next_login() {
    let (fleet, _line) = fleet_of(dungeons("", &Value::Null)).await;
    let ann = fleet.connect("ann", 0).await;
    assert_eq!(ann.hear("farewells").await, "farewells: 0");
    ann.travel().await;
    assert_eq!((ann.hear("farewells").await, ann.count("souvenir")), ("farewells: 1".into(), 1));
    ann.leave().await;
    until_stored(&fleet, "ann", json!({"souvenir": 2})).await;
    let ann = fleet.connect("ann", 1).await;
    assert_eq!(ann.hear("farewells").await, "farewells: 2");
}

#[tokio::test]
async fn the_destroyed_hook_comes_after_a_crash_and_its_reward_is_paid_once() {
    let definitions =
        json!([{"id": "wall", "rule": "durability", "initial_value": 1, "reach_check": false}]);
    let objects = json!([{"id": "wall", "definition": "wall", "at": [25, 5], "radius": 0.5}]);
    let (mut fleet, line) = fleet_of(world_of(&definitions, json!({"objects": objects}))).await;
    let ann = fleet.connect("ann", 0).await;
    line.set(Fault::LoseAnswer);
    let crashing = async {
        line.until_cut().await;
        fleet.server("a").kill().await;
        fleet.launch("b", 0).await;
    };
    let (hit, ()) = tokio::join!(ann.loot("wall"), crashing);
    assert_eq!(hit, 1);
    ann.hear("destroyed").await;
    until_carries(&ann, "rubble", 1).await;

    // Unless a checkpoint has come in between, this crash repeats the hook too.
    fleet.server("b").kill().await;
    fleet.launch("c", 0).await;
    patiently("the zone to move", ann.wait_until(|it| it.resets() == 3)).await.unwrap();
    eventually(async || fleet.journals().await, Vec::is_empty).await;
    until_stored(&fleet, "ann", json!({"rubble": 1})).await;
}

#[tokio::test]
async fn a_key_pays_once_in_a_copy_in_a_map_or_in_the_world() {
    let town = json!({"max_players": 1, "overflow": true});
    let (fleet, _line) = fleet_of(dungeons("", &town)).await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 1).await);
    assert_ne!(ann.zone(), bob.zone());
    let slay = async |player: &Client| {
        let wages = player.count("wage");
        player.send_message("slay", b"").await.unwrap();
        until_carries(player, "wage", wages + 1).await;
        ["scale", "tooth", "crown"].map(|it| player.count(it))
    };
    assert_eq!([slay(&ann).await, slay(&bob).await], [[1, 1, 1], [1, 0, 0]]);
    bob.travel().await;
    assert_eq!(slay(&bob).await, [2, 1, 0]);
}

#[tokio::test]
async fn an_operators_request_runs_once_however_many_have_come_since() {
    let fleet = Fleet::start("", "a").await;
    let first = ["use", "town", "well", "--request-id", "first"];
    let answer = fleet.admin(&first).await.json();
    for _ in 0..40 {
        fleet.admin(&["use", "town", "well"]).await.json();
    }
    assert_eq!(fleet.admin(&first).await.json(), answer);
    assert_eq!(fleet.admin(&["use", "town", "well"]).await.json()["revision"], 42);
}

#[tokio::test]
async fn replies_to_requests_that_only_a_gateway_could_repeat_are_deleted_once_they_are_old() {
    const REPLIES: &str = "zoned:test:{0}:values:instance:town: one-off requests";
    let mut fleet = Fleet::start("", "a").await;
    let ann = fleet.connect("ann", 0).await;
    for item in ["gold", "gem"] {
        fleet.admin(&["grant", "ann", item]).await.json();
    }
    let fields =
        async |fleet: &Fleet| fleet.redis.query::<Vec<String>>(&["HKEYS", REPLIES]).await.unwrap();
    let [old, young] = <[String; 2]>::try_from(fields(&fleet).await).unwrap();
    let reply: String = fleet.redis.query(&["HGET", REPLIES, &old]).await.unwrap();
    let mut reply: Value = serde_json::from_str(reply.strip_prefix("1 ").unwrap()).unwrap();
    reply["at_ms"] = json!(reply["at_ms"].as_u64().unwrap() - 600_000);
    fleet.redis.query::<()>(&["HSET", REPLIES, &old, &format!("1 {reply}")]).await.unwrap();

    fleet.launch("b", 0).await;
    fleet.admin(&["drain", "a"]).await.json();
    eventually(async || fields(&fleet).await, |left| *left == [young.clone()]).await;
    assert_eq!(ann.count("gem"), 1);
}

#[tokio::test]
async fn the_game_pays_players_by_name_who_are_offline_or_in_another_zone() {
    let (fleet, _line) = fleet_of(dungeons("", &Value::Null)).await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 1).await);
    let cid = fleet.connect("cid", 1).await;
    cid.travel().await;
    cid.leave().await;
    bob.travel().await;
    for name in ["bob", "cid"] {
        ann.send_message("tip", name.as_bytes()).await.unwrap();
    }
    until_stored(&fleet, "bob", json!({"souvenir": 1, "tip": 1})).await;
    until_stored(&fleet, "cid", json!({"souvenir": 2, "tip": 1})).await;
    assert_eq!(bob.loot("mine").await, 1);
    until_carries(&bob, "tip", 1).await;
}

#[tokio::test]
async fn a_call_that_meets_damage_is_refused_and_does_not_hold_up_the_zone() {
    let (fleet, _line) = fleet_of(dungeons("", &Value::Null)).await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 1).await);
    fleet.redis.query::<()>(&["SET", "zoned:test:{0}:character:ann", "text"]).await.unwrap();
    ann.send_message("work", b"").await.unwrap();
    assert_eq!(bob.hear("refused").await, "refused: store_unavailable");
}
