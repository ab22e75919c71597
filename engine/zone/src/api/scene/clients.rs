use zoned_wire::EntityRef;

use super::Scene;
use crate::error::SceneError;
use crate::ids::{Entity, ObjectId, PawnId, PlayerId};
use crate::io::Event;
use crate::replication::Audience;

/// # Clients
///
/// Projected values are not stored, so a game sets them again when its zone starts or a player
/// joins. A call that fails changes nothing.
impl Scene {
    /// Shows a pawn to clients as the archetype that was declared for `T`, with these values. Call
    /// it when they change, or in every tick: only groups that differ are sent. Until the first
    /// call, a pawn is a standard `entity`.
    ///
    /// A pawn whose archetype has no motion leaves each view and enters again if it is moved.
    pub fn project<T: 'static>(&mut self, pawn: PawnId, state: &T) -> Result<(), SceneError> {
        self.replication.project(pawn, state)
    }

    /// Sets the values of the player fields that were declared for `T`.
    pub fn project_player<T: Send + Sync + 'static>(
        &mut self,
        player: PlayerId,
        state: T,
    ) -> Result<(), SceneError> {
        self.replication.project_player(player, state)
    }

    /// Sets the values of the object fields that were declared for `T`. All who see the object get
    /// the same, whatever its scope.
    pub fn project_object<T: Send + Sync + 'static>(
        &mut self,
        object: ObjectId,
        state: T,
    ) -> Result<(), SceneError> {
        self.replication.project_object(object, state)
    }

    /// How many values have been clamped to fit their codecs since the zone started on this node.
    pub fn clamp_count(&self) -> u64 {
        self.replication.stats().clamps
    }

    /// Says who gets a pawn's owner-only fields, and sees it wherever it is.
    pub fn set_owner(&mut self, pawn: PawnId, owner: Option<PlayerId>) -> Result<(), SceneError> {
        self.replication.set_owner(pawn, owner)
    }

    /// Lets an entity be seen at any distance, by all who share a world state with it.
    pub fn set_always_visible(
        &mut self,
        entity: impl Into<Entity>,
        is_always: bool,
    ) -> Result<(), SceneError> {
        let entity = entity.into();
        self.sim.mark_edited(entity)?;
        self.replication.require_frame();
        self.replication.set_always_visible(entity, is_always);
        Ok(())
    }

    /// The number by which clients know an entity, for a field that refers to it.
    pub fn entity_ref(&self, entity: impl Into<Entity>) -> Option<EntityRef> {
        self.replication.entity_ref(entity.into())
    }

    /// The entity that a client means by a number. Numbers are used again, so check that it is a
    /// fair target.
    pub fn entity_of(&self, number: EntityRef) -> Option<Entity> {
        self.replication.entity_of(number)
    }

    /// Whether a player's client has an entity in view.
    pub fn sees(&self, player: PlayerId, entity: impl Into<Entity>) -> bool {
        self.replication.sees(player, entity.into())
    }

    /// Sends an event to everyone in the zone. It is not stored, and sets off no link.
    pub fn announce(&mut self, event_id: &str) {
        let event = Event { id: event_id.into(), placement: None, player: None, reason: None };
        self.replication.outbox().announce(event, Audience::Everyone);
    }

    /// Sends a message to a player's client, after the next frame. It arrives once and in order,
    /// unless the zone crashes or the client loses its connection. A kind has at most 128 bytes and
    /// a payload 64 KiB.
    pub fn send(&mut self, player: PlayerId, kind: &str, payload: &[u8]) -> Result<(), SceneError> {
        let session = self.player(player).ok_or(SceneError::NoSuchEntity)?.session();
        self.replication.outbox().send_game_message([session], kind, payload)
    }

    /// Like [`Scene::send`], to everyone in the zone.
    pub fn broadcast(&mut self, kind: &str, payload: &[u8]) -> Result<(), SceneError> {
        let sessions = self.players.iter().map(|(_, avatar)| avatar.session());
        self.replication.outbox().send_game_message(sessions, kind, payload)
    }
}
