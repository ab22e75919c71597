//! A game's async services, on real nodes.

use serde_json::json;
use zoned_client::Client;

use crate::harness::{Adventurer, Fleet, Redis, eventually, run};

async fn ask(client: &Client, service: &str, request: &str) -> String {
    client.say(service, request).await;
    client.read("answer").await
}

/// Makes a call that never ends, and waits until it has been made.
async fn call_in_vain(client: &Client) {
    client.say("shop", "never").await;
    assert_eq!(ask(client, "market", "fail").await, r#""fail": sold out"#);
}

#[tokio::test]
async fn every_call_ends_and_the_zone_plays_on() {
    let fleet = Fleet::of_envoys(Redis::start().await, "a").await;
    let ann = fleet.connect("ann", 0).await;
    for (service, request, outcome) in [
        ("shop", "sword", "bought"),
        ("shop", "fail", "sold out"),
        ("shop", "panic", "the service panicked"),
        ("shop", "huge", "an answer has at most 65536 bytes and 64 levels"),
        ("stall", "never", "TimedOut"),
        ("bank", "gold", "Unknown"),
    ] {
        assert_eq!(ask(&ann, service, request).await, format!("{request:?}: {outcome}"));
    }
    call_in_vain(&ann).await;
    call_in_vain(&ann).await;
    assert_eq!(ask(&ann, "shop", "shield").await, r#""shield": Busy"#);
    assert_eq!(fleet.admin(&["player", "ann"]).await.json()["inventory"], json!({"sword": 1}));
}

#[tokio::test]
async fn a_handover_and_a_crash_end_a_call_as_interrupted() {
    let mut fleet = Fleet::of_envoys(Redis::start().await, "ab").await;
    let ann = fleet.connect("ann", 0).await;
    call_in_vain(&ann).await;
    fleet.swap_node("town").await;
    assert_eq!(ann.read("answer").await, r#""never": Interrupted"#);
    eventually(async || fleet.journals().await, Vec::is_empty).await;

    call_in_vain(&ann).await;
    assert_eq!(ask(&ann, "shop", "sword").await, r#""sword": bought"#);
    eventually(async || ann.count("sword"), |it| *it == 1).await;
    let owner = fleet.owner("town").await;
    fleet.server(&owner).kill().await;
    assert_eq!(ann.read("answer").await, r#""never": Interrupted"#);
    eventually(async || fleet.journals().await, Vec::is_empty).await;
    assert_eq!(fleet.admin(&["player", "ann"]).await.json()["inventory"], json!({"sword": 1}));
}

#[tokio::test]
async fn erasing_a_player_takes_their_calls_out_of_the_store() {
    let fleet = Fleet::of_envoys(Redis::start().await, "a").await;
    call_in_vain(&fleet.connect("zelda", 0).await).await;
    assert!(!fleet.traces_of("never").await.is_empty());
    fleet.admin(&["erase", "zelda", "--yes"]).await.json();
    assert_eq!([fleet.traces_of("never").await, fleet.traces_of("zelda").await], [[""; 0]; 2]);
}

#[tokio::test]
async fn a_replay_has_the_answers_and_the_topics_messages() {
    let fleet = Fleet::of_envoys(Redis::start().await, "a").await;
    let (ann, folder) = (fleet.connect("ann", 0).await, tempfile::tempdir().unwrap());
    ann.read("welcome").await;
    let file = folder.path().join("town.rec").display().to_string();
    let recording =
        async { fleet.admin(&["record", "town", &file, "--seconds", "50"]).await.json() };
    let playing = async {
        ann.read("welcome").await;
        assert_eq!(ask(&ann, "shop", "sword").await, r#""sword": bought"#);
        ann.say("say", "hello").await;
        assert_eq!(ann.read("said").await, "town: hello");
        fleet.reload().await;
    };
    tokio::join!(recording, playing);
    assert_eq!(run(&mut fleet.command(&["replay", &file, "--json"])).await.json()["ok"], true);
}
