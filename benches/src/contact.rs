//! The contact workloads.

mod engine;
mod overlaps;
#[cfg(feature = "rapier")]
mod rapier;
mod scenario;
mod trial;

use engine::{Engine, Zoned};
#[cfg(feature = "rapier")]
use rapier::Rapier;
use scenario::Scenario;
use trial::Trial;

use crate::report::Report;
use crate::timings::{MEASURED_TICKS, Side, take_turns};

const CROWD: usize = 10_000;

/// Bodies walk between waypoints.
#[cfg(feature = "rapier")]
pub fn crowd() -> Report {
    let (mut report, ours, _) = compare::<Rapier>(Scenario::crowd(CROWD), Scenario::crowd(CROWD));
    report.require(ours.overlaps.mean() <= 0.035, "the mean overlap is at most 0.035");
    report.require(ours.overlaps.max <= 0.35, "no overlap is above 0.35");
    report
}

/// Bodies press toward one point, and then walk home.
#[cfg(feature = "rapier")]
pub fn crush() -> Report {
    let (mut report, mut ours, theirs) =
        compare::<Rapier>(Scenario::crush(2000), Scenario::crush(2000));
    report.add("jitter", ours.mean_speed());
    report.add("peer_jitter", theirs.mean_speed());
    report.require(ours.overlaps.mean() <= 0.05, "the mean overlap is at most 0.05");
    report.require(ours.mean_speed() <= 0.1, "jitter is at most 0.1");

    ours.scenario.send_home();
    ours.run(2 * crate::timings::WARM_UP_TICKS);
    let share = ours.scenario.arrived_share();
    report.add("dispersed_share", share);
    report.require(share >= 0.99, "the pile disperses");
    report
}

/// Ten times the crowd.
pub fn tenfold() -> Report {
    compare::<Zoned>(Scenario::crowd(10 * CROWD), Scenario::crowd(CROWD)).0
}

/// The crowd around one huge body.
pub fn giant() -> Report {
    compare::<Zoned>(Scenario::crowd(CROWD).with_giant(40.0), Scenario::crowd(CROWD)).0
}

/// The crowd among obstacles.
pub fn pillars() -> Report {
    compare::<Zoned>(Scenario::crowd(CROWD).with_pillars(), Scenario::crowd(CROWD)).0
}

/// The crowd spread thin.
pub fn sparse() -> Report {
    compare::<Zoned>(Scenario::spread(CROWD, 10_000.0), Scenario::crowd(CROWD)).0
}

/// Bodies appear on one point. There is no warm-up, as the first ticks are the hard ones.
pub fn spawn() -> Report {
    let mut ours = Trial::<Zoned>::new(Scenario::heap(1000));
    let mut apart = Scenario::crush(1000);
    apart.send_home();
    let mut theirs = Trial::<Zoned>::new(apart);
    ours.measure(MEASURED_TICKS);
    theirs.measure(MEASURED_TICKS);

    let mut report = Report::new(&ours.timings, Zoned::NAME, &theirs.timings);
    report.add("max_ms", ours.timings.percentile_ms(100));
    report.add("over_budget_ticks", ours.engine.over_budget_ticks as f64);
    ours.overlaps = Default::default();
    ours.measure(1);
    report.add("overlap_max", ours.overlaps.max);
    report.require(ours.overlaps.max <= 0.05, "the bodies have parted");
    report
}

fn compare<Peer: Engine>(ours: Scenario, theirs: Scenario) -> (Report, Trial<Zoned>, Trial<Peer>) {
    let (mut ours, mut theirs) = (Trial::<Zoned>::new(ours), Trial::<Peer>::new(theirs));
    take_turns(&mut ours, &mut theirs);

    let mut report = Report::new(&ours.timings, Peer::NAME, &theirs.timings);
    report.add("overlap_mean", ours.overlaps.mean());
    report.add("overlap_max", ours.overlaps.max);
    report.add("peer_overlap_mean", theirs.overlaps.mean());
    report.add("peer_overlap_max", theirs.overlaps.max);
    report.add("most_checks", ours.engine.most_checks as f64);
    report.require(ours.engine.over_budget_ticks == 0, "the check budget does not trip");
    (report, ours, theirs)
}
