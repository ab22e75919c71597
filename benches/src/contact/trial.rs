use super::engine::Engine;
use super::overlaps::Overlaps;
use super::scenario::Scenario;
use crate::timings::{Side, TICK_SECONDS, Timings};

/// One engine on one scenario, and what was measured of it.
pub struct Trial<E> {
    /// The engine.
    pub engine: E,
    /// The bodies as the last tick left them.
    pub scenario: Scenario,
    /// Of the measured ticks.
    pub timings: Timings,
    /// After the measured ticks.
    pub overlaps: Overlaps,
    distance: f64,
    moves: usize,
}

impl<E: Engine> Trial<E> {
    /// Sets the scenario up in a new engine.
    pub fn new(scenario: Scenario) -> Self {
        let (engine, timings, overlaps) =
            (E::new(&scenario), Timings::default(), Overlaps::default());
        Self { engine, scenario, timings, overlaps, distance: 0.0, moves: 0 }
    }

    /// The mean speed of the bodies over the measured ticks, in units a second.
    pub fn mean_speed(&self) -> f64 {
        self.distance / self.moves as f64 / f64::from(TICK_SECONDS)
    }
}

impl<E: Engine> Side for Trial<E> {
    fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            let velocities = self.scenario.steer();
            self.engine.tick(&velocities, &mut self.scenario.positions);
        }
    }

    fn measure(&mut self, ticks: usize) {
        for _ in 0..ticks {
            let velocities = self.scenario.steer();
            let Scenario { positions, radii, .. } = &mut self.scenario;
            let before = positions.clone();
            self.timings.time(|| self.engine.tick(&velocities, positions));
            self.overlaps.add(positions, radii);
            let ways = before.iter().zip(positions.iter());
            self.distance += ways.map(|(from, to)| f64::from(from.distance(*to))).sum::<f64>();
            self.moves += before.len();
        }
    }
}
