use std::process::ExitCode;

use serde_json::{Map, Value};

use crate::timings::Timings;

/// The figures of a workload, and the checks of its output that failed.
pub struct Report {
    figures: Map<String, Value>,
    failures: Vec<&'static str>,
}

impl Report {
    /// Starts with the times of a tick, ours and the peer's.
    pub fn new(ours: &Timings, peer: &str, theirs: &Timings) -> Self {
        let mut report = Self { figures: Map::new(), failures: Vec::new() };
        report.figures.insert("peer".into(), peer.into());
        report.add("ms", ours.percentile_ms(50));
        report.add("p99_ms", ours.percentile_ms(99));
        report.add("peer_ms", theirs.percentile_ms(50));
        report.add("peer_p99_ms", theirs.percentile_ms(99));
        report.add("speedup", theirs.percentile_ms(50) / ours.percentile_ms(50));
        report
    }

    /// Adds a figure.
    pub fn add(&mut self, name: &str, value: f64) {
        self.figures.insert(name.into(), ((value * 1e5).round() / 1e5).into());
    }

    /// Fails the run unless `holds`. Times are never checked, because machines are noisy.
    pub fn require(&mut self, holds: bool, claim: &'static str) {
        self.failures.extend((!holds).then_some(claim));
    }

    /// Prints the figures, and the failures on standard error.
    pub fn print(self, as_json: bool) -> ExitCode {
        if as_json {
            println!("{}", Value::Object(self.figures));
        } else {
            self.figures.iter().for_each(|(name, value)| println!("{name:27}{value}"));
        }
        self.failures.iter().for_each(|claim| eprintln!("does not hold: {claim}"));
        if self.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}
