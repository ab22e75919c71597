//! Runs one workload beside its peer or baseline, and prints what it measured.

mod cluster;
#[cfg_attr(not(feature = "rapier"), allow(dead_code, reason = "crush has its own helpers"))]
mod contact;
mod replication;
mod report;
mod timings;

use std::process::ExitCode;

use clap::{Parser, ValueEnum};

use crate::cluster::{bare, capacity, commits, frames, overload, pauses, sleepers, soak};
use crate::report::Report;

#[derive(Parser)]
#[command(about = "Runs workloads beside their peers or baselines")]
struct Arguments {
    /// Without any, all of them
    workloads: Vec<Workload>,
    /// Print one JSON object for each workload instead of a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    cluster: cluster::Options,
}

#[derive(Clone, Copy, ValueEnum)]
enum Workload {
    /// 10,000 bodies walk between waypoints, beside rapier2d
    #[cfg(feature = "rapier")]
    Crowd,
    /// 2,000 bodies press toward one point, beside rapier2d
    #[cfg(feature = "rapier")]
    Crush,
    /// 100,000 bodies at the density of crowd, beside crowd
    Tenfold,
    /// crowd around one body of radius 40, beside crowd
    Giant,
    /// crowd among 400 pillars, beside crowd
    Pillars,
    /// 10,000 bodies on a map 10 km wide, beside crowd
    Sparse,
    /// 1,000 bodies appear on one point, beside 1,000 that stand apart
    Spawn,
    /// 10,000 movers are replicated to 1,000 observers, beside the plain baseline
    Town,
    /// A tenth of town, beside bevy_replicon
    #[cfg(feature = "replicon")]
    SmallTown,
    /// Ten times town, beside town
    City,
    /// A cluster runs town with contact on, and 2,000 WebSocket players in it
    BigZone,
    /// A cluster runs 500 instances of four WebSocket players
    ManyInstances,
    /// A gateway's CPU time for a frame over WebSocket, beside bare TCP
    WebsocketFrames,
    /// The same over gRPC, beside bare tonic
    GrpcFrames,
    /// Commits to Redis, beside a bare compare-and-set script
    Commits,
    /// The memory and ticks of instances that their players have left
    Sleepers,
    /// The time from killing a node to the next stored interaction
    Failover,
    /// The pause of 200 players whose zone is handed over
    Handover,
    /// The time from a portal to a new instance
    NewInstance,
    /// big-zone with more and more players, and then twice as many as it holds
    Overload,
    /// 20 minutes of joins, leaves and instances
    Soak,
}

fn main() -> ExitCode {
    if let Ok(role) = std::env::var(cluster::ROLE) {
        return bare::serve_as(&role).unwrap_or_else(|| cluster::game::run(&role));
    }
    let Arguments { mut workloads, json, cluster } = Arguments::parse();
    if workloads.is_empty() {
        workloads.extend(Workload::value_variants());
    }
    let mut status = ExitCode::SUCCESS;
    for workload in workloads {
        let name = workload.to_possible_value().expect("none is hidden").get_name().to_owned();
        let report = workload.run(&cluster).inspect_err(|error| eprintln!("{name}: {error}"));
        if !report.is_ok_and(|it| it.print(&name, json)) {
            status = ExitCode::FAILURE;
        }
    }
    status
}

impl Workload {
    fn run(self, options: &cluster::Options) -> cluster::Result<Report> {
        Ok(match self {
            #[cfg(feature = "rapier")]
            Self::Crowd => contact::crowd(),
            #[cfg(feature = "rapier")]
            Self::Crush => contact::crush(),
            Self::Tenfold => contact::tenfold(),
            Self::Giant => contact::giant(),
            Self::Pillars => contact::pillars(),
            Self::Sparse => contact::sparse(),
            Self::Spawn => contact::spawn(),
            Self::Town => replication::town(),
            #[cfg(feature = "replicon")]
            Self::SmallTown => replication::small_town(),
            Self::City => replication::city(),
            Self::BigZone => cluster::run(capacity::big_zone(options))?,
            Self::ManyInstances => cluster::run(capacity::many_instances(options))?,
            Self::WebsocketFrames => cluster::run(frames::compare(options, frames::WEBSOCKET))?,
            Self::GrpcFrames => cluster::run(frames::compare(options, frames::GRPC))?,
            Self::Commits => cluster::run(commits::compare(options))?,
            Self::Sleepers => cluster::run(sleepers::measure(options))?,
            Self::Failover => cluster::run(pauses::failover(options))?,
            Self::Handover => cluster::run(pauses::handover(options))?,
            Self::NewInstance => cluster::run(pauses::new_instance(options))?,
            Self::Overload => cluster::run(overload::measure(options))?,
            Self::Soak => cluster::run(soak::measure(options))?,
        })
    }
}
