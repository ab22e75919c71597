//! The workloads in which bodies walk between waypoints, and what shows that their work was done.

use super::audit::Audit;
use super::scenario::Scenario;

const BODIES: usize = 10_000;

/// A scenario, and the limits of a sound result.
pub struct Crowd {
    /// Makes the scenario.
    pub scenario: fn() -> Scenario,
    overlap_mean: f64,
    overlap_max: f64,
    /// The least share of their wanted way that the bodies make. Jams take the rest.
    progress: f64,
}

/// Circles in the open.
pub const PLAIN: Crowd = Crowd {
    scenario: || Scenario::crowd(BODIES),
    overlap_mean: 0.014,
    overlap_max: 0.35,
    progress: 0.5,
};

/// The same at 6 units a second.
pub const FAST: Crowd = Crowd {
    scenario: || Scenario::crowd(BODIES).with_speed(6.0),
    overlap_mean: 0.025,
    overlap_max: 0.6,
    ..PLAIN
};

/// Boxes in the open.
pub const BOXES: Crowd =
    Crowd { scenario: || Scenario::crowd(BODIES).with_boxes(), progress: 0.3, ..PLAIN };

/// Circles among 2,500 walls.
pub const STREETS: Crowd =
    Crowd { scenario: || Scenario::crowd(BODIES).with_streets(), progress: 0.2, ..PLAIN };

/// Ten times as many circles.
pub const TENFOLD: Crowd = Crowd { scenario: || Scenario::crowd(10 * BODIES), ..PLAIN };

/// Circles that press on a huge one.
pub const GIANT: Crowd = Crowd {
    scenario: || Scenario::crowd(BODIES).with_giant(40.0),
    overlap_mean: 0.035,
    overlap_max: 0.5,
    progress: 0.2,
};

/// Circles among 400 pillars.
pub const PILLARS: Crowd =
    Crowd { scenario: || Scenario::crowd(BODIES).with_pillars(), progress: 0.4, ..PLAIN };

/// Circles that seldom meet.
pub const SPARSE: Crowd = Crowd {
    scenario: || Scenario::spread(BODIES, 10_000.0),
    overlap_max: 0.01,
    progress: 0.99,
    ..PLAIN
};

impl Crowd {
    /// What must hold of a run, each with whether it does.
    pub fn claims(&self, audit: &Audit) -> [(bool, &'static str); 6] {
        [
            (audit.overlap_mean() <= self.overlap_mean, "the mean overlap is within its limit"),
            (audit.overlap_max <= self.overlap_max, "the deepest overlap is within its limit"),
            (audit.wall_overlap_max <= 0.01, "no body is in a wall"),
            (audit.strays == 0, "a body with nothing in its way goes where it is told"),
            (audit.progress() >= self.progress, "the crowd makes its way"),
            (audit.unreported_share() <= 0.01, "bodies that overlap are reported as touching"),
        ]
    }
}

#[cfg(test)]
mod tests;
