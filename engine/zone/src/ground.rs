use glam::Vec3;
use slotmap::DenseSlotMap;
use zoned_contact::{BodyId, ContactWorld, Error, Hooks, Profile};
use zoned_content::Settings;

use crate::level::Level;
use crate::mover::{HAS_BODY, Mover};
use crate::records::{Records, Viewpoint};
use crate::{Avatar, Entity, Intent, PlayerId};

/// The zone's bodies among its walls, and whose each is.
pub(crate) struct Ground {
    pub(crate) contact: ContactWorld,
    pub(crate) owners: Owners,
}

/// Names the entity of a body.
#[derive(Default)]
pub(crate) struct Owners {
    by_index: Vec<(BodyId, Entity)>,
    /// Bodies whose index was taken again before the step that ends their contacts.
    displaced: Vec<(BodyId, Entity)>,
}

impl Ground {
    pub(crate) fn new(level: &Level, settings: &Settings) -> Self {
        let mut contact = ContactWorld::new(level.obstacles.clone(), settings.contact.options)
            .expect("the options were checked at load");
        contact.layers_mut().clone_from(&settings.contact.layers);
        Self { contact, owners: Owners::default() }
    }

    /// Adds a body that has no profile yet, and meets walls as the circle inside `profile`.
    pub(crate) fn add(
        &mut self,
        profile: &Profile,
        position: Vec3,
        speed: f32,
    ) -> Result<Mover, Error> {
        Ok(Mover {
            body: self.contact.bodies_mut().insert(position, profile.footprint.inner_radius())?,
            position,
            yaw: 0.0,
            world_states: zoned_contact::ALL,
            own_states: None,
            intent: Intent::Stop,
            speed,
            is_faced: false,
        })
    }

    pub(crate) fn remove(&mut self, mover: &Mover) {
        self.contact.bodies_mut().remove(mover.body).expect(HAS_BODY);
    }
}

impl Owners {
    pub(crate) fn assign(&mut self, body: BodyId, entity: Entity) {
        match self.by_index.get_mut(body.index()) {
            Some(owner) => self.displaced.push(std::mem::replace(owner, (body, entity))),
            None => self.by_index.resize(body.index() + 1, (body, entity)),
        }
    }

    pub(crate) fn of(&self, body: BodyId) -> Entity {
        let mut known = std::iter::once(&self.by_index[body.index()]).chain(&self.displaced);
        known.find(|(id, _)| *id == body).expect("every body was assigned").1
    }

    pub(crate) fn forget_displaced(&mut self) {
        self.displaced.clear();
    }
}

/// Says which objects are solid for which body.
pub(crate) struct Solidity<'a> {
    pub(crate) owners: &'a Owners,
    pub(crate) avatars: &'a DenseSlotMap<PlayerId, Avatar>,
    pub(crate) records: &'a Records,
}

impl Solidity<'_> {
    fn viewpoint(&self, body: BodyId) -> Option<Viewpoint> {
        let Entity::Player(id) = self.owners.of(body) else { return None };
        Some(self.avatars[id].viewpoint)
    }
}

impl Hooks for Solidity<'_> {
    fn is_solid(&self, body: BodyId, obstacle: usize) -> bool {
        self.records.is_solid(self.viewpoint(body), obstacle)
    }
}
