use super::audit::Audit;
use super::engine::Engine;
use super::scenario::Scenario;
use crate::timings::{Side, Timings};

/// One engine on one scenario, and what was measured of it.
pub struct Trial<E> {
    /// The engine.
    pub engine: E,
    /// The bodies as the last tick left them.
    pub scenario: Scenario,
    /// Of the measured ticks.
    pub timings: Timings,
    /// Of the measured ticks.
    pub audit: Audit,
}

impl<E: Engine> Trial<E> {
    /// Sets the scenario up in a new engine.
    pub fn new(scenario: Scenario) -> Self {
        let engine = E::new(&scenario);
        Self { engine, scenario, timings: Timings::default(), audit: Audit::default() }
    }
}

impl<E: Engine> Side for Trial<E> {
    fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            let steering = self.scenario.steer();
            self.engine.tick(&steering, &mut self.scenario.poses);
        }
    }

    fn measure(&mut self, ticks: usize) {
        for _ in 0..ticks {
            let steering = self.scenario.steer();
            let before = self.scenario.poses.positions.clone();
            self.timings.time(|| self.engine.tick(&steering, &mut self.scenario.poses));
            let is_reported = |a, b| self.engine.reports_contact(a, b);
            self.audit.add(&before, &steering, &self.scenario, is_reported);
        }
    }
}
