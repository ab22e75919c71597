//! What game code can tell clients.

use std::sync::Arc;

use zoned_wire::EntityRef;

use crate::{Entity, GameMessage, Message, PawnId, PlayerId, Scene, SceneError};

const MAX_KIND_BYTES: usize = 128;

/// A session may have 1,024 messages waiting for it, so each must be small.
const MAX_PAYLOAD_BYTES: usize = 64 << 10;

/// None of this is stored. A game sets it again when its zone starts or a player joins.
///
/// # Errors
/// A call that fails changes nothing.
impl Scene {
    /// Shows a pawn to clients as the archetype that was declared for `T`, with these values. Call
    /// it when they change, or in every tick: only groups that differ are sent. Until the first
    /// call, a pawn is a standard `entity`.
    ///
    /// A pawn whose archetype has no motion leaves each view and enters again if it is moved.
    pub fn project<T: 'static>(&mut self, pawn: PawnId, state: &T) -> Result<(), SceneError> {
        let replication = &mut self.replication;
        let shown = replication.pawns.get_mut(pawn).ok_or(SceneError::NoSuchEntity)?;
        replication.replicator.entities.update(
            shown.entity,
            replication.types.archetype()?,
            state,
        )?;
        shown.standard = None;
        Ok(())
    }

    /// Sets the values of the player fields that were declared for `T`.
    pub fn project_player<T: Send + Sync + 'static>(
        &mut self,
        player: PlayerId,
        state: T,
    ) -> Result<(), SceneError> {
        let replication = &mut self.replication;
        let shown = replication.players.get_mut(player).ok_or(SceneError::NoSuchEntity)?;
        let index = replication.types.extra::<T>()?;
        let before = std::mem::replace(&mut shown.state.extras[index], Arc::new(state));
        let updated = replication.replicator.entities.update(
            shown.entity,
            &replication.standard.player,
            &shown.state,
        );
        Ok(updated.inspect_err(|_| shown.state.extras[index] = before)?)
    }

    /// How many values have been clamped to fit their codecs since the zone started on this node.
    pub fn clamp_count(&self) -> u64 {
        self.replication.replicator.stats().clamps
    }

    /// Says who gets a pawn's owner-only fields, and sees it wherever it is.
    pub fn set_owner(&mut self, pawn: PawnId, owner: Option<PlayerId>) -> Result<(), SceneError> {
        owner.map(|player| self.existing(player.into())).transpose()?;
        let shown = self.replication.pawns.get_mut(pawn).ok_or(SceneError::NoSuchEntity)?;
        shown.owner = owner;
        if owner.is_none() {
            self.replication.replicator.set_owner(shown.entity, None);
        }
        Ok(())
    }

    /// Lets an entity be seen at any distance, by all who share a world state with it.
    pub fn set_always_visible(
        &mut self,
        entity: impl Into<Entity>,
        is_always: bool,
    ) -> Result<(), SceneError> {
        let entity = self.editing(entity.into())?;
        self.replication.always_visible.insert(entity, is_always);
        self.replication.set_extent(entity, &self.level);
        Ok(())
    }

    /// The number by which clients know an entity, for a field that refers to it.
    pub fn entity_ref(&self, entity: impl Into<Entity>) -> Option<EntityRef> {
        self.replication.entity_ref(entity.into())
    }

    /// The entity that a client means by a number. Numbers are used again, so check that it is a
    /// fair target.
    pub fn entity_of(&self, number: EntityRef) -> Option<Entity> {
        self.replication.by_number.get(number.0 as usize).copied().flatten()
    }

    /// Whether a player's client has an entity in view.
    pub fn sees(&self, player: PlayerId, entity: impl Into<Entity>) -> bool {
        self.replication.sees(player, entity.into())
    }

    /// Sends a message to a player's client, after this tick's frame. It arrives once and in order,
    /// unless the player changes zone or connection first. A kind has at most 128 bytes and a
    /// payload 64 KiB.
    pub fn send(&mut self, player: PlayerId, kind: &str, payload: &[u8]) -> Result<(), SceneError> {
        let session = self.avatars.get(player).ok_or(SceneError::NoSuchEntity)?.session;
        self.after_frames.push((session, message(kind, payload)?));
        Ok(())
    }

    /// Like [`Scene::send`], to everyone in the zone.
    pub fn broadcast(&mut self, kind: &str, payload: &[u8]) -> Result<(), SceneError> {
        let message = message(kind, payload)?;
        self.after_frames.extend(self.avatars.values().map(|it| (it.session, message.clone())));
        Ok(())
    }
}

fn message(kind: &str, payload: &[u8]) -> Result<Message, SceneError> {
    for (part, bytes, most) in
        [("kind", kind.len(), MAX_KIND_BYTES), ("payload", payload.len(), MAX_PAYLOAD_BYTES)]
    {
        if bytes > most {
            return Err(SceneError::Invalid(format!(
                "a message's {part} has at most {most} bytes, not {bytes}"
            )));
        }
    }
    Ok(Message::Game(GameMessage { kind: kind.into(), payload: payload.into() }))
}
