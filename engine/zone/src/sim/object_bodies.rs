//! Level objects that have a contact profile, and so move as pawns do.
//!
//! Such an object's obstacle is withdrawn from every world state, and a body stands in for it.

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_contact::{Presence, Profile, Shape, Target};
use zoned_objects::State;

use super::bodies::Bodies;
use super::mover::{HAS_BODY, Mover};
use crate::error::SceneError;
use crate::ids::ObjectId;
use crate::records::{Records, Slot};

const IS_OBSTACLE: &str = "every object is an obstacle";

pub(crate) struct ObjectBody {
    pub(super) mover: Mover,
    /// The body has it only while the object's state lets it meet others.
    pub(super) profile: Profile,
    /// The cycle of its record when last looked at. A respawn or a reset raises that.
    cycle: Option<u64>,
}

impl ObjectBody {
    pub(crate) fn position(&self) -> Vec3 {
        self.mover.position
    }

    pub(crate) fn cycle(&self) -> Option<u64> {
        self.cycle
    }

    pub(crate) fn shape(&self) -> Shape {
        self.profile.footprint.at(self.mover.position.xz(), self.mover.yaw)
    }

    pub(crate) fn presence(&self) -> Presence {
        let heights = self.profile.heights.raised(self.mover.position.y);
        Presence { layer: self.profile.layer, world_states: self.mover.world_states, heights }
    }
}

impl Bodies {
    /// The objects that have a body, by their indices.
    pub(crate) fn object_bodies(&self) -> impl Iterator<Item = (usize, &ObjectBody)> {
        self.objects.iter().map(|(index, body)| (*index, body))
    }

    pub(crate) fn object_body(&self, index: usize) -> Option<&ObjectBody> {
        self.objects.get(&index)
    }

    /// Where an object's centre is now, for those who meet the record in `slot`.
    pub(crate) fn centre(&self, slot: Slot, records: &Records, now_ms: u64) -> Vec3 {
        let body = self.object_body(slot.object);
        body.map_or_else(|| records.centre(slot, now_ms), ObjectBody::position)
    }

    /// The ground that it covers there.
    pub(crate) fn footprint(&self, slot: Slot, records: &Records, now_ms: u64) -> Shape {
        if let Some(body) = self.object_body(slot.object) {
            return body.shape();
        }
        let placement = &self.level.object(slot.object).placement;
        placement.footprint.moved((records.centre(slot, now_ms) - placement.at).xz())
    }

    /// Gives an object a profile, and with its first one a body.
    pub(super) fn set_object_profile(
        &mut self,
        index: usize,
        profile: Profile,
    ) -> Result<(), SceneError> {
        if let Some(body) = self.objects.get_mut(&index) {
            self.contact.bodies_mut().set_profile(body.mover.body, profile)?;
            body.profile = profile;
            return Ok(());
        }
        let level = self.level.clone();
        let object = level.objects().get(index).ok_or(SceneError::NoSuchEntity)?;
        if !object.definition.is_shared() || object.placement.path.is_some() {
            return Err(SceneError::WrongKind(
                "an object that has a path, or that differs between players, cannot have a profile",
            ));
        }
        let mut mover = self.add_mover_with_profile(profile, object.placement.at)?;
        mover.world_states = self.presence(index).world_states;
        self.owners.assign(mover.body, ObjectId(index).into());
        self.contact.withdraw(Target::Obstacle(index)).expect(IS_OBSTACLE);
        self.set_world_states(Target::Body(mover.body), mover.world_states);
        self.objects.insert(index, ObjectBody { mover, profile, cycle: None });
        self.put_back(index);
        self.obstacle_changes += 1;
        Ok(())
    }

    /// Makes an object an obstacle again, where the map has it.
    pub(super) fn clear_object_profile(&mut self, index: usize) -> Option<Profile> {
        let ObjectBody { mover, profile, .. } = self.objects.remove(&index)?;
        self.remove_mover(&mover);
        self.set_world_states(Target::Obstacle(index), mover.world_states);
        Some(profile)
    }

    /// Says in which cycle of its record an object came to where it is. In any other it is put back.
    pub(crate) fn restore_cycle(&mut self, index: usize, cycle: Option<u64>) {
        if let Some(body) = self.objects.get_mut(&index) {
            body.cycle = cycle;
        }
    }

    /// Returns every object that has a body to where the map has it.
    pub(crate) fn put_objects_back(&mut self) {
        for index in Vec::from_iter(self.objects.keys().copied()) {
            self.put_back(index);
        }
    }

    /// Has each object's body follow its record. It meets others while the object is present, unless
    /// the state is one that has stopped being solid, such as a crate's wreck.
    pub(super) fn follow_records(&mut self, records: &Records) {
        let mut renewed = Vec::new();
        for (&index, body) in &mut self.objects {
            let slot = records.shared_slot(index).expect("only a shared object has a body");
            let (state, cycle) = (records.state(slot), records.get(slot).cycle);
            if body.cycle.replace(cycle).is_some_and(|it| it != cycle) {
                renewed.push(index);
            }
            let is_ever_solid =
                self.level.object(index).definition.states.iter().any(State::is_solid);
            let is_met = if is_ever_solid { state.is_solid() } else { state.present };
            let bodies = self.contact.bodies_mut();
            if !is_met {
                bodies.clear_profile(body.mover.body).expect(HAS_BODY);
            } else if bodies.profile(body.mover.body).is_none() {
                // Beyond the cap on profiles it meets only walls, until there is room.
                bodies.set_profile(body.mover.body, body.profile).ok();
            }
        }
        renewed.into_iter().for_each(|index| self.put_back(index));
    }

    pub(crate) fn put_back(&mut self, index: usize) {
        let (object, bodies) = (self.level.object(index), self.contact.bodies_mut());
        let mover = &mut self.objects.get_mut(&index).expect("the object has a body").mover;
        bodies.teleport(mover.body, object.placement.at, object.yaw()).expect(HAS_BODY);
        bodies.set_velocity(mover.body, Vec2::ZERO).expect(HAS_BODY);
        bodies.set_spin(mover.body, 0.0).expect(HAS_BODY);
        mover.follow(bodies);
        mover.foothold.stop_falling();
    }
}
