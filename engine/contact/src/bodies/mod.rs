//! The state of the bodies that move.

mod lookup;
mod slot;

use std::cell::RefCell;

use glam::{Vec2, Vec3, Vec3Swizzles};

use self::lookup::Lookup;
pub(crate) use self::slot::{Clearance, Slot};
use crate::tolerances::{MAX_COORDINATE, MAX_RATE};
use crate::{ALL, Error, Heights, Profile};

/// Names a body. The id of a removed body never names another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BodyId {
    index: u32,
    generation: u32,
}

impl BodyId {
    /// A small number that no other live body has, for keeping data beside the bodies.
    pub fn index(self) -> usize {
        self.index as usize
    }
}

/// The moving bodies of a [`ContactWorld`](crate::ContactWorld).
///
/// Getters answer `None` for a removed body, and setters [`Error::NoSuchBody`]. A change shows in
/// the next query and the next step.
#[derive(Debug)]
pub struct Bodies {
    pub(crate) slots: Vec<Slot>,
    pub(crate) any_severed: bool,
    /// Brought up to date by the first query that needs it.
    pub(crate) lookup: RefCell<Lookup>,
    free: Vec<u32>,
    profile_count: usize,
    max_profiles: u32,
    bare_heights: Heights,
}

impl Bodies {
    pub(crate) fn new(max_profiles: u32) -> Self {
        Self {
            slots: Vec::new(),
            any_severed: false,
            lookup: RefCell::default(),
            free: Vec::new(),
            profile_count: 0,
            max_profiles,
            bare_heights: Heights::UNBOUNDED,
        }
    }

    /// Sets the heights that a body fills when it is added, or loses its profile.
    pub fn set_bare_heights(&mut self, heights: Heights) {
        self.bare_heights = heights;
    }

    /// Adds a body at rest in every world state. While it has no profile, it meets no body and no
    /// query, and meets walls as a circle of `radius` on layer 0.
    pub fn insert(&mut self, position: Vec3, radius: f32) -> Result<BodyId, Error> {
        let profile = Profile::circle(radius).with_heights(self.bare_heights);
        profile.validate()?;
        check_position(position)?;
        let reused = self.free.pop().map(|index| self.slots[index as usize].id);
        let id = match reused {
            Some(old) => BodyId { generation: old.generation + 1, ..old },
            None => BodyId { index: self.slots.len() as u32, generation: 0 },
        };
        let slot = Slot {
            id,
            is_live: true,
            position: position.xz(),
            y: position.y,
            yaw: 0.0,
            velocity: Vec2::ZERO,
            spin: 0.0,
            wish: Vec2::ZERO,
            wished_yaw: None,
            world_states: ALL,
            profile,
            has_profile: false,
            bare_radius: radius,
            is_severed: reused.is_some() && self.any_severed,
            clearance: Clearance::default(),
            walk: Vec2::ZERO,
            is_escaping: false,
            is_substepped: false,
            unpushed: position.xz(),
            taken_velocity: Vec2::ZERO,
            taken_spin: 0.0,
        };
        match self.slots.get_mut(id.index()) {
            Some(old) => *old = slot,
            None => self.slots.push(slot),
        }
        Ok(id)
    }

    /// Removes a body. The next step ends its contacts.
    pub fn remove(&mut self, id: BodyId) -> Result<(), Error> {
        self.clear_profile(id)?;
        self.slot_mut(id)?.is_live = false;
        if id.generation < u32::MAX {
            self.free.push(id.index);
        }
        Ok(())
    }

    /// Every body, lowest id first.
    pub fn ids(&self) -> impl Iterator<Item = BodyId> {
        self.slots.iter().filter(|slot| slot.is_live).map(|slot| slot.id)
    }

    /// How many bodies have a profile.
    pub fn profile_count(&self) -> usize {
        self.profile_count
    }

    /// A body's profile, if it has one.
    pub fn profile(&self, id: BodyId) -> Option<&Profile> {
        self.slot(id).filter(|slot| slot.has_profile).map(|slot| &slot.profile)
    }

    /// Gives a body a profile, or replaces it. Contacts that still hold go on.
    pub fn set_profile(&mut self, id: BodyId, profile: Profile) -> Result<(), Error> {
        profile.validate()?;
        if !self.slot_mut(id)?.has_profile {
            if self.profile_count >= self.max_profiles as usize {
                return Err(Error::TooManyProfiles(self.max_profiles));
            }
            self.profile_count += 1;
        }
        let slot = self.slot_mut(id)?;
        slot.profile = profile;
        slot.has_profile = true;
        self.lookup.get_mut().note_change(id.index);
        Ok(())
    }

    /// Takes a body's profile away and returns it. The next step ends the body's contacts.
    pub fn clear_profile(&mut self, id: BodyId) -> Result<Option<Profile>, Error> {
        let heights = self.bare_heights;
        let slot = self.slot_mut(id)?;
        if !slot.has_profile {
            return Ok(None);
        }
        let bare = Profile::circle(slot.bare_radius).with_heights(heights);
        let old = std::mem::replace(&mut slot.profile, bare);
        slot.has_profile = false;
        slot.is_severed = true;
        self.any_severed = true;
        self.profile_count -= 1;
        Ok(Some(old))
    }

    /// Where a body is.
    #[inline]
    pub fn position(&self, id: BodyId) -> Option<Vec3> {
        self.slot(id).map(|slot| Vec3::new(slot.position.x, slot.y, slot.position.y))
    }

    /// Which way a body faces, in radians about Y.
    pub fn yaw(&self, id: BodyId) -> Option<f32> {
        self.slot(id).map(|slot| slot.yaw)
    }

    /// Puts a body somewhere, whatever lies between, and drops its wishes.
    pub fn teleport(&mut self, id: BodyId, position: Vec3, yaw: f32) -> Result<(), Error> {
        check_position(position)?;
        Error::check_size("a yaw", yaw, MAX_RATE)?;
        let slot = self.slot_mut(id)?;
        slot.position = position.xz();
        slot.y = position.y;
        slot.yaw = yaw;
        slot.wish = Vec2::ZERO;
        slot.wished_yaw = None;
        self.lookup.get_mut().note_change(id.index);
        Ok(())
    }

    /// Sets a body's Y, which no step changes.
    pub fn set_y(&mut self, id: BodyId, y: f32) -> Result<(), Error> {
        Error::check_size("a coordinate", y, MAX_COORDINATE)?;
        self.slot_mut(id).map(|slot| slot.y = y)
    }

    /// Sets the move that a body tries in the next step only, on top of its velocity.
    #[inline]
    pub fn wish(&mut self, id: BodyId, delta: Vec2) -> Result<(), Error> {
        Error::check_vector("a move", delta, 2.0 * MAX_COORDINATE)?;
        self.slot_mut(id).map(|slot| slot.wish = delta)
    }

    /// Turns a body to `yaw` in the next step. A box turns as far as walls leave it room.
    pub fn face(&mut self, id: BodyId, yaw: f32) -> Result<(), Error> {
        Error::check_size("a yaw", yaw, MAX_RATE)?;
        self.slot_mut(id).map(|slot| slot.wished_yaw = Some(yaw))
    }

    /// The velocity that a body keeps from step to step, in units a second. Wishes are no part
    /// of it.
    pub fn velocity(&self, id: BodyId) -> Option<Vec2> {
        self.slot(id).map(|slot| slot.velocity)
    }

    /// Sets the velocity. Only impulses change it, since there is no drag.
    pub fn set_velocity(&mut self, id: BodyId, velocity: Vec2) -> Result<(), Error> {
        Error::check_vector("a velocity", velocity, MAX_RATE)?;
        self.slot_mut(id).map(|slot| slot.velocity = velocity)
    }

    /// How fast a body's yaw grows, in radians a second.
    pub fn spin(&self, id: BodyId) -> Option<f32> {
        self.slot(id).map(|slot| slot.spin)
    }

    /// Sets the spin.
    pub fn set_spin(&mut self, id: BodyId, spin: f32) -> Result<(), Error> {
        Error::check_size("a spin", spin, MAX_RATE)?;
        self.slot_mut(id).map(|slot| slot.spin = spin)
    }

    /// The world states that a body is in, one bit each.
    pub fn world_states(&self, id: BodyId) -> Option<u32> {
        self.slot(id).map(|slot| slot.world_states)
    }

    /// Sets the world states, of which there must be at least one.
    pub fn set_world_states(&mut self, id: BodyId, world_states: u32) -> Result<(), Error> {
        if world_states == 0 {
            return Err(Error::NoWorldStates);
        }
        self.slot_mut(id).map(|slot| slot.world_states = world_states)
    }

    #[inline]
    pub(crate) fn slot(&self, id: BodyId) -> Option<&Slot> {
        self.slots.get(id.index()).filter(|slot| slot.is_live && slot.id == id)
    }

    #[inline]
    pub(crate) fn slot_mut(&mut self, id: BodyId) -> Result<&mut Slot, Error> {
        let slot = self.slots.get_mut(id.index());
        slot.filter(|slot| slot.is_live && slot.id == id).ok_or(Error::NoSuchBody)
    }
}

pub(crate) fn check_position(position: Vec3) -> Result<(), Error> {
    let check = |value| Error::check_size("a coordinate", value, MAX_COORDINATE);
    position.to_array().into_iter().try_for_each(check)
}
