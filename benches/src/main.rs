//! Runs one workload beside its peer or baseline, and prints what it measured.

mod cluster;
#[cfg_attr(not(feature = "rapier"), allow(dead_code, reason = "only workloads beside it use some"))]
mod contact;
mod freshness;
mod level;
mod replication;
mod report;
mod timings;

use std::process::ExitCode;

use clap::{Parser, ValueEnum};

use crate::cluster::{
    bare, capacity, commits, economy, flat_out, frames, overload, pauses, plaza, sleepers, soak,
    worlds,
};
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
    /// crowd at the default speed of 6 units a second, beside rapier2d
    #[cfg(feature = "rapier")]
    CrowdFast,
    /// crowd with boxes that turn with their heading, beside rapier2d
    #[cfg(feature = "rapier")]
    CrowdBoxes,
    /// crowd among 2,500 walls, beside rapier2d
    #[cfg(feature = "rapier")]
    CrowdStreets,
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
    /// 5,000 movers who all see each other, beside the plain baseline
    PlazaEngine,
    /// The same with 250 to 5,000 of them
    PlazaCurve,
    /// A cluster runs 2,000 WebSocket players who all see each other
    Plaza,
    /// The same with 1,000 of `zoned bots`, which decode every frame
    PlazaBots,
    /// A cluster runs town with contact on, and 2,000 WebSocket players in it
    BigZone,
    /// A cluster runs 500 instances of four WebSocket players
    ManyInstances,
    /// The same on a Redis Cluster of three primaries
    ManyInstancesCluster,
    /// A gateway's CPU time for a frame over WebSocket, beside bare TCP
    WebsocketFrames,
    /// The same over gRPC, beside bare tonic
    GrpcFrames,
    /// Commits to Redis, beside a bare compare-and-set script
    Commits,
    /// Redis's CPU time for a commit on a cluster, beside that on one primary
    CommitsCluster,
    /// 200 players use one shared counter as fast as they are answered
    HotRecord,
    /// 200 players each use their own counter as fast as they are answered
    OwnRecords,
    /// A trade beside a chest, and a bag of 1,000 items beside one of ten
    Economy,
    /// The memory and ticks of instances that their players have left
    Sleepers,
    /// The time from killing a node to the next stored interaction
    Failover,
    /// The pause of 200 players whose zone is handed over
    Handover,
    /// The time from a portal to a new instance
    NewInstance,
    /// The same when its template is the 3D level of --level
    LevelInstance,
    /// 500 reporting players and 2,000 pawns in that level, beside a flat map
    Level,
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
        let needs_level = |it: &Workload| matches!(it, Workload::Level | Workload::LevelInstance);
        workloads.retain(|it| !needs_level(it) || cluster.level().is_ok());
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
            Self::CrowdFast => contact::crowd_fast(),
            #[cfg(feature = "rapier")]
            Self::CrowdBoxes => contact::crowd_boxes(),
            #[cfg(feature = "rapier")]
            Self::CrowdStreets => contact::crowd_streets(),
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
            Self::PlazaEngine => replication::plaza::engine(),
            Self::PlazaCurve => replication::plaza::curve(),
            Self::Plaza => cluster::run(plaza::with_listeners(options))?,
            Self::PlazaBots => cluster::run(plaza::with_bots(options))?,
            Self::BigZone => cluster::run(capacity::big_zone(options))?,
            Self::ManyInstances => cluster::run(capacity::many_instances(options))?,
            Self::ManyInstancesCluster => {
                cluster::run(capacity::many_instances_on_cluster(options))?
            }
            Self::WebsocketFrames => cluster::run(frames::compare(options, frames::WEBSOCKET))?,
            Self::GrpcFrames => cluster::run(frames::compare(options, frames::GRPC))?,
            Self::Commits => cluster::run(commits::compare(options))?,
            Self::CommitsCluster => cluster::run(commits::compare_cluster(options))?,
            Self::HotRecord => cluster::run(flat_out::hot_record(options))?,
            Self::OwnRecords => cluster::run(flat_out::own_records(options))?,
            Self::Economy => cluster::run(economy::measure(options))?,
            Self::Sleepers => cluster::run(sleepers::measure(options))?,
            Self::Failover => cluster::run(pauses::failover(options))?,
            Self::Handover => cluster::run(pauses::handover(options))?,
            Self::NewInstance => {
                cluster::run(pauses::new_instance(options, worlds::dungeons("", false)?))?
            }
            Self::LevelInstance => {
                cluster::run(pauses::new_instance(options, worlds::dungeons_in(options.level()?)?))?
            }
            Self::Level => level::crowd(options.level()?)?,
            Self::Overload => cluster::run(overload::measure(options))?,
            Self::Soak => cluster::run(soak::measure(options))?,
        })
    }
}
