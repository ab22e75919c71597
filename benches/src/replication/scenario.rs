use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{Vec2, vec2};

use crate::timings::TICK_SECONDS;

/// How far a client's position of a mover may be off.
pub const TOLERANCE: f32 = 0.05;

/// A longer step than this many units a second is a teleport.
pub const MAX_SPEED: f32 = 12.0;

/// Movers per square unit.
const TOWN_DENSITY: f32 = 0.01;
const PLAZA_DENSITY: f32 = 0.2;

const WAYPOINT_RANGE: f32 = 30.0;

/// One of a town's movers in so many is an observer.
const OBSERVER_ODDS: usize = 10;

/// One mover in so many is hurt in a tick.
const HURT_ODDS: usize = 50;

/// Movers in a square whose corner is the origin. The first ones are the observers.
pub struct Scenario {
    /// The side of the square.
    pub side: f32,
    /// How far an observer sees.
    pub view_radius: f32,
    /// How many movers observe.
    pub observers: usize,
    /// How many of those decode their frames. The others only acknowledge.
    pub decoders: usize,
    /// The number of the last step.
    pub tick: u64,
    /// Where each mover is.
    pub positions: Vec<Vec2>,
    /// The health of each.
    pub hp: Vec<u8>,
    /// Those whose health the last step changed.
    pub hurt: Vec<u32>,
    /// Units a second.
    speed: f32,
    waypoints: Vec<Vec2>,
    rng: Rng,
}

impl Scenario {
    /// A few movers observe, and each sees about 77.
    pub fn town(movers: usize) -> Self {
        let observers = movers / OBSERVER_ODDS;
        let scattered = Self::scattered(movers, TOWN_DENSITY, 3.0);
        Self { view_radius: 50.0, observers, decoders: observers, ..scattered }
    }

    /// All move at a player's default speed, and see beyond the square's diagonal.
    pub fn plaza(movers: usize) -> Self {
        let scattered = Self::scattered(movers, PLAZA_DENSITY, 6.0);
        Self { view_radius: 1.5 * scattered.side, observers: movers, decoders: 50, ..scattered }
    }

    /// Movers that nobody observes, with no order in space to their numbers.
    fn scattered(movers: usize, density: f32, speed: f32) -> Self {
        let (mut rng, side) = (Rng::with_seed(1), (movers as f32 / density).sqrt());
        let positions: Vec<_> = (0..movers).map(|_| vec2(rng.f32(), rng.f32()) * side).collect();
        Self {
            side,
            view_radius: 0.0,
            observers: 0,
            decoders: 0,
            tick: 0,
            waypoints: positions.iter().map(|at| waypoint(&mut rng, *at, side)).collect(),
            positions,
            hp: vec![100; movers],
            hurt: Vec::new(),
            speed,
            rng,
        }
    }

    /// Moves everyone, and hurts some.
    pub fn step(&mut self) {
        let step_length = self.speed * TICK_SECONDS;
        for (at, target) in self.positions.iter_mut().zip(&mut self.waypoints) {
            while at.distance(*target) < step_length {
                *target = waypoint(&mut self.rng, *at, self.side);
            }
            *at += (*target - *at).clamp_length_max(step_length);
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
