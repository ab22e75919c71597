use serde_json::{Map, Value};

use crate::timings::Timings;

/// The figures of a workload, and the checks of its output that failed.
#[derive(Default)]
pub struct Report {
    figures: Map<String, Value>,
    failures: Vec<&'static str>,
}

impl Report {
    /// Starts with the times of a tick, ours and the peer's.
    pub fn new(ours: &Timings, peer: &str, theirs: &Timings) -> Self {
        let mut report = Self::beside(peer, ours.percentile_ms(50), theirs.percentile_ms(50));
        report.add("p99_ms", ours.percentile_ms(99));
        report.add("peer_p99_ms", theirs.percentile_ms(99));
        report
    }

    /// Starts with one time of ours and one of the peer's.
    pub fn beside(peer: &str, ms: f64, peer_ms: f64) -> Self {
        let mut report = Self::default();
        report.note("peer", peer);
        report.add("ms", ms);
        report.add("peer_ms", peer_ms);
        report.add("speedup", peer_ms / ms);
        report.add("times_peer", ms / peer_ms);
        report
    }

    /// Adds a figure.
    pub fn add(&mut self, name: &str, value: f64) {
        self.note(name, (value * 1e5).round() / 1e5);
    }

    /// Adds something other than one number.
    pub fn note(&mut self, name: &str, value: impl Into<Value>) {
        self.figures.insert(name.into(), value.into());
    }

    /// Adds a peer's run of the same workload, and the ratio of our figure `name` to its own. The
    /// peer's failures count too, since it would then have done less.
    pub fn compare(&mut self, name: &str, peer: Self) {
        let figure = |report: &Self| report.figures[name].as_f64().unwrap_or(f64::NAN);
        self.add(&format!("{name}_times_peer"), figure(self) / figure(&peer));
        self.note("peer_run", peer.figures);
        self.failures.extend(peer.failures);
    }

    /// Fails the run unless `holds`. Times are never checked, because machines are noisy.
    pub fn require(&mut self, holds: bool, claim: &'static str) {
        if !holds {
            self.failures.push(claim);
        }
    }

    /// Prints the figures, and the failures on standard error. Says whether there were none.
    pub fn print(mut self, workload: &str, as_json: bool) -> bool {
        self.figures.shift_insert(0, "workload".into(), workload.into());
        if as_json {
            println!("{}", Value::Object(self.figures));
        } else {
            self.figures.iter().for_each(|(name, value)| println!("{name:32}{value}"));
            println!();
        }
        self.failures.iter().for_each(|claim| eprintln!("{workload}: does not hold: {claim}"));
        self.failures.is_empty()
    }
}
