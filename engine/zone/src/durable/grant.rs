use zoned_content::World;
use zoned_ids::Name;
use zoned_objects::{Effects, Refusal, Stack, Uniques};

use crate::io::{Key, PaidRounds, RoundScope};

/// A spawner's slot remembers this many of its paid lives. Any older one counts as paid too.
const MAX_LISTED_LIVES: usize = 32;

/// Items and flags for one holder, with the rule that keeps them from being paid twice. It is the
/// simplest [`Transaction`](crate::Transaction).
///
/// A crash can rewind a game's state by a checkpoint, so a boss may die twice. The rule is stored
/// in the same commit as the loot, and the second payment is refused as `already_claimed`.
///
/// ```
/// # use zoned_zone::*;
/// # fn reward(scene: &mut Scene, hero: PlayerId) {
/// scene.grant(hero, Grant::once("dragon").item("gold", 500).flag("dragon_slayer"));
/// scene.grant(hero, Grant::once("first_dragon").in_world().item("crown", 1));
/// scene.grant(hero, Grant::repeatable("shop").cost("gold", 20).item("potion", 1));
/// # }
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Grant {
    label: Name,
    guard: Guard,
    effects: Effects,
    /// The ids of the loot tables to roll.
    tables: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq)]
enum Guard {
    None,
    /// The character must not have the flag that the label names.
    Flag,
    /// Nobody may have been paid this round of the label.
    Round(Round),
}

#[derive(Clone, Debug, PartialEq)]
struct Round {
    number: u64,
    /// A bounty has the index of its pawn's slot, and its label is the spawner's id.
    slot: Option<usize>,
    share: u32,
    /// Without one, it is the zone that pays.
    scope: Option<RoundScope>,
}

impl Grant {
    /// Pays once in this zone or instance, whoever gets it. A reset does not change that.
    pub fn once(key: &str) -> Self {
        Self::round(key, 0)
    }

    /// Pays if `round` is higher than any that `key` has paid in this zone, as for waves or days.
    pub fn round(key: &str, round: u64) -> Self {
        Self::new(key, Guard::Round(Round { number: round, slot: None, share: 0, scope: None }))
    }

    /// Pays a character once, in whichever zone, and gives it `flag` to remember that by.
    pub fn once_per_player(flag: &str) -> Self {
        Self::new(flag, Guard::Flag).flag(flag)
    }

    /// Pays each time. It suits a purchase, which its cost justifies. The feed calls it `label`.
    pub fn repeatable(label: &str) -> Self {
        Self::new(label, Guard::None)
    }

    /// One of several payments under the same key or bounty, such as one for each member of a
    /// party. Each number pays once, and the default is 0. Other grants have no shares.
    pub fn share(self, number: u32) -> Self {
        self.with_round(|round| round.share = number)
    }

    /// Makes the key of [`Grant::once`] or [`Grant::round`] count for all instances and overflow
    /// copies of this zone's map together, instead of for each. It stays in the store for good.
    pub fn in_map(self) -> Self {
        self.with_round(|round| round.scope = Some(RoundScope::Map))
    }

    /// Like [`Grant::in_map`], for every zone of the world.
    pub fn in_world(self) -> Self {
        self.with_round(|round| round.scope = Some(RoundScope::World))
    }

    /// Gives `quantity` of an item too.
    pub fn item(mut self, item_id: &str, quantity: u32) -> Self {
        self.effects.grants.extend((quantity > 0).then(|| Stack::new(item_id, quantity)));
        self
    }

    /// Makes a unique item too. Its data has at most 4 KiB as JSON.
    pub fn unique(mut self, kind: &str, data: serde_json::Value) -> Self {
        self.effects.unique_grants.push(Uniques { kind: kind.into(), data, quantity: 1 });
        self
    }

    /// Gives what one of the catalog's loot tables comes up with too.
    pub fn roll(mut self, table: &str) -> Self {
        self.tables.push(table.into());
        self
    }

    /// Takes `quantity` of an item. A player who is short is refused as `condition_failed`.
    pub fn cost(mut self, item_id: &str, quantity: u32) -> Self {
        self.effects.costs.extend((quantity > 0).then(|| Stack::new(item_id, quantity)));
        self
    }

    /// Gives the character a flag too.
    pub fn flag(mut self, flag: &str) -> Self {
        self.effects.set_flags.push(flag.into());
        self
    }

    /// Takes a flag from the character too.
    pub fn clear_flag(mut self, flag: &str) -> Self {
        self.effects.clear_flags.push(flag.into());
        self
    }

    pub(crate) fn bounty(spawner: &str, slot: usize, life: u64) -> Self {
        Self::new(
            spawner,
            Guard::Round(Round { number: life, slot: Some(slot), share: 0, scope: None }),
        )
    }

    pub(super) fn label(&self) -> &Name {
        &self.label
    }

    /// Its effects, with the tables that it names looked up in `world`.
    pub(super) fn effects(&self, world: &World) -> Result<Effects, Refusal> {
        let tables = self.tables.iter().map(|it| world.loot_tables.get(it).cloned());
        let tables = tables.collect::<Option<_>>().ok_or(Refusal::UnknownLootTable)?;
        Ok(Effects { tables, ..self.effects.clone() })
    }

    pub(super) fn has_key(&self) -> bool {
        self.guard != Guard::None
    }

    pub(super) fn is_once_per_player(&self) -> bool {
        self.guard == Guard::Flag
    }

    /// Its label and guard, as text.
    pub(super) fn identity(&self) -> String {
        match &self.guard {
            Guard::Round(round) => format!("{}\n{}", round.name(&self.label), round.number),
            Guard::None | Guard::Flag => self.label.to_string(),
        }
    }

    /// Where its paid rounds are stored, if it has rounds.
    pub(super) fn round_key(&self, zone: &Name) -> Option<Key> {
        let Guard::Round(round) = &self.guard else { return None };
        let scope = round.scope.clone().unwrap_or_else(|| RoundScope::Zone(zone.clone()));
        Some(Key::Round { scope, name: round.name(&self.label).into() })
    }

    /// What is to be stored under [`Grant::round_key`] once it has been paid, unless it has been.
    pub(super) fn pay(&self, before: Option<&PaidRounds>) -> Option<PaidRounds> {
        let Guard::Round(Round { number, slot, .. }) = self.guard else { return None };
        if slot.is_none() {
            let paid = PaidRounds { round: number, listed_from: None, listed: Vec::new() };
            return before.is_none_or(|it| it.round < number).then_some(paid);
        }
        let mut from = before.map_or(0, |it| it.listed_from.unwrap_or(it.round.saturating_add(1)));
        let mut listed = before.map(|it| it.listed.clone()).unwrap_or_default();
        let place = listed.binary_search(&number).err().filter(|_| from <= number)?;
        listed.insert(place, number);
        if listed.len() > MAX_LISTED_LIVES {
            from = listed.remove(0) + 1;
        }
        let round = before.map_or(number, |it| it.round.max(number));
        Some(PaidRounds { round, listed_from: Some(from), listed })
    }

    fn with_round(mut self, edit: impl FnOnce(&mut Round)) -> Self {
        if let Guard::Round(round) = &mut self.guard {
            edit(round);
        }
        self
    }

    fn new(label: &str, guard: Guard) -> Self {
        Self { label: label.into(), guard, effects: Effects::default(), tables: Vec::new() }
    }
}

impl Round {
    /// The name under which it is stored. No two labels, slots or shares have the same one.
    fn name(&self, label: &str) -> String {
        let slot = self.slot.map(|it| it.to_string()).unwrap_or_default();
        format!("{slot}/{}/{label}", self.share)
    }
}
