//! The game of `examples/bazaar` on a cluster.

use futures_util::future::join_all;
use serde_json::{Value, json};
use zoned_client::{Client, Intent, Vec2};
use zoned_proto::v1::TransactRequest;
use zoned_proto::v1::admin_service_client::AdminServiceClient;

use crate::harness::{Adventurer, Fleet, Player, Redis, eventually, patiently, run, zoned};

const WORLD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/bazaar/world");

async fn bazaar(nodes: &str) -> Fleet {
    let mut fleet = Fleet::new(tempfile::tempdir().unwrap(), Redis::start().await);
    fleet.set("ZONED_WORLD", WORLD).set("ZONED_TEST_GAME", "bazaar").launch(nodes, 2).await;
    fleet
}

/// Returns its id once the player's client has it.
async fn give_sword(fleet: &Fleet, name: &str, client: &Client) -> String {
    let made = fleet.admin(&["give", name, "sword", r#"{"sharpness": 3}"#]).await.json();
    let id = made["id"].as_str().unwrap();
    patiently("the sword", client.wait_until(|it| it.items().contains_key(id))).await.unwrap();
    id.into()
}

async fn next_sack(client: &Client) -> String {
    patiently("a sack", client.wait_until(|it| it.objects().next().is_some())).await.unwrap();
    client.replica().objects().next().unwrap().placement.clone()
}

#[tokio::test]
async fn an_item_is_traded_dropped_and_raced_for_through_a_failover_and_can_be_traced() {
    let mut fleet = bazaar("ab").await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 1).await);
    let sword = give_sword(&fleet, "ann", &ann).await;
    fleet.admin(&["grant", "bob", "copper=2"]).await.json();
    ann.say(
        "offer",
        &json!({"to": "bob", "give_items": [sword], "want": {"copper": 2}}).to_string(),
    )
    .await;
    bob.read("offered").await;
    bob.say("accept", r#"{"from": "ann"}"#).await;
    assert_eq!((ann.read("traded").await, bob.read("traded").await), ("bob".into(), "ann".into()));
    assert_eq!((ann.count("copper"), bob.replica().items().len()), (2, 1));

    bob.say("drop", &json!({"item": sword}).to_string()).await;
    let sack = next_sack(&ann).await;
    let owner = fleet.owner("market").await;
    fleet.server(&owner).kill().await;
    let cy = fleet.connect("cy", 0).await;
    let racers = [&ann, &bob, &cy];
    for racer in racers {
        patiently("a reply", racer.interact("nothing", None)).await.unwrap_err();
    }
    let results = join_all(racers.map(|it| it.interact(&sack, None))).await;
    let holders = racers.map(|it| it.replica().items().contains_key(&sword));
    assert_eq!(Vec::from_iter(results.iter().map(Result::is_ok)), holders, "{results:?}");
    assert_eq!(holders.iter().filter(|it| **it).count(), 1);

    let winner = ["ann", "bob", "cy"][holders.iter().position(|it| *it).unwrap()];
    let trace = fleet.admin(&["trace", &sword]).await.json();
    let gains = trace.as_array().unwrap().iter().filter(|it| it.get("items_gained").is_some());
    let way = gains.map(|it| it["player"].as_str().or(it["placement"].as_str()).unwrap());
    assert_eq!(Vec::from_iter(way), ["ann", "bob", &sack, winner]);
}

#[tokio::test]
async fn a_terminal_player_shops_chats_across_zones_and_sees_items_and_fields() {
    let fleet = bazaar("ab").await;
    let mut ann = Player::start(zoned(&["play", "--url", &fleet.url(0), "--name", "ann"])).await;
    assert_eq!(ann.ask("look").await["fields"], json!({"health": 100}));
    fleet.admin(&["grant", "ann", "gold=22"]).await.json();
    ann.ask("send buy sword").await;
    let seen = ann.look_until(|it| it["items"] != json!([]) && it["inventory"]["gold"] == 2).await;
    assert_eq!(
        (&seen["items"][0]["kind"], &seen["items"][0]["data"]),
        (&json!("sword"), &json!({"sharpness": 3}))
    );

    let bob = fleet.connect("bob", 1).await;
    bob.say("buy", "moon").await;
    assert!(bob.read("buy_failed").await.contains("only potion and sword"));
    bob.steer(Intent::Target(Vec2::new(18.0, 7.0)));
    patiently("the cellar", bob.wait_until(|it| it.zone().name == "cellar")).await.unwrap();
    // A zone hears its own message only once it has subscribed.
    bob.say("say", "here").await;
    assert_eq!(bob.read("said").await, "here");
    ann.ask("send say hello").await;
    assert_eq!(bob.read("said").await, "hello");

    bob.steer(Intent::Target(Vec2::new(10.0, 5.0)));
    patiently(
        "the nest",
        bob.wait_until(|it| {
            it.avatar().is_some_and(|me| it.position(me, it.tick() as f64).x > 9.0)
        }),
    )
    .await
    .unwrap();
    bob.say("attack", "").await;
    next_sack(&bob).await;
    let saved = async || fleet.admin(&["player", "bob"]).await.json()["saved"].take();
    eventually(saved, |it| *it == json!({"health": 90})).await;
}

#[tokio::test]
async fn a_change_in_a_bag_of_a_thousand_sends_that_item_alone_and_older_clients_get_no_items() {
    use futures_util::{SinkExt, StreamExt};
    use tokio_tungstenite::tungstenite::Message;

    let fleet = bazaar("a").await;
    let url = fleet.url(0).replace("http:", "ws:");
    let mut sockets = Vec::new();
    for (name, wants_items) in [("new", true), ("old", false)] {
        let (mut socket, _) = tokio_tungstenite::connect_async(&url).await.unwrap();
        let hello =
            json!({"hello": {"protocolVersion": 1, "name": name, "wantsItems": wants_items}});
        socket.send(Message::text(hello.to_string())).await.unwrap();
        socket.next().await.unwrap().unwrap();
        sockets.push(socket);
    }
    // The items that each socket is sent before the next chat message.
    let mut news = async || {
        fleet.admin(&["publish", "chat", "mark"]).await.json();
        let mut all = Vec::new();
        for socket in &mut sockets {
            let mut items = Vec::new();
            loop {
                let text = patiently("a message", socket.next()).await.unwrap().unwrap();
                let mut message: Value =
                    serde_json::from_slice(&text.into_data()).unwrap_or_default();
                if message.get("game").is_some() {
                    break;
                }
                items.extend(message.get_mut("items").map(Value::take));
            }
            all.push(items);
        }
        all
    };
    let changed =
        |news: &[Value]| news.iter().filter_map(|it| it["changed"].as_array()).flatten().count();
    let arrow = |player| json!({"player": player, "make": {"kind": "arrow"}});
    let steps = Value::from_iter(std::iter::repeat_n(arrow("new"), 1000).chain([arrow("old")]));
    let made = fleet.admin(&["transact", &steps.to_string()]).await.json();
    let mut count = 0;
    while count < 1000 {
        let all = news().await;
        count += changed(&all[0]);
        assert_eq!(all[1], [Value::Null; 0]);
    }

    let data = r#"{"barbed":true}"#;
    let step = json!([{"player": "new", "setData": {"id": made["made"][7], "data": data}}]);
    fleet.admin(&["transact", &step.to_string()]).await.json();
    let sent = loop {
        if let [one] = &news().await[0][..] {
            break one.clone();
        }
    };
    assert_eq!(sent, json!({"changed": [{"id": made["made"][7], "kind": "arrow", "data": data}]}));
    assert!(sent.to_string().len() - data.len() < 200);
}

#[tokio::test]
async fn a_player_can_drop_an_item_as_soon_as_the_backend_has_made_it() {
    let fleet = bazaar("ab").await;
    let ann = fleet.connect("ann", 0).await;
    let mut backend = AdminServiceClient::connect(fleet.admin_url()).await.unwrap();
    for number in 0..20 {
        let steps = json!([{"player": "ann", "make": {"kind": "ring"}}]);
        let request = json!({"requestId": number.to_string(), "steps": steps});
        let request: TransactRequest = serde_json::from_value(request).unwrap();
        let made = backend.transact(request).await.unwrap().into_inner().made;
        ann.say("drop", &json!({"item": made[0]}).to_string()).await;
        assert_eq!(patiently("an answer", ann.next_message()).await.unwrap().kind, "dropped");
    }
}

#[tokio::test]
async fn a_recording_of_purchases_gifts_and_drops_replays_without_the_shop() {
    let fleet = bazaar("a").await;
    let ann = fleet.connect("ann", 0).await;
    let sword = give_sword(&fleet, "ann", &ann).await;
    ann.say("drop", &json!({"item": sword}).to_string()).await;
    let (sack, resets) = (next_sack(&ann).await, ann.replica().resets());

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("market.rec");
    let file = file.to_str().unwrap();
    let playing = async {
        patiently("the restart", ann.wait_until(|it| it.resets() > resets)).await.unwrap();
        fleet.admin(&["grant", "ann", "gold=20"]).await.json();
        ann.say("buy", "sword").await;
        ann.read("bought").await;
        give_sword(&fleet, "ann", &ann).await;
        ann.interact(&sack, None).await.unwrap();
        assert_eq!(ann.replica().items().len(), 3);
        // A second recording ends the first.
        let second = folder.path().join("second.rec");
        fleet.admin(&["record", "market", second.to_str().unwrap(), "--seconds", "1"]).await.json();
    };
    let recording =
        async { fleet.admin(&["record", "market", file, "--seconds", "600"]).await.json() };
    tokio::join!(playing, recording);
    let replayed = run(zoned(&["replay", file, "--json"]).env("ZONED_TEST_GAME", "bazaar")).await;
    assert_eq!(replayed.json()["ok"], true);
}
