//! Whether one node and one gateway hold a square on which everyone sees everyone.

mod audit;
pub mod game;
mod player;

use std::sync::Arc;
use std::time::Duration;

use cpu_time::ProcessTime;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::task::JoinSet;
use tokio::time::sleep;

use self::audit::Audit;
use self::player::Player;
use super::fleet::{Fleet, all_played};
use super::process::Process;
use super::{MEASURED, Options, Result, TICK, WARM_UP, worlds};
use crate::report::Report;
use crate::timings::MEASURED_TICKS;

const PLAYERS: usize = 2000;

/// So many of the players decode their frames and check them.
const DECODERS: usize = 50;

const BOTS: usize = 1000;

/// So many players log in at once.
const JOINING: usize = 32;

/// Each player makes a stored interaction this often, as a bot does by default.
const INTERACTION_INTERVAL: Duration = Duration::from_secs(5);

const MAX_BYTES_PER_S: f64 = 40_000.0;

/// 2,000 players in this process, most of whom only count bytes.
pub async fn with_listeners(options: &Options) -> Result<Report> {
    let fleet = Fleet::start(options, worlds::plaza()?, 1).await?;
    let (audit, mut playing) = (Arc::new(Audit::new(PLAYERS)), JoinSet::new());
    let mut joining = stream::iter(0..PLAYERS)
        .map(|index| Player::connect(&fleet.players, index, index < DECODERS, audit.clone()))
        .buffer_unordered(JOINING);
    while let Some(player) = joining.try_next().await? {
        playing.spawn(player.play());
    }
    fleet.until_players("town", PLAYERS).await?;
    sleep(WARM_UP).await;

    audit.start();
    let own_time = || Ok(ProcessTime::now().as_duration());
    let mut report = measure(&fleet, PLAYERS, own_time).await?;
    let findings = audit.finish();
    if let Some(ended) = playing.try_join_next() {
        ended??;
    }
    let per_second = |bytes: u64| bytes as f64 / MEASURED.as_secs_f64();
    let most = per_second(findings.bytes.iter().copied().max().unwrap_or(0));
    report.add("bytes_per_observer_s", per_second(findings.bytes.iter().sum()) / PLAYERS as f64);
    report.add("bytes_per_observer_s_max", most);
    findings.freshness.add_to(&mut report);
    report.require(most <= MAX_BYTES_PER_S, "no player gets over 40 KB a second");
    let is_checked = findings.freshness.views as f64 >= 0.95 * (DECODERS * MEASURED_TICKS) as f64;
    report.require(is_checked, "each decoder checks a frame for nearly every tick");
    Ok(report)
}

/// 1,000 of `zoned bots`, which all decode.
pub async fn with_bots(options: &Options) -> Result<Report> {
    let fleet = Fleet::start(options, worlds::plaza()?, 1).await?;
    let bots = fleet.bots(BOTS, "--trips 0 --seconds 600")?;
    fleet.until_players("town", BOTS).await?;
    sleep(WARM_UP).await;

    let before = fleet.gateway.metrics().await?;
    let mut report = measure(&fleet, BOTS, || bots.cpu_time()).await?;
    let sent = fleet.gateway.metrics().await?.since(&before).sum("client_bytes_total", "out");
    let bytes_per_s = sent / BOTS as f64 / MEASURED.as_secs_f64();
    bots.signal("INT").await?;
    report.add("bytes_per_observer_s", bytes_per_s);
    report.require(all_played(&bots.json().await?), "every bot plays to the end");
    // Each of the others turns every few seconds, which takes a segment of 13 bytes.
    report.require(bytes_per_s >= 3.0 * BOTS as f64, "the bots see each other move");
    Ok(report)
}

/// Watches the measured ticks. `clients` gives the CPU time of the players' process so far.
async fn measure(
    fleet: &Fleet,
    players: usize,
    clients: impl Fn() -> Result<Duration>,
) -> Result<Report> {
    let node = &fleet.nodes[0];
    let cpu_times = || -> Result<_> {
        let [node, gateway] = [&node.process, &fleet.gateway.process].map(Process::cpu_time);
        Ok([node?, gateway?, fleet.redis.cpu_time()?, clients()?])
    };
    let (first, cpu_before) = (node.metrics().await?, cpu_times()?);
    sleep(MEASURED).await;
    let (last, cpu_after) = (node.metrics().await?, cpu_times()?);
    let is_full = [&first, &last].iter().all(|it| it.sum("players", "town") == players as f64);
    let seen = last.since(&first);

    let mut report =
        Report::beside("the length of a tick", seen.tick_ms(0.5), TICK.as_secs_f64() * 1e3);
    let replication_s = seen.sum("tick_phase_duration_seconds_sum", "replication");
    let commits = seen.sum("commit_duration_seconds_count", "committed");
    for (name, figure) in [
        ("mean_ms", seen.mean_tick_ms()),
        ("replication_mean_ms", 1e3 * replication_s / seen.ticks()),
        ("late_tick_share", seen.late_tick_share()),
        ("degraded_tick_share", seen.degraded_tick_share()),
        ("skipped_frame_share", seen.skipped_frame_share()),
        ("commits_per_s", commits / MEASURED.as_secs_f64()),
        ("node_mb", node.process.memory_kb()? / 1e3),
        ("gateway_mb", fleet.gateway.process.memory_kb()? / 1e3),
    ] {
        report.add(name, figure);
    }
    for (index, name) in ["node", "gateway", "redis", "bots"].into_iter().enumerate() {
        let spent = cpu_after[index] - cpu_before[index];
        report.add(&format!("{name}_cores"), spent.div_duration_f64(MEASURED));
    }
    let due = players as f64 * MEASURED.div_duration_f64(INTERACTION_INTERVAL);
    report.require(is_full, "every player is on the square throughout the measured ticks");
    report.require(commits >= 0.95 * due, "the players' interactions are stored at their rate");
    Ok(report)
}
