use glam::Vec2;

use super::scenario::{Scenario, TOLERANCE};
use crate::timings::{Side, TICK_SECONDS, Timings};

/// So many of the clients that decode, in turn, are checked in a tick.
const CHECKS_PER_TICK: usize = 50;

/// Covers the quantization of a position and the rounding of an `f32`.
const SLACK: f32 = 0.001;

/// A way to replicate a scenario, with a client for each observer.
pub trait Server {
    /// What the report calls it.
    const NAME: &str;

    /// Spawns the movers and connects the clients.
    fn new(scenario: &Scenario) -> Self;

    /// Work that is not counted against it.
    fn prepare(&mut self, _: &Scenario) {}

    /// Takes the scenario's last step, and makes the tick's frames. Only this is timed.
    fn tick(&mut self, scenario: &Scenario);

    /// Has the clients decode the frames, and returns their bytes.
    fn deliver(&mut self) -> usize;

    /// What a client believes now.
    fn view(&mut self, observer: usize) -> Vec<Seen>;

    /// How far beyond the radius a mover may stay in view.
    fn hysteresis(&self) -> f32 {
        0.0
    }
}

/// A mover as a client has it.
pub struct Seen {
    /// Its place in the scenario.
    pub mover: usize,
    /// Extrapolated to the present tick.
    pub position: Vec2,
    /// Its health.
    pub hp: u8,
}

/// One server on one scenario, and what was measured of it.
pub struct Trial<S> {
    /// The server.
    pub server: S,
    /// Of the measured ticks.
    pub timings: Timings,
    /// After the measured ticks.
    pub findings: Findings,
    /// As its last step has left it.
    pub scenario: Scenario,
    bytes: usize,
    ticks: usize,
}

/// How the clients' views compare with the truth.
#[derive(Default)]
pub struct Findings {
    /// The furthest that a position was off.
    pub error_max: f32,
    views: usize,
    seen: usize,
    faults: usize,
}

impl<S: Server> Trial<S> {
    /// Sets a scenario up in a new server.
    pub fn new(scenario: Scenario) -> Self {
        let (timings, findings) = Default::default();
        Self { server: S::new(&scenario), timings, findings, scenario, bytes: 0, ticks: 0 }
    }

    /// The mean over the measured ticks.
    pub fn bytes_per_observer_s(&self) -> f64 {
        let seconds = self.ticks as f64 * f64::from(TICK_SECONDS);
        self.bytes as f64 / self.scenario.observers as f64 / seconds
    }

    /// Takes a tick that counts.
    pub fn measure_step(&mut self) {
        let mut timings = std::mem::take(&mut self.timings);
        self.bytes += self.step(&mut timings);
        self.ticks += 1;
        self.timings = timings;
    }

    /// Takes a tick, and returns the bytes of its frames.
    pub fn step(&mut self, timings: &mut Timings) -> usize {
        self.scenario.step();
        self.server.prepare(&self.scenario);
        timings.time(|| self.server.tick(&self.scenario));
        self.server.deliver()
    }

    fn check_next_view(&mut self) {
        let observer = self.findings.views % self.scenario.decoders;
        let Self {
            server, findings, scenario: Scenario { positions, hp, view_radius, .. }, ..
        } = self;
        let (view, eye) = (server.view(observer), positions[observer]);
        let is_in_range = |at: &Vec2| at.distance_squared(eye) < (*view_radius - SLACK).powi(2);
        let mut missing = positions.iter().filter(|at| is_in_range(at)).count();
        for seen in &view {
            let truth = positions[seen.mover];
            let is_too_far = truth.distance(eye) > *view_radius + server.hysteresis() + SLACK;
            missing -= usize::from(is_in_range(&truth));
            findings.faults += usize::from(is_too_far || seen.hp != hp[seen.mover]);
            findings.error_max = findings.error_max.max(truth.distance(seen.position));
        }
        findings.faults += missing;
        findings.views += 1;
        findings.seen += view.len();
    }
}

impl<S: Server> Side for Trial<S> {
    fn run(&mut self, ticks: usize) {
        (0..ticks).for_each(|_| _ = self.step(&mut Timings::default()));
    }

    fn measure(&mut self, ticks: usize) {
        for _ in 0..ticks {
            self.measure_step();
            (0..CHECKS_PER_TICK).for_each(|_| self.check_next_view());
        }
    }
}

impl Findings {
    /// Whether each view had the right movers, with their health, and within the tolerance.
    pub fn is_sound(&self) -> bool {
        self.faults == 0 && self.error_max <= TOLERANCE + SLACK
    }

    /// How many movers a view had.
    pub fn mean_in_view(&self) -> f64 {
        self.seen as f64 / self.views as f64
    }
}
