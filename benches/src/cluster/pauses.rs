//! How long a failover, a handover and entering an instance take at the client.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use tokio::time::{sleep, timeout};
use zoned_client::{Intent, Vec2};

use super::fleet::{Fleet, all_played};
use super::{Options, Result, TICK, TIMEOUT, until, worlds};
use crate::report::Report;
use crate::timings::Timings;

const TRIALS: u64 = 10;

const CROWD: usize = 200;

/// How far a player walks in a tick.
const STEP_LENGTH: f64 = 0.3;

/// Where a player of the default radius first touches the stairs.
const STAIRS_Z: f32 = 34.1;

pub async fn failover(options: &Options) -> Result<Report> {
    let mut fleet = Fleet::start(options, worlds::square()?, 3).await?;
    let (player, mut times) = (fleet.player("ann".into()).await?, Timings::default());
    for trial in 0..TRIALS {
        let host = fleet.host().await?;
        dither(trial).await;
        let killed = Instant::now();
        fleet.nodes[host].process.kill().await?;
        timeout(TIMEOUT, player.interact("mine", None)).await??;
        times.note(killed.elapsed());
        fleet.nodes[host] = fleet.start_node(host).await?;
    }
    let mut report = report(&times);
    report.require(
        player.replica().inventory().get("ore") == Some(&TRIALS),
        "each interaction pays once",
    );
    report.require(player.traffic().lost_connections == 0, "the connection is kept");
    Ok(report)
}

pub async fn new_instance(options: &Options, world: worlds::World) -> Result<Report> {
    let (fleet, mut times) = (Fleet::start(options, world, 3).await?, Timings::default());
    let (mut instances, mut is_playable) = (BTreeSet::new(), true);
    for trial in 0..2 * TRIALS {
        let player = fleet.player(format!("player-{trial}")).await?;
        player.steer(Intent::Target(Vec2::new(30.0, 36.0)));
        let touching = async {
            while player.position().z < STAIRS_Z && player.replica().zone().name == "town" {
                sleep(Duration::from_millis(1)).await;
            }
        };
        timeout(TIMEOUT, touching).await?;
        let (touched, is_in_town) = (Instant::now(), player.replica().zone().name == "town");
        timeout(TIMEOUT, player.wait_until(|it| it.zone().name != "town")).await??;
        // If the instance came before the touch was seen, there is nothing to time.
        if is_in_town {
            times.note(touched.elapsed());
        }
        instances.insert(player.replica().zone().name.clone());
        is_playable &= player.replica().object("mine").is_some();
        timeout(TIMEOUT, player.interact("mine", None)).await??;
        is_playable &= player.replica().inventory().get("ore") == Some(&1);
        player.leave().await;
    }
    if times.count() < TRIALS as usize {
        return Err("most players were out of the town before they had touched its stairs".into());
    }
    let mut running = 0.0;
    for node in &fleet.nodes {
        running += node.metrics().await?.sum("zones", "cave");
    }
    let mut report = report(&times);
    instances.retain(|it| it.starts_with("cave:"));
    report.require(
        instances.len() as u64 == 2 * TRIALS && running == instances.len() as f64,
        "each player gets a cave of their own, which a node runs",
    );
    report.require(is_playable, "its first frame shows its mine, and that pays");
    Ok(report)
}

/// A pause lasts from a player's last frame on one node to the first on the next.
pub async fn handover(options: &Options) -> Result<Report> {
    let mut fleet = Fleet::start(options, worlds::square()?, 2).await?;
    let bots = fleet.bots(CROWD, "--seconds 600")?;
    until("the crowd", async || fleet.town().await.ok().filter(|it| it["players"] == CROWD))
        .await?;
    for trial in 0..TRIALS {
        let host = fleet.host().await?;
        sleep(20 * TICK).await;
        dither(trial).await;
        fleet.nodes[host].process.signal("TERM").await?;
        fleet.nodes[host].process.end().await?;
        sleep(20 * TICK).await;
        fleet.nodes[host] = fleet.start_node(host).await?;
    }
    bots.signal("INT").await?;
    let bots = bots.json().await?;

    let mut report = Report::default();
    for (name, figure) in
        [("ms", "p50"), ("p99_ms", "p99"), ("max_ms", "max"), ("samples", "count")]
    {
        report.note(name, bots["pause_ms"][figure].clone());
    }
    report.note("rewind", bots["rewind"].clone());
    let is_in_place = bots["rewind"].as_f64().is_some_and(|it| it <= STEP_LENGTH);
    report.require(is_in_place, "nobody is put back by more than the crowd can push");
    report.require(all_played(&bots), "nobody is disconnected or loses an item");
    report
        .require(bots["pauses"] == CROWD as u64 * TRIALS, "each handover pauses each player once");
    Ok(report)
}

/// Spreads trials over the phases of ticks and lease renewals.
async fn dither(trial: u64) {
    sleep(Duration::from_millis(trial * 137 % 1000)).await;
}

fn report(times: &Timings) -> Report {
    let mut report = Report::default();
    report.add("ms", times.percentile_ms(50));
    report.add("max_ms", times.percentile_ms(100));
    report.note("samples", times.count());
    report
}
