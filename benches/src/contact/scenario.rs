use fastrand::Rng;
use glam::{Vec2, vec2};

use crate::timings::TICK_SECONDS;

/// The radius of every body but a giant.
pub const RADIUS: f32 = 0.5;

/// The radius of a pillar.
pub const PILLAR_RADIUS: f32 = 1.0;

/// Units a second.
const SPEED: f32 = 3.0;

/// Bodies per square unit.
const DENSITY: f32 = 0.25;

const LATTICE_JITTER: f32 = 0.45;

/// A body this near to its target has arrived.
const ARRIVED: f32 = 0.5;

/// Bodies, and where they want to go.
pub struct Scenario {
    /// Where each body is.
    pub positions: Vec<Vec2>,
    /// The radius of each.
    pub radii: Vec<f32>,
    /// The centres of obstacles of [`PILLAR_RADIUS`].
    pub pillars: Vec<Vec2>,
    homes: Vec<Vec2>,
    targets: Vec<Vec2>,
    /// The side of the square in which new waypoints lie, if there are any.
    waypoint_side: Option<f32>,
    rng: Rng,
}

impl Scenario {
    /// Bodies that walk between waypoints.
    pub fn crowd(count: usize) -> Self {
        Self::spread(count, (count as f32 / DENSITY).sqrt())
    }

    /// Bodies that walk between waypoints in a square of `side`.
    pub fn spread(count: usize, side: f32) -> Self {
        let mut it = Self::lattice(count, side);
        it.targets = (0..count).map(|_| point(&mut it.rng, side)).collect();
        Self { waypoint_side: Some(side), ..it }
    }

    /// Bodies that all head for the centre.
    pub fn crush(count: usize) -> Self {
        Self::lattice(count, (count as f32 / DENSITY).sqrt())
    }

    /// Bodies on one point that want to go nowhere.
    pub fn heap(count: usize) -> Self {
        Self { positions: vec![Vec2::ZERO; count], targets: Vec::new(), ..Self::crush(count) }
    }

    /// Adds a body at the centre that wants to go nowhere. Those in its place are pushed out.
    pub fn with_giant(mut self, radius: f32) -> Self {
        self.positions.push(Vec2::ZERO);
        self.radii.push(radius);
        self
    }

    /// Adds 20 by 20 pillars, 10 units apart.
    pub fn with_pillars(self) -> Self {
        let place = |index: usize| vec2((index % 20) as f32, (index / 20) as f32) * 10.0 - 95.0;
        Self { pillars: (0..400).map(place).collect(), ..self }
    }

    /// Makes each body head for where it started.
    pub fn send_home(&mut self) {
        self.targets.clone_from(&self.homes);
    }

    /// The share of bodies that are at their targets.
    pub fn arrived_share(&self) -> f64 {
        let ways = self.positions.iter().zip(&self.targets);
        ways.filter(|(at, to)| at.distance(**to) < ARRIVED).count() as f64
            / self.targets.len() as f64
    }

    /// The velocity that each body wants in the next tick.
    pub fn steer(&mut self) -> Vec<Vec2> {
        let mut velocities = vec![Vec2::ZERO; self.positions.len()];
        for ((at, target), velocity) in
            self.positions.iter().zip(&mut self.targets).zip(&mut velocities)
        {
            if let Some(side) = self.waypoint_side.filter(|_| at.distance(*target) < ARRIVED) {
                *target = point(&mut self.rng, side);
            }
            *velocity = ((*target - *at) / TICK_SECONDS).clamp_length_max(SPEED);
        }
        velocities
    }

    fn lattice(count: usize, side: f32) -> Self {
        let mut rng = Rng::with_seed(1);
        let columns = (count as f32).sqrt().ceil() as usize;
        let place = |index: usize| {
            let cell = vec2((index % columns) as f32, (index / columns) as f32) + 0.5;
            (cell / columns as f32 - 0.5) * side + point(&mut rng, 2.0 * LATTICE_JITTER)
        };
        let mut positions: Vec<_> = (0..count).map(place).collect();
        rng.shuffle(&mut positions);
        Self {
            homes: positions.clone(),
            positions,
            pillars: Vec::new(),
            radii: vec![RADIUS; count],
            targets: vec![Vec2::ZERO; count],
            waypoint_side: None,
            rng,
        }
    }
}

fn point(rng: &mut Rng, side: f32) -> Vec2 {
    (vec2(rng.f32(), rng.f32()) - 0.5) * side
}
