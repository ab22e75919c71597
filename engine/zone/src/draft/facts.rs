//! What conditions see: the scene with a draft's changes so far.

use zoned_objects::{Character, Facts, Record};

use super::Draft;
use crate::{Entity, ObjectId};

impl Facts for Draft<'_> {
    fn actor(&self) -> Option<(&str, &Character)> {
        Some((&self.actor?.name, self.character.as_ref()?))
    }

    fn party_size(&mut self) -> Option<u32> {
        let actor = self.actor?;
        self.party(actor);
        Some(actor.party.as_ref().map_or(1, |party| party.members.len() as u32))
    }

    fn record(&mut self, placement: &str) -> Option<&Record> {
        let slot = self.slot(self.scene.level.find(placement)?)?;
        Some(self.read(slot))
    }

    fn has_tag(&self, placement: Option<&str>, tag: &str) -> bool {
        let entity = match placement {
            Some(placement) => self.scene.resolve(placement).map(Entity::from),
            None => self.actor.and_then(|it| self.scene.find_player(&it.name)).map(Entity::from),
        };
        entity.is_some_and(|it| self.scene.has_tag(it, tag))
    }

    fn tagged(&mut self, tag: &str) -> u32 {
        let scene = self.scene;
        let is_present = |entity: &Entity| {
            let Entity::Object(ObjectId(object)) = *entity else { return true };
            let state = self
                .slot(object)
                .and_then(|it| scene.level.objects[object].definition.state_of(self.read(it)));
            state.is_none_or(|state| state.present)
        };
        scene.find_all_with_tag(tag).filter(is_present).count() as u32
    }

    fn is_in(&mut self, world_state: &str) -> bool {
        match self.character.as_ref().filter(|it| self.scene.own_states_of(it).is_some()) {
            Some(character) => character.world_states.contains(world_state),
            None => self.zone_is_in(world_state),
        }
    }

    fn zone_is_in(&mut self, world_state: &str) -> bool {
        self.heeds_world_state = true;
        self.switch.as_deref().unwrap_or(self.scene.world_state()) == world_state
    }
}
