use glam::{Vec2, Vec3};
use zoned_ids::check_name;

use super::Scene;
use crate::error::SceneError;
use crate::ids::{Entity, PlayerId};

/// # Bodies
///
/// Players and pawns have bodies, and so has an object with a [profile](Scene::set_profile).
///
/// These take effect at once, and a call that fails changes nothing. [`Game`](crate::Game) says what
/// a restart keeps.
///
/// A [`Vec2`] is (X, Z). A yaw is in radians, and a quarter turn takes +Z to +X.
impl Scene {
    /// Where an entity is. For an object whose path differs between players, see
    /// [`Scene::object_position`].
    pub fn position(&self, entity: impl Into<Entity>) -> Option<Vec3> {
        self.sim.bodies().position(entity.into(), &self.records, self.now_ms)
    }

    /// Which way a body faces.
    pub fn yaw(&self, entity: impl Into<Entity>) -> Option<f32> {
        Some(self.sim.bodies().mover(entity.into()).ok()?.yaw())
    }

    /// Puts a body at `to`, unless that is in a wall or out of bounds. In a 3D level it then falls to
    /// the ground.
    pub fn teleport(&mut self, entity: impl Into<Entity>, to: Vec3) -> Result<(), SceneError> {
        let entity = entity.into();
        self.sim.bodies_mut().teleport(entity, to)?;
        if let Entity::Player(id) = entity {
            self.sim.bodies_mut().avatar_mut(id).set_footing(to.y);
        }
        self.note_move(entity);
        Ok(())
    }

    /// Moves a body by `offset` now, as far as walls let it, and returns the move made. A client that
    /// reports its position is corrected.
    pub fn slide(&mut self, entity: impl Into<Entity>, offset: Vec2) -> Result<Vec2, SceneError> {
        let entity = entity.into();
        self.sim
            .bodies_mut()
            .slide(entity, offset, &self.records)
            .inspect(|_| self.note_move(entity))
    }

    /// Tells a player's client what to call the [slide](Scene::slide) or [teleport](Scene::teleport)
    /// that you have just made, such as `knockback`, so that it can choose an animation. The tag is a
    /// name, and lasts half a second or until the next such move.
    pub fn tag_correction(&mut self, player: PlayerId, tag: &str) -> Result<(), SceneError> {
        check_name(tag).map_err(|it| SceneError::Invalid(format!("a correction's tag {it}")))?;
        self.sim.bodies().existing(player.into())?;
        self.sim.bodies_mut().avatar_mut(player).tag_correction(tag.into());
        Ok(())
    }

    /// Turns a body in this tick. Otherwise it faces the way that it walks.
    pub fn face(&mut self, entity: impl Into<Entity>, yaw: f32) -> Result<(), SceneError> {
        self.sim.bodies_mut().face(entity.into(), yaw)
    }

    /// How fast a player or pawn walks, in units a second.
    pub fn speed(&self, entity: impl Into<Entity>) -> Option<f32> {
        Some(self.sim.bodies().mover(entity.into()).ok()?.speed())
    }

    /// Sets that speed, from 0 to 1,000.
    pub fn set_speed(&mut self, entity: impl Into<Entity>, speed: f32) -> Result<(), SceneError> {
        self.sim.bodies_mut().set_speed(entity.into(), speed)
    }

    /// The velocity that a body keeps apart from its walking, and its spin in radians a second.
    pub fn velocity(&self, entity: impl Into<Entity>) -> Option<(Vec2, f32)> {
        self.sim.bodies().velocity(entity.into())
    }

    /// Sets that velocity. There is no drag, so only impulses change it.
    pub fn set_velocity(
        &mut self,
        entity: impl Into<Entity>,
        velocity: Vec2,
    ) -> Result<(), SceneError> {
        self.sim.bodies_mut().set_velocity(entity.into(), velocity)
    }

    /// Sets that spin.
    pub fn set_spin(&mut self, entity: impl Into<Entity>, spin: f32) -> Result<(), SceneError> {
        self.sim.bodies_mut().set_spin(entity.into(), spin)
    }

    pub(in crate::api) fn return_to_spawn(&mut self, player: PlayerId) {
        let spawn = self.spawn_of(player);
        self.sim.bodies_mut().put(player.into(), spawn).expect("a spawn is in range");
        self.sim.bodies_mut().avatar_mut(player).set_footing(spawn.y);
        self.note_move(player.into());
    }

    fn note_move(&mut self, entity: Entity) {
        self.replication.require_frame();
        if let Entity::Player(id) = entity {
            self.sim.bodies_mut().avatar_mut(id).note_move_by_game();
            self.players.follow_body(id, self.sim.bodies());
        }
    }
}
