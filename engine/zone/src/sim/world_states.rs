//! Which version of the place each entity is in.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use zoned_contact::Target;
use zoned_content::MAX_ANCESTORS;

use super::bodies::Bodies;
use super::mover::HAS_BODY;
use crate::error::SceneError;
use crate::ids::{Entity, ObjectId};
use crate::level::Level;

/// What the masks of a zone's entities are worked out from.
pub(crate) struct WorldStates {
    level: Arc<Level>,
    /// The bit of the zone's world state.
    zone_mask: u32,
    /// The masks that game code has given to entities here. Without one, an object is in those that
    /// its map names, a player in their character's, and any other mover in the zone's.
    own: BTreeMap<Entity, u32>,
    /// The masks that are stored with the players' characters.
    stored: BTreeMap<Entity, u32>,
    parents: BTreeMap<Entity, Entity>,
    children: BTreeMap<Entity, BTreeSet<Entity>>,
    restated_objects: BTreeSet<usize>,
}

impl WorldStates {
    pub(super) fn new(level: Arc<Level>) -> Self {
        let mut states = Self {
            zone_mask: 1 << level.map().world_state,
            level: level.clone(),
            own: BTreeMap::new(),
            stored: BTreeMap::new(),
            parents: BTreeMap::new(),
            children: BTreeMap::new(),
            restated_objects: BTreeSet::new(),
        };
        for index in 0..level.objects().len() {
            states.link(ObjectId(index).into(), level.parent(index).map(|it| ObjectId(it).into()));
        }
        states
    }

    pub(crate) fn zone_mask(&self) -> u32 {
        self.zone_mask
    }

    pub(crate) fn own(&self, entity: Entity) -> Option<u32> {
        self.own.get(&entity).copied()
    }

    pub(crate) fn parent(&self, entity: Entity) -> Option<Entity> {
        self.parents.get(&entity).copied()
    }

    pub(super) fn switch(&mut self, zone_mask: u32, bodies: &mut Bodies) {
        self.zone_mask = zone_mask;
        for entity in bodies.movers().map(|(entity, _)| entity).collect::<Vec<_>>() {
            self.refresh(entity, bodies);
        }
    }

    pub(super) fn set_own(&mut self, entity: Entity, mask: Option<u32>, bodies: &mut Bodies) {
        match mask {
            Some(mask) => self.own.insert(entity, mask),
            None => self.own.remove(&entity),
        };
        self.refresh(entity, bodies);
    }

    /// Takes in a character's world states. A change to them replaces what game code has given here.
    pub(super) fn set_stored(&mut self, player: Entity, mask: Option<u32>, bodies: &mut Bodies) {
        let before = match mask {
            Some(mask) => self.stored.insert(player, mask),
            None => self.stored.remove(&player),
        };
        if before != mask {
            self.own.remove(&player);
        }
        self.refresh(player, bodies);
    }

    pub(super) fn set_parent(
        &mut self,
        child: Entity,
        parent: Option<Entity>,
        bodies: &mut Bodies,
    ) -> Result<(), SceneError> {
        if matches!(child, Entity::Player(_)) {
            return Err(SceneError::WrongKind("a player cannot have a parent"));
        }
        if let Some(parent) = parent {
            bodies.existing(parent)?;
            if self.line(parent).any(|it| it == child)
                || self.line(parent).count() + self.generations_below(child) > MAX_ANCESTORS
            {
                let fault =
                    format!("parents cannot form a loop, or a chain of more than {MAX_ANCESTORS}");
                return Err(SceneError::Invalid(fault));
            }
        }
        self.link(child, parent);
        self.refresh(child, bodies);
        Ok(())
    }

    /// Works out the masks of `entity` and of all below it.
    pub(super) fn refresh(&mut self, entity: Entity, bodies: &mut Bodies) {
        let inherited = self.parent(entity).map_or(u32::MAX, |parent| bodies.world_states(parent));
        let otherwise = if let Entity::Object(ObjectId(index)) = entity {
            self.restated_objects.insert(index);
            self.level.object(index).placement.presence.world_states
        } else {
            self.stored.get(&entity).copied().unwrap_or(self.zone_mask)
        };
        let mask = self.own(entity).unwrap_or(otherwise) & inherited;
        let target = match entity {
            Entity::Object(ObjectId(it)) if bodies.object_body(it).is_none() => {
                Target::Obstacle(it)
            }
            _ => {
                let (mover, _) = bodies.mover_mut(entity).expect(HAS_BODY);
                mover.world_states = mask;
                Target::Body(mover.body)
            }
        };
        bodies.set_world_states(target, mask);
        for child in self.children.get(&entity).cloned().unwrap_or_default() {
            self.refresh(child, bodies);
        }
    }

    /// Frees the children of an entity that has gone.
    pub(super) fn forget(&mut self, entity: Entity, bodies: &mut Bodies) {
        self.own.remove(&entity);
        self.link(entity, None);
        self.stored.remove(&entity);
        for child in self.children.remove(&entity).unwrap_or_default() {
            self.link(child, None);
            self.refresh(child, bodies);
        }
    }

    pub(super) fn take_restated_objects(&mut self) -> Vec<usize> {
        std::mem::take(&mut self.restated_objects).into_iter().collect()
    }

    fn link(&mut self, child: Entity, parent: Option<Entity>) {
        if let Some(siblings) =
            self.parents.remove(&child).and_then(|it| self.children.get_mut(&it))
        {
            siblings.remove(&child);
        }
        if let Some(parent) = parent {
            self.parents.insert(child, parent);
            self.children.entry(parent).or_default().insert(child);
        }
    }

    fn line(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(Some(entity), |it| self.parents.get(it).copied())
    }

    fn generations_below(&self, entity: Entity) -> usize {
        let children = self.children.get(&entity).into_iter().flatten();
        children.map(|child| 1 + self.generations_below(*child)).max().unwrap_or(0)
    }
}
