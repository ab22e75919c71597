//! Sending the actor to another zone, and keeping a party's instance to its members.

use zoned_content::Portal;
use zoned_ids::{Holder, check_name};
use zoned_objects::{Expedition, Refusal, Scope, all_hold};

use super::Draft;
use crate::durable::task::Transfer;
use crate::io::{Destination, Done, SavedState};

impl Draft<'_> {
    pub(in crate::durable) fn pass(
        &mut self,
        portal: &Portal,
        state: SavedState,
    ) -> Result<Done, Refusal> {
        if !all_hold(&portal.conditions, self, None) {
            return Err(Refusal::ConditionFailed);
        }
        self.travel(&Transfer { to: portal.to.clone(), key: None, arrive: portal.arrive }, state)
    }

    /// Which instance or copy it leads to rests on the actor's party.
    pub(in crate::durable) fn travel(
        &mut self,
        Transfer { to, key, arrive }: &Transfer,
        state: SavedState,
    ) -> Result<Done, Refusal> {
        let actor = self.actor.ok_or(Refusal::NotInWorld)?;
        self.party(actor);
        let world = self.context.level.world();
        let holder = match (world.template_of(to), key, actor.party()) {
            (Some(_), Some(key), _) if check_name(key).is_ok() => Some(Holder::Key(key.clone())),
            (Some(_), None, Some(party)) => Some(Holder::Party(party.name.clone())),
            (Some(_), None, None) => Some(Holder::Solo(actor.player().clone())),
            (None, None, _) if world.map_of(to).is_ok() => None,
            _ => return Err(Refusal::UnknownZone),
        };
        let destination = Destination {
            zone: to.clone(),
            holder,
            party: actor.party().map(|it| it.members.clone()).unwrap_or_default(),
            position: arrive.filter(|it| it.is_finite()),
            state,
        };
        if let Some(character) = &mut self.character {
            character.expedition = Expedition::to(to, destination.holder.as_ref());
        }
        self.destination = Some(destination);
        Ok(Done::Travelled)
    }

    /// Sends an actor who has left the instance's party to the start zone.
    pub(in crate::durable) fn evict(&mut self, state: SavedState) -> Result<Done, Refusal> {
        if !self.actor.is_some_and(|it| it.is_outsider(self.context.zone)) {
            return Err(Refusal::ConditionFailed);
        }
        let to = self.context.level.world().start_zone.clone();
        self.travel(&Transfer { to, key: None, arrive: None }, state)
    }

    /// Refuses the instance's loot to an actor who has left its party, and has yet to be evicted.
    pub(super) fn check_expedition(&mut self) -> Result<(), Refusal> {
        let Some(actor) = self.actor else { return Ok(()) };
        let expedition = actor.character().expedition.as_ref();
        let objects = self.context.level.objects();
        let mut scopes = self.records.keys().map(|it| objects[it.object].definition.scope);
        let takes_loot = self.may_have_paid && scopes.any(|it| it == Scope::PerInstance);
        if takes_loot && expedition.is_some_and(|it| it.leads_to(self.context.zone)) {
            self.party(actor);
            if actor.is_outsider(self.context.zone) {
                return Err(Refusal::ConditionFailed);
            }
        }
        Ok(())
    }
}
