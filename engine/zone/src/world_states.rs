//! Which version of the place the zone is in, and which each entity is in.

use std::collections::{BTreeMap, BTreeSet};

use zoned_contact::{Presence, Target};
use zoned_content::MAX_ANCESTORS;
use zoned_objects::{Character, Name, Owner, Record};

use crate::level::Level;
use crate::mover::HAS_BODY;
use crate::{Entity, Event, Game, ObjectId, RecordKey, Scene, SceneError};

/// Tells every player that the zone has switched.
const SWITCHED: &str = "zoned.world_state_changed";

/// What the masks of a zone's entities are worked out from.
pub(crate) struct WorldStates {
    /// The number of the zone's world state.
    pub(crate) active: usize,
    /// The zone's own record, whose state names it once the zone has been switched.
    pub(crate) record: Record,
    /// The masks that game code has given to objects.
    pub(crate) of_objects: BTreeMap<usize, u32>,
    pub(crate) parents: BTreeMap<Entity, Entity>,
    children: BTreeMap<Entity, BTreeSet<Entity>>,
}

impl WorldStates {
    pub(crate) fn new(level: &Level) -> Self {
        let (record, of_objects, parents, children) = Default::default();
        let mut states =
            Self { active: level.map.world_state, record, of_objects, parents, children };
        for index in 0..level.objects.len() {
            states.link(ObjectId(index).into(), level.parent(index).map(|it| ObjectId(it).into()));
        }
        states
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

/// Players and pawns are in the zone's world state until they are given their own. Objects and
/// walls are in all of them unless their map says otherwise.
impl Scene {
    /// The zone's world state. [`Scene::shift_zone`] changes it.
    pub fn world_state(&self) -> &str {
        &self.world.settings.vocabulary.world_states[self.world_states.active]
    }

    /// The world states that an entity is really in: its own, less those that a parent is not in.
    pub fn world_states(&self, entity: impl Into<Entity>) -> Vec<&str> {
        let (mask, names) =
            (self.mask_of(entity.into()), &self.world.settings.vocabulary.world_states);
        names_in(mask, names).map(|it| &**it).collect()
    }

    /// Whether an entity is in the zone's world state. An object must also be present for a
    /// newcomer.
    pub fn is_active(&self, entity: impl Into<Entity>) -> bool {
        let entity = entity.into();
        self.mask_of(entity) & self.zone_mask() != 0
            && !matches!(entity, Entity::Object(ObjectId(index)) if !self.is_present(index))
    }

    /// Puts a pawn or an object in these world states at once. For a player,
    /// whose world states are stored, see [`Scene::shift_player`].
    ///
    /// # Errors
    /// The list is empty or has an unknown name, or the entity is a player or has gone.
    pub fn set_world_states(
        &mut self,
        entity: impl Into<Entity>,
        names: &[&str],
    ) -> Result<(), SceneError> {
        self.set_own_states(entity.into(), Some(self.world_state_mask(names)?))
    }

    /// Undoes [`Scene::set_world_states`].
    ///
    /// # Errors
    /// The entity is a player or has gone.
    pub fn clear_world_states(&mut self, entity: impl Into<Entity>) -> Result<(), SceneError> {
        self.set_own_states(entity.into(), None)
    }

    /// Keeps a pawn or an object out of every world state that `parent` is not in, or with `None`
    /// frees it. One that is left in no state stands still and meets nothing.
    ///
    /// # Errors
    /// The child is a player, either has gone, or they would form a loop or a line of more than 16.
    pub fn set_parent(
        &mut self,
        child: impl Into<Entity>,
        parent: Option<Entity>,
    ) -> Result<(), SceneError> {
        let child = self.editing(child.into())?;
        if matches!(child, Entity::Player(_)) {
            return Err(SceneError::WrongKind("a player cannot have a parent"));
        }
        if let Some(parent) = parent {
            let (parent, states) = (self.existing(parent)?, &self.world_states);
            if states.line(parent).any(|it| it == child)
                || states.line(parent).count() + states.generations_below(child) > MAX_ANCESTORS
            {
                let fault =
                    format!("parents cannot form a loop, or a chain of more than {MAX_ANCESTORS}");
                return Err(SceneError::Invalid(fault));
            }
        }
        self.world_states.link(child, parent);
        self.refresh_world_states(child);
        Ok(())
    }

    /// The entity that [`Scene::set_parent`] or the map has put above this one.
    pub fn parent(&self, entity: impl Into<Entity>) -> Option<Entity> {
        self.world_states.parents.get(&entity.into()).copied()
    }

    fn set_own_states(&mut self, entity: Entity, mask: Option<u32>) -> Result<(), SceneError> {
        match (self.editing(entity)?, mask) {
            (Entity::Player(_), _) => {
                return Err(SceneError::WrongKind(
                    "a player's world states are set by shift_player",
                ));
            }
            (Entity::Pawn(id), _) => self.pawns[id].mover.own_states = mask,
            (Entity::Object(ObjectId(index)), _) => {
                self.world_states.of_objects.remove(&index);
                self.world_states.of_objects.extend(mask.map(|mask| (index, mask)));
            }
        }
        self.refresh_world_states(entity);
        Ok(())
    }

    pub(crate) fn world_state_mask(&self, names: &[&str]) -> Result<u32, SceneError> {
        if names.is_empty() {
            return Err(SceneError::Invalid("a mask needs at least one world state".into()));
        }
        let number = |name| {
            self.world.settings.vocabulary.world_state(name).map_err(SceneError::UnknownName)
        };
        names.iter().try_fold(0, |mask, name| Ok(mask | 1 << number(name)?))
    }

    pub(crate) fn zone_mask(&self) -> u32 {
        1 << self.world_states.active
    }

    /// 0 for an entity that has gone.
    pub(crate) fn mask_of(&self, entity: Entity) -> u32 {
        match self.existing(entity) {
            Ok(Entity::Object(ObjectId(index))) => self.presence(index).world_states,
            _ => self.mover(entity).map_or(0, |mover| mover.world_states),
        }
    }

    /// A character's own world states, as far as the world still declares them.
    pub(crate) fn own_states_of(&self, character: &Character) -> Option<u32> {
        let numbers = character
            .world_states
            .iter()
            .flat_map(|it| self.world.settings.vocabulary.world_state(it));
        numbers.map(|number| 1 << number).reduce(|a, b| a | b)
    }

    /// Works out the masks of `entity` and of all below it.
    pub(crate) fn refresh_world_states(&mut self, entity: Entity) {
        let inherited = self.parent(entity).map_or(u32::MAX, |parent| self.mask_of(parent));
        let (target, own) = match entity {
            Entity::Object(ObjectId(index)) => {
                let authored = self.level.objects[index].placement.presence.world_states;
                (
                    Target::Obstacle(index),
                    *self.world_states.of_objects.get(&index).unwrap_or(&authored),
                )
            }
            _ => {
                if let Entity::Player(id) = entity {
                    self.avatars[id].mover.own_states =
                        self.own_states_of(&self.avatars[id].character);
                }
                let zone_mask = self.zone_mask();
                let (mover, _) = self.mover_mut(entity).expect(HAS_BODY);
                mover.world_states = mover.own_states.unwrap_or(zone_mask) & inherited;
                (Target::Body(mover.body), mover.world_states)
            }
        };
        if let Target::Obstacle(index) = target {
            self.replication.set_object_states(index, own & inherited);
        }
        let contact = &mut self.ground.contact;
        let applied = match (target, own & inherited) {
            (_, 0) => contact.withdraw(target),
            (Target::Body(body), mask) => contact.bodies_mut().set_world_states(body, mask),
            (Target::Obstacle(index), world_states) => {
                let presence = Presence { world_states, ..contact.obstacles().presences()[index] };
                contact.set_presence(index, presence)
            }
        };
        applied.expect("the entity is here");
        for child in self.world_states.children.get(&entity).cloned().unwrap_or_default() {
            self.refresh_world_states(child);
        }
    }

    /// Frees the children of an entity that has gone.
    pub(crate) fn forget_kin(&mut self, entity: Entity) {
        self.world_states.link(entity, None);
        for child in self.world_states.children.remove(&entity).unwrap_or_default() {
            self.world_states.link(child, None);
            self.refresh_world_states(child);
        }
    }

    /// The key of the zone's own record. No placement has an empty id.
    pub(crate) fn own_record_key(&self) -> RecordKey {
        RecordKey { owner: Owner::Instance(self.name.clone()), placement: Name::default() }
    }

    /// Takes in a stored record if it is the zone's own, and returns the state that it has left. A
    /// state that the world no longer declares counts as the map's first.
    pub(crate) fn learn_world_state(&mut self, key: &RecordKey, record: &Record) -> Option<Name> {
        if *key != self.own_record_key() || record.revision <= self.world_states.record.revision {
            return None;
        }
        let vocabulary = &self.world.settings.vocabulary;
        let to = vocabulary.world_state(&record.state).unwrap_or(self.level.map.world_state);
        let from = std::mem::replace(&mut self.world_states.active, to);
        self.world_states.record = record.clone();
        let left = (from != to).then(|| vocabulary.world_states[from].clone())?;
        for entity in self.movers().map(|(entity, _)| entity).collect::<Vec<_>>() {
            self.refresh_world_states(entity);
        }
        Some(left)
    }

    /// Tells players and the game that the zone has left the world state `from`.
    pub(crate) fn announce_switch(&mut self, from: &str, game: &mut dyn Game) {
        let to = Name::from(self.world_state());
        let event =
            Event { id: SWITCHED.into(), placement: None, player: None, reason: Some(to.clone()) };
        self.events.push((event, None));
        game.world_state_changed(self, from, &to);
    }
}

/// The names of the bits that are set in a mask of layers or world states.
pub(crate) fn names_in(mask: u32, names: &[Name]) -> impl Iterator<Item = &Name> {
    names.iter().enumerate().filter(move |(index, _)| mask & 1 << index != 0).map(|(_, name)| name)
}
