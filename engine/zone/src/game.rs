use std::any::Any;

use glam::Vec2;
use zoned_objects::{Name, Record, Refusal};

use crate::{CallId, Declarations, Entity, PawnId, PlayerId, Saved, Scene};

/// A game's own rules. Each running zone has one value of it, and every method has a default.
///
/// Hooks run inside the zone's step, so they must not block, do I/O or read a clock.
///
/// A zone starts with a new value after a handover, a reload of content, a crash or a panic.
/// Records and characters' items are always as last stored. The rest comes back like this:
///
/// | | Handover or reload | Crash or panic |
/// |---|---|---|
/// | What the `save` hooks returned | All | As of the last checkpoint, 2 s before at most |
/// | Pawns, with their orders, bodies, tags and timers | All | Likewise, but a spawner replaces its pawns that save nothing |
/// | The zone's timers, spawners' dead, edits to objects | All | As of the last checkpoint |
/// | Players' speeds, profiles, tags and timers | All | None: set them in [`Game::joined`] |
/// | Projected values | None: set them in the `spawned` and `joined` hooks | None |
#[allow(unused_variables)]
pub trait Game: Any + Send {
    /// Says what of the game's own state travels to clients. It runs once, as the zone starts.
    fn declare(&self, declarations: &mut Declarations) {}

    /// A player's client has sent a message, which may hold anything: check it before you trust it.
    /// A kind has at most 128 bytes, and a payload 8,192.
    fn message(&mut self, scene: &mut Scene, player: PlayerId, kind: &str, payload: &[u8]) {}

    /// Runs once a tick, before anything moves. An empty zone does not tick.
    fn tick(&mut self, scene: &mut Scene) {}

    /// The zone has started on this node, with what [`Game::save`] last returned, if it ever did.
    /// Saved pawns and players are in the scene, and [`Game::spawned`] and [`Game::joined`] follow
    /// for them.
    fn started(&mut self, scene: &mut Scene, saved: Option<&Saved>) {}

    /// The game's state for this zone. It is asked for at each checkpoint and before a handover,
    /// and stored if it has changed. `None` leaves what was saved before, here and in the next two.
    fn save(&self, scene: &Scene) -> Option<Saved> {
        None
    }

    /// The game's state for one pawn.
    fn save_pawn(&self, scene: &Scene, pawn: PawnId) -> Option<Saved> {
        None
    }

    /// The game's state for one character, which goes with it to other zones and logins, and is
    /// there as [`Avatar::saved`](crate::Avatar::saved). It is also asked for before the player
    /// leaves.
    fn save_player(&self, scene: &Scene, player: PlayerId) -> Option<Saved> {
        None
    }

    /// A player has entered, or has returned as the zone started.
    fn joined(&mut self, scene: &mut Scene, player: PlayerId) {}

    /// A player is about to leave. They stay in the scene until your calls for them have finished,
    /// unless their character is already in another zone.
    fn leaving(&mut self, scene: &mut Scene, player: PlayerId) {}

    /// A pawn has come from a spawner, or has come back as the zone started, with what
    /// [`Game::save_pawn`] last returned. It does not follow your own [`Scene::spawn`].
    fn spawned(&mut self, scene: &mut Scene, pawn: PawnId, saved: Option<&Saved>) {}

    /// A pawn has reached the point of its [`Scene::go_to`], or as near as others let it.
    fn arrived(&mut self, scene: &mut Scene, pawn: PawnId) {}

    /// A pawn has found no way to that point, or whom it followed has left. It stands still.
    fn gave_up(&mut self, scene: &mut Scene, pawn: PawnId) {}

    /// A timer from [`Scene::set_timer`] has rung.
    fn timer(&mut self, scene: &mut Scene, name: &str) {}

    /// A timer from [`Scene::set_entity_timer`] has rung.
    fn entity_timer(&mut self, scene: &mut Scene, entity: Entity, name: &str) {}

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

    /// Two bodies have come to touch, `depth` deep before they were pushed apart. `a` is less than
    /// `b`.
    fn contact_began(&mut self, scene: &mut Scene, a: Entity, b: Entity, depth: f32) {}

    /// Two bodies have parted, can no longer meet, or one has left. It follows each beginning once.
    fn contact_ended(&mut self, scene: &mut Scene, a: Entity, b: Entity) {}

    /// Whether two bodies meet. It is asked of near pairs that every other filter allows, possibly
    /// several times in a tick. `a` is less than `b`.
    fn may_collide(&self, a: Entity, b: Entity) -> bool {
        true
    }

    /// Offers all that contact moves a soft body in this tick. Return `true` to deal with it
    /// yourself. Otherwise the body is moved, and a predicting client fades the difference out.
    fn soft_push(&mut self, entity: Entity, push: Vec2) -> bool {
        false
    }

    /// Offers what one contact adds to an impulse body's velocity and spin. Return `true` to deal
    /// with it yourself, as a vehicle with its own simulation would.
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
