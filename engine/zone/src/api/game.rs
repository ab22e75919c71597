use std::any::Any;

use glam::Vec2;
use zoned_ids::Name;
use zoned_objects::{Record, Refusal};

use super::scene::Scene;
use crate::ids::{CallId, Entity, PawnId, PlayerId};
use crate::io::{
    Answer, GameRecord, Interaction, Ruling, Saved, ServiceAnswer, ServiceCall, TopicMessage,
};
use crate::replication::Declarations;

/// A game's own rules. Each running zone has one value of it, and every method has a default.
///
/// Hooks run inside the zone's tick, or between two ticks when a request arrives. They must not
/// block, do I/O or read a clock.
///
/// A zone starts with a new value after a handover, a reload of content, a crash or a panic.
/// Records and characters' items are always as last stored. The rest comes back like this:
///
/// | | Handover or reload | Crash or panic |
/// |---|---|---|
/// | What the `save` hooks returned | All | As of the last checkpoint, 2 s before at most |
/// | Pawns, with their orders, bodies, tags and timers | All | Likewise, but a spawner replaces its pawns that save nothing |
/// | The zone's timers, spawners' dead, edits to objects | All | As of the last checkpoint |
/// | Players' speeds, profiles, tags, timers and unstored world states | All | None: set them in [`Game::joined`] |
/// | Projected values | None: set them in the `spawned` and `joined` hooks | None |
///
/// The hooks that announce a stored change come at least once: [`Game::object_changed`],
/// [`Game::harmed`], [`Game::destroyed`], [`Game::handle_interaction`] and
/// [`Game::world_state_changed`]. After a crash they come again for each change of this zone's since
/// the last checkpoint. Their player may not be back by then, so pay with [`Scene::grant_by_name`]. A
/// repeated hook draws the same random numbers. If it, or the [`Game::call_finished`] that follows
/// it, makes a stored call again for the same player and label or object, the call succeeds and does
/// nothing.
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
    /// there as [`Avatar::saved`](crate::Avatar::saved). It is also asked for before and after
    /// [`Game::leaving`], so return `None` for a player whom that has made you forget.
    fn save_player(&self, scene: &Scene, player: PlayerId) -> Option<Saved> {
        None
    }

    /// A player has entered, or has returned as the zone started.
    fn joined(&mut self, scene: &mut Scene, player: PlayerId) {}

    /// A player is about to leave, by logging out or by a transfer. The calls that you make for them
    /// and the changes to their saved state are stored. They stay in the scene until those calls
    /// have finished, unless their character is already in another zone.
    fn leaving(&mut self, scene: &mut Scene, player: PlayerId) {}

    /// A player here has joined or left a party, or its members have changed.
    fn party_changed(&mut self, scene: &mut Scene, player: PlayerId) {}

    /// A player here has been invited to `party`, by any zone or the backend. Those that came while
    /// they were away are in [`Scene::invitations`].
    fn invited(&mut self, scene: &mut Scene, player: PlayerId, party: &str) {}

    /// A pawn has come from a spawner, or has come back as the zone started, with what
    /// [`Game::save_pawn`] last returned. It does not follow your own [`Scene::spawn`].
    fn spawned(&mut self, scene: &mut Scene, pawn: PawnId, saved: Option<&Saved>) {}

    /// A pawn has reached the point of its [`Scene::go_to`], or as near as others let it.
    fn arrived(&mut self, scene: &mut Scene, pawn: PawnId) {}

    /// A pawn has found no way to that point, or whom it followed has left. It stands still.
    fn gave_up(&mut self, scene: &mut Scene, pawn: PawnId) {}

    /// A body has fallen out of a 3D level. A player is back at their spawn by now, and an object
    /// where the map has it. A pawn is despawned after this call, unless you teleport it.
    fn fell(&mut self, scene: &mut Scene, entity: Entity) {}

    /// A timer from [`Scene::set_timer`] has rung.
    fn timer(&mut self, scene: &mut Scene, name: &str) {}

    /// A timer from [`Scene::set_entity_timer`] has rung.
    fn entity_timer(&mut self, scene: &mut Scene, entity: Entity, name: &str) {}

    /// A change to an object has been stored, by this zone or by another that shares the record.
    /// A respawn stores nothing, and is not reported.
    fn object_changed(&mut self, scene: &mut Scene, change: &ObjectChange) {}

    /// A call that game code made on the [`Scene`] has been stored, or refused on its merits. While
    /// the store is away, calls wait for it.
    fn call_finished(&mut self, scene: &mut Scene, call: CallId, result: Result<(), Refusal>) {}

    /// Comes just before [`Game::call_finished`], for a call that has succeeded and has more to tell:
    /// the record of the object that it changed or read, or a count. It does not come for a call that
    /// a repeated hook has stored in this zone before.
    fn call_answered(&mut self, scene: &mut Scene, call: CallId, answer: &Answer) {}

    /// A record from [`Scene::read_record`] has been read. If it is damaged, the call ends in
    /// [`Game::call_finished`] instead, as `store_unavailable`.
    fn record_read(&mut self, scene: &mut Scene, call: CallId, record: &GameRecord) {}

    /// A call from [`Scene::call_service`] has ended. Every call does, even one that a handover or a
    /// crash cuts off.
    ///
    /// Like [`Game::object_changed`] it comes at least once: after a crash it may come again, with
    /// the same answer. The call's player may have left, so pay with [`Scene::grant_by_name`].
    fn service_answered(&mut self, scene: &mut Scene, call: &ServiceCall, answer: ServiceAnswer) {}

    /// A message has come on a topic that the zone [listens to](Scene::subscribe).
    fn topic_message(&mut self, scene: &mut Scene, message: &TopicMessage) {}

    /// Rules on a player's request or touch, once it has passed the gates of reach, sight and tags and
    /// before the object's own rule sees it. Drops and containers count too.
    ///
    /// It may be asked several times for one request, so act in [`Game::handle_interaction`].
    fn review_interaction(
        &mut self,
        scene: &Scene,
        player: PlayerId,
        interaction: &Interaction,
    ) -> Ruling {
        Ruling::Allow
    }

    /// An interaction that [`Game::review_interaction`] took over has been stored. A client's retry
    /// does not repeat it, but like [`Game::object_changed`] it may come again after a crash.
    /// [`Scene::interact`] passes it on to the object.
    fn handle_interaction(&mut self, scene: &mut Scene, interaction: &Interaction) {}

    /// Whether `player` may hit a `durability` object. It is asked before anything changes.
    fn may_harm(&mut self, scene: &Scene, player: PlayerId, placement: &str) -> bool {
        true
    }

    /// A hit on a `durability` object has been stored. The record's value is what is left. The touch of a
    /// pawn is a hit without a player.
    fn harmed(&mut self, scene: &mut Scene, hit: &ObjectChange) {}

    /// Follows [`Game::harmed`] for the hit that took the value to 0.
    fn destroyed(&mut self, scene: &mut Scene, hit: &ObjectChange) {}

    /// Whether `player` may reset the zone. By default nobody may, since a reset refills loot.
    fn may_reset(&mut self, scene: &Scene, player: PlayerId) -> bool {
        false
    }

    /// Whether `player`, who is here, may reset another `zone`. The name comes from their client. By
    /// default nobody may, whatever [`Game::may_reset`] says.
    fn may_reset_zone(&mut self, scene: &Scene, player: PlayerId, zone: &str) -> bool {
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
    /// with it yourself, as a vehicle with its own simulation would. The rest of the tick then reckons
    /// with it, so the offers for one collision add up to one impulse.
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
