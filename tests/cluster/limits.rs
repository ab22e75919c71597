//! Each limit at the door, and other sites' pages.

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{Error, Message};
use zoned_client::{Client, Credential};

use crate::harness::{
    Adventurer, Authority, Deployment, Fleet, Shape, Wire, eventually, http, metric, patiently,
};

async fn join(world: &Deployment, name: &str, wire: Wire) -> Result<Client, String> {
    Client::connect(&wire.url(&world.players_address), Credential::Name(name.into()))
        .await
        .map_err(|it| it.to_string())
}

async fn takes_two(variable: &str, message: &str, reason: &str) {
    let world = Deployment::start_with(Shape::Dev, &[(variable, "2")]).await;
    let [ann, bob] = [
        join(&world, "ann", Wire::Grpc).await.unwrap(),
        join(&world, "bob", Wire::WebSocket).await.unwrap(),
    ];
    for wire in [Wire::Grpc, Wire::WebSocket] {
        let refusal = join(&world, "cat", wire).await.err().unwrap();
        assert!(refusal.contains(message), "{refusal}");
    }
    assert_eq!(
        metric(&world.admin_address, &format!("zoned_refusals_total{{reason=\"{reason}\"}}")).await,
        Some(2.0)
    );

    let mut newcomers = Vec::new();
    for (leaver, name) in [(ann, "cat"), (bob, "dan")] {
        leaver.interact("cache", None).await.unwrap();
        leaver.leave().await;
        let admitted = async || join(&world, name, Wire::Grpc).await.map(|it| newcomers.push(it));
        eventually(admitted, Result::is_ok).await.unwrap();
    }
}

#[tokio::test]
async fn a_gateway_takes_so_many_sessions() {
    takes_two(
        "ZONED_MAX_SESSIONS",
        "all the sessions that it takes, 2 (unavailable)",
        "too_many_sessions",
    )
    .await;
}

#[tokio::test]
async fn a_port_takes_so_many_connections() {
    takes_two(
        "ZONED_MAX_CONNECTIONS",
        "all the connections that it takes, 2",
        "too_many_connections",
    )
    .await;
}

#[tokio::test]
async fn an_address_has_so_many_connections() {
    takes_two(
        "ZONED_MAX_CONNECTIONS_PER_ADDRESS",
        "your address has all the connections",
        "too_many_from_address",
    )
    .await;
}

/// The message with which the gateway closes a WebSocket that sends `messages`.
async fn closing(world: &Deployment, messages: &[Value]) -> Value {
    let (mut socket, _) =
        tokio_tungstenite::connect_async(Wire::WebSocket.url(&world.players_address))
            .await
            .unwrap();
    for message in messages {
        socket.send(Message::text(message.to_string())).await.unwrap();
    }
    loop {
        let message = patiently("a message", socket.next()).await.unwrap().unwrap();
        if let Ok(mut json) = serde_json::from_slice::<Value>(&message.into_data())
            && json["closed"].is_object()
        {
            return json["closed"].take();
        }
    }
}

#[tokio::test]
async fn a_message_has_a_size_and_messages_have_a_rate() {
    let limits = [("ZONED_MAX_MESSAGE_BYTES", "1024"), ("ZONED_MAX_MESSAGES_PER_SECOND", "20")];
    let world = Deployment::start_with(Shape::Dev, &limits).await;
    for wire in [Wire::Grpc, Wire::WebSocket] {
        let refusal = join(&world, &"x".repeat(1100), wire).await.err().unwrap();
        assert_eq!(refusal, "a message is at most 1024 bytes (bad_message)");
    }
    let mut messages = vec![json!({"steer": {}}); 200];
    messages[0] =
        json!({"hello": {"protocolVersion": zoned_proto::PROTOCOL_VERSION, "name": "ann"}});
    assert_eq!(
        closing(&world, &messages).await,
        json!({"reason": "rate_limited", "message": "more than 20 messages a second"})
    );
}

async fn until_hung_up(address: &str, sent: &[u8]) {
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(sent).await.unwrap();
    drop(patiently("the port to hang up", stream.read_to_end(&mut Vec::new())).await);
}

#[tokio::test]
async fn whoever_stalls_before_playing_is_hung_up_on_and_a_player_is_not() {
    let timeout = ("ZONED_HANDSHAKE_TIMEOUT_MS", "1500");
    let (authority, world) = (
        Authority::vouching_for("127.0.0.1"),
        Deployment::start_with(Shape::Dev, &[timeout]).await,
    );
    let tls = [
        timeout,
        ("ZONED_TLS_CERT", &authority.file("cert")),
        ("ZONED_TLS_KEY", &authority.file("key")),
    ];
    let secure = Deployment::start_with(Shape::Dev, &tls).await;
    let players = [
        join(&world, "ann", Wire::Grpc).await.unwrap(),
        join(&world, "bob", Wire::WebSocket).await.unwrap(),
    ];

    let address = &world.players_address;
    let (closed, ..) = tokio::join!(
        closing(&world, &[]),
        until_hung_up(address, b""),
        until_hung_up(address, b"GET / HTTP/1.1\r\nhost:"),
        until_hung_up(address, b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"),
        until_hung_up(address, b"GET /none HTTP/1.1\r\nhost: localhost\r\n\r\n"),
        until_hung_up(&secure.players_address, &[22, 3, 1]),
    );
    assert_eq!(closed["message"], "no hello came within 1500 ms");
    for player in &players {
        player.interact("cache", None).await.unwrap();
    }
    assert_eq!(
        metric(&world.admin_address, "zoned_refusals_total{reason=\"handshake_timeout\"}").await,
        Some(4.0)
    );
    assert_eq!(
        metric(&world.admin_address, "zoned_sessions_closed_total{reason=\"left\"}").await,
        None
    );
}

async fn upgrade_from(address: &str, origin: &str) -> u16 {
    let mut request = Wire::WebSocket.url(address).into_client_request().unwrap();
    request.headers_mut().insert("origin", origin.parse().unwrap());
    match tokio_tungstenite::connect_async(request).await {
        Ok((_, response)) => response.status().as_u16(),
        Err(Error::Http(response)) => response.status().as_u16(),
        Err(error) => panic!("{error}"),
    }
}

#[tokio::test]
async fn dev_is_closed_to_other_sites_pages() {
    let world =
        Deployment::start_with(Shape::Dev, &[("ZONED_ALLOWED_ORIGINS", "https://studio.example")])
            .await;
    for (origin, status) in [
        ("https://other.example", 403),
        ("null", 403),
        ("http://localhost:5173", 101),
        ("https://studio.example", 101),
    ] {
        assert_eq!(upgrade_from(&world.players_address, origin).await, status, "{origin}");
    }
    let reset = |origin| {
        ["POST /zoned.v1.AdminService/ResetZone", "content-type: application/json", origin]
    };
    assert_eq!(
        http(&world.admin_address, &reset("origin: https://other.example"), r#"{"zone":"town"}"#)
            .await
            .0,
        403
    );
    assert_eq!(
        http(&world.admin_address, &["GET /metrics", "host: rebound.example"], "").await.0,
        403
    );
    assert_eq!(world.zones().await, json!([]));
    assert_eq!(
        http(&world.admin_address, &reset("origin: http://localhost"), r#"{"zone":"town"}"#)
            .await
            .0,
        200
    );
}

#[tokio::test]
async fn a_gateway_that_needs_tokens_is_open_to_any_page_unless_told_otherwise() {
    let mut fleet = Fleet::start("", "").await;
    fleet.set("ZONED_JWT_SECRET", crate::harness::SECRETS[0].1).launch("", 1).await;
    fleet.set("ZONED_ALLOWED_ORIGINS", "https://studio.example").launch("", 1).await;
    for (gateway, status) in [(0, 403), (2, 101), (3, 403)] {
        assert_eq!(
            upgrade_from(&fleet.gateways[gateway].players_address, "https://other.example").await,
            status
        );
    }
}

#[tokio::test]
async fn a_name_is_plain_text_in_keys_logs_and_answers() {
    let fleet = Fleet::start("", "a").await;
    let names = ["a", "a:town", "a%3Atown", "*", r#"<b>"a"\ {x} é"#];
    for (index, name) in names.into_iter().enumerate() {
        fleet.connect(name, index).await.loot("mine").await;
        fleet.admin(&["grant", name, &format!("{name}={}", index + 1)]).await.json();
    }
    assert_eq!(fleet.admin(&["erase", "*", "--yes"]).await.json(), json!({"erased": true}));
    for (index, name) in names.into_iter().enumerate().filter(|(_, it)| *it != "*") {
        assert_eq!(
            fleet.admin(&["player", name]).await.json()["inventory"],
            json!({"ore": 1, name: index + 1})
        );
        assert_eq!(fleet.admin(&["history", name]).await.json().as_array().unwrap().len(), 2);
    }

    fleet
        .admin(&["reset", "x\nforged \u{1b}[31m", "--operator", "y\nforged"])
        .await
        .assert_fails(1, "unknown zone");
    let log =
        eventually(async || fleet.gateways[0].server.log(), |it| it.contains("ResetZone")).await;
    assert!(!log.contains("\nforged") && !log.contains('\u{1b}'), "{log}");
}
