use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use slotmap::DenseSlotMap;
use zoned_contact::{ContactWorld, Layer, Obstacles, Presence, Profile, Stance, Target};
use zoned_content::MAX_HEIGHT;
use zoned_terrain::Filter;

use super::avatar_body::AvatarBody;
use super::mover::{HAS_BODY, Mover};
use super::object_bodies::ObjectBody;
use super::owners::{Owners, Solidity};
use super::pawn::Pawn;
use super::walker::Walker;
use crate::error::SceneError;
use crate::ids::{Entity, ObjectId, PawnId, PlayerId};
use crate::io::Intent;
use crate::level::Level;
use crate::records::{Records, Viewpoint};

/// In units a second.
const MAX_SPEED: f32 = 1000.0;

const OBJECTS_STAND_STILL: SceneError =
    SceneError::WrongKind("an object without a profile has no body to move");

/// The avatars, pawns and movable objects among the level's walls and other objects.
pub(crate) struct Bodies {
    pub(super) level: Arc<Level>,
    pub(super) contact: ContactWorld,
    pub(super) owners: Owners,
    pub(super) avatars: DenseSlotMap<PlayerId, AvatarBody>,
    pub(super) pawns: DenseSlotMap<PawnId, Pawn>,
    /// By the object's index.
    pub(super) objects: BTreeMap<usize, ObjectBody>,
    /// Rises whenever an obstacle changes its layer or its world states.
    pub(super) obstacle_changes: u64,
}

/// Which bodies there are.
impl Bodies {
    pub(super) fn new(level: Arc<Level>) -> Self {
        let settings = &level.settings().contact;
        let mut contact = ContactWorld::new(level.obstacles().clone(), settings.options)
            .expect("the options were checked at load");
        contact.layers_mut().clone_from(&settings.layers);
        contact.bodies_mut().set_bare_heights(level.bounded(Profile::circle(1.0)).heights);
        let mut bodies = Self {
            level: level.clone(),
            contact,
            owners: Owners::default(),
            avatars: DenseSlotMap::default(),
            pawns: DenseSlotMap::default(),
            objects: BTreeMap::new(),
            obstacle_changes: 0,
        };
        for index in 0..level.objects().len() {
            if let Some(profile) = level.profile_of_object(index) {
                // Beyond the cap on profiles an object stays where it is placed.
                bodies.set_object_profile(index, profile).ok();
            }
        }
        bodies
    }

    pub(super) fn add_avatar(
        &mut self,
        at: Vec3,
        viewpoint: Viewpoint,
        is_returning: bool,
    ) -> PlayerId {
        let profile = self.level.player_profile();
        let mover = self.add_mover(&profile, at).expect("the profile and the place were checked");
        let body = mover.body;
        // Whoever left in the air gets no new jump from there.
        let footing = match self.probe(&mover) {
            Some(probe) => probe.ground_below(at).unwrap_or(-MAX_HEIGHT),
            None => at.y.min(self.level.ground()[0]),
        };
        let id = self.avatars.insert(AvatarBody::new(mover, viewpoint, footing, is_returning));
        self.owners.assign(body, id.into());
        // Beyond the cap on profiles a player still gets in, and meets only walls.
        self.contact.bodies_mut().set_profile(body, profile).ok();
        id
    }

    pub(super) fn add_pawn(
        &mut self,
        kind: &str,
        profile: Profile,
        at: Vec3,
    ) -> Result<PawnId, SceneError> {
        let mover = self.add_mover_with_profile(profile, at)?;
        let body = mover.body;
        let pawn = Pawn { kind: kind.into(), mover, walker: Walker::default(), slot: None };
        let id = self.pawns.insert(pawn);
        self.owners.assign(body, id.into());
        Ok(id)
    }

    pub(super) fn remove_avatar(&mut self, id: PlayerId) {
        if let Some(avatar) = self.avatars.remove(id) {
            self.remove_mover(&avatar.mover);
        }
    }

    pub(super) fn remove_pawn(&mut self, id: PawnId) -> Option<Pawn> {
        self.pawns.remove(id).inspect(|pawn| self.remove_mover(&pawn.mover))
    }

    pub(crate) fn avatars(&self) -> impl Iterator<Item = (PlayerId, &AvatarBody)> {
        self.avatars.iter()
    }

    /// The body of a player who is in the zone.
    pub(crate) fn avatar(&self, id: PlayerId) -> &AvatarBody {
        &self.avatars[id]
    }

    pub(crate) fn avatar_mut(&mut self, id: PlayerId) -> &mut AvatarBody {
        &mut self.avatars[id]
    }

    /// Takes a steer from a player's client.
    pub(crate) fn steer(&mut self, id: PlayerId, number: u32, intent: Intent) {
        let avatar = &mut self.avatars[id];
        avatar.steer(number, intent);
        if let (Intent::Report { position, .. }, Some(_)) = (intent, self.level.terrain()) {
            avatar.reporting.queue.push(position);
        }
    }

    pub(crate) fn pawns(&self) -> impl Iterator<Item = (PawnId, &Pawn)> {
        self.pawns.iter()
    }

    pub(crate) fn pawn(&self, id: PawnId) -> Option<&Pawn> {
        self.pawns.get(id)
    }

    pub(crate) fn pawn_mut(&mut self, id: PawnId) -> Result<&mut Pawn, SceneError> {
        self.pawns.get_mut(id).ok_or(SceneError::NoSuchEntity)
    }

    pub(crate) fn movers(&self) -> impl Iterator<Item = (Entity, &Mover)> {
        let avatars = self.avatars.iter().map(|(id, it)| (id.into(), &it.mover));
        avatars.chain(self.pawns_and_objects())
    }

    /// The movers that no client steers.
    pub(super) fn pawns_and_objects(&self) -> impl Iterator<Item = (Entity, &Mover)> {
        let pawns = self.pawns.iter().map(|(id, it)| (id.into(), &it.mover));
        pawns.chain(self.objects.iter().map(|(index, it)| (ObjectId(*index).into(), &it.mover)))
    }

    pub(crate) fn mover(&self, entity: Entity) -> Result<&Mover, SceneError> {
        let mover = match entity {
            Entity::Player(id) => self.avatars.get(id).map(|it| &it.mover),
            Entity::Pawn(id) => self.pawns.get(id).map(|it| &it.mover),
            Entity::Object(ObjectId(it)) => {
                Some(&self.objects.get(&it).ok_or(OBJECTS_STAND_STILL)?.mover)
            }
        };
        mover.ok_or(SceneError::NoSuchEntity)
    }

    pub(super) fn mover_mut(
        &mut self,
        entity: Entity,
    ) -> Result<(&mut Mover, &mut zoned_contact::Bodies), SceneError> {
        let mover = match entity {
            Entity::Player(id) => self.avatars.get_mut(id).map(|it| &mut it.mover),
            Entity::Pawn(id) => self.pawns.get_mut(id).map(|it| &mut it.mover),
            Entity::Object(ObjectId(it)) => {
                Some(&mut self.objects.get_mut(&it).ok_or(OBJECTS_STAND_STILL)?.mover)
            }
        };
        Ok((mover.ok_or(SceneError::NoSuchEntity)?, self.contact.bodies_mut()))
    }

    /// `entity`, if it is in the zone.
    pub(crate) fn existing(&self, entity: Entity) -> Result<Entity, SceneError> {
        match entity {
            Entity::Object(ObjectId(index)) if index < self.level.objects().len() => Ok(entity),
            Entity::Object(_) => Err(SceneError::NoSuchEntity),
            _ => self.mover(entity).map(|_| entity),
        }
    }

    /// Adds a body that has no profile yet, and meets walls as the circle inside `profile`.
    fn add_mover(&mut self, profile: &Profile, at: Vec3) -> Result<Mover, zoned_contact::Error> {
        let body = self.contact.bodies_mut().insert(at, profile.footprint.inner_radius())?;
        Ok(Mover::new(body, at, self.level.settings().player_speed))
    }

    pub(super) fn add_mover_with_profile(
        &mut self,
        profile: Profile,
        at: Vec3,
    ) -> Result<Mover, SceneError> {
        let mover = self.add_mover(&profile, at)?;
        if let Err(error) = self.contact.bodies_mut().set_profile(mover.body, profile) {
            self.remove_mover(&mover);
            return Err(error.into());
        }
        Ok(mover)
    }

    pub(super) fn remove_mover(&mut self, mover: &Mover) {
        self.contact.bodies_mut().remove(mover.body).expect(HAS_BODY);
    }
}

/// Where they are, and what they meet.
impl Bodies {
    /// An object whose path differs between players is where the map puts it.
    pub(crate) fn position(&self, entity: Entity, records: &Records, now_ms: u64) -> Option<Vec3> {
        let Entity::Object(ObjectId(index)) = entity else {
            return Some(self.mover(entity).ok()?.position);
        };
        let placed_at = self.level.objects().get(index)?.placement.at;
        Some(
            records.shared_slot(index).map_or(placed_at, |slot| self.centre(slot, records, now_ms)),
        )
    }

    pub(crate) fn velocity(&self, entity: Entity) -> Option<(Vec2, f32)> {
        let body = self.mover(entity).ok()?.body;
        self.contact.bodies().velocity(body).zip(self.contact.bodies().spin(body))
    }

    pub(crate) fn profile(&self, entity: Entity) -> Option<&Profile> {
        match entity {
            Entity::Object(ObjectId(index)) => Some(&self.objects.get(&index)?.profile),
            _ => self.profile_of(self.mover(entity).ok()?),
        }
    }

    pub(crate) fn profile_of(&self, mover: &Mover) -> Option<&Profile> {
        self.contact.bodies().profile(mover.body)
    }

    pub(crate) fn profile_count(&self) -> usize {
        self.contact.bodies().profile_count()
    }

    pub(crate) fn layer(&self, entity: Entity) -> Option<Layer> {
        Some(match self.existing(entity).ok()? {
            Entity::Object(ObjectId(index)) => self.presence(index).layer,
            entity => self.stance(self.mover(entity).ok()?).presence.layer,
        })
    }

    /// The mask of the world states that an entity is in. It is 0 for one that has gone.
    pub(crate) fn world_states(&self, entity: Entity) -> u32 {
        match self.existing(entity) {
            Ok(Entity::Object(ObjectId(index))) => self.presence(index).world_states,
            _ => self.mover(entity).map_or(0, |mover| mover.world_states),
        }
    }

    pub(crate) fn stance(&self, mover: &Mover) -> Stance {
        self.contact.stance(mover.body).expect(HAS_BODY)
    }

    /// The walls and objects as they are now.
    pub(crate) fn obstacles(&self) -> &Obstacles {
        self.contact.obstacles()
    }

    /// An object's layer, world states and heights as they are now.
    pub(crate) fn presence(&self, object: usize) -> Presence {
        self.object_body(object).map_or(self.obstacles().presences()[object], ObjectBody::presence)
    }

    /// Whether a body would be inside the bounds and clear of walls. Objects ease it out.
    pub(crate) fn has_room(&self, profile: &Profile, at: Vec3, yaw: f32, states: u32) -> bool {
        let stance = Stance::new(profile, (at, yaw), states, self.contact.layers());
        at.y.abs() <= MAX_HEIGHT
            && self.level.map().bounds.contains(at.xz())
            && self.obstacles().has_room(&stance, |it| it >= self.level.objects().len())
            && self.level.terrain().is_none_or(|terrain| {
                let filter = Filter { layers: stance.mask, world_states: states };
                terrain.probe(terrain.limits().size_of(profile), filter).fits(at)
            })
    }

    /// The pairs whose contact has begun and not ended, the lesser first.
    pub(crate) fn touching(&self) -> impl Iterator<Item = (Entity, Entity)> {
        self.contact.touching().iter().map(|&[a, b]| self.owners.of_pair(a, b))
    }

    pub(super) fn viewpoint_of(&self, entity: Entity) -> Option<Viewpoint> {
        let Entity::Player(id) = entity else { return None };
        Some(self.avatars.get(id)?.viewpoint)
    }
}

/// Changes to one body. A call that fails changes nothing.
impl Bodies {
    pub(crate) fn teleport(&mut self, entity: Entity, to: Vec3) -> Result<(), SceneError> {
        let mover = self.mover(entity)?;
        let bare = || Profile::circle(self.stance(mover).body.outer_radius());
        let profile = self.profile(entity).copied().unwrap_or_else(bare);
        if !self.has_room(&profile, to, mover.yaw, mover.world_states) {
            return Err(SceneError::NoRoom);
        }
        self.put(entity, to)
    }

    /// Like [`Bodies::teleport`], whether or not there is room.
    pub(crate) fn put(&mut self, entity: Entity, to: Vec3) -> Result<(), SceneError> {
        let (mover, bodies) = self.mover_mut(entity)?;
        bodies.teleport(mover.body, to, mover.yaw)?;
        mover.follow(bodies);
        mover.foothold.stop_falling();
        if let Entity::Player(id) = entity {
            self.avatars[id].correct();
        }
        Ok(())
    }

    /// Puts a body back as a snapshot has it. If that is now in a wall, it stays where it is.
    pub(crate) fn restore(
        &mut self,
        entity: Entity,
        at: Vec3,
        yaw: f32,
        intent: Intent,
    ) -> Result<(), SceneError> {
        let (mover, _) = self.mover_mut(entity)?;
        mover.yaw = yaw;
        mover.intent = intent;
        self.teleport(entity, at)
    }

    pub(crate) fn slide(
        &mut self,
        entity: Entity,
        offset: Vec2,
        records: &Records,
    ) -> Result<Vec2, SceneError> {
        let Mover { body, position: start, .. } = *self.mover(entity)?;
        let mut solidity = Solidity { owners: &self.owners, avatars: &self.avatars, records };
        let made = self.contact.slide(body, offset, &mut solidity)?;
        let (mover, bodies) = self.mover_mut(entity)?;
        mover.follow(bodies);
        let on_ground = self.on_ground(entity, records, |ground, mover| {
            ground.walk(mover, start);
            (mover.position - start).xz()
        });
        Ok(on_ground.unwrap_or(made))
    }

    pub(crate) fn face(&mut self, entity: Entity, yaw: f32) -> Result<(), SceneError> {
        let (mover, bodies) = self.mover_mut(entity)?;
        bodies.face(mover.body, yaw)?;
        mover.is_faced = true;
        Ok(())
    }

    pub(crate) fn set_speed(&mut self, entity: Entity, speed: f32) -> Result<(), SceneError> {
        if !(0.0..=MAX_SPEED).contains(&speed) {
            let fault = format!("a speed must be from 0 to {MAX_SPEED}, not {speed}");
            return Err(SceneError::Invalid(fault));
        }
        self.mover_mut(entity).map(|(mover, _)| mover.speed = speed)
    }

    pub(crate) fn set_velocity(&mut self, entity: Entity, to: Vec2) -> Result<(), SceneError> {
        let (mover, bodies) = self.mover_mut(entity)?;
        bodies.set_velocity(mover.body, to)?;
        if let Entity::Player(id) = entity {
            self.avatars[id].displacement.launch();
        }
        Ok(())
    }

    pub(crate) fn set_spin(&mut self, entity: Entity, spin: f32) -> Result<(), SceneError> {
        let (mover, bodies) = self.mover_mut(entity)?;
        Ok(bodies.set_spin(mover.body, spin)?)
    }

    pub(crate) fn set_profile(&mut self, entity: Entity, to: Profile) -> Result<(), SceneError> {
        if to.mask == 0 {
            return Err(SceneError::Invalid("a mask needs at least one layer".into()));
        }
        let to = self.level.bounded(to);
        if let Entity::Object(ObjectId(index)) = entity {
            return self.set_object_profile(index, to);
        }
        let (mover, bodies) = self.mover_mut(entity)?;
        Ok(bodies.set_profile(mover.body, to)?)
    }

    pub(crate) fn clear_profile(&mut self, entity: Entity) -> Result<Option<Profile>, SceneError> {
        if let Entity::Object(ObjectId(index)) = self.existing(entity)? {
            return Ok(self.clear_object_profile(index));
        }
        let (mover, bodies) = self.mover_mut(entity)?;
        Ok(bodies.clear_profile(mover.body)?)
    }

    /// Puts a body or an obstacle in the world states of `mask`, which may be none.
    pub(super) fn set_world_states(&mut self, target: Target, mask: u32) {
        if let Target::Obstacle(index) = target {
            self.obstacle_changes += u64::from(self.presence(index).world_states != mask);
        }
        let applied = match target {
            _ if mask == 0 => self.contact.withdraw(target),
            Target::Body(body) => self.contact.bodies_mut().set_world_states(body, mask),
            Target::Obstacle(index) => {
                let presence = Presence { world_states: mask, ..self.presence(index) };
                self.contact.set_presence(index, presence)
            }
        };
        applied.expect("the entity is here");
    }

    /// Has the contact of two bodies count as begun, as it had before a handover.
    pub(crate) fn assume_touching(&mut self, a: Entity, b: Entity) -> Result<(), SceneError> {
        let (a, b) = (self.mover(a)?.body, self.mover(b)?.body);
        Ok(self.contact.assume_touching(a, b)?)
    }
}
