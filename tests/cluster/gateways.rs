//! Players among several gateways.

use std::time::Instant;

use futures_util::future::join_all;
use serde_json::Value;
use tokio::net::TcpListener;
use zoned_client::{Change, Client, Credential, Intent, Notice, Vec2};

use crate::harness::{
    Adventurer, Deployment, Fault, Fleet, Player, Proxy, Redis, Server, Shape, Wire, dungeons,
    eventually, free_address, patiently, until_arrived, zoned,
};

async fn until_seen(observer: &Client, count: usize) {
    patiently("other players", observer.wait_until(|it| it.others().count() == count))
        .await
        .unwrap();
}

#[tokio::test]
async fn a_client_resumes_on_another_gateway_and_its_avatar_stays() {
    for (lost, signal) in [(0, "KILL"), (1, "TERM")] {
        let fleet = Fleet::start("", "a").await;
        let (ann, bob) = (fleet.connect("ann", lost).await, fleet.connect("bob", 1 - lost).await);
        ann.steer(Intent::Target(Vec2::new(9.0, 5.0)));
        until_arrived(&ann, 9.0).await;
        ann.loot("mine").await;
        until_seen(&bob, 1).await;
        let mut notices = bob.notices();

        fleet.gateways[lost].server.signal(signal).await;
        assert_eq!(ann.interact("mine", None).await.unwrap().revision, 2);
        patiently("a resume", ann.wait_until(|it| it.resets() == 2)).await.unwrap();
        assert_eq!((ann.traffic().lost_connections, ann.position().x > 8.9), (1, true));
        bob.loot("mine").await;
        assert!(
            std::iter::from_fn(|| notices.try_next())
                .all(|it| !matches!(it, Notice::Change(Change::Left(_))))
        );
    }
}

#[tokio::test]
async fn the_clients_of_a_lost_gateway_do_not_all_return_at_once() {
    const CLIENTS: usize = 16;
    let world = Deployment::start(Shape::Dev).await;
    let returns_ms = async || {
        let line = Proxy::to(&world.players_address).await;
        let spare = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let urls = format!("ws://{},ws://{}", line.address, spare.local_addr().unwrap());
        let join = |number| Client::connect(&urls, Credential::Name(format!("player {number}")));
        let clients = join_all((0..CLIENTS).map(join)).await;
        assert!(clients.iter().all(Result::is_ok));

        let lost = Instant::now();
        line.set(Fault::Cut);
        // A connection that is kept unanswered keeps its client from trying again.
        let (mut connections, mut returns_ms) = (Vec::new(), Vec::new());
        for _ in 0..CLIENTS {
            connections.push(patiently("a client to return", spare.accept()).await.unwrap());
            returns_ms.push(lost.elapsed().as_millis());
        }
        returns_ms
    };
    // A busy machine can bunch the returns, but it can make none of them early.
    eventually(returns_ms, |ms| ms[2] < 150 && ms[CLIENTS - 3] > 160).await;
}

#[tokio::test]
async fn a_zone_that_floods_a_stalled_link_costs_the_other_zones_nothing() {
    let mut fleet = Fleet::new(dungeons("", &Value::Null), Redis::start().await);
    let node_address = free_address();
    let line = Proxy::to(&node_address).await;
    let mut node = fleet.node("a", &node_address);
    node.args(["--advertise", &line.address]);
    let _node = Server::start(node).await;
    fleet.set("ZONED_MAX_MESSAGES_PER_SECOND", 1_000_000).launch("", 1).await;
    let quiet = fleet.connect("quiet", 0).await;
    quiet.travel().await;

    let rejoins_of_the_quiet = async || {
        let busy = fleet.connect("busy", 0).await;
        let resets = quiet.replica().resets();
        line.set(Fault::Stall);
        let number = quiet.steer(Intent::Stop);
        let flood = async {
            for _ in 0..4096 {
                drop(busy.send_message("noise", &[0; 8192]).await);
            }
            std::future::pending().await
        };
        tokio::select! {
            () = flood => {}
            _ = eventually(async || busy.is_paused() || busy.ending().is_some(), |it| *it) => {}
        }
        line.set(Fault::None);
        patiently("the steer", quiet.wait_until(|it| it.steered() == number)).await.unwrap();
        quiet.loot("mine").await;
        let has_recovered = patiently("loot", busy.interact("mine", None)).await.is_ok();
        (quiet.replica().resets() - resets, has_recovered)
    };
    // On a busy machine the flood can take so long that the link's keepalive breaks it first. Or it
    // goes on so far into the pause that the gateway closes the session.
    eventually(rejoins_of_the_quiet, |outcome| *outcome == (0, true)).await;
}

#[tokio::test]
async fn an_avatar_waits_for_a_lost_client_but_not_for_one_that_left() {
    let fleet = Fleet::start("player.resume_grace_ms = 600000", "a").await;
    let bob = fleet.connect("bob", 0).await;
    let line = Proxy::to(&fleet.gateways[0].players_address).await;
    let (mut lost, mut leaving) = (Vec::new(), Vec::new());
    for (number, wire) in [Wire::Grpc, Wire::WebSocket].into_iter().enumerate() {
        let name = format!("lost {number}");
        lost.push(
            Player::start(zoned(&["play", "--url", &wire.url(&line.address), "--name", &name]))
                .await,
        );
        leaving.push(fleet.connect(&format!("leaving {number}"), number).await);
    }
    until_seen(&bob, 4).await;
    line.set(Fault::Cut);
    line.until_cut().await;
    for player in leaving {
        player.leave().await;
    }
    until_seen(&bob, 2).await;
    bob.loot("mine").await;
    assert_eq!(bob.replica().others().filter(|it| it.name.starts_with("lost")).count(), 2);
}

#[tokio::test]
async fn an_avatar_goes_when_its_grace_period_ends() {
    let fleet = Fleet::start("player.resume_grace_ms = 300", "a").await;
    let bob = fleet.connect("bob", 0).await;
    let killed = Player::start(zoned(&["play", "--url", &fleet.url(1), "--name", "ann"])).await;
    until_seen(&bob, 1).await;
    drop(killed);
    until_seen(&bob, 0).await;
}

#[tokio::test]
async fn a_second_login_on_another_gateway_takes_over_and_the_first_is_told() {
    let fleet = Fleet::start("", "ab").await;
    let first = fleet.connect("ann", 0).await;
    let cave = first.travel().await;
    first.loot("mine").await;
    let second = fleet.connect("ann", 1).await;
    let ending = patiently("the first to end", first.wait_until(|_| false)).await.unwrap_err();
    assert_eq!(
        (ending.reason(), second.zone(), second.loot("mine").await),
        ("taken_over", cave, 2)
    );
}
