//! How many interactions a cluster stores in a second, if players ask again as soon as they are
//! answered.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Instant;

use futures_util::future::try_join_all;
use serde_json::Map;
use tokio::time::timeout;
use zoned_client::{Client, Error};

use super::fleet::Fleet;
use super::{MEASURED, Options, Result, TIMEOUT, WARM_UP, worlds};
use crate::report::Report;
use crate::timings::Timings;

const PLAYERS: usize = 200;

/// One request, and what became of it.
struct Use {
    sent: Instant,
    answered: Instant,
    /// The counter's new value, or the reason for the refusal.
    outcome: std::result::Result<i32, String>,
}

/// All use one shared counter.
pub async fn hot_record(options: &Options) -> Result<Report> {
    let mut fleet = Fleet::start(options, worlds::shared_counter()?, 1).await?;
    let (mut report, uses) = measure(&mut fleet, worlds::COUNTER).await?;
    let uses = Vec::from_iter(uses.into_iter().flatten());
    let witness = timeout(TIMEOUT, fleet.player("witness".into())).await??;
    timeout(TIMEOUT, witness.wait_until(|it| it.object(worlds::COUNTER).is_some())).await??;
    let stored = witness.replica().object(worlds::COUNTER).map(|it| it.state.value);

    let values = Vec::from_iter(uses.iter().filter_map(|it| it.outcome.as_ref().ok()));
    report.note("acknowledged", values.len());
    report.note("stored_value", stored);
    report.require(
        stored == Some(values.len().try_into()?),
        "the stored value is the number of uses that were acknowledged",
    );
    report.require(
        BTreeSet::from_iter(&values).len() == values.len(),
        "no two replies have the same value",
    );
    Ok(report)
}

/// Each uses their own record of one mine.
pub async fn own_records(options: &Options) -> Result<Report> {
    let mut fleet = Fleet::start(options, worlds::square()?, 1).await?;
    let (mut report, uses) = measure(&mut fleet, "mine").await?;
    let witnesses = timeout(TIMEOUT, log_in(&fleet)).await??;
    let is_stored = |(witness, uses): (&Client, &Vec<Use>)| {
        let acknowledged = uses.iter().filter(|it| it.outcome.is_ok()).count() as u64;
        witness.replica().inventory().get("ore") == Some(&acknowledged)
    };
    report.require(
        witnesses.iter().zip(&uses).all(is_stored),
        "each player has stored one ore for each use that was acknowledged",
    );
    Ok(report)
}

/// Also returns each player's uses. A node that has been killed saves nothing more, so the one that
/// runs afterwards shows what was committed.
async fn measure(fleet: &mut Fleet, placement: &str) -> Result<(Report, Vec<Vec<Use>>)> {
    let players = log_in(fleet).await?;
    let start = Instant::now() + WARM_UP;
    let window = start..start + MEASURED;
    let uses = try_join_all(players.iter().map(|it| use_until(it, placement, window.end))).await?;
    let report = report(&uses, &window)?;

    fleet.nodes[0].process.kill().await?;
    drop(players);
    fleet.nodes[0] = fleet.start_node(1).await?;
    Ok((report, uses))
}

async fn log_in(fleet: &Fleet) -> Result<Vec<Client>> {
    try_join_all((0..PLAYERS).map(|it| fleet.player(format!("player-{it}")))).await
}

/// Uses an object again as soon as each answer comes.
async fn use_until(player: &Client, placement: &str, end: Instant) -> Result<Vec<Use>> {
    let mut uses = Vec::new();
    let mut is_in_doubt = false;
    // The call after `outcome_unknown` asks what became of that use, so none is left uncounted.
    while Instant::now() < end || (is_in_doubt && end.elapsed() < TIMEOUT) {
        let sent = Instant::now();
        let outcome = match timeout(TIMEOUT, player.interact(placement, None)).await? {
            Ok(reply) => Ok(reply.value),
            Err(Error::Refused(reason)) => Err(reason),
            Err(error) => return Err(error.into()),
        };
        is_in_doubt = outcome.as_ref().is_err_and(|reason| reason == "outcome_unknown");
        uses.push(Use { sent, answered: Instant::now(), outcome });
    }
    Ok(uses)
}

/// The figures of the uses that were answered within `window`.
fn report(uses: &[Vec<Use>], window: &Range<Instant>) -> Result<Report> {
    let mut round_trips = Timings::default();
    let mut refusals = BTreeMap::<&str, u64>::new();
    for it in uses.iter().flatten().filter(|it| window.contains(&it.answered)) {
        match &it.outcome {
            Ok(_) => round_trips.note(it.answered - it.sent),
            Err(reason) => *refusals.entry(reason).or_default() += 1,
        }
    }
    if round_trips.count() == 0 {
        return Err(format!("no use was stored; the refusals were {refusals:?}").into());
    }
    let mut report = Report::default();
    report.add("stored_per_s", round_trips.count() as f64 / MEASURED.as_secs_f64());
    report.add("ms", round_trips.percentile_ms(50));
    report.add("p99_ms", round_trips.percentile_ms(99));
    let refusals = refusals.into_iter().map(|(reason, count)| (reason.into(), count.into()));
    report.note("refusals", Map::from_iter(refusals));
    Ok(report)
}
