//! What an operator does for a player, and to one.

use std::process::Stdio;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use zoned_client::Client;

use crate::harness::{
    Adventurer, Deployment, Fleet, Shape, Wire, call, eventually, patiently, zoned,
};

async fn until(client: &Client, condition: impl Fn(&zoned_client::Replica) -> bool) {
    patiently("the replica", client.wait_until(condition)).await.unwrap();
}

async fn answers_a_lost_item_ticket(shape: Shape) {
    let world = Deployment::start(shape).await;
    let admin = async |args: &[&str]| world.admin(&[&["--json"], args].concat()).await;
    let mut ann = world.join("ann", Wire::Grpc).await;
    ann.use_("cache").await;
    ann.walk(18.5, 15.0).await;
    assert_eq!(ann.use_("vault_door").await, "open");

    let history = admin(&["history", "ann", "brass_key"]).await.json();
    let told = |it: &Value| json!([it["placement"], it["grants"], it["costs"]]);
    assert_eq!(
        Vec::from_iter(history.as_array().unwrap().iter().map(told)),
        [
            json!(["vault_door", {}, {"brass_key": 1}]),
            json!(["cache", {"gold": 10, "brass_key": 1}, {}])
        ]
    );
    let grant =
        ["grant", "ann", "brass_key", "gold=5", "--request-id", "ticket 7", "--reason", "goodwill"];
    let inventory = json!({"brass_key": 1, "gold": 15});
    assert_eq!(admin(&grant).await.json(), json!({"inventory": inventory, "repeated": false}));
    ann.look_until(|look| look["inventory"] == inventory).await;
    ann.leave().await;
    eventually(async || admin(&["players"]).await.json(), |it| *it == json!([])).await;

    assert_eq!(admin(&grant).await.json(), json!({"inventory": inventory, "repeated": true}));
    admin(&["take", "ann", "gold=5", "--request-id", "ticket 7"])
        .await
        .assert_fails(1, "has been used for other items");
    admin(&["take", "ann", "gold", "brass_key=2"])
        .await
        .assert_fails(1, "has 1 of \"brass_key\", not 2");
    for repeated in [false, true] {
        let taken = admin(&["take", "ann", "gold=15", "--request-id", "ticket 8"]).await.json();
        assert_eq!(taken, json!({"inventory": {"brass_key": 1}, "repeated": repeated}));
    }
    assert_eq!(world.join("ann", Wire::WebSocket).await.inventory().await, json!({"brass_key": 1}));

    let table = world.admin(&["history", "ann"]).await.stdout;
    let rows = Vec::from_iter(
        table.lines().map(|line| Vec::from_iter(line.split_whitespace().skip(1)).join(" ")),
    );
    assert_eq!(
        rows[..3],
        [
            "ZONE PLACEMENT TRANSITION GRANTS COSTS REQUEST_ID REASON",
            "town admin 15 gold ticket 8",
            "town admin 1 brass_key, 5 gold ticket 7 goodwill"
        ]
    );
    assert_eq!(admin(&["feed"]).await.json()["entries"][2]["reason"], "goodwill");
}

#[tokio::test]
async fn dev_answers_a_lost_item_ticket() {
    answers_a_lost_item_ticket(Shape::Dev).await;
}

#[tokio::test]
async fn a_cluster_answers_a_lost_item_ticket() {
    answers_a_lost_item_ticket(Shape::Cluster).await;
}

#[tokio::test]
async fn a_grant_lands_once_while_its_player_loots_travels_and_logs_out() {
    let fleet = Fleet::start("", "ab").await;
    fleet.connect("ann", 0).await.leave().await;
    let grant = async |ticket: usize, gateway: usize| {
        let items = json!([{"itemId": "gem", "quantity": 1}]);
        let request = json!({"player": "ann", "items": items, "requestId": ticket.to_string()});
        let (status, answer) =
            call(&fleet.gateways[gateway].admin_address, "GrantItems", request).await;
        assert_eq!(status, 200, "{answer}");
    };
    let mut tickets = 0;
    let granting = async {
        loop {
            tickets += 1;
            join_all([grant(tickets, 0), grant(tickets, 1), grant(tickets.div_ceil(2), 0)]).await;
        }
    };
    let playing = async {
        for round in 0..4 {
            let ann = fleet.connect("ann", round % 2).await;
            ann.loot("mine").await;
            fleet.admin(&["move", &ann.travel().await, ["a", "b"][round / 2]]).await.json();
            ann.loot("mine").await;
            ann.leave().await;
            fleet.admin(&["player", "ann"]).await.json();
        }
    };
    tokio::select! { () = playing => {}, () = granting => {} }
    grant(tickets, 0).await;
    assert_eq!(
        fleet.admin(&["player", "ann"]).await.json()["inventory"],
        json!({"gem": tickets, "ore": 8})
    );
}

#[tokio::test]
async fn a_player_is_teleported_playing_or_not_and_kicked() {
    let fleet = Fleet::start("", "ab").await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 1).await);
    let is_at = |client: &Client, x: f32| (client.position().x - x).abs() < 0.01;

    assert_eq!(
        fleet.admin(&["teleport", "ann", "town", "12", "4"]).await.json(),
        json!({"zone": "town"})
    );
    eventually(async || is_at(&ann, 12.0), |it| *it).await;
    assert_eq!(fleet.admin(&["teleport", "ann", "hut"]).await.json(), json!({"zone": "hut"}));
    until(&ann, |it| it.zone().name == "hut").await;
    fleet.admin(&["teleport", "bob", "hut"]).await.assert_fails(1, "zone_full");

    assert_eq!(
        fleet.admin(&["kick", "bob", "back in an hour"]).await.json(),
        json!({"kicked": true})
    );
    let ending = eventually(async || bob.ending(), Option::is_some).await.unwrap();
    assert_eq!(ending.to_string(), "back in an hour (kicked)");
    assert_eq!(fleet.admin(&["kick", "bob"]).await.json(), json!({"kicked": false}));

    let cave =
        fleet.admin(&["teleport", "bob", "cave", "25", "0", "5"]).await.json()["zone"].take();
    assert_eq!(
        fleet.admin(&["instance", "create", "cave", "--player", "bob"]).await.json()["zone"],
        cave
    );
    let bob = fleet.connect("bob", 0).await;
    assert!(cave == bob.zone() && is_at(&bob, 25.0));
    let listed = json!([
        {"player": "ann", "zone": "hut", "at": [5.0, 0.0, 5.0], "connected": true},
        {"player": "bob", "zone": cave, "at": [25.0, 0.0, 5.0], "connected": true},
    ]);
    assert_eq!(fleet.admin(&["players"]).await.json(), listed);
}

#[tokio::test]
async fn an_erased_player_leaves_nothing_and_starts_anew() {
    let fleet = Fleet::start("", "a").await;
    let (gone, bob) = (fleet.connect("zelda", 0).await, fleet.connect("bob", 1).await);
    gone.loot("hoard").await;
    let cave = gone.travel().await;
    gone.loot("mine").await;
    fleet.admin(&["party", "set", "red", "zelda", "bob"]).await.json();
    fleet.admin(&["grant", "zelda", "gold", "--request-id", "1"]).await.json();

    fleet.admin(&["erase", "zelda"]).await.assert_fails(2, "give --yes");
    assert_eq!(fleet.admin(&["erase", "zelda", "--yes"]).await.json(), json!({"erased": true}));
    assert_eq!(
        eventually(async || gone.ending(), Option::is_some).await.unwrap().reason(),
        "kicked"
    );
    assert_eq!(fleet.traces_of("zelda").await, [""; 0]);
    assert_eq!(fleet.redis.query::<Vec<String>>(&["KEYS", "*zelda*"]).await.unwrap(), [""; 0]);
    assert!(!fleet.zones().await.contains_key(&cave));
    assert_eq!(fleet.admin(&["erase", "zelda", "--yes"]).await.json(), json!({"erased": false}));
    assert_eq!(fleet.admin(&["player", "bob"]).await.json()["party"], "red");
    bob.loot("hoard").await;

    let new = fleet.connect("zelda", 0).await;
    assert_eq!(
        (new.zone(), new.loot("hoard").await, new.count("gem"), new.count("gold")),
        ("town".into(), 1, 1, 0)
    );
}

#[tokio::test]
async fn the_feed_is_followed_from_a_cursor() {
    let mut fleet = Fleet::start("", "a").await;
    let ann = fleet.connect("ann", 1).await;
    ann.loot("mine").await;
    ann.loot("well").await;
    let mut watcher = zoned(&[
        "admin",
        "--url",
        &fleet.admin_url(),
        "--json",
        "feed",
        "--follow",
        "--after",
        "1",
    ]);
    let mut watcher = watcher.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watcher.stdout.take().unwrap()).lines();
    let mut next = async || {
        let entry: Value =
            serde_json::from_str(&patiently("an entry", lines.next_line()).await.unwrap().unwrap())
                .unwrap();
        json!([entry["id"], entry["placement"]])
    };
    assert_eq!(next().await, json!([2, "well"]));
    ann.loot("coin").await;
    assert_eq!(next().await, json!([3, "coin"]));

    fleet.gateways[0].server.kill().await;
    let ended = patiently("the watcher to end", watcher.wait_with_output()).await.unwrap();
    assert_eq!(
        (ended.status.code(), &*ended.stderr),
        (Some(1), &b"error: the gateway has gone; go on with --after 3\n"[..])
    );
}
