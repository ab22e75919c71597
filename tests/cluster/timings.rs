//! How long failover, handover and entering an instance take at the client. These print their figures
//! and assert none, so they run only when asked for: `scripts/time-cluster`.

use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::process::Command;
use tokio::time::sleep;
use zoned_client::{Intent, Vec2};

use crate::harness::{Adventurer, Fleet, Redis, dungeons, eventually, patiently, run, zoned};

fn report(what: &str, mut times: Vec<Duration>) {
    times.sort_unstable();
    let [median, longest] = [times.len() / 2, times.len() - 1].map(|it| times[it].as_millis());
    println!("{what}, {} times: median {median} ms, longest {longest} ms", times.len());
}

/// Spreads trials over the phases of ticks and lease renewals.
async fn dither(trial: u64) {
    sleep(Duration::from_millis(trial * 137 % 1000)).await;
}

#[tokio::test]
#[ignore = "a measurement"]
async fn from_killing_a_node_to_the_next_stored_interaction() {
    let mut fleet = Fleet::start("", "abc").await;
    let (ann, mut times) = (fleet.connect("ann", 1).await, Vec::new());
    for trial in 0..10 {
        let owner = fleet.owner("town").await;
        dither(trial).await;
        let killed = Instant::now();
        fleet.server(&owner).kill().await;
        ann.interact("mine", None).await.unwrap();
        times.push(killed.elapsed());
        fleet.server(&owner).restart().await;
    }
    assert_eq!((ann.count("ore"), ann.traffic().lost_connections), (10, 0));
    report("kill -9 to play, with a lease of 3000 ms", times);
}

#[tokio::test]
#[ignore = "a measurement"]
async fn from_touching_a_portal_to_the_first_frame_of_a_new_instance() {
    let (fleet, mut times) = (Fleet::start("", "abc").await, Vec::new());
    for trial in 0..20 {
        let player = fleet.connect(&format!("player {trial}"), trial % 2).await;
        player.steer(Intent::Target(Vec2::new(5.0, 9.0)));
        // The portal begins at 8.5, and the player's radius is 0.4.
        while player.position().z < 8.1 {
            sleep(Duration::from_millis(1)).await;
        }
        let touched = Instant::now();
        player.wait_until(|it| it.zone().name != "town").await.unwrap();
        times.push(touched.elapsed());
        player.leave().await;
    }
    report("portal to new instance, with ticks of 50 ms", times);
}

#[tokio::test]
#[ignore = "a measurement"]
async fn the_pause_of_two_hundred_players_in_a_handover() {
    let town =
        json!({"bounds": {"min": [0, 0], "max": [60, 60]}, "spawn": [30, 30], "portals": []});
    let mut fleet = Fleet::new(dungeons("", &town), Redis::start().await);
    fleet.without_game().launch("ab", 2).await;
    let mut bots =
        zoned(&["bots", "--json", "--count", "200", "--seconds", "300", "--url", &fleet.urls(0)]);
    let bots = bots.stdout(Stdio::piped()).spawn().unwrap();
    eventually(
        async || fleet.zones().await,
        |it| it.get("town").is_some_and(|it| it["players"] == 200),
    )
    .await;
    for trial in 0..10 {
        sleep(Duration::from_secs(2)).await;
        dither(trial).await;
        let owner = fleet.owner("town").await;
        fleet.server(&owner).signal("TERM").await;
        fleet.server(&owner).exit_status().await;
        sleep(Duration::from_secs(1)).await;
        fleet.server(&owner).restart().await;
    }

    run(Command::new("sh").args(["-c", &format!("kill -INT {}", bots.id().unwrap())])).await;
    let output = patiently("the bots", bots.wait_with_output()).await.unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(output.status.success() && report["reconnects"] == 0, "{report}");
    println!(
        "last frame to first frame in 10 handovers of 200 players, in ms: {}",
        report["pause_ms"]
    );
    println!("the longest way that a player was put back: {} units", report["rewind"]);
}
