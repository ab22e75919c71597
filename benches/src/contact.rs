//! The contact workloads.

mod audit;
mod crowds;
mod engine;
mod outline;
#[cfg(feature = "rapier")]
mod rapier;
mod scenario;
mod trial;

use audit::Audit;
use crowds::Crowd;
use engine::{Engine, Zoned};
#[cfg(feature = "rapier")]
use rapier::Rapier;
use scenario::Scenario;
use trial::Trial;

use crate::report::Report;
use crate::timings::{MEASURED_TICKS, Side, take_turns};

/// Bodies walk between waypoints.
#[cfg(feature = "rapier")]
pub fn crowd() -> Report {
    beside_rapier(&crowds::PLAIN)
}

/// The crowd at the default speed of a player.
#[cfg(feature = "rapier")]
pub fn crowd_fast() -> Report {
    beside_rapier(&crowds::FAST)
}

/// A crowd of boxes.
#[cfg(feature = "rapier")]
pub fn crowd_boxes() -> Report {
    beside_rapier(&crowds::BOXES)
}

/// The crowd among many walls.
#[cfg(feature = "rapier")]
pub fn crowd_streets() -> Report {
    beside_rapier(&crowds::STREETS)
}

/// Bodies press toward one point, and then walk home.
#[cfg(feature = "rapier")]
pub fn crush() -> Report {
    let (mut report, mut ours, theirs) =
        compare::<Rapier>(Scenario::crush(2000), Scenario::crush(2000));
    report.add("jitter", ours.audit.mean_speed());
    report.add("peer_jitter", theirs.audit.mean_speed());
    report.require(ours.audit.overlap_mean() <= 0.05, "the mean overlap is at most 0.05");
    report.require(ours.audit.mean_speed() <= 0.1, "jitter is at most 0.1");

    ours.scenario.send_home();
    ours.run(2 * crate::timings::WARM_UP_TICKS);
    let share = ours.scenario.arrived_share();
    report.add("dispersed_share", share);
    report.require(share >= 0.99, "the pile disperses");
    report
}

/// Ten times the crowd.
pub fn tenfold() -> Report {
    beside_plain(&crowds::TENFOLD)
}

/// The crowd around one huge body.
pub fn giant() -> Report {
    beside_plain(&crowds::GIANT)
}

/// The crowd among obstacles.
pub fn pillars() -> Report {
    beside_plain(&crowds::PILLARS)
}

/// The crowd spread thin.
pub fn sparse() -> Report {
    beside_plain(&crowds::SPARSE)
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
    ours.audit = Audit::default();
    ours.measure(1);
    report.add("overlap_max", ours.audit.overlap_max);
    report.require(ours.audit.overlap_max <= 0.05, "the bodies have parted");
    report
}

#[cfg(feature = "rapier")]
fn beside_rapier(crowd: &Crowd) -> Report {
    let (mut report, ours, theirs) = compare::<Rapier>((crowd.scenario)(), (crowd.scenario)());
    let (ours, theirs) = (ours.audit, theirs.audit);
    check(&mut report, crowd, &ours);
    report.add("peer_progress", theirs.progress());
    report.add("peer_wall_overlap_max", theirs.wall_overlap_max);
    let is_no_deeper =
        ours.overlap_mean() <= theirs.overlap_mean() && ours.overlap_max <= theirs.overlap_max;
    report.require(is_no_deeper, "bodies overlap no more than the peer's");
    report
}

fn beside_plain(crowd: &Crowd) -> Report {
    let (mut report, ours, _) = compare::<Zoned>((crowd.scenario)(), (crowds::PLAIN.scenario)());
    check(&mut report, crowd, &ours.audit);
    report
}

fn check(report: &mut Report, crowd: &Crowd, audit: &Audit) {
    report.add("progress", audit.progress());
    report.add("wall_overlap_max", audit.wall_overlap_max);
    for (holds, claim) in crowd.claims(audit) {
        report.require(holds, claim);
    }
}

fn compare<Peer: Engine>(ours: Scenario, theirs: Scenario) -> (Report, Trial<Zoned>, Trial<Peer>) {
    let (mut ours, mut theirs) = (Trial::<Zoned>::new(ours), Trial::<Peer>::new(theirs));
    take_turns(&mut ours, &mut theirs);

    let mut report = Report::new(&ours.timings, Peer::NAME, &theirs.timings);
    report.add("overlap_mean", ours.audit.overlap_mean());
    report.add("overlap_max", ours.audit.overlap_max);
    report.add("peer_overlap_mean", theirs.audit.overlap_mean());
    report.add("peer_overlap_max", theirs.audit.overlap_max);
    report.add("most_checks", ours.engine.most_checks as f64);
    report.require(ours.engine.over_budget_ticks == 0, "the check budget does not trip");
    (report, ours, theirs)
}
