//! Whether memory and Redis's keys level off while players come and go.
//!
//! In each round, 400 players log in, run dungeons in parties of four and log out. Characters are
//! kept for good, so the same 800 take turns. Their instances are released between their rounds.
//! The feed and the histories are full from the start, so that any growth is a leak.

use serde_json::json;

use super::fleet::{Fleet, all_played};
use super::servers::Redis;
use super::{Options, Result, commits, worlds};
use crate::report::Report;

const ROUNDS: usize = 60;
const ROUND_SECONDS: u32 = 20;
const PLAYERS: usize = 400;

/// How much higher the last quarter's peak may be than the second's.
const LEVEL: f64 = 1.1;

pub async fn measure(options: &Options) -> Result<Report> {
    let world = worlds::dungeons("instances.release_after_ms = 2000", true)?;
    let redis = Redis::start(options).await?;
    commits::age(&redis, "bench").await?;
    let fleet = Fleet::on(redis, world, 1).await?;
    let (node, gateway, mut redis) =
        (&fleet.nodes[0], &fleet.gateway, fleet.redis.connect().await?);
    let (mut samples, mut logins, mut has_failed) = (Vec::new(), 0, false);
    for round in 0..ROUNDS {
        let flags = format!(
            "--party-size 4 --stay-ms 4000 --seconds {ROUND_SECONDS} --seed {round} --name-prefix shift{}",
            round % 2
        );
        let bots = fleet.bots(PLAYERS, &flags)?.json().await?;
        logins += bots["joined"].as_u64().unwrap_or(0);
        has_failed |= !all_played(&bots);
        let keys: f64 = redis::cmd("DBSIZE").query_async(&mut redis).await?;
        let [node_kb, gateway_kb, redis_kb] =
            [&node.process, &gateway.process, &fleet.redis.primaries[0]].map(|it| it.memory_kb());
        samples.push([node_kb? / 1e3, gateway_kb? / 1e3, keys, redis_kb? / 1e3]);
    }

    let (mut report, totals) = (Report::default(), node.metrics().await?);
    report.note("logins", logins);
    report.add("instances_released", totals.sum("zone_stops_total", "departed"));
    report.add("commits", totals.sum("commit_duration_seconds_count", "committed"));
    let names = ["node_mb", "gateway_mb", "redis_keys", "redis_mb"];
    let peaks = [0, 1, 2, 3].map(|index| {
        let quarters = samples.chunks(ROUNDS / 4);
        Vec::from_iter(quarters.map(|it| it.iter().map(|it| it[index].round()).fold(0.0, f64::max)))
    });
    for (name, peaks) in names.into_iter().zip(&peaks) {
        report.note(&format!("{name}_by_quarter"), json!(peaks));
    }
    let is_level = |peaks: &Vec<f64>| peaks[3] <= LEVEL * peaks[1];
    report.require(peaks.iter().all(is_level), "all memory and Redis's keys level off");
    report.require(!has_failed, "every bot plays its round");
    Ok(report)
}
