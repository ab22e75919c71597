use glam::{Vec2, Vec3Swizzles};
use zoned_contact::{Body, ContactPass, Sweep};

use crate::avatar::Passage;
use crate::{Game, Intent, Scene};

/// A player this near to its target has arrived, in world units.
const ARRIVED: f32 = 1e-3;

/// Coordinates of intents are cut to this, so that their lengths stay finite.
const MAX_INTENT: f32 = 1e9;

/// A player whose feet are within this of a moving object's height can ride it.
const RIDE_HEIGHT: f32 = 1.0;

/// Walks the avatars and keeps them apart.
#[derive(Default)]
pub(crate) struct Movement {
    sweep: Sweep,
    contact: ContactPass,
    /// In the order of the scene's avatars.
    bodies: Vec<Body>,
    last_run_ms: Option<u64>,
}

impl Movement {
    pub(crate) fn run(&mut self, scene: &mut Scene, game: &dyn Game) {
        self.carry(scene);
        let radius = scene.world.settings.player_radius;
        self.bodies.clear();
        self.bodies
            .extend(scene.avatars.values().map(|it| Body { position: it.position.xz(), radius }));

        let strides = scene.world.settings.strides();
        for _ in 0..strides {
            self.walk(scene, scene.world.settings.step_length() / strides as f32);
            self.separate(scene, game);
        }

        for (avatar, body) in scene.avatars.values_mut().zip(&self.bodies) {
            avatar.position = avatar.position.with_xz(body.position);
            if matches!(avatar.intent, Intent::Target(it) if it.distance(body.position) < ARRIVED) {
                avatar.intent = Intent::Stop;
            }
        }
    }

    /// Moves each player who stands on a moving object along with it, as far as walls allow.
    fn carry(&mut self, scene: &mut Scene) {
        let since_ms = self.last_run_ms.replace(scene.now_ms).unwrap_or(scene.now_ms);
        for index in 0..scene.avatars.len() {
            let (level, avatar) = (&scene.level, &scene.avatars.values_as_slice()[index]);
            let ride = level.movers.iter().find_map(|&mover| {
                let (object, slot) =
                    (&level.objects[mover], scene.records.slot(avatar.viewpoint, mover));
                let [from, to] = [since_ms, scene.now_ms]
                    .map(|at_ms| object.centre(scene.records.get(slot), at_ms));
                let is_aboard = object.separation(from, avatar.position.xz()).distance <= 0.0
                    && (avatar.position.y - from.y).abs() <= RIDE_HEIGHT;
                (is_aboard && scene.records.state(slot).present).then_some(to - from)
            });
            let Some(ride) = ride else { continue };
            let body =
                Body { position: avatar.position.xz(), radius: scene.world.settings.player_radius };
            let end = self.sweep.slide(
                &level.obstacles,
                |it| scene.is_solid(avatar.viewpoint, it),
                body,
                ride.xz(),
            );
            let position =
                (avatar.position + ride).with_xz(end).clamp(level.space.min, level.space.max);
            scene.avatars.values_as_mut_slice()[index].position = position;
        }
    }

    fn walk(&mut self, scene: &Scene, stride: f32) {
        let obstacles = &scene.level.obstacles;
        for (avatar, body) in scene.avatars.values().zip(&mut self.bodies) {
            let solid = |obstacle| scene.is_solid(avatar.viewpoint, obstacle);
            let wish = match (self.sweep.way_out(obstacles, solid, *body), avatar.intent) {
                (Some(way_out), _) => way_out,
                (None, Intent::Stop) => continue,
                (None, _) if avatar.passage != Passage::None => continue,
                (None, Intent::Direction(direction)) => finite(direction) * stride,
                (None, Intent::Target(target)) => finite(target) - body.position,
            };
            body.position =
                self.sweep.slide(obstacles, solid, *body, wish.clamp_length_max(stride));
        }
    }

    fn separate(&mut self, scene: &Scene, game: &dyn Game) {
        let avatars = scene.avatars.values_as_slice();
        self.contact.pair(&self.bodies, |a, b| game.may_collide(&avatars[a], &avatars[b]));
        self.contact.separate(&mut self.bodies, |index, body, push| {
            let solid = |obstacle| scene.is_solid(avatars[index].viewpoint, obstacle);
            self.sweep.slide(&scene.level.obstacles, solid, body, push)
        });
    }
}

fn finite(vector: Vec2) -> Vec2 {
    vector.map(|it| if it.is_nan() { 0.0 } else { it.clamp(-MAX_INTENT, MAX_INTENT) })
}
