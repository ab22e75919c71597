use std::cmp::Reverse;
use std::sync::Arc;

use zoned_ids::{Name, check_name};

use crate::item::check_data;
use crate::{Character, Condition, Dice, Item, LootTable, Refusal, Stack, Uniques};

/// The part of a transition that a preset takes from its author too.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effects {
    /// All must hold for the actor.
    pub conditions: Vec<Condition>,
    /// Taken from the actor.
    pub costs: Vec<Stack>,
    /// Given to the actor.
    pub grants: Vec<Stack>,
    /// Unique items that are taken from the actor and destroyed.
    pub unique_costs: Vec<Uniques>,
    /// Unique items that are made for the actor.
    pub unique_grants: Vec<Uniques>,
    /// Rolled for the actor.
    pub tables: Vec<Arc<LootTable>>,
    /// What [`Effects::rolled`] has made of those two.
    pub new_items: Vec<Item>,
    /// Given to the actor's character.
    pub set_flags: Vec<Name>,
    /// Taken from the actor's character.
    pub clear_flags: Vec<Name>,
    /// Makes the object the place where the actor starts in this zone.
    pub sets_spawn: bool,
    /// The world states to put the actor in. An empty list puts them back in the zone's.
    pub shift_player: Option<Vec<Name>>,
    /// The world state to switch the zone to.
    pub shift_zone: Option<Name>,
    /// Told to those who see the change.
    pub event_ids: Vec<Name>,
    /// How long the object then takes no verb.
    pub cooldown_ms: Option<u64>,
    /// How long until the object returns to its initial state.
    pub respawn_after_ms: Option<u64>,
}

impl Effects {
    /// Whether they may give the actor anything.
    pub fn may_pay(&self) -> bool {
        !(self.grants.is_empty() && self.unique_grants.is_empty() && self.tables.is_empty())
    }

    /// Whether they take anything from the actor.
    pub fn has_costs(&self) -> bool {
        !(self.costs.is_empty() && self.unique_costs.is_empty())
    }

    /// Content was checked at load, but game code, custom rules and the backend can name anything.
    ///
    /// # Errors
    /// A name is unfit, or an item's data is too large.
    pub fn check(&self) -> Result<(), Refusal> {
        let items = self.grants.iter().chain(&self.costs).map(|it| &it.item_id);
        let kinds = self.unique_grants.iter().chain(&self.unique_costs).map(|it| &it.kind);
        let others = self.set_flags.iter().chain(&self.clear_flags).chain(&self.event_ids);
        if items.chain(kinds).chain(others).any(|it| check_name(it).is_err()) {
            return Err(Refusal::InvalidName);
        }
        self.unique_grants.iter().try_for_each(|it| check_data(&it.data))
    }

    /// These effects with their tables rolled and their unique items made.
    #[must_use]
    pub fn rolled(mut self, dice: &mut Dice) -> Self {
        let mut uniques = Vec::from_iter(&self.unique_grants);
        for table in &self.tables {
            for entry in (0..table.rolls).filter_map(|_| table.pick(dice)) {
                self.grants.extend_from_slice(&entry.grants);
                uniques.extend(&entry.unique_grants);
            }
        }
        for Uniques { kind, data, quantity } in uniques {
            let new = |_| Item::new(dice.new_id(), kind.clone(), data.clone());
            self.new_items.extend((0..*quantity).map(new));
        }
        self
    }

    /// These effects with `more` on top.
    pub(crate) fn and(self, more: Self) -> Self {
        Self {
            conditions: [self.conditions, more.conditions].concat(),
            costs: [self.costs, more.costs].concat(),
            grants: [self.grants, more.grants].concat(),
            unique_costs: [self.unique_costs, more.unique_costs].concat(),
            unique_grants: [self.unique_grants, more.unique_grants].concat(),
            tables: [self.tables, more.tables].concat(),
            new_items: [self.new_items, more.new_items].concat(),
            set_flags: [self.set_flags, more.set_flags].concat(),
            clear_flags: [self.clear_flags, more.clear_flags].concat(),
            sets_spawn: self.sets_spawn || more.sets_spawn,
            shift_player: more.shift_player.or(self.shift_player),
            shift_zone: more.shift_zone.or(self.shift_zone),
            event_ids: [self.event_ids, more.event_ids].concat(),
            cooldown_ms: more.cooldown_ms.or(self.cooldown_ms),
            respawn_after_ms: more.respawn_after_ms.or(self.respawn_after_ms),
        }
    }
}

impl Character {
    /// The character once it has paid, been granted, flagged and shifted. Effects that have tables or
    /// make unique items must have been [rolled](Effects::rolled).
    ///
    /// # Errors
    /// It cannot pay, or has no room.
    pub fn after(&self, effects: &Effects) -> Result<Self, Refusal> {
        let mut after = self.clone();
        let paid = after.inventory.minus(&effects.costs).ok_or(Refusal::ConditionFailed)?;
        after.inventory = paid.plus(&effects.grants).ok_or(Refusal::InventoryFull)?;
        // A cost of any key must not use up the one key that a narrower cost asks for.
        let mut unique_costs = Vec::from_iter(&effects.unique_costs);
        unique_costs.sort_by_key(|it| Reverse(it.data.as_object().map_or(0, |it| it.len())));
        for cost in unique_costs {
            for id in after.items.find(cost).ok_or(Refusal::ConditionFailed)? {
                after.items.take(&id)?;
            }
        }
        if !effects.new_items.is_empty() {
            effects.new_items.iter().for_each(|it| after.items.put(it.clone()));
            after.items.check_room()?;
        }
        after.flags.retain(|flag| !effects.clear_flags.contains(flag));
        after.flags.extend(effects.set_flags.iter().cloned());
        if let Some(states) = &effects.shift_player {
            after.world_states = states.iter().cloned().collect();
        }
        Ok(after)
    }
}
