use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use zoned_ids::{Holder, Name};

use crate::{Bag, UnknownFields};

/// The part of a player that only a commit may change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Character {
    /// What the player carries.
    pub inventory: Inventory,
    /// The player's unique items. Each is stored by itself, under the character's revision.
    #[serde(skip)]
    pub items: Bag,
    /// What the player has done or become, such as `met_the_king`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub flags: BTreeSet<Name>,
    /// The world states that the player has been shifted to. With none, the player is in the
    /// zone's.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub world_states: BTreeSet<Name>,
    /// The last object that set the player's spawn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spawn: Option<SpawnPoint>,
    /// The party whose instance the player last travelled to, until they travel elsewhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expedition: Option<Expedition>,
    #[serde(flatten)]
    unknown: UnknownFields,
}

/// An object at which a player starts, in place of the map's spawn.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SpawnPoint {
    /// The running zone's name.
    pub zone: Name,
    /// The object's id there.
    pub placement: Name,
}

/// A party's visit to its instance, as one member set out on it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Expedition {
    /// The prefix of the instance's name.
    pub prefix: Name,
    /// The party that holds the instance.
    pub party: Name,
}

impl Expedition {
    /// The visit of a player who travels to the instance of `prefix` that `holder` has, if that is
    /// a party.
    pub fn to(prefix: &Name, holder: Option<&Holder>) -> Option<Self> {
        let Some(Holder::Party(party)) = holder else { return None };
        Some(Self { prefix: prefix.clone(), party: party.clone() })
    }

    /// Whether `zone` has the instance's prefix.
    pub fn leads_to(&self, zone: &str) -> bool {
        zone.split_once(':').is_some_and(|(prefix, _)| *prefix == *self.prefix)
    }
}

/// A number of one item.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stack {
    /// The item.
    pub item_id: Name,
    /// How many.
    pub quantity: u32,
}

impl Stack {
    /// `quantity` of `item_id`.
    pub fn new(item_id: &str, quantity: u32) -> Self {
        Self { item_id: item_id.into(), quantity }
    }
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

    /// One stack for each item, of as many as a stack holds.
    pub fn stacks(&self) -> impl Iterator<Item = Stack> {
        self.iter()
            .map(|(item_id, count)| Stack::new(item_id, count.try_into().unwrap_or(u32::MAX)))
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
