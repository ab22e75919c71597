//! The Rust client against a real server, among clients that misbehave.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt, stream};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{interval, timeout};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};
use zoned_client::{Change, Client, Credential, Intent, Notice, Replica, Vec2, Vec3};

use crate::harness::{Deployment, Fault, Proxy, Shape, Wire, eventually, patiently, world_of};

const GAME: (&str, &str) = ("ZONED_TEST_GAME", "1");

/// An empty town, with `settings` added to its `world.toml`.
async fn town_with(settings: &str) -> (Deployment, TempDir) {
    let folder = world_of(&json!([]), json!({"walls": [{"min": [8, 0], "max": [9, 10]}]}));
    let file = folder.path().join("world.toml");
    let text = format!("{}\n{settings}", std::fs::read_to_string(&file).unwrap());
    std::fs::write(file, text).unwrap();
    let variables = [GAME, ("ZONED_WORLD", folder.path().to_str().unwrap())];
    (Deployment::start_with(Shape::Dev, &variables).await, folder)
}

async fn connect(address: &str, name: &str, wire: Wire) -> Client {
    Client::connect(&wire.url(address), Credential::Name(name.into())).await.unwrap()
}

async fn until(client: &Client, condition: impl FnMut(&Replica) -> bool) {
    patiently("a replica to change", client.wait_until(condition)).await.unwrap();
}

/// A client that has said hello, and does nothing else by itself.
struct Bare(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Bare {
    async fn hello(world: &Deployment, name: &str, known_documents: &[String]) -> Self {
        let url = Wire::WebSocket.url(&world.players_address);
        let (mut socket, _) = tokio_tungstenite::connect_async(url).await.unwrap();
        let hello = json!({"protocolVersion": 1, "name": name, "knownDocuments": known_documents});
        socket.send(Message::text(json!({"hello": hello}).to_string())).await.unwrap();
        Self(socket)
    }

    /// Reads up to the first message of the kind `last`.
    async fn read_to(&mut self, last: &str) -> Vec<Value> {
        let mut heard = Vec::<Value>::new();
        while heard.last().is_none_or(|it| it.get(last).is_none()) {
            heard.push(match patiently("a message", self.0.next()).await.unwrap().unwrap() {
                Message::Text(text) => serde_json::from_str(&text).unwrap(),
                _ => json!({"frame": true}),
            });
        }
        heard
    }
}

#[tokio::test]
async fn a_games_messages_and_archetypes_reach_its_clients() {
    let (world, _folder) = town_with("contact.profiles.wolf = {radius = 0.5}").await;
    let ann = connect(&world.players_address, "ann", Wire::WebSocket).await;
    let bob = world.connect("bob").await;
    for byte in 0..20 {
        ann.send_message("echo", &[byte]).await.unwrap();
    }
    for byte in 0..20 {
        assert_eq!(patiently("an echo", ann.next_message()).await.unwrap().payload, [byte]);
    }

    ann.send_message("summon", &[]).await.unwrap();
    let fields_on_arrival = |replica: &Replica| {
        let (_, wolf) = replica.entities().find(|(_, it)| it.archetype() == "wolf")?;
        let fields = ["hp", "loyalty"].map(|name| wolf.field(name)?.integer::<u8>());
        (wolf.segment().origin.x > 13.99).then_some(fields)
    };
    until(&ann, |it| fields_on_arrival(it) == Some([Some(30), Some(7)])).await;
    until(&bob, |it| fields_on_arrival(it) == Some([Some(30), None])).await;
}

#[tokio::test]
async fn a_report_is_taken_and_one_through_a_wall_is_corrected() {
    for wire in [Wire::Grpc, Wire::WebSocket] {
        let (world, _folder) = town_with("player.reports.enabled = true").await;
        let client = connect(&world.players_address, "ann", wire).await;
        let position = Vec3::new(5.25, 0.5, 5.0);
        client.steer(Intent::Report { position, yaw: Some(1.0) });
        eventually(async || client.position(), |at| at.distance(position) < 0.01).await;
        until(&client, |it| (it.avatar().unwrap().yaw - 1.0).abs() < 0.05).await;
        assert_eq!(client.replica().own().corrected, 0);

        let number = client.steer(Intent::Report { position: position.with_x(20.0), yaw: None });
        until(&client, |it| it.own().corrected == number).await;
        assert!(client.position().x < 8.0);
    }
}

#[tokio::test]
async fn notices_follow_a_pickup_and_prediction_ends_where_the_server_does() {
    let world = Deployment::start(Shape::Dev).await;
    let ann = world.connect("ann").await;
    ann.steer(Intent::Target(Vec2::new(11.0, 10.0)));
    eventually(async || ann.position(), |at| at.x > 10.99).await;
    let mut notices = ann.notices();
    ann.interact("coin", None).await.unwrap();
    let about_the_coin = std::iter::from_fn(|| notices.try_next()).filter_map(|it| match it {
        Notice::Change(Change::Bound(it)) if it.placement == "coin" => Some("bound"),
        Notice::Change(Change::Unbound(it)) if it == "coin" => Some("unbound"),
        _ => None,
    });
    assert_eq!(about_the_coin.collect::<Vec<_>>(), ["bound", "unbound"]);

    ann.steer(Intent::Direction(Vec2::X));
    let both = async || [ann.position(), ann.predicted_position()];
    eventually(both, |both| both.iter().all(|at| (at.x - 19.1).abs() < 0.01)).await;
}

/// Turns at each of so many frames, 240 to a second, and returns the last steer's number.
async fn turn_every_frame(client: &Client, frames: u16) -> u32 {
    let mut display = interval(Duration::from_secs(1) / 240);
    let mut number = 0;
    for frame in 0..frames {
        display.tick().await;
        number = client.steer(Intent::Direction(Vec2::from_angle(f32::from(frame) / 10.0)));
        // Frames that are late would otherwise be over before the client could send any.
        tokio::task::yield_now().await;
    }
    number
}

#[tokio::test]
async fn steering_every_frame_stays_within_a_low_rate_limit() {
    let world =
        Deployment::start_with(Shape::Dev, &[("ZONED_MAX_MESSAGES_PER_SECOND", "120")]).await;
    let ann = world.connect("ann").await;
    let last = turn_every_frame(&ann, 720).await;
    until(&ann, |it| it.steered() == last).await;

    let stop = ann.steer(Intent::Stop);
    until(&ann, |it| it.steered() == stop).await;
    let both = async || [ann.position(), ann.predicted_position()];
    eventually(both, |[server, predicted]| server.distance(*predicted) < 0.01).await;
    assert_eq!(ann.traffic().lost_connections, 0);
}

#[tokio::test]
async fn steers_that_pile_up_in_a_stalled_network_stay_within_the_rate_limit() {
    let world = Deployment::start(Shape::Dev).await;
    let line = Proxy::to(&world.players_address).await;
    let ann = connect(&line.address, "ann", Wire::WebSocket).await;
    line.set(Fault::Stall);
    let last = turn_every_frame(&ann, 7 * 240).await;
    line.set(Fault::None);
    until(&ann, |it| it.steered() == last).await;
}

/// Carries one WebSocket to the gateway, and returns its steers and game messages in order.
async fn record_inputs(listener: TcpListener, gateway: &str) -> Vec<String> {
    let accepted = listener.accept().await.unwrap().0;
    let (to_client, mut from_client) =
        tokio_tungstenite::accept_async(accepted).await.unwrap().split();
    let (mut to_gateway, from_gateway) =
        tokio_tungstenite::connect_async(Wire::WebSocket.url(gateway)).await.unwrap().0.split();
    tokio::spawn(from_gateway.forward(to_client));
    let mut inputs = Vec::new();
    while let Some(Ok(Message::Text(text))) = from_client.next().await {
        let message: Value = serde_json::from_str(&text).unwrap();
        if let Some(steer) = message.get("steer") {
            inputs.push(format!("steer {}", steer["number"]));
        } else if message.get("game").is_some() {
            inputs.push("game".into());
        }
        to_gateway.send(Message::Text(text)).await.unwrap();
    }
    inputs
}

#[tokio::test]
async fn merged_steers_keep_their_order_with_calls_and_the_last_is_sent_before_leaving() {
    let world = Deployment::start(Shape::Dev).await;
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let play = async {
        let ann = connect(&address, "ann", Wire::WebSocket).await;
        // Nothing here yields, so the client's task finds all of it waiting.
        ann.steer(Intent::Direction(Vec2::X));
        ann.steer(Intent::Direction(Vec2::Y));
        ann.send_message("wave", &[]).await.unwrap();
        ann.steer(Intent::Stop);
        ann.leave().await;
    };
    let (inputs, ()) = tokio::join!(record_inputs(listener, &world.players_address), play);
    assert_eq!(inputs, ["steer 2", "game", "steer 3"]);
}

#[tokio::test]
async fn documents_that_a_client_has_are_not_sent_again() {
    let world = Deployment::start(Shape::Dev).await;
    let documents = async |known: &[String]| -> Vec<String> {
        let heard = Bare::hello(&world, "ann", known).await.read_to("frame").await;
        heard.iter().filter_map(|it| Some(it["document"]["hash"].as_str()?.into())).collect()
    };
    let hashes = documents(&[]).await;
    assert_eq!(hashes.len(), 2);
    assert_eq!(documents(&hashes[..1]).await, hashes[1..]);
    assert_eq!(documents(&hashes).await, [""; 0]);
}

#[tokio::test]
async fn one_client_stops_reading_and_one_sends_too_fast_and_a_third_plays_on() {
    let limits =
        "[replication]\nskip_after_ms = 1000\nresync_after_ms = 6000\nclose_after_ms = 6000";
    let (world, _folder) = town_with(limits).await;
    let ann = world.connect("ann").await;
    let mut deaf = Bare::hello(&world, "deaf", &[]).await;
    until(&ann, |it| it.others().count() == 1).await;

    let mut loud = Bare::hello(&world, "loud", &[]).await;
    let steer = Message::text(json!({"steer": {"number": 1}}).to_string());
    // The gateway closes before it has read them all.
    let _ = loud.0.send_all(&mut stream::repeat(steer).take(20_000).map(Ok)).await;
    assert_eq!(loud.read_to("closed").await.pop().unwrap()["closed"]["reason"], "rate_limited");

    // Each turn would be a frame for the one who does not read.
    let mut way = Vec2::Y;
    while ann.replica().others().any(|it| it.name == "deaf") {
        way = -way;
        let number = ann.steer(Intent::Direction(way));
        until(&ann, |it| it.steered() == number).await;
    }
    let backlog = deaf.read_to("closed").await;
    assert_eq!(backlog.last().unwrap()["closed"]["reason"], "too_slow");
    let frames = backlog.iter().filter(|it| it.get("frame").is_some()).count();
    assert!(frames <= 21, "{frames} frames are more than a second's worth");
    assert_eq!(ann.replica().resets(), 1);
}

#[tokio::test]
async fn heartbeats_keep_an_idle_session_behind_a_proxy_that_closes_silent_connections() {
    const MAX_SILENCE: Duration = Duration::from_secs(6);
    async fn carry(mut from: OwnedReadHalf, mut to: OwnedWriteHalf) {
        let mut bytes = [0; 4096];
        while let Ok(Ok(length @ 1..)) = timeout(MAX_SILENCE, from.read(&mut bytes)).await {
            to.write_all(&bytes[..length]).await.unwrap();
        }
    }

    let world = Deployment::start(Shape::Dev).await;
    let stand_idle = async |name, wire| {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let proxy = async {
            let client = listener.accept().await.unwrap().0.into_split();
            let server = TcpStream::connect(&world.players_address).await.unwrap().into_split();
            tokio::select! {
                () = carry(client.0, server.1) => "the client",
                () = carry(server.0, client.1) => "the server",
            }
        };
        let player = async {
            let client = connect(&address, name, wire).await;
            let end_ms = client.now_ms() + MAX_SILENCE.as_millis() as u64 + 2000;
            until(&client, |it| it.time_ms() > end_ms).await;
        };
        tokio::select! {
            biased;
            () = player => {}
            silent = proxy => panic!("{silent} fell silent"),
        }
    };
    tokio::join!(stand_idle("ann", Wire::Grpc), stand_idle("bob", Wire::WebSocket));
}
