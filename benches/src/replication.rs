//! The replication workloads.

mod plain;
pub mod plaza;
#[cfg(feature = "replicon")]
mod replicon;
mod scenario;
mod segments;
mod trial;
mod views;
mod zoned;

use plain::Plain;
use scenario::Scenario;
use trial::{Server, Trial};
use zoned::Zoned;

use crate::report::Report;
use crate::timings::take_turns;

const TOWN: usize = 10_000;

/// 10,000 movers, of which 1,000 observe.
pub fn town() -> Report {
    compare::<Plain>(TOWN, TOWN)
}

/// A tenth of the town.
#[cfg(feature = "replicon")]
pub fn small_town() -> Report {
    compare::<replicon::Replicon>(TOWN / 10, TOWN / 10)
}

/// Ten times the town.
pub fn city() -> Report {
    compare::<Zoned>(10 * TOWN, TOWN)
}

fn compare<Peer: Server>(movers: usize, peer_movers: usize) -> Report {
    let mut ours = Trial::<Zoned>::new(Scenario::town(movers));
    let mut theirs = Trial::<Peer>::new(Scenario::town(peer_movers));
    take_turns(&mut ours, &mut theirs);

    let mut report = Report::new(&ours.timings, Peer::NAME, &theirs.timings);
    let state_bytes = ours.server.state_bytes() as f64 / movers as f64;
    report.add("bytes_per_observer_s", ours.bytes_per_observer_s());
    report.add("peer_bytes_per_observer_s", theirs.bytes_per_observer_s());
    report.add("in_view", ours.findings.mean_in_view());
    report.add("peer_in_view", theirs.findings.mean_in_view());
    report.add("error_max", ours.findings.error_max.into());
    report.add("state_bytes_per_mover", state_bytes);
    report.require(ours.findings.is_sound(), "each replica has the right movers, hp and positions");
    report.require(theirs.findings.is_sound(), "so has each of the peer's");
    report.require(
        ours.bytes_per_observer_s() <= 600.0,
        "an observer takes at most 600 bytes a second",
    );
    report.require(state_bytes <= 96.0, "a mover takes at most 96 bytes of state");
    report
}
