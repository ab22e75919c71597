use slotmap::DenseSlotMap;
use zoned_contact::{BodyId, Hooks};

use super::avatar_body::AvatarBody;
use crate::ids::{Entity, PlayerId};
use crate::records::{Records, Viewpoint};

/// Names the entity of a body.
#[derive(Default)]
pub(super) struct Owners {
    by_index: Vec<(BodyId, Entity)>,
    /// Bodies whose index was taken again before the step that ends their contacts.
    displaced: Vec<(BodyId, Entity)>,
}

impl Owners {
    pub(super) fn assign(&mut self, body: BodyId, entity: Entity) {
        match self.by_index.get_mut(body.index()) {
            Some(owner) => self.displaced.push(std::mem::replace(owner, (body, entity))),
            None => self.by_index.resize(body.index() + 1, (body, entity)),
        }
    }

    pub(super) fn of(&self, body: BodyId) -> Entity {
        let mut known = std::iter::once(&self.by_index[body.index()]).chain(&self.displaced);
        known.find(|(id, _)| *id == body).expect("every body was assigned").1
    }

    /// The entities of two bodies, the lesser first.
    pub(super) fn of_pair(&self, a: BodyId, b: BodyId) -> (Entity, Entity) {
        let (a, b) = (self.of(a), self.of(b));
        (a.min(b), a.max(b))
    }

    pub(super) fn forget_displaced(&mut self) {
        self.displaced.clear();
    }
}

/// Says which objects are solid for which body.
pub(super) struct Solidity<'a> {
    pub(super) owners: &'a Owners,
    pub(super) avatars: &'a DenseSlotMap<PlayerId, AvatarBody>,
    pub(super) records: &'a Records,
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
