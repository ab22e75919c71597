//! Players among several gateways.

use zoned_client::{Change, Client, Intent, Notice, Vec2};

use crate::harness::{Adventurer, Fault, Fleet, Player, Proxy, Wire, eventually, patiently, zoned};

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
        eventually(async || ann.position().x, |x| *x > 8.9).await;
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
