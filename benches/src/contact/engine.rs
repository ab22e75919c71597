use glam::{Vec3Swizzles, vec3};
use zoned_contact::{BodyId, ContactWorld, Footprint, Obstacles, Options, Profile, Rect, Shape};

use super::outline::{Form, Outline};
use super::scenario::{Poses, RADIUS, Scenario, Steering};
use crate::timings::TICK_SECONDS;

/// Something that moves bodies and keeps them apart, with its default settings.
pub trait Engine {
    /// Its name in a report.
    const NAME: &str;

    /// Adds the bodies and walls of `scenario`.
    fn new(scenario: &Scenario) -> Self;

    /// All that is timed: takes the steering, steps, and gives back the poses.
    fn tick(&mut self, steering: &Steering, poses: &mut Poses);

    /// Whether it has the bodies at two indices as touching. A peer is taken at its word.
    fn reports_contact(&self, _lower: usize, _higher: usize) -> bool {
        true
    }
}

/// The contact crate.
pub struct Zoned {
    /// The most pairs checked in one tick.
    pub most_checks: usize,
    /// How many ticks left pairs waiting.
    pub over_budget_ticks: usize,
    /// The engine itself.
    pub world: ContactWorld,
    /// The scenario's bodies, in its order.
    pub ids: Vec<BodyId>,
}

impl Zoned {
    /// Adds the bodies and walls of `scenario` to a world with `options`.
    pub fn with_options(scenario: &Scenario, options: Options) -> Self {
        let wall = |&Outline { centre, form, .. }| match form {
            Form::Circle(radius) => Shape::Circle { centre, radius },
            Form::Box(half) => Shape::Box(Rect::around(centre, half)),
        };
        let obstacles = Obstacles::new(scenario.walls.iter().map(wall)).expect("valid walls");
        let mut world = ContactWorld::new(obstacles, options).expect("valid options");
        let bodies = world.bodies_mut();
        let ids = scenario.outlines().map(|Outline { centre, form, .. }| {
            let id = bodies.insert(vec3(centre.x, 0.0, centre.y), RADIUS).expect("a valid body");
            let profile = match form {
                Form::Circle(it) => Profile::circle(it).with_weight((it / RADIUS).powi(2)),
                Form::Box(half) => Profile::new(Footprint::Box { half }),
            };
            bodies.set_profile(id, profile).expect("a valid profile");
            id
        });
        Self { ids: ids.collect(), world, most_checks: 0, over_budget_ticks: 0 }
    }
}

impl Engine for Zoned {
    const NAME: &str = "zoned";

    fn new(scenario: &Scenario) -> Self {
        Self::with_options(scenario, Options::default())
    }

    fn tick(&mut self, steering: &Steering, poses: &mut Poses) {
        for (&id, &velocity) in self.ids.iter().zip(&steering.velocities) {
            self.world.bodies_mut().wish(id, velocity * TICK_SECONDS).expect("a finite wish");
        }
        for (&id, &yaw) in self.ids.iter().zip(&steering.yaws) {
            self.world.bodies_mut().face(id, yaw).expect("a finite yaw");
        }
        let work = self.world.step(TICK_SECONDS, &mut ());
        self.most_checks = self.most_checks.max(work.checks);
        self.over_budget_ticks += usize::from(work.is_over_budget);
        for (&id, position) in self.ids.iter().zip(&mut poses.positions) {
            *position = self.world.bodies().position(id).expect("a live body").xz();
        }
        for (&id, yaw) in self.ids.iter().zip(&mut poses.yaws) {
            *yaw = self.world.bodies().yaw(id).expect("a live body");
        }
    }

    fn reports_contact(&self, lower: usize, higher: usize) -> bool {
        self.world.touching().binary_search(&[self.ids[lower], self.ids[higher]]).is_ok()
    }
}
