use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{Vec2, vec2};

use crate::timings::TICK_SECONDS;

/// How far an observer sees.
pub const VIEW_RADIUS: f32 = 50.0;

/// How far a client's position of a mover may be off.
pub const TOLERANCE: f32 = 0.05;

/// Units a second.
pub const SPEED: f32 = 3.0;

/// Movers per square unit.
const DENSITY: f32 = 0.01;

const WAYPOINT_RANGE: f32 = 30.0;

/// One mover in so many is an observer.
const OBSERVER_ODDS: usize = 10;

/// One mover in so many is hurt in a tick.
const HURT_ODDS: usize = 50;

/// Movers in a square whose corner is the origin. The first ones are the observers.
pub struct Scenario {
    /// The side of the square.
    pub side: f32,
    /// The number of the last step.
    pub tick: u64,
    /// Where each mover is.
    pub positions: Vec<Vec2>,
    /// The health of each.
    pub hp: Vec<u8>,
    /// Those whose health the last step changed.
    pub hurt: Vec<u32>,
    waypoints: Vec<Vec2>,
    rng: Rng,
}

impl Scenario {
    /// Scatters the movers, with no order in space to their numbers.
    pub fn new(movers: usize) -> Self {
        let (mut rng, side) = (Rng::with_seed(1), (movers as f32 / DENSITY).sqrt());
        let positions: Vec<_> = (0..movers).map(|_| vec2(rng.f32(), rng.f32()) * side).collect();
        let waypoints = positions.iter().map(|at| waypoint(&mut rng, *at, side)).collect();
        Self { side, tick: 0, positions, hp: vec![100; movers], hurt: Vec::new(), waypoints, rng }
    }

    /// How many movers observe.
    pub fn observers(&self) -> usize {
        self.positions.len() / OBSERVER_ODDS
    }

    /// Moves everyone, and hurts some.
    pub fn step(&mut self) {
        let stride = SPEED * TICK_SECONDS;
        for (at, target) in self.positions.iter_mut().zip(&mut self.waypoints) {
            while at.distance(*target) < stride {
                *target = waypoint(&mut self.rng, *at, self.side);
            }
            *at += (*target - *at).clamp_length_max(stride);
        }
        self.tick += 1;
        self.hurt.clear();
        for (mover, hp) in (0..).zip(&mut self.hp).filter(|_| self.rng.usize(..HURT_ODDS) == 0) {
            *hp = hp.wrapping_sub(1);
            self.hurt.push(mover);
        }
    }
}

fn waypoint(rng: &mut Rng, from: Vec2, side: f32) -> Vec2 {
    loop {
        let to = from + Vec2::from_angle(rng.f32() * TAU) * rng.f32().sqrt() * WAYPOINT_RANGE;
        if to.min_element() >= 0.0 && to.max_element() <= side {
            return to;
        }
    }
}
