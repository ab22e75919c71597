//! Runs one workload beside its peer or baseline, and prints what it measured.

mod contact;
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
    Crowd,
    /// 2,000 bodies press toward one point, beside rapier2d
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
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let report = match arguments.workload {
        Workload::Crowd => contact::crowd(),
        Workload::Crush => contact::crush(),
        Workload::Tenfold => contact::tenfold(),
        Workload::Giant => contact::giant(),
        Workload::Pillars => contact::pillars(),
        Workload::Sparse => contact::sparse(),
        Workload::Spawn => contact::spawn(),
    };
    report.print(arguments.json)
}
