use std::f32::consts::{PI, TAU};

use rapier2d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle, Vector};

use super::engine::Engine;
use super::outline::{Form, Outline};
use super::scenario::{Poses, Scenario, Steering};
use crate::timings::TICK_SECONDS;

/// rapier2d without gravity. Its angles count from X toward Z, which is against yaw.
pub struct Rapier {
    world: PhysicsWorld,
    handles: Vec<RigidBodyHandle>,
}

impl Engine for Rapier {
    const NAME: &str = "rapier2d";

    fn new(scenario: &Scenario) -> Self {
        let mut world = PhysicsWorld::new();
        world.gravity = Vector::ZERO;
        world.integration_parameters.dt = TICK_SECONDS;
        let mut insert = |body: RigidBodyBuilder, Outline { centre, form, .. }| {
            let collider = match form {
                Form::Circle(radius) => ColliderBuilder::ball(radius),
                Form::Box(half) => ColliderBuilder::cuboid(half.x, half.y),
            };
            world.insert(body.translation(Vector::new(centre.x, centre.y)), collider).0
        };
        let handles =
            scenario.outlines().map(|body| insert(RigidBodyBuilder::dynamic(), body)).collect();
        for &wall in &scenario.walls {
            insert(RigidBodyBuilder::fixed(), wall);
        }
        Self { handles, world }
    }

    fn tick(&mut self, steering: &Steering, poses: &mut Poses) {
        for (&handle, velocity) in self.handles.iter().zip(&steering.velocities) {
            self.world.bodies[handle].set_linvel(Vector::new(velocity.x, velocity.y), true);
        }
        // A box is turned by its velocity, as it is moved, so that the solver can resist the turn.
        for ((&handle, wanted), yaw) in self.handles.iter().zip(&steering.yaws).zip(&poses.yaws) {
            let turn = (wanted - yaw + PI).rem_euclid(TAU) - PI;
            self.world.bodies[handle].set_angvel(-turn / TICK_SECONDS, true);
        }
        self.world.step();
        for (&handle, position) in self.handles.iter().zip(&mut poses.positions) {
            *position = self.world.bodies[handle].translation().to_array().into();
        }
        for (&handle, yaw) in self.handles.iter().zip(&mut poses.yaws) {
            *yaw = -self.world.bodies[handle].rotation().angle();
        }
    }
}
