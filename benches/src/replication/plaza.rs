//! Movers who all observe, and all see each other.

use std::collections::VecDeque;

use serde_json::json;
use zoned_wire::EntityRef;

use super::plain::Plain;
use super::scenario::Scenario;
use super::trial::{Server, Trial};
use super::zoned::Zoned;
use crate::freshness::{Freshness, MAX_AGE_TICKS, Truth};
use crate::report::Report;
use crate::timings::{Side, Timings, take_turns};

const PLAYERS: usize = 5000;

const CURVE: [usize; 5] = [250, 500, 1000, 2000, PLAYERS];

/// A trial of zoned whose far movers may be up to a second old.
struct Plaza {
    trial: Trial<Zoned>,
    /// The last second's positions and health, oldest first.
    history: VecDeque<(Truth, Vec<u8>)>,
    freshness: Freshness,
    has_old_hp: bool,
}

/// 5,000 movers.
pub fn engine() -> Report {
    let (ours, theirs) = compare(PLAYERS);
    let mut report = Report::new(&ours.trial.timings, Plain::NAME, &theirs.timings);
    require_soundness(&mut report, &ours, &theirs);
    report.add("bytes_per_observer_s", ours.trial.bytes_per_observer_s());
    report.add("peer_bytes_per_observer_s", theirs.bytes_per_observer_s());
    ours.freshness.add_to(&mut report);
    report
}

/// The same with more and more of them, for `plot_plaza.py`.
pub fn curve() -> Report {
    let (mut report, mut freshness, mut points) = (Report::default(), Freshness::default(), vec![]);
    for players in CURVE {
        let (ours, theirs) = compare(players);
        require_soundness(&mut report, &ours, &theirs);
        freshness.merge(&ours.freshness);
        points.push(json!({
            "players": players,
            "ms": ours.trial.timings.percentile_ms(50),
            "peer_ms": theirs.timings.percentile_ms(50),
        }));
    }
    report.note("points", points);
    freshness.add_to(&mut report);
    report
}

fn compare(players: usize) -> (Plaza, Trial<Plain>) {
    let mut ours = Plaza {
        trial: Trial::new(Scenario::plaza(players)),
        history: VecDeque::new(),
        freshness: Freshness::default(),
        has_old_hp: false,
    };
    let mut theirs = Trial::<Plain>::new(Scenario::plaza(players));
    take_turns(&mut ours, &mut theirs);
    (ours, theirs)
}

fn require_soundness(report: &mut Report, ours: &Plaza, theirs: &Trial<Plain>) {
    report.require(!ours.has_old_hp, "no hp is more than a second out of date");
    report.require(theirs.findings.is_sound(), "the baseline's replicas are right");
}

impl Plaza {
    fn remember(&mut self) {
        let Scenario { tick, positions, hp, .. } = &self.trial.scenario;
        let players = (0..).map(EntityRef).zip(positions.iter().copied()).collect();
        if self.history.len() > MAX_AGE_TICKS {
            self.history.pop_front();
        }
        self.history.push_back((Truth { tick: *tick, players }, hp.clone()));
    }

    fn check(&mut self) {
        let truths = Vec::from_iter(self.history.iter().map(|(truth, _)| truth));
        for (observer, replica) in self.trial.server.replicas().iter().enumerate() {
            self.freshness.check(replica, observer, &truths);
        }
        let observer = self.trial.scenario.tick as usize % self.trial.scenario.decoders;
        for seen in self.trial.server.view(observer) {
            self.has_old_hp |= self.history.iter().all(|(_, hp)| hp[seen.mover] != seen.hp);
        }
    }
}

impl Side for Plaza {
    fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            self.trial.step(&mut Timings::default());
            self.remember();
        }
    }

    fn measure(&mut self, ticks: usize) {
        for _ in 0..ticks {
            self.trial.measure_step();
            self.remember();
            self.check();
        }
    }
}
