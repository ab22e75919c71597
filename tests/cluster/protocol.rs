//! The gateway as a client written from `docs/protocol.md` meets it.

use futures_util::{SinkExt, StreamExt, stream};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;
use zoned_proto::v1::play_service_client::PlayServiceClient;

use crate::harness::{Deployment, Shape, Wire, call, patiently};

pub(crate) fn hello(name: &str) -> Message {
    text(&json!({"hello": {"protocolVersion": 1, "name": name}}))
}

pub(crate) fn text(json: &Value) -> Message {
    Message::text(json.to_string())
}

/// Sends `messages`, and returns the text messages up to the first that has the key `last`, less
/// documents.
async fn converse(world: &Deployment, messages: Vec<Message>, last: &str) -> Vec<Value> {
    converse_at(&world.players_address, messages, last).await
}

pub(crate) async fn converse_at(address: &str, messages: Vec<Message>, last: &str) -> Vec<Value> {
    let (mut socket, _) =
        tokio_tungstenite::connect_async(Wire::WebSocket.url(address)).await.unwrap();
    // The gateway may close before it has read them all.
    let _ = socket.send_all(&mut stream::iter(messages).map(Ok)).await;
    let mut heard = Vec::<Value>::new();
    while heard.last().is_none_or(|it| it.get(last).is_none()) {
        if let Message::Text(text) = patiently("a message", socket.next()).await.unwrap().unwrap() {
            let message: Value = serde_json::from_str(&text).unwrap();
            heard.extend(message.get("document").is_none().then_some(message));
        }
    }
    heard
}

#[tokio::test]
async fn json_over_websocket_opens_a_chest_once_under_one_number() {
    let world = Deployment::start(Shape::Dev).await;
    let open = || text(&json!({"request": {"number": 1, "interact": {"placement": "cache"}}}));
    let reply = json!({"reply": {"number": 1, "interacted": {"state": "open", "revision": "1"}}});
    let heard = converse(&world, vec![hello("ann"), open()], "reply").await;
    assert_eq!(
        heard[1..],
        [
            json!({"event": {"id": "cache.opened", "placement": "cache", "player": "ann"}}),
            reply.clone()
        ]
    );

    let login = &heard[0]["welcome"]["login"];
    let resume =
        || text(&json!({"hello": {"protocolVersion": 1, "name": "ann", "resumeLogin": login}}));
    assert_eq!(converse(&world, vec![resume(), open()], "reply").await[1..], [reply]);
    assert_eq!(
        converse(&world, vec![hello("ann"), open()], "reply").await[1]["reply"]["refused"],
        "not_interactable"
    );
    assert_eq!(
        converse(&world, vec![resume()], "closed").await[0]["closed"]["reason"],
        "taken_over"
    );
}

#[tokio::test]
async fn json_with_nulls_and_floats_for_integers_is_read_on_both_ports() {
    let world = Deployment::start(Shape::Dev).await;
    let messages = [
        r#"{"hello":{"name":"ann","protocolVersion":1.0,"resumeLogin":null,"token":null}}"#,
        r#"{"ack":{"tick":1.0}}"#,
        r#"{"steer":{"direction":null,"number":"1e0","zone":null}}"#,
        r#"{"request":{"interact":{"payload":null,"placement":"cache","verb":null},"number":1.0}}"#,
    ];
    let heard = converse(&world, messages.map(Message::text).into(), "reply").await;
    assert_eq!(heard.last().unwrap()["reply"]["interacted"]["state"], "open");

    let grant = async |id: &str, quantity: Value| {
        let items = json!([{"itemId": "gem", "quantity": quantity}]);
        let request = json!({"player": "ann", "items": items, "requestId": id, "reason": null});
        call(&world.admin_address, "GrantItems", request).await
    };
    assert_eq!(grant("a", json!(2.0)).await.0, 200);
    assert_eq!(grant("b", json!("1e2")).await.0, 200);
    let (status, refusal) = grant("c", json!(1.5)).await;
    assert_eq!(status, 400);
    assert!(refusal["message"].as_str().unwrap().starts_with("`quantity` must be a whole number"));
    assert_eq!(world.admin(&["--json", "player", "ann"]).await.json()["inventory"]["gem"], 102);

    let misspelt = call(&world.admin_address, "ListPlayers", json!({"zome": null})).await.1;
    assert!(misspelt["message"].as_str().unwrap().contains("unknown field `zome`"));
}

#[tokio::test]
async fn a_grpc_client_that_has_closed_its_side_still_gets_its_replies() {
    let world = Deployment::start(Shape::Dev).await;
    let requests = [
        json!({"hello": {"protocolVersion": 1, "name": "ann"}}),
        json!({"request": {"number": 1, "interact": {"placement": "cache"}}}),
    ];
    let requests = stream::iter(requests.map(|it| serde_json::from_value(it).unwrap()));
    let mut client =
        PlayServiceClient::connect(Wire::Grpc.url(&world.players_address)).await.unwrap();
    let responses: Vec<_> =
        patiently("the stream's end", client.play(requests).await.unwrap().into_inner().collect())
            .await;
    assert_eq!(
        json!(responses.last().unwrap().as_ref().unwrap())["reply"]["interacted"]["state"],
        "open"
    );
}

#[tokio::test]
async fn a_client_that_breaks_the_protocol_is_told_why() {
    let world = Deployment::start(Shape::Dev).await;
    let steer = || text(&json!({"steer": {"number": 1, "direction": {"x": "NaN", "z": 1e38}}}));
    for (messages, reason, message) in [
        (
            vec![text(&json!({"hello": {"protocolVersion": 9, "name": "ann"}}))],
            "protocol_mismatch",
            "version 9 and this gateway 1",
        ),
        (vec![hello("")], "unauthenticated", "name is empty"),
        (vec![steer()], "bad_message", "must be a hello"),
        (vec![Message::text("{")], "bad_message", "not a PlayRequest"),
        (vec![Message::text(r#"{"hello": {"name": "an"#)], "bad_message", "not a PlayRequest"),
        (vec![Message::text("[".repeat(10_000))], "bad_message", "not a PlayRequest"),
        (
            vec![hello("ann"), text(&json!({"game": {"payload": "not base64!"}}))],
            "bad_message",
            "not a PlayRequest",
        ),
        (
            vec![hello("ann"), text(&json!({"game": {"kind": "k".repeat(129)}}))],
            "bad_message",
            "at most 128 bytes",
        ),
        (
            vec![hello("ann"), text(&json!({"request": {"number": 1.5, "reset": {}}}))],
            "bad_message",
            "`number` must be a whole number",
        ),
        (vec![Message::binary(vec![1])], "bad_message", "not binary"),
        (vec![hello("ann"), hello("ann")], "bad_message", "only one hello"),
        (
            vec![hello("ann"), text(&json!({"request": {"reset": {}}}))],
            "bad_message",
            "a number of 1 or more",
        ),
        (
            std::iter::once(hello("ann"))
                .chain(std::iter::repeat_with(steer).take(20_000))
                .collect(),
            "rate_limited",
            "500 messages",
        ),
    ] {
        let closed = &converse(&world, messages, "closed").await.pop().unwrap()["closed"];
        assert!(
            closed["reason"] == reason && closed["message"].as_str().unwrap().contains(message),
            "{closed}"
        );
    }
    assert_eq!(world.join("bob", Wire::Grpc).await.use_("cache").await, "open");
}
