//! Dead reckoning at its barest, for the baseline and the peer.

use glam::Vec2;

use super::scenario::{MAX_SPEED, Scenario, TOLERANCE};
use crate::timings::TICK_SECONDS;

const HEARTBEAT_TICKS: u32 = 100;

/// One step of a 16-bit velocity, in units a tick.
const VELOCITY_STEP: f32 = MAX_SPEED * TICK_SECONDS / i16::MAX as f32;

/// A straight walk, with 24 bits for each axis of its origin.
#[derive(Clone, Copy, Default)]
pub struct Segment {
    /// Where it starts.
    pub origin: [u32; 2],
    /// How it goes on.
    pub velocity: [i16; 2],
    /// Its first tick.
    pub start: u32,
}

/// The segment that each mover is on.
pub struct Segments {
    /// By mover.
    pub current: Vec<Segment>,
    /// One step of an origin.
    pub step: f32,
    last: Vec<Vec2>,
}

impl Segment {
    /// Where the mover is at `tick`, given the `step` of an origin.
    pub fn position(&self, step: f32, tick: u32) -> Vec2 {
        let velocity = Vec2::from(self.velocity.map(f32::from)) * VELOCITY_STEP;
        Vec2::from(self.origin.map(|it| it as f32)) * step + velocity * (tick - self.start) as f32
    }
}

impl Segments {
    /// The first [`Segments::follow`] renews them all.
    pub fn new(scenario: &Scenario) -> Self {
        let current = vec![Segment::default(); scenario.positions.len()];
        let step = scenario.side / ((1 << 24) - 2) as f32;
        Self { current, step, last: scenario.positions.clone() }
    }

    /// Takes the last step, and reports each mover that needs a new segment.
    pub fn follow(&mut self, scenario: &Scenario, mut renewed: impl FnMut(usize, Segment)) {
        let tick = scenario.tick as u32;
        let movers = self.current.iter_mut().zip(&mut self.last).zip(&scenario.positions);
        for (mover, ((segment, last), &at)) in movers.enumerate() {
            let way = at - std::mem::replace(last, at);
            if segment.position(self.step, tick).distance_squared(at) > TOLERANCE * TOLERANCE
                || tick - segment.start >= HEARTBEAT_TICKS
            {
                *segment = Segment {
                    origin: (at / self.step).round().to_array().map(|it| it as u32),
                    velocity: (way / VELOCITY_STEP).round().to_array().map(|it| it as i16),
                    start: tick,
                };
                renewed(mover, *segment);
            }
        }
    }
}
