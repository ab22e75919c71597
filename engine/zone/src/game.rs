use glam::Vec2;
use zoned_objects::{Name, Record, Refusal};

use crate::{CallId, Declarations, Entity, PlayerId, Scene};

/// A game's own rules. Each running zone has one value of it, and every method has a default.
///
/// Hooks run inside the zone's step, so they must not block, do I/O or read a clock. A panic
/// restarts the zone with a new value, and its players carry on from what was stored.
#[allow(unused_variables)]
pub trait Game: Send + 'static {
    /// Says what of the game's own state travels to clients. It runs once, as the zone starts.
    fn declare(&self, declarations: &mut Declarations) {}

    /// A player's client has sent a message, which may hold anything: check it before you trust it.
    /// A kind has at most 128 bytes, and a payload 8,192.
    fn message(&mut self, scene: &mut Scene, player: PlayerId, kind: &str, payload: &[u8]) {}

    /// Runs once a tick, before anything moves. An empty zone does not tick.
    fn tick(&mut self, scene: &mut Scene) {}

    /// A player has entered, or has returned after a failover.
    fn joined(&mut self, scene: &mut Scene, player: PlayerId) {}

    /// A player is about to leave, and is still in the scene.
    fn leaving(&mut self, scene: &mut Scene, player: PlayerId) {}

    /// A change to an object has been stored, by this zone or by another that shares the record.
    /// A respawn stores nothing, and is not reported.
    fn object_changed(&mut self, scene: &mut Scene, change: &ObjectChange) {}

    /// A call that game code made on the [`Scene`] has been stored, or refused.
    fn call_finished(&mut self, scene: &mut Scene, call: CallId, result: Result<(), Refusal>) {}

    /// Whether `player` may hit a `durability` object. It is asked before anything changes.
    fn may_harm(&mut self, scene: &Scene, player: PlayerId, placement: &str) -> bool {
        true
    }

    /// A player's hit on a `durability` object has been stored. The record's value is what is left.
    fn harmed(&mut self, scene: &mut Scene, hit: &ObjectChange) {}

    /// Follows [`Game::harmed`] for the hit that took the value to 0.
    fn destroyed(&mut self, scene: &mut Scene, hit: &ObjectChange) {}

    /// Whether `player` may reset the zone. By default nobody may, since a reset refills loot.
    fn may_reset(&mut self, scene: &Scene, player: PlayerId) -> bool {
        false
    }

    /// The zone has switched from one world state to another, and that has been stored.
    fn world_state_changed(&mut self, scene: &mut Scene, from: &str, to: &str) {}

    /// Two bodies have come to touch, `depth` deep before they were pushed apart. `a` is less than `b`.
    fn contact_began(&mut self, scene: &mut Scene, a: Entity, b: Entity, depth: f32) {}

    /// Two bodies have parted, can no longer meet, or one has left. It follows each beginning once.
    fn contact_ended(&mut self, scene: &mut Scene, a: Entity, b: Entity) {}

    /// Whether two bodies meet. It is asked of near pairs that every other filter allows, possibly
    /// several times in a tick. `a` is less than `b`.
    fn may_collide(&self, a: Entity, b: Entity) -> bool {
        true
    }

    /// Offers all that contact moves a soft body in this tick. Return `true` to deal with it yourself.
    /// Otherwise the body is moved, and a predicting client fades the difference out.
    fn soft_push(&mut self, entity: Entity, push: Vec2) -> bool {
        false
    }

    /// Offers what one contact adds to an impulse body's velocity and spin. Return `true` to deal with
    /// it yourself, as a vehicle with its own simulation would.
    fn impulse(&mut self, entity: Entity, velocity: Vec2, spin: f32) -> bool {
        false
    }

    /// Offers all that contact moves an impulse body in this tick, a swept rewind included. Return
    /// `true` to deal with it yourself.
    fn displace(&mut self, entity: Entity, offset: Vec2) -> bool {
        false
    }
}

/// The game with no rules beyond its content.
impl Game for () {}

/// What [`Game::object_changed`] is told.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ObjectChange {
    /// The object's id in the map.
    pub placement: Name,
    /// Who changed it, if a player in this zone did.
    pub player: Option<Name>,
    /// Its record now.
    pub record: Record,
    /// The events that the change raised.
    pub event_ids: Vec<Name>,
}
