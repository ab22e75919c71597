//! What an instance of the smoke world costs its node once its player has left.

use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::time::{sleep, timeout};
use zoned_client::{Intent, Vec2};

use super::fleet::Fleet;
use super::{Options, Result, TIMEOUT, worlds};
use crate::report::Report;

/// Players come in small waves, so that what sessions leave free is used again and not counted.
const WAVE: usize = 50;
const WAVES: usize = 10;

const WATCHED: Duration = Duration::from_secs(10);

pub async fn measure(options: &Options) -> Result<Report> {
    let fleet = Fleet::start(options, worlds::smoke(), 1).await?;
    let (node, mut first_kb) = (&fleet.nodes[0], 0.0);
    for wave in 0..=WAVES {
        try_join_all((0..WAVE).map(|it| visit_crypt(&fleet, format!("{wave}-{it}")))).await?;
        if wave == 0 {
            first_kb = node.process.memory_kb()?;
        }
    }
    fleet.until_players("", 0).await?;
    sleep(Duration::from_secs(1)).await;
    let (before, cpu_before) = (node.metrics().await?, node.process.cpu_time()?);
    sleep(WATCHED).await;
    let (spent, after) = (node.process.cpu_time()? - cpu_before, node.metrics().await?);

    let mut report = Report::default();
    let instances = after.sum("zones", "crypt");
    let ticks = after.since(&before).ticks();
    report.add("instances", instances);
    report.add("kb_per_instance", (node.process.memory_kb()? - first_kb) / (WAVES * WAVE) as f64);
    report.add("ticks", ticks);
    report.add("node_cores", spent.div_duration_f64(WATCHED));
    report.require(
        instances == ((WAVES + 1) * WAVE) as f64,
        "each player has left an instance behind",
    );
    report.require(ticks == 0.0, "no instance ticks");
    Ok(report)
}

async fn visit_crypt(fleet: &Fleet, name: String) -> Result<()> {
    let player = fleet.player(name).await?;
    player.steer(Intent::Target(Vec2::new(5.0, 17.0)));
    timeout(TIMEOUT, player.wait_until(|it| it.zone().name != "town")).await??;
    player.interact("hoard", None).await?;
    player.leave().await;
    Ok(())
}
