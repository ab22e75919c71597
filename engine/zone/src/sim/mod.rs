//! Everything that moves or counts down: bodies, pawns, spawners, timers, tags and world states.
//!
//! It moves avatars' bodies, each with the viewpoint from which it meets the level's objects, and
//! knows nothing else of their players.

mod avatar_body;
mod bodies;
mod causes;
mod ground;
mod movement;
mod mover;
mod navigation;
mod object_bodies;
mod owners;
mod pawn;
mod queries;
mod random;
mod reports;
mod spawners;
mod tags;
mod timers;
mod touches;
mod triggers;
mod walker;
mod world_states;

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::{Vec3, Vec3Swizzles};
use zoned_contact::{Layer, Presence, Profile};
use zoned_content::Spawner;
use zoned_objects::Record;

pub(crate) use self::avatar_body::AvatarBody;
pub(crate) use self::bodies::Bodies;
pub(crate) use self::causes::Cause;
use self::causes::Causes;
use self::movement::Movement;
pub(crate) use self::movement::{ContactChange, ContactRules};
pub(crate) use self::mover::{Mover, finite};
pub(crate) use self::navigation::Arrival;
use self::navigation::{Navigation, Walkers};
pub(crate) use self::object_bodies::ObjectBody;
pub use self::pawn::Pawn;
pub(crate) use self::queries::Querying;
pub use self::queries::{Found, Hit, Query};
pub(crate) use self::random::Random;
pub(crate) use self::spawners::{Life, SpawnSlot, Spawners, Stage};
pub(crate) use self::tags::Tags;
pub(crate) use self::timers::Timers;
use self::touches::{PawnTouches, Touchables};
use self::triggers::Triggers;
pub(crate) use self::triggers::{Touch, TouchKind};
pub(crate) use self::walker::Order;
pub(crate) use self::world_states::WorldStates;
use crate::error::SceneError;
use crate::ids::{Entity, ObjectId, PawnId, PlayerId};
use crate::level::Level;
use crate::records::{Records, Slot, Viewpoint};

/// How many random points are tried for a spawner's pawn before the spawner's own.
const PLACING_TRIES: usize = 8;

pub(crate) struct Sim {
    level: Arc<Level>,
    bodies: Bodies,
    world_states: WorldStates,
    tags: Tags,
    timers: Timers,
    spawners: Spawners,
    random: Random,
    navigation: Navigation,
    movement: Movement,
    triggers: Triggers,
    pawn_touches: PawnTouches,
    causes: Causes,
    /// How many of the level's objects have appeared. The rest are solid, but unseen and unused.
    spawned_objects: usize,
    /// The objects that game code may have made differ from the content, apart from their records.
    edited_objects: BTreeSet<usize>,
}

/// The parts that can be used by themselves.
impl Sim {
    pub(crate) fn new(level: Arc<Level>, seed: u64) -> Self {
        Self {
            bodies: Bodies::new(level.clone()),
            world_states: WorldStates::new(level.clone()),
            tags: Tags::of_objects(&level),
            timers: Timers::default(),
            spawners: Spawners::new(level.clone()),
            random: Random::new(seed),
            navigation: Navigation::default(),
            movement: Movement::default(),
            triggers: Triggers::default(),
            pawn_touches: PawnTouches::default(),
            causes: Causes::default(),
            spawned_objects: 0,
            edited_objects: BTreeSet::new(),
            level,
        }
    }

    pub(crate) fn bodies(&self) -> &Bodies {
        &self.bodies
    }

    pub(crate) fn bodies_mut(&mut self) -> &mut Bodies {
        &mut self.bodies
    }

    pub(crate) fn world_states(&self) -> &WorldStates {
        &self.world_states
    }

    pub(crate) fn tags(&self) -> &Tags {
        &self.tags
    }

    pub(crate) fn timers(&self) -> &Timers {
        &self.timers
    }

    pub(crate) fn timers_mut(&mut self) -> &mut Timers {
        &mut self.timers
    }

    pub(crate) fn spawners(&self) -> &Spawners {
        &self.spawners
    }

    pub(crate) fn spawners_mut(&mut self) -> &mut Spawners {
        &mut self.spawners
    }

    pub(crate) fn random(&self) -> &Random {
        &self.random
    }

    pub(crate) fn random_mut(&mut self) -> &mut Random {
        &mut self.random
    }
}

/// Entities coming and going.
impl Sim {
    /// Lets the level's next objects appear, within the budget.
    pub(crate) fn spawn_pending_objects(&mut self) {
        let budget = match self.level.settings().objects.max_spawns_per_tick {
            0 => usize::MAX,
            budget => budget,
        };
        self.spawned_objects =
            self.spawned_objects.saturating_add(budget).min(self.level.objects().len());
    }

    pub(crate) fn spawned_objects(&self) -> usize {
        self.spawned_objects
    }

    /// Adds a body with the profile and tags that players start with. There must be room at `at`.
    pub(crate) fn add_avatar(
        &mut self,
        at: Vec3,
        viewpoint: Viewpoint,
        is_returning: bool,
    ) -> PlayerId {
        let id = self.bodies.add_avatar(at, viewpoint, is_returning);
        self.level.settings().player_tags.iter().for_each(|tag| self.tags.add(id.into(), tag));
        id
    }

    pub(crate) fn remove_avatar(&mut self, id: PlayerId) {
        self.bodies.remove_avatar(id);
        self.forget(id.into());
    }

    /// Adds a pawn in `own_states`, or else in the zone's world state.
    pub(crate) fn add_pawn(
        &mut self,
        kind: &str,
        at: Vec3,
        own_states: Option<u32>,
    ) -> Result<PawnId, SceneError> {
        let profile = self.level.profile_of(kind)?;
        let world_states = own_states.unwrap_or(self.world_states.zone_mask());
        if !self.bodies.has_room(&profile, at, 0.0, world_states) {
            return Err(SceneError::NoRoom);
        }
        let id = self.bodies.add_pawn(kind, profile, at)?;
        self.world_states.set_own(id.into(), own_states, &mut self.bodies);
        Ok(id)
    }

    /// Adds the pawn of a spawner's slot, at `wanted` if there is room.
    pub(crate) fn fill_slot(
        &mut self,
        slot: SpawnSlot,
        wanted: Option<Vec3>,
    ) -> Result<PawnId, SceneError> {
        let level = self.level.clone();
        let spawner = &level.map().spawners[slot.spawner];
        let profile = level.profile_of(&spawner.kind)?;
        let states = spawner.world_states.unwrap_or(self.world_states.zone_mask());
        let navmesh = self.bodies.navmesh_for(&profile, states);
        let random_points = (0..PLACING_TRIES).filter_map(|_| {
            let point = self.random.point(spawner.at.xz(), spawner.radius);
            match &navmesh {
                Some(navmesh) => navmesh.ground_like(spawner.at, point),
                None => Some(spawner.at.with_xz(point)),
            }
        });
        let has_room = |at: &Vec3| self.bodies.has_room(&profile, *at, 0.0, states);
        let at = wanted.into_iter().chain(random_points).find(has_room).unwrap_or(spawner.at);

        let id = self.add_pawn(&spawner.kind, at, spawner.world_states)?;
        let pawn = &mut self.bodies.pawns[id];
        pawn.slot = Some(slot);
        pawn.walker.order = Order::routine_of(spawner);
        pawn.mover.speed = spawner.speed.unwrap_or(pawn.mover.speed);
        spawner.tags.iter().for_each(|tag| self.tags.add(id.into(), tag));
        self.spawners.set_stage(slot, Stage::Alive);
        Ok(id)
    }

    /// Says whether the pawn was here.
    pub(crate) fn remove_pawn(&mut self, id: PawnId, now_ms: u64) -> bool {
        let Some(pawn) = self.bodies.remove_pawn(id) else { return false };
        self.forget(id.into());
        if let Some(slot) = pawn.slot {
            self.spawners.vacate(slot, now_ms);
        }
        true
    }

    pub(crate) fn spawner_of(&self, pawn: PawnId) -> Option<&Spawner> {
        Some(&self.level.map().spawners[self.bodies.pawn(pawn)?.slot?.spawner])
    }

    fn forget(&mut self, entity: Entity) {
        self.tags.forget(entity);
        self.timers.forget(entity);
        self.pawn_touches.forget(entity);
        self.world_states.forget(entity, &mut self.bodies);
    }
}

/// Edits, which a snapshot must find again if they are to an object.
impl Sim {
    /// Notes an edit of `entity`, if it is in the zone.
    pub(crate) fn mark_edited(&mut self, entity: Entity) -> Result<(), SceneError> {
        if let Entity::Object(ObjectId(index)) = self.bodies.existing(entity)? {
            self.edited_objects.insert(index);
        }
        Ok(())
    }

    /// Those, and the objects that contact may have moved.
    pub(crate) fn edited_objects(&self) -> impl Iterator<Item = ObjectId> {
        let movable = self.bodies.object_bodies().map(|(index, _)| index);
        let unedited = movable.filter(|it| !self.edited_objects.contains(it));
        self.edited_objects.iter().copied().chain(unedited).map(ObjectId)
    }

    /// Gives an entity a profile or takes it away, and returns the one that it had.
    pub(crate) fn replace_profile(
        &mut self,
        entity: Entity,
        profile: Option<Profile>,
    ) -> Result<Option<Profile>, SceneError> {
        self.mark_edited(entity)?;
        let before = self.bodies.profile(entity).copied();
        match profile {
            Some(profile) => self.bodies.set_profile(entity, profile)?,
            None => _ = self.bodies.clear_profile(entity)?,
        }
        Ok(before)
    }

    pub(crate) fn add_tag(&mut self, entity: Entity, tag: &str) -> Result<(), SceneError> {
        self.mark_edited(entity)?;
        let vocabulary = self.level.vocabulary();
        self.tags.add(entity, &vocabulary.tags[vocabulary.tag(tag)?]);
        Ok(())
    }

    pub(crate) fn remove_tag(&mut self, entity: Entity, tag: &str) -> bool {
        self.mark_edited(entity).is_ok() && self.tags.remove(entity, tag)
    }

    pub(crate) fn set_layer(&mut self, entity: Entity, layer: Layer) -> Result<(), SceneError> {
        self.mark_edited(entity)?;
        if let Some(profile) = self.bodies.profile(entity) {
            return self.bodies.set_profile(entity, profile.with_layer(layer));
        }
        let Entity::Object(ObjectId(index)) = entity else {
            return Err(SceneError::WrongKind("a body without a profile has no layer to set"));
        };
        let before = self.bodies.presence(index);
        if before.layer == layer {
            return Ok(());
        }
        // A presence must have some world state, and the object may be in none.
        self.bodies.contact.set_presence(index, Presence { layer, world_states: 1, ..before })?;
        self.bodies.obstacle_changes += 1;
        self.world_states.refresh(entity, &mut self.bodies);
        Ok(())
    }

    /// Gives an entity world states of its own, or with `None` takes them away.
    pub(crate) fn set_own_states(
        &mut self,
        entity: Entity,
        mask: Option<u32>,
    ) -> Result<(), SceneError> {
        self.mark_edited(entity)?;
        self.world_states.set_own(entity, mask, &mut self.bodies);
        Ok(())
    }

    /// Gives a player the world states that are stored with their character.
    pub(crate) fn set_stored_states(&mut self, player: PlayerId, mask: Option<u32>) {
        self.world_states.set_stored(player.into(), mask, &mut self.bodies);
    }

    pub(crate) fn set_parent(
        &mut self,
        child: Entity,
        parent: Option<Entity>,
    ) -> Result<(), SceneError> {
        self.mark_edited(child)?;
        self.world_states.set_parent(child, parent, &mut self.bodies)
    }
}

/// News from the records, and the phases of a tick.
impl Sim {
    /// Puts the zone in the world state of `mask`.
    pub(crate) fn switch_world_state(&mut self, mask: u32, cause: Cause) {
        self.world_states.switch(mask, &mut self.bodies);
        self.causes.note_switch(cause);
    }

    /// Notes that the record in `slot` is about to go from `old` to `new`.
    pub(crate) fn note_record(&mut self, slot: Slot, old: &Record, new: &Record, cause: Cause) {
        self.causes.note_record(slot, old, new, cause);
    }

    /// Notes that one of the zone's own commits has stamped the clock of the record in `slot`.
    pub(crate) fn note_stamp(&mut self, slot: Slot) {
        self.movement.note_stamp(slot);
    }

    /// The objects whose world states may have changed since the last call.
    pub(crate) fn take_restated_objects(&mut self) -> Vec<usize> {
        self.world_states.take_restated_objects()
    }

    /// Leads each pawn on, and returns those whose way to a point has ended.
    pub(crate) fn navigate(&mut self, records: &Records, now_ms: u64) -> Vec<Arrival> {
        let Self { level, bodies, random, navigation, .. } = self;
        navigation.run(&mut Walkers { level, bodies, records, random, now_ms })
    }

    /// Moves every body by one tick, and returns the contacts that have begun or ended.
    pub(crate) fn move_bodies(
        &mut self,
        records: &Records,
        now_ms: u64,
        rules: &mut (impl ContactRules + ?Sized),
    ) -> Vec<ContactChange> {
        self.bodies.follow_records(records);
        self.movement.carry(&mut self.bodies, &self.causes, records, now_ms);
        movement::step(&mut self.bodies, records, rules)
    }

    /// The portals and objects that avatars have just set off by touching them.
    pub(crate) fn find_touches(&mut self, records: &Records, now_ms: u64) -> Vec<Touch> {
        let Self { level, bodies, causes, triggers, spawned_objects, .. } = self;
        let spawned_objects = *spawned_objects;
        let objects = triggers::Objects { level, records, causes, spawned_objects, now_ms };
        let touches = triggers.run(bodies, &objects);
        causes.end_step();
        touches
    }

    /// Each pawn or pushed object that has just set off an object, with that object's index.
    pub(crate) fn find_pawn_touches(
        &mut self,
        records: &Records,
        now_ms: u64,
    ) -> Vec<(Entity, usize)> {
        self.pawn_touches.run(Touchables { bodies: &self.bodies, records, now_ms })
    }

    /// Takes the bodies of a zone that has just started as they stand, so that none presses its plate
    /// again.
    pub(crate) fn settle_in(&mut self, records: &Records, now_ms: u64) {
        self.bodies.follow_records(records);
        self.find_pawn_touches(records, now_ms);
    }

    #[cfg(test)]
    pub(crate) fn navigation_steps(&self) -> u32 {
        self.navigation.steps()
    }
}
