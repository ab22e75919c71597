//! Moves avatars, pawns and the objects that have bodies, and keeps them apart.

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_contact::{BodyId, Event, Hooks};

use super::bodies::Bodies;
use super::causes::Causes;
use super::ground::{Ground, Platform};
use super::mover::{ARRIVED, HAS_BODY};
use super::owners::Solidity;
use super::reports;
use crate::ids::Entity;
use crate::io::Intent;
use crate::records::{Records, Slot};

/// A mover whose feet are within this of a moving object's height can ride it.
const RIDE_HEIGHT: f32 = 1.0;

/// In a 3D level, a mover this near to a moving object may step off the ground towards it.
const BOARDING_GAP: f32 = 1.0;

/// A stamp that is older than this when it is stored was set in the past on purpose.
const MAX_STAMP_DELAY_MS: u64 = 5000;

/// What a game has to say in the contact pass. Its methods are those of [`Game`](crate::Game).
pub(crate) trait ContactRules {
    fn may_collide(&self, a: Entity, b: Entity) -> bool;
    fn soft_push(&mut self, entity: Entity, push: Vec2) -> bool;
    fn impulse(&mut self, entity: Entity, velocity: Vec2, spin: f32) -> bool;
    fn displace(&mut self, entity: Entity, offset: Vec2) -> bool;
}

/// In each, `a` is less than `b`.
pub(crate) enum ContactChange {
    Began { a: Entity, b: Entity, depth: f32 },
    Ended { a: Entity, b: Entity },
}

/// Carries whoever stands on a moving object.
#[derive(Default)]
pub(super) struct Movement {
    last_run_ms: Option<u64>,
    /// The records whose clocks the zone's commits have stamped since the last run.
    stamped: Vec<Slot>,
    rides: Vec<(Entity, Option<Ride>)>,
}

/// The moving object under or beside a mover, and how far it has gone since the last run.
#[derive(Clone, Copy)]
struct Ride {
    slot: Slot,
    way: Vec3,
    platform: Platform,
}

impl Movement {
    pub(super) fn note_stamp(&mut self, slot: Slot) {
        self.stamped.push(slot);
    }

    /// Moves each rider along with the object that they stand on, as far as walls allow.
    pub(super) fn carry(
        &mut self,
        bodies: &mut Bodies,
        causes: &Causes,
        records: &Records,
        now_ms: u64,
    ) {
        if !bodies.level.moving_objects().is_empty() {
            for (entity, _) in bodies.movers() {
                self.rides.push((entity, self.ride(entity, bodies, records, now_ms)));
            }
        }
        self.last_run_ms = Some(now_ms);
        self.stamped.clear();
        for (entity, ride) in self.rides.drain(..) {
            let platform = ride.map_or(Platform::None, |it| it.platform);
            bodies.mover_mut(entity).expect(HAS_BODY).0.foothold.platform = platform;
            let ride = ride.filter(|_| platform == Platform::Aboard);
            if let Entity::Player(id) = entity {
                let avatar = &mut bodies.avatars[id];
                let carrier = ride.map(|it| (it.slot, records.get(it.slot)));
                let is_walking = avatar.own_step.length() > ARRIVED;
                avatar.displacement.note_ride(carrier, causes, id, is_walking);
            }
            if let Some(ride) = ride {
                take_ride(entity, ride.way, bodies, records);
                if let Entity::Player(id) = entity {
                    let avatar = &mut bodies.avatars[id];
                    avatar.set_footing(avatar.mover.position.y);
                    avatar.reporting.queue.shift(ride.way);
                }
            }
        }
    }

    fn ride(&self, rider: Entity, bodies: &Bodies, records: &Records, now_ms: u64) -> Option<Ride> {
        let (mover, viewpoint) = (bodies.mover(rider).ok()?, bodies.viewpoint_of(rider));
        let since_ms = self.last_run_ms.unwrap_or(now_ms);
        let rides = bodies.level.moving_objects().iter().filter_map(|&index| {
            let slot = records.slot_from(viewpoint, index)?;
            // An object sets off at its stamp, which the zone hears of only when that is stored.
            let set_off_ms = records.get(slot).stamp_ms.filter(|it| {
                self.stamped.contains(&slot) && now_ms.saturating_sub(*it) <= MAX_STAMP_DELAY_MS
            });
            let from = records.centre(slot, set_off_ms.map_or(since_ms, |it| it.min(since_ms)));
            let gap = bodies.level.object(index).separation(from, mover.position.xz()).distance;
            let platform = if gap <= 0.0 { Platform::Aboard } else { Platform::Beside };
            let is_near = gap <= BOARDING_GAP
                && (mover.position.y - from.y).abs() <= RIDE_HEIGHT
                && bodies.presence(index).world_states & mover.world_states != 0
                && records.state(slot).present;
            is_near.then(|| Ride { slot, way: records.centre(slot, now_ms) - from, platform })
        });
        rides.min_by_key(|it| it.platform != Platform::Aboard)
    }
}

fn take_ride(rider: Entity, mut way: Vec3, bodies: &mut Bodies, records: &Records) {
    // A ride that a wall cuts short, or that is too long to take, ends where it can.
    drop(bodies.slide(rider, way.xz(), records));
    let (space, viewpoint) = (bodies.level.space(), bodies.viewpoint_of(rider));
    if way.y != 0.0 {
        let stance = bodies.stance(bodies.mover(rider).expect(HAS_BODY));
        let is_solid = |obstacle| records.is_solid(viewpoint, obstacle);
        way.y = bodies.obstacles().headroom(&stance, way.y, is_solid);
        if bodies.on_ground(rider, records, |it, mover| it.allows_rise(mover, way.y)) == Some(false)
        {
            way.y = 0.0;
        }
    }
    let (mover, bodies) = bodies.mover_mut(rider).expect(HAS_BODY);
    mover.position.y = (mover.position.y + way.y).clamp(space.min.y, space.max.y);
    bodies.set_y(mover.body, mover.position.y).expect(HAS_BODY);
    if let Intent::Report { position, .. } = &mut mover.intent {
        *position += way;
    }
}

/// Has every body walk for one tick, and runs the contact pass.
pub(super) fn step(
    bodies: &mut Bodies,
    records: &Records,
    rules: &mut (impl ContactRules + ?Sized),
) -> Vec<ContactChange> {
    let Bodies { level, contact, owners, avatars, pawns, objects, .. } = bodies;
    let (settings, seconds) = (&level.settings().reports, level.tick_seconds());

    for avatar in avatars.values_mut() {
        avatar.age_correction_tag(seconds);
        let wish =
            match Ground::under(&avatar.mover, Some(avatar.viewpoint), level, contact, records) {
                _ if avatar.is_held => Vec2::ZERO,
                Some(mut ground) => ground.before_step(avatar),
                None => reports::before_step(avatar, contact, records, level),
            };
        avatar.own_step = Vec3::new(wish.x, avatar.reporting.rise(), wish.y);
        avatar.mover.set_off(wish, contact.bodies_mut());
    }
    for pawn in pawns.values_mut() {
        pawn.mover.set_off(pawn.mover.walk(seconds), contact.bodies_mut());
    }

    contact.step(seconds, &mut Referee { solidity: Solidity { owners, avatars, records }, rules });

    let ended = contact.events().iter().filter_map(|event| match *event {
        Event::Ended { a, b } => Some([a, b]),
        Event::Began { .. } => None,
    });
    for body in contact.touching().iter().copied().chain(ended).flatten() {
        if let Entity::Player(id) = owners.of(body)
            && let Some(avatar) = avatars.get_mut(id)
        {
            avatar.displacement.end_launch();
        }
    }
    for avatar in avatars.values_mut() {
        let from = avatar.mover.position;
        avatar.mover.follow(contact.bodies());
        let ground = Ground::under(&avatar.mover, Some(avatar.viewpoint), level, contact, records);
        if let Some(mut ground) = ground {
            ground.after_step(avatar, from);
        }
        avatar.displacement.note_step(avatar.own_step, (avatar.mover.position - from).xz());
        if let Some(tag) = &level.settings().contact.correction_tag
            && avatar.displacement.is_pushed()
        {
            avatar.tag_correction(tag.clone());
        }
        if contact.bodies().velocity(avatar.mover.body) == Some(Vec2::ZERO) {
            avatar.displacement.end_launch();
        }
        reports::after_step(avatar, contact, records, settings);
    }
    let others = pawns.values_mut().map(|it| &mut it.mover);
    for mover in others.chain(objects.values_mut().map(|it| &mut it.mover)) {
        let from = mover.position;
        mover.follow(contact.bodies());
        if let Some(mut ground) = Ground::under(mover, None, level, contact, records) {
            ground.follow(mover, from);
        }
    }

    let changes = contact.events().iter().map(|event| match *event {
        Event::Began { a, b, depth } => {
            let (a, b) = owners.of_pair(a, b);
            ContactChange::Began { a, b, depth }
        }
        Event::Ended { a, b } => {
            let (a, b) = owners.of_pair(a, b);
            ContactChange::Ended { a, b }
        }
    });
    let changes = changes.collect();
    owners.forget_displaced();
    changes
}

/// Puts the contact step's questions to the records and to the game.
struct Referee<'a, R: ?Sized> {
    solidity: Solidity<'a>,
    rules: &'a mut R,
}

impl<R: ContactRules + ?Sized> Hooks for Referee<'_, R> {
    fn is_solid(&self, body: BodyId, obstacle: usize) -> bool {
        self.solidity.is_solid(body, obstacle)
    }

    fn may_touch(&self, a: BodyId, b: BodyId) -> bool {
        let (a, b) = self.solidity.owners.of_pair(a, b);
        self.rules.may_collide(a, b)
    }

    fn soft_push(&mut self, body: BodyId, push: Vec2) -> bool {
        self.rules.soft_push(self.solidity.owners.of(body), push)
    }

    fn impulse(&mut self, body: BodyId, velocity: Vec2, spin: f32) -> bool {
        self.rules.impulse(self.solidity.owners.of(body), velocity, spin)
    }

    fn displace(&mut self, body: BodyId, offset: Vec2) -> bool {
        self.rules.displace(self.solidity.owners.of(body), offset)
    }
}
