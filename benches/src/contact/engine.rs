use glam::{Vec2, Vec3Swizzles, vec3};
use zoned_contact::{BodyId, ContactWorld, Obstacles, Options, Profile, Shape};

use super::scenario::{PILLAR_RADIUS, RADIUS, Scenario};
use crate::timings::TICK_SECONDS;

/// Something that moves circles and keeps them apart, with its default settings.
pub trait Engine {
    /// Its name in a report.
    const NAME: &str;

    /// Adds the bodies of `scenario`.
    fn new(scenario: &Scenario) -> Self;

    /// All that is timed: takes the velocities, steps, and gives back the positions.
    fn tick(&mut self, velocities: &[Vec2], positions: &mut [Vec2]);
}

/// The contact crate.
pub struct Zoned {
    /// The most pairs checked in one tick.
    pub most_checks: usize,
    /// How many ticks left pairs waiting.
    pub over_budget_ticks: usize,
    world: ContactWorld,
    ids: Vec<BodyId>,
}

impl Engine for Zoned {
    const NAME: &str = "zoned";

    fn new(scenario: &Scenario) -> Self {
        let pillar = |&centre| Shape::Circle { centre, radius: PILLAR_RADIUS };
        let obstacles = Obstacles::new(scenario.pillars.iter().map(pillar)).expect("valid pillars");
        let mut world = ContactWorld::new(obstacles, Options::default()).expect("valid options");
        let bodies = world.bodies_mut();
        let ids = scenario.positions.iter().zip(&scenario.radii).map(|(at, &radius)| {
            let id = bodies.insert(vec3(at.x, 0.0, at.y), radius).expect("a valid body");
            let profile = Profile::circle(radius).with_weight((radius / RADIUS).powi(2));
            bodies.set_profile(id, profile).expect("a valid profile");
            id
        });
        Self { ids: ids.collect(), world, most_checks: 0, over_budget_ticks: 0 }
    }

    fn tick(&mut self, velocities: &[Vec2], positions: &mut [Vec2]) {
        for (&id, &velocity) in self.ids.iter().zip(velocities) {
            self.world.bodies_mut().wish(id, velocity * TICK_SECONDS).expect("a finite wish");
        }
        let work = self.world.step(TICK_SECONDS, &mut ());
        self.most_checks = self.most_checks.max(work.checks);
        self.over_budget_ticks += usize::from(work.is_over_budget);
        for (&id, position) in self.ids.iter().zip(positions) {
            *position = self.world.bodies().position(id).expect("a live body").xz();
        }
    }
}
