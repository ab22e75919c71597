use glam::Vec2;
use rapier2d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle, Vector};

use super::engine::Engine;
use super::scenario::Scenario;
use crate::timings::TICK_SECONDS;

/// rapier2d without gravity.
pub struct Rapier {
    world: PhysicsWorld,
    handles: Vec<RigidBodyHandle>,
}

impl Engine for Rapier {
    const NAME: &str = "rapier2d";

    fn new(scenario: &Scenario) -> Self {
        assert!(scenario.pillars.is_empty(), "no workload sets rapier2d among pillars");
        let mut world = PhysicsWorld::new();
        world.gravity = Vector::ZERO;
        world.integration_parameters.dt = TICK_SECONDS;
        let handles = scenario.positions.iter().zip(&scenario.radii).map(|(at, &radius)| {
            let body = RigidBodyBuilder::dynamic().translation(Vector::new(at.x, at.y));
            world.insert(body, ColliderBuilder::ball(radius)).0
        });
        Self { handles: handles.collect(), world }
    }

    fn tick(&mut self, velocities: &[Vec2], positions: &mut [Vec2]) {
        for (&handle, velocity) in self.handles.iter().zip(velocities) {
            self.world.bodies[handle].set_linvel(Vector::new(velocity.x, velocity.y), true);
        }
        self.world.step();
        for (&handle, position) in self.handles.iter().zip(positions) {
            *position = self.world.bodies[handle].translation().to_array().into();
        }
    }
}
