//! What a transaction does to several holders' items. Game code and the backend share it.

use std::collections::BTreeMap;

use serde_json::Value;
use zoned_ids::Name;

use crate::item::check_data;
use crate::{Character, Dice, Effects, Item, ItemChanges, Refusal, Stack};

/// The most players in one transaction.
pub const MAX_PLAYERS: usize = 64;

/// The most steps in one transaction.
pub const MAX_STEPS: usize = 1024;

/// Who holds items. Calls that take one also take a player's name, an avatar or a container.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ItemHolder {
    /// The player of this name.
    Player(Name),
    /// The drop or container with this id.
    Container(Name),
}

/// One change to what one or two holders have.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Takes costs, gives grants and sets flags. Its conditions are for the caller to test.
    Apply(ItemHolder, Box<Effects>),
    /// Gives a unique item to another holder.
    Move {
        /// Which item.
        id: Name,
        /// Who has it.
        from: ItemHolder,
        /// Who gets it.
        to: ItemHolder,
    },
    /// Destroys the unique item with this id.
    Destroy(ItemHolder, Name),
    /// Replaces the data of the unique item with this id.
    SetData(ItemHolder, Name, Value),
    /// Changes nothing, but fails unless the holder has the item of this id at this revision.
    Require(ItemHolder, Name, u64),
}

/// Every holder in one transaction, as its steps so far have left them.
#[derive(Default)]
pub struct Holdings(BTreeMap<ItemHolder, Holding>);

/// One holder's part in a transaction. A container's contents stand as a character without flags.
pub struct Holding {
    before: Character,
    /// What the holder has now.
    pub after: Character,
    /// The counted items that the holder has been given, in order.
    pub grants: Vec<Stack>,
    /// Those that have been taken.
    pub costs: Vec<Stack>,
}

impl From<&str> for ItemHolder {
    fn from(player: &str) -> Self {
        Self::Player(player.into())
    }
}

impl From<&String> for ItemHolder {
    fn from(player: &String) -> Self {
        Self::Player(player.as_str().into())
    }
}

impl From<&Name> for ItemHolder {
    fn from(player: &Name) -> Self {
        Self::Player(player.clone())
    }
}

impl Step {
    /// Those whom it names.
    pub fn holders(&self) -> impl Iterator<Item = &ItemHolder> {
        let (first, second) = match self {
            Self::Move { from, to, .. } => (from, Some(to)),
            Self::Apply(holder, _) | Self::Destroy(holder, _) => (holder, None),
            Self::SetData(holder, ..) | Self::Require(holder, ..) => (holder, None),
        };
        std::iter::once(first).chain(second)
    }
}

impl Holdings {
    /// Adds a holder, who has what `character` has.
    pub fn add(&mut self, holder: ItemHolder, character: Character) {
        let (before, after) = (character.clone(), character);
        self.0.insert(holder, Holding { before, after, grants: Vec::new(), costs: Vec::new() });
    }

    /// What `holder` has now, if they have been added.
    pub fn get(&self, holder: &ItemHolder) -> Option<&Character> {
        Some(&self.0.get(holder)?.after)
    }

    /// Takes a step, and returns the items that it has made.
    ///
    /// # Errors
    /// Why it cannot be taken. The holdings are then of no use.
    pub fn apply(&mut self, step: &Step, dice: &mut Dice) -> Result<Vec<Item>, Refusal> {
        match step {
            Step::Apply(holder, effects) => {
                effects.check()?;
                let (holding, effects) = (self.of(holder)?, effects.clone().rolled(dice));
                holding.after = holding.after.after(&effects)?;
                holding.grants.extend(effects.grants);
                holding.costs.extend(effects.costs);
                return Ok(effects.new_items);
            }
            Step::Move { id, from, to } => {
                let item = self.of(from)?.after.items.take(id)?;
                let bag = &mut self.of(to)?.after.items;
                bag.put(Item { revision: item.revision + 1, ..item });
                bag.check_room()?;
            }
            Step::Destroy(holder, id) => drop(self.of(holder)?.after.items.take(id)?),
            Step::SetData(holder, id, data) => {
                check_data(data)?;
                let bag = &mut self.of(holder)?.after.items;
                let item = bag.take(id)?;
                bag.put(Item { revision: item.revision + 1, data: data.clone(), ..item });
            }
            Step::Require(holder, id, revision) => {
                let item = self.of(holder)?.after.items.get(id).ok_or(Refusal::UnknownItem)?;
                if item.revision != *revision {
                    return Err(Refusal::ConditionFailed);
                }
            }
        }
        Ok(Vec::new())
    }

    /// Every holder, with the players first.
    pub fn finish(self) -> impl Iterator<Item = (ItemHolder, Holding)> {
        self.0.into_iter()
    }

    fn of(&mut self, holder: &ItemHolder) -> Result<&mut Holding, Refusal> {
        self.0.get_mut(holder).ok_or(Refusal::UnknownObject)
    }
}

impl Holding {
    /// Whether the holder has anything other than before.
    pub fn has_changed(&self) -> bool {
        self.after != self.before
    }

    /// What has become of the holder's unique items.
    pub fn item_changes(&self) -> ItemChanges {
        self.after.items.changes_since(&self.before.items)
    }
}
