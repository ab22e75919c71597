//! What conditions see: the zone with a draft's changes so far.

use zoned_objects::{Character, Facts, Record};

use super::Draft;
use crate::ids::{Entity, ObjectId};

impl Facts for Draft<'_> {
    fn actor(&self) -> Option<(&str, &Character)> {
        Some((self.actor?.name(), self.character.as_ref()?))
    }

    fn party_size(&mut self) -> Option<u32> {
        let actor = self.actor?;
        self.party(actor);
        Some(actor.party().map_or(1, |party| party.members.len() as u32))
    }

    fn record(&mut self, placement: &str) -> Option<&Record> {
        let slot = self.slot(self.context.level.find(placement)?)?;
        Some(self.read(slot))
    }

    fn has_tag(&self, placement: Option<&str>, tag: &str) -> bool {
        let entity = match placement {
            Some(placement) => self.context.level.find(placement).map(|it| ObjectId(it).into()),
            None => self.actor.map(|it| it.id().into()),
        };
        entity.is_some_and(|it| self.context.sim.tags().has(it, tag))
    }

    fn tagged(&mut self, tag: &str) -> u32 {
        let context = self.context;
        let is_present = |entity: &Entity| {
            let Entity::Object(ObjectId(object)) = *entity else { return true };
            let state = self
                .slot(object)
                .and_then(|it| context.level.object(object).definition.state_of(self.read(it)));
            state.is_none_or(|state| state.present)
        };
        context.sim.tags().all_with(tag).filter(is_present).count() as u32
    }

    fn is_in(&mut self, world_state: &str) -> bool {
        if let Some(mask) = self.unstored_world_states() {
            let number = self.context.level.vocabulary().world_state(world_state);
            return number.is_ok_and(|it| mask & 1 << it != 0);
        }
        let has_own =
            |it: &&Character| self.context.level.known_world_states(&it.world_states).is_some();
        match self.character.as_ref().filter(has_own) {
            Some(character) => character.world_states.contains(world_state),
            None => self.zone_is_in(world_state),
        }
    }

    fn zone_is_in(&mut self, world_state: &str) -> bool {
        self.heeds_world_state = true;
        self.switch.as_deref().unwrap_or(self.context.records.world_state()) == world_state
    }
}

impl Draft<'_> {
    /// The mask that game code has given the actor in this zone, unless the draft shifts them anew.
    fn unstored_world_states(&self) -> Option<u32> {
        let (actor, after) = self.actor.zip(self.character.as_ref())?;
        let is_unshifted = actor.character().world_states == after.world_states;
        self.context.sim.world_states().own(actor.id().into()).filter(|_| is_unshifted)
    }
}
