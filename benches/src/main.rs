//! Runs one workload beside its peer or baseline, and prints what it measured.

#[cfg(feature = "rapier")]
mod contact;
mod replication;
mod report;
mod timings;

use std::process::ExitCode;

use clap::{Parser, ValueEnum};

#[derive(Parser)]
#[command(about = "Runs one workload beside its peer or baseline")]
struct Arguments {
    workload: Workload,
    /// Print one JSON object instead of a table
    #[arg(long)]
    json: bool,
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
    #[cfg(feature = "rapier")]
    Tenfold,
    /// crowd around one body of radius 40, beside crowd
    #[cfg(feature = "rapier")]
    Giant,
    /// crowd among 400 pillars, beside crowd
    #[cfg(feature = "rapier")]
    Pillars,
    /// 10,000 bodies on a map 10 km wide, beside crowd
    #[cfg(feature = "rapier")]
    Sparse,
    /// 1,000 bodies appear on one point, beside 1,000 that stand apart
    #[cfg(feature = "rapier")]
    Spawn,
    /// 10,000 movers are replicated to 1,000 observers, beside the plain baseline
    Town,
    /// A tenth of town, beside bevy_replicon
    #[cfg(feature = "replicon")]
    SmallTown,
    /// Ten times town, beside town
    City,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let report = match arguments.workload {
        #[cfg(feature = "rapier")]
        Workload::Crowd => contact::crowd(),
        #[cfg(feature = "rapier")]
        Workload::Crush => contact::crush(),
        #[cfg(feature = "rapier")]
        Workload::Tenfold => contact::tenfold(),
        #[cfg(feature = "rapier")]
        Workload::Giant => contact::giant(),
        #[cfg(feature = "rapier")]
        Workload::Pillars => contact::pillars(),
        #[cfg(feature = "rapier")]
        Workload::Sparse => contact::sparse(),
        #[cfg(feature = "rapier")]
        Workload::Spawn => contact::spawn(),
        Workload::Town => replication::town(),
        #[cfg(feature = "replicon")]
        Workload::SmallTown => replication::small_town(),
        Workload::City => replication::city(),
    };
    report.print(arguments.json)
}
