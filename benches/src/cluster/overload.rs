//! Adds players to big-zone until it no longer holds them, and then doubles them.

use std::time::Duration;

use futures_util::future::try_join_all;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::fleet::Fleet;
use super::metrics::Metrics;
use super::process::Process;
use super::{Options, Result, worlds};
use crate::report::Report;

/// Players come in groups, each from its own process, of the first size that the machine holds.
const GROUP_SIZES: [usize; 3] = [1000, 500, 250];

/// In the largest size, half of what a gateway takes by default.
const MAX_GROUPS: usize = 5;

const STEP: Duration = Duration::from_secs(10);

const OVERLOADED_STEPS: usize = 9;

/// A zone holds its players while fewer ticks than this are late or degraded, and fewer frames
/// skipped.
const TOLERATED_SHARE: f64 = 0.01;

pub async fn measure(options: &Options) -> Result<Report> {
    for size in GROUP_SIZES {
        if let Some(report) = in_groups_of(size, options).await? {
            return Ok(report);
        }
    }
    Err(format!("this machine holds none of {GROUP_SIZES:?} players").into())
}

/// Returns `None` if the zone does not hold even one group.
async fn in_groups_of(size: usize, options: &Options) -> Result<Option<Report>> {
    let mut fleet = Fleet::start(options, worlds::big_zone()?, 1).await?;
    let (mut groups, mut held) = (Vec::new(), 0);
    while held == groups.len() && held < MAX_GROUPS {
        groups.push(group(&fleet, size, groups.len())?);
        sleep(STEP).await;
        held += usize::from(holds(&watch(&fleet, STEP).await?));
    }
    if held == 0 {
        return Ok(None);
    }
    if held == MAX_GROUPS {
        return Err(format!("this machine's limit is over {} players", held * size).into());
    }
    // The limit is short of the next group, so this is over twice as many.
    let offered = 2 * (held + 1);
    while groups.len() < offered {
        groups.push(group(&fleet, size, groups.len())?);
    }

    let (node, gateway) = (&fleet.nodes[0], &fleet.gateway);
    let (before, mut memory_mb) = (node.metrics().await?, Vec::new());
    for _ in 0..OVERLOADED_STEPS {
        sleep(STEP).await;
        memory_mb.push(((node.process.memory_kb()? + gateway.process.memory_kb()?) / 1e3).round());
    }
    let last = node.metrics().await?;
    let (players, overloaded) = (last.sum("players", ""), last.since(&before));
    let mut told = stop(groups.split_off(1)).await?;
    // A zone takes back its stages of degradation one at a time.
    sleep(2 * STEP).await;
    let recovered = watch(&fleet, STEP).await?;
    told.extend(stop(groups).await?);

    let mut report = Report::default();
    report.note("players_held", held * size);
    report.note("players_offered", offered * size);
    report.add("players_in", players);
    report.add("mean_ms", overloaded.mean_tick_ms());
    report.add("late_tick_share", overloaded.late_tick_share());
    report.add("degraded_tick_share", overloaded.degraded_tick_share());
    report.add("skipped_frame_share", overloaded.skipped_frame_share());
    report.add("recovered_late_tick_share", recovered.late_tick_share());
    for figure in ["errors", "refusals", "reconnects"] {
        let by_group = told.iter().map(|it| it[figure].clone());
        report.note(&format!("bots_{figure}"), Vec::from_iter(by_group));
    }
    report.note("memory_mb", json!(memory_mb));
    let (failed_renewals, failovers) = (
        node.metrics().await?.sum("lease_renewals_total", "failed"),
        gateway.metrics().await?.sum("failovers_total", ""),
    );
    report.add("failed_renewals", failed_renewals);
    report.require(!holds(&overloaded), "the load is more than the zone holds");
    report.require(holds(&recovered), "the zone recovers when the load has gone");
    report.require(failed_renewals == 0.0, "the node renews its lease throughout");
    report.require(told.iter().all(|it| it["lost_items"] == 0), "no player loses an item");
    report.require(failovers == 0.0, "no session loses its node");
    report.require(fleet.town().await?["epoch"] == 1, "the zone never restarts");
    let is_bounded = memory_mb[OVERLOADED_STEPS - 1] <= 1.25 * memory_mb[OVERLOADED_STEPS / 2];
    report.require(is_bounded, "memory grows by at most a quarter in the second half");
    let is_running = fleet.nodes[0].process.is_running() && fleet.gateway.process.is_running();
    report.require(is_running, "no server crashes");
    Ok(Some(report))
}

fn group(fleet: &Fleet, size: usize, index: usize) -> Result<Process> {
    fleet.bots(size, &format!("--trips 0 --seconds 600 --name-prefix group{index} --seed {index}"))
}

/// Returns each group's report.
async fn stop(groups: Vec<Process>) -> Result<Vec<Value>> {
    try_join_all(groups.iter().map(|it| it.signal("INT"))).await?;
    try_join_all(groups.into_iter().map(Process::json)).await
}

async fn watch(fleet: &Fleet, length: Duration) -> Result<Metrics> {
    let before = fleet.nodes[0].metrics().await?;
    sleep(length).await;
    Ok(fleet.nodes[0].metrics().await?.since(&before))
}

fn holds(seen: &Metrics) -> bool {
    let shares = [seen.late_tick_share(), seen.degraded_tick_share(), seen.skipped_frame_share()];
    shares.iter().all(|share| *share < TOLERATED_SHARE)
}
