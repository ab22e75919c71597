//! Whether one node and one gateway hold 2,000 players, in one zone or in many.

use std::path::Path;
use std::time::Duration;

use tokio::time::sleep;

use super::fleet::{Fleet, all_played};
use super::process::Process;
use super::servers::Redis;
use super::{MEASURED, Options, Result, TICK, WARM_UP, worlds};
use crate::report::Report;

const PLAYERS: usize = 2000;

const PHASES: [&str; 7] =
    ["inputs", "requests", "game", "movement", "triggers", "replication", "output"];

/// How long the bots have to log in and find their zones, ahead of the warm-up.
const ARRIVAL: Duration = Duration::from_secs(15);

/// What town's movers alone cost an observer.
const TOWN_BYTES_PER_S: f64 = 450.0;

/// A bot's default.
const INTERACTION_INTERVAL: Duration = Duration::from_secs(5);

/// How long the bots go on after the measured ticks, so that none leaves during them.
const MARGIN: Duration = Duration::from_secs(2);

pub async fn big_zone(options: &Options) -> Result<Report> {
    let fleet = Fleet::start(options, worlds::big_zone()?, 1).await?;
    let (mut report, bytes_per_s) = measure(&fleet, "--trips 0", "town", 1).await?;
    report.require(bytes_per_s >= TOWN_BYTES_PER_S, "the players see the NPCs move");
    Ok(report)
}

pub async fn many_instances(options: &Options) -> Result<Report> {
    let mut report = in_instances(Redis::start(options).await?, None).await?;
    if let Some(peer) = &options.peer {
        let theirs = in_instances(Redis::start(options).await?, Some(peer)).await?;
        report.compare("server_cores", theirs);
    }
    Ok(report)
}

pub async fn many_instances_on_cluster(options: &Options) -> Result<Report> {
    in_instances(Redis::start_cluster(options).await?, None).await
}

async fn in_instances(redis: Redis, program: Option<&Path>) -> Result<Report> {
    let mut world = worlds::dungeons("", false)?;
    world.program = program.map(Path::to_owned);
    let fleet = Fleet::on(redis, world, 1).await?;
    Ok(measure(&fleet, "--party-size 4 --stay-ms 0 --trips 1", "cave", PLAYERS / 4).await?.0)
}

/// Also returns the bytes that a player gets in a second.
async fn measure(
    fleet: &Fleet,
    flags: &str,
    template: &str,
    zones: usize,
) -> Result<(Report, f64)> {
    let [warm_up, seconds] =
        [Duration::ZERO, MEASURED + MARGIN].map(|it| (ARRIVAL + WARM_UP + it).as_secs());
    let flags = format!("{flags} --warm-up-seconds {warm_up} --seconds {seconds}");
    let (node, gateway) = (&fleet.nodes[0], &fleet.gateway);
    let bots = fleet.bots(PLAYERS, &flags)?;
    let is_playing =
        async || gateway.metrics().await.ok().filter(|it| it.sum("sessions", "") > 0.0);
    super::until("the first bot", is_playing).await?;
    sleep(ARRIVAL + WARM_UP).await;

    let processes =
        || [&node.process, &gateway.process, &bots].into_iter().chain(&fleet.redis.primaries);
    let cpu_times = || processes().map(Process::cpu_time).collect::<Result<Vec<_>>>();
    let (first, cpu_before) = (node.metrics().await?, cpu_times()?);
    sleep(MEASURED).await;
    let (last, cpu_after) = (node.metrics().await?, cpu_times()?);
    let is_full = [&first, &last].iter().all(|it| {
        [it.sum("players", template), it.sum("zones", template)] == [PLAYERS as f64, zones as f64]
    });
    let memory_kb = [node.process.memory_kb()?, gateway.process.memory_kb()?];
    let (seen, bots) = (last.since(&first), bots.json().await?);

    let mut report =
        Report::beside("the length of a tick", seen.tick_ms(0.5), TICK.as_secs_f64() * 1e3);
    report.add("p99_ms", seen.tick_ms(0.99));
    report.add("mean_ms", seen.mean_tick_ms());
    report.add("late_tick_share", seen.late_tick_share());
    report.add("skipped_frame_share", seen.skipped_frame_share());
    report.add("frames_per_s", seen.sum("frames_total", "sent") / MEASURED.as_secs_f64());
    let commits = seen.sum("commit_duration_seconds_count", "committed");
    report.add("commits_per_s", commits / MEASURED.as_secs_f64());
    report.note("bytes_per_observer_s", bots["bytes_per_bot_s"].clone());
    report.note("interaction_ms", bots["interaction_ms"].clone());
    report.note("frame_gap_ms", bots["frame_gap_ms"].clone());
    for phase in PHASES {
        let seconds = seen.sum("tick_phase_duration_seconds_sum", &format!("\"{phase}\""));
        report.add(&format!("{phase}_mean_ms"), 1e3 * seconds / seen.ticks());
    }
    let spent = cpu_after.iter().zip(&cpu_before).map(|(after, before)| *after - *before);
    let cores = Vec::from_iter(spent.map(|it| it.div_duration_f64(MEASURED)));
    let (others, primaries) = cores.split_at(3);
    for (name, cores) in ["node", "gateway", "bots"].into_iter().zip(others) {
        report.add(&format!("{name}_cores"), *cores);
    }
    let redis_cores: f64 = primaries.iter().sum();
    report.add("redis_cores", redis_cores);
    report.add("server_cores", others[0] + others[1] + redis_cores);
    report
        .add("busiest_primary_share", primaries.iter().copied().fold(0.0, f64::max) / redis_cores);
    report.add("node_mb", memory_kb[0] / 1e3);
    report.add("gateway_mb", memory_kb[1] / 1e3);
    report.require(is_full, "every player is in place throughout the measured ticks");
    report.require(all_played(&bots), "every bot plays to the end");
    let due = PLAYERS as f64 * MEASURED.div_duration_f64(INTERACTION_INTERVAL);
    report.require(commits >= 0.95 * due, "the bots' interactions are stored at their rate");
    Ok((report, bots["bytes_per_bot_s"].as_f64().unwrap_or(0.0)))
}
