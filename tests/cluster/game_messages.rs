//! Game messages and events, through handovers, reloads and transfers.

use std::cell::Cell;

use serde_json::json;
use zoned_client::Client;

use crate::harness::{Adventurer, Fleet, Player, Redis, eventually};

/// Has `client` keep some echoes on their way for as long as `work` runs. Each must come back once
/// and in order.
async fn echo_during(client: &Client, work: impl Future<Output = ()>) {
    const IN_FLIGHT: u32 = 4;
    let is_done = Cell::new(false);
    let echoing = async {
        let (mut sent, mut heard) = (0, 0);
        while !is_done.get() || heard < sent {
            while !is_done.get() && sent < heard + IN_FLIGHT {
                client.say("echo", &sent.to_string()).await;
                sent += 1;
            }
            assert_eq!(client.read("echo").await, heard.to_string());
            heard += 1;
        }
    };
    tokio::join!(echoing, async {
        work.await;
        is_done.set(true);
    });
}

#[tokio::test]
async fn a_clients_messages_outlast_handovers_reloads_and_transfers() {
    let fleet = Fleet::of_envoys(Redis::start().await, "ab").await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 1).await);
    let moving = async {
        for _ in 0..4 {
            fleet.swap_node("town").await;
            fleet.reload().await;
            for (player, zone) in
                [("ann", "hut"), ("bob", "cave"), ("ann", "town"), ("bob", "town")]
            {
                fleet.admin(&["teleport", player, zone]).await.json();
            }
        }
    };
    echo_during(&ann, echo_during(&bob, moving)).await;
    assert!(ann.replica().resets() > 8 && ann.traffic().lost_connections == 0);
}

#[tokio::test]
async fn a_connection_that_is_late_for_a_handover_misses_nothing() {
    let fleet = Fleet::of_envoys(Redis::start().await, "ab").await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 1).await);
    assert_eq!(bob.read("welcome").await, "bob of rank null in town");
    ann.say("count", "").await;
    assert_eq!(ann.read("count").await, "1");

    // Bob's gateway sleeps until the zone has taken a few steps on its new node.
    let other = if fleet.owner("town").await == "a" { "b" } else { "a" };
    fleet.gateways[1].server.signal("STOP").await;
    let moving = async { fleet.admin(&["move", "town", other]).await.json() };
    let waking = async {
        assert_eq!(ann.read("welcome").await, "ann of rank null in town");
        ann.read("count").await;
        let count: u32 = ann.read("count").await.parse().unwrap();
        fleet.gateways[1].server.signal("CONT").await;
        count
    };
    let (_, count) = tokio::join!(moving, waking);
    for number in 1..count + 10 {
        assert_eq!(bob.read("count").await, number.to_string());
        assert_eq!(bob.hear("count").await, format!("count {number}"));
    }
}

#[tokio::test]
async fn a_traveller_hears_the_last_event_of_the_zone_that_they_leave() {
    let fleet = Fleet::of_envoys(Redis::start().await, "a").await;
    let ann = fleet.connect("ann", 0).await;
    ann.travel().await;
    assert_eq!(ann.hear("farewell").await, "farewell");
}

#[tokio::test]
async fn a_script_sends_and_reads_messages() {
    let fleet = Fleet::of_envoys(Redis::start().await, "a").await;
    let mut ann =
        Player::start(fleet.command(&["play", "--url", &fleet.url(1), "--name", "ann"])).await;
    assert_eq!(ann.ask("send echo two  spaces").await, json!({"ok": true}));
    let mut all = Vec::new();
    let read = async || {
        all.extend(ann.ask("messages").await["messages"].as_array().unwrap().clone());
        all.clone()
    };
    assert_eq!(
        json!(eventually(read, |it| it.len() > 1).await),
        json!([
            {"kind": "welcome", "text": "ann of rank null in town"},
            {"kind": "echo", "text": "two  spaces"},
        ])
    );
    assert_eq!(ann.ask("messages").await, json!({"ok": true, "messages": []}));
}
