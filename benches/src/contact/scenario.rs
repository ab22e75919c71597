use fastrand::Rng;
use glam::{Vec2, vec2};

use super::outline::{Form, Outline};
use crate::timings::TICK_SECONDS;

/// The radius of every round body but a giant.
pub const RADIUS: f32 = 0.5;

/// Units a second.
const SPEED: f32 = 3.0;

/// Bodies per square unit.
const DENSITY: f32 = 0.25;

const LATTICE_JITTER: f32 = 0.45;

/// A body this near to its target has arrived.
const ARRIVED: f32 = 0.5;

/// Bodies, and where they want to go.
pub struct Scenario {
    /// How the bodies stand.
    pub poses: Poses,
    /// The form of each.
    pub forms: Vec<Form>,
    /// What never moves.
    pub walls: Vec<Outline>,
    speed: f32,
    homes: Vec<Vec2>,
    targets: Vec<Vec2>,
    /// The side of the square in which new waypoints lie, if there are any.
    waypoint_side: Option<f32>,
    rng: Rng,
}

/// How the bodies stand.
pub struct Poses {
    /// Where each is.
    pub positions: Vec<Vec2>,
    /// Which way each faces. It is empty if they are round.
    pub yaws: Vec<f32>,
}

/// What the bodies want in one tick.
pub struct Steering {
    /// The velocity of each.
    pub velocities: Vec<Vec2>,
    /// Which way each wants to face. It is empty if they are round.
    pub yaws: Vec<f32>,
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
        let mut it = Self::crush(count);
        it.poses.positions.fill(Vec2::ZERO);
        Self { targets: Vec::new(), ..it }
    }

    /// Sets the bodies' speed, in units a second.
    pub fn with_speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }

    /// Makes the bodies boxes of 1 by 0.6 that turn with their heading.
    pub fn with_boxes(mut self) -> Self {
        self.forms.fill(Form::Box(vec2(0.5, 0.3)));
        self.poses.yaws = vec![0.0; self.forms.len()];
        self
    }

    /// Adds a body at the centre that wants to go nowhere. Those in its place are pushed out.
    pub fn with_giant(mut self, radius: f32) -> Self {
        self.poses.positions.push(Vec2::ZERO);
        self.forms.push(Form::Circle(radius));
        self
    }

    /// Adds 20 by 20 pillars, 10 units apart.
    pub fn with_pillars(self) -> Self {
        self.with_walls(Form::Circle(1.0), 20, 10.0)
    }

    /// Adds 50 by 50 square walls, 4 units apart, which cover a fifth of the ground.
    pub fn with_streets(self) -> Self {
        let side = 4.0 * 0.2f32.sqrt();
        self.with_walls(Form::Box(Vec2::splat(side / 2.0)), 50, 4.0)
    }

    fn with_walls(self, form: Form, columns: usize, spacing: f32) -> Self {
        let wall = |index: usize| {
            let cell = vec2((index % columns) as f32, (index / columns) as f32) + 0.5;
            form.at((cell - columns as f32 / 2.0) * spacing, 0.0)
        };
        Self { walls: (0..columns * columns).map(wall).collect(), ..self }
    }

    /// The ground that each body covers.
    pub fn outlines(&self) -> impl Iterator<Item = Outline> {
        let Poses { positions, yaws } = &self.poses;
        let yaw = |index: usize| yaws.get(index).copied().unwrap_or(0.0);
        self.forms.iter().enumerate().map(move |(index, it)| it.at(positions[index], yaw(index)))
    }

    /// Makes each body head for where it started.
    pub fn send_home(&mut self) {
        self.targets.clone_from(&self.homes);
    }

    /// The share of bodies that are at their targets.
    pub fn arrived_share(&self) -> f64 {
        let ways = self.poses.positions.iter().zip(&self.targets);
        ways.filter(|(at, to)| at.distance(**to) < ARRIVED).count() as f64
            / self.targets.len() as f64
    }

    /// What the bodies want in the next tick.
    pub fn steer(&mut self) -> Steering {
        let mut velocities = vec![Vec2::ZERO; self.forms.len()];
        for ((at, target), velocity) in
            self.poses.positions.iter().zip(&mut self.targets).zip(&mut velocities)
        {
            if let Some(side) = self.waypoint_side.filter(|_| at.distance(*target) < ARRIVED) {
                *target = point(&mut self.rng, side);
            }
            *velocity = ((*target - *at) / TICK_SECONDS).clamp_length_max(self.speed);
        }
        let turning = &velocities[..self.poses.yaws.len()];
        Steering { yaws: turning.iter().map(|it| it.x.atan2(it.y)).collect(), velocities }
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
            poses: Poses { positions, yaws: Vec::new() },
            forms: vec![Form::Circle(RADIUS); count],
            walls: Vec::new(),
            speed: SPEED,
            targets: vec![Vec2::ZERO; count],
            waypoint_side: None,
            rng,
        }
    }
}

fn point(rng: &mut Rng, side: f32) -> Vec2 {
    (vec2(rng.f32(), rng.f32()) - 0.5) * side
}
