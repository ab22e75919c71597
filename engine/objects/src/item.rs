//! Unique items, and the bag that holds a character's.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use zoned_ids::Name;

use crate::{Refusal, json_fits};

/// The most bytes of an item's data, as JSON.
pub const MAX_ITEM_BYTES: usize = 4096;

/// The most unique items that one character holds.
pub const MAX_ITEMS: usize = 4096;

/// An item that is told from all others, such as a sword with its own stats. It has one holder at a
/// time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Item {
    /// No other item has it, and it never changes.
    pub id: Name,
    /// What it is, such as `sword`.
    pub kind: Name,
    /// The game's own data.
    pub data: Value,
    /// It starts at 1, and rises whenever the item is moved or changed.
    pub revision: u64,
}

/// A number of unique items of one kind: to make with this data, or to find by it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Uniques {
    /// Their kind.
    pub kind: Name,
    /// An item is found if its data has each of this object's fields, with an equal value.
    pub data: Value,
    /// How many.
    pub quantity: u32,
}

/// A holder's unique items. A copy shares those that are stored, so it costs only its changes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bag {
    stored: Arc<BTreeMap<Name, Arc<Item>>>,
    /// `None` stands for an item that has gone.
    changes: BTreeMap<Name, Option<Arc<Item>>>,
}

/// An item as the feed names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ItemRef {
    /// Its id.
    pub id: Name,
    /// Its kind.
    pub kind: Name,
    /// Its revision while this holder has it, which puts its holders in order.
    pub revision: u64,
}

/// What has become of one holder's unique items.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ItemChanges {
    /// Those that the holder has been given.
    #[serde(rename = "items_gained", skip_serializing_if = "Vec::is_empty")]
    pub gained: Vec<ItemRef>,
    /// Those that the holder no longer has.
    #[serde(rename = "items_lost", skip_serializing_if = "Vec::is_empty")]
    pub lost: Vec<ItemRef>,
    /// Those that have new data.
    #[serde(rename = "items_changed", skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<ItemRef>,
}

impl Item {
    pub(crate) fn new(id: Name, kind: Name, data: Value) -> Self {
        Self { id, kind, data, revision: 1 }
    }
}

pub(crate) fn check_data(data: &Value) -> Result<(), Refusal> {
    json_fits(data, MAX_ITEM_BYTES).then_some(()).ok_or(Refusal::ItemTooLarge)
}

impl Uniques {
    fn matches(&self, item: &Item) -> bool {
        let mut fields = self.data.as_object().into_iter().flatten();
        item.kind == self.kind && fields.all(|(name, value)| item.data.get(name) == Some(value))
    }
}

impl FromIterator<Item> for Bag {
    fn from_iter<T: IntoIterator<Item = Item>>(items: T) -> Self {
        let stored = items.into_iter().map(|it| (it.id.clone(), Arc::new(it))).collect();
        Self { stored: Arc::new(stored), changes: BTreeMap::new() }
    }
}

impl Bag {
    /// The item with this id, if it is here.
    pub fn get(&self, id: &str) -> Option<&Arc<Item>> {
        self.changes.get(id).map_or_else(|| self.stored.get(id), Option::as_ref)
    }

    /// Every item. Those that are stored come in order of id.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Item>> {
        let unchanged = self.stored.values().filter(|it| !self.changes.contains_key(&it.id));
        unchanged.chain(self.changes.values().flatten())
    }

    /// How many items there are.
    pub fn count(&self) -> usize {
        let replaced = self.changes.keys().filter(|id| self.stored.contains_key(*id)).count();
        self.stored.len() - replaced + self.changes.values().flatten().count()
    }

    /// What a commit has to store: each id with its item, unless that has gone.
    pub fn changes(&self) -> impl Iterator<Item = (&Name, Option<&Item>)> {
        self.changes.iter().map(|(id, item)| (id, item.as_deref()))
    }

    /// Takes its changes to be stored, and returns their ids.
    pub fn settle(&mut self) -> Vec<Name> {
        let ids = Vec::from_iter(self.changes.keys().cloned());
        for (id, item) in std::mem::take(&mut self.changes) {
            let stored = Arc::make_mut(&mut self.stored);
            match item {
                Some(item) => stored.insert(id, item),
                None => stored.remove(&id),
            };
        }
        ids
    }

    /// What has been done to it since it was a copy of `before`.
    pub fn changes_since(&self, before: &Self) -> ItemChanges {
        let mut changes = ItemChanges::default();
        for id in self.changes.keys() {
            let (list, item) = match (before.get(id), self.get(id)) {
                (None, Some(item)) => (&mut changes.gained, item),
                (Some(item), None) => (&mut changes.lost, item),
                (Some(was), Some(item)) if was != item => (&mut changes.changed, item),
                _ => continue,
            };
            list.push(ItemRef { id: id.clone(), kind: item.kind.clone(), revision: item.revision });
        }
        changes
    }

    /// The ids of as many matching items as are `wanted`, unless there are too few.
    pub(crate) fn find(&self, wanted: &Uniques) -> Option<Vec<Name>> {
        let matching = self.iter().filter(|it| wanted.matches(it)).map(|it| it.id.clone());
        let ids = Vec::from_iter(matching.take(wanted.quantity as usize));
        (ids.len() == wanted.quantity as usize).then_some(ids)
    }

    pub(crate) fn put(&mut self, item: Item) {
        self.changes.insert(item.id.clone(), Some(item.into()));
    }

    pub(crate) fn take(&mut self, id: &Name) -> Result<Item, Refusal> {
        let item = Item::clone(self.get(id).ok_or(Refusal::UnknownItem)?);
        self.changes.insert(id.clone(), None);
        Ok(item)
    }

    pub(crate) fn check_room(&self) -> Result<(), Refusal> {
        (self.count() <= MAX_ITEMS).then_some(()).ok_or(Refusal::TooManyItems)
    }
}

impl ItemChanges {
    /// Whether nothing has.
    pub fn is_empty(&self) -> bool {
        self.gained.is_empty() && self.lost.is_empty() && self.changed.is_empty()
    }
}
