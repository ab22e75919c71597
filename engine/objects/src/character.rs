use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Name, UnknownFields};

/// The part of a player that only a commit may change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Character {
    /// What the player carries.
    pub inventory: Inventory,
    #[serde(flatten)]
    unknown: UnknownFields,
}

/// A number of one item.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stack {
    /// The item.
    pub item_id: Name,
    /// How many.
    pub quantity: u32,
}

/// Item counts, in order of item id. An item that runs out is no longer listed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inventory(BTreeMap<Name, u64>);

impl Inventory {
    /// How many of `item_id` there are.
    pub fn count(&self, item_id: &str) -> u64 {
        self.0.get(item_id).copied().unwrap_or(0)
    }

    /// Every item with its count.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, u64)> {
        self.0.iter().map(|(item_id, count)| (&**item_id, *count))
    }

    /// What is left after paying `costs`, unless something is short.
    pub(crate) fn minus(mut self, costs: &[Stack]) -> Option<Self> {
        for Stack { item_id, quantity } in costs {
            match self.count(item_id).checked_sub(u64::from(*quantity))? {
                0 => self.0.remove(item_id),
                left => self.0.insert(item_id.clone(), left),
            };
        }
        Some(self)
    }

    /// The inventory with `grants` added, unless a count would overflow.
    pub(crate) fn plus(mut self, grants: &[Stack]) -> Option<Self> {
        for Stack { item_id, quantity } in grants {
            let count = self.count(item_id).checked_add(u64::from(*quantity))?;
            self.0.insert(item_id.clone(), count);
        }
        Some(self)
    }
}
