use glam::Vec3;
use serde::{Deserialize, Serialize};
use zoned_ids::Name;
use zoned_objects::{Character, Inventory, Item, ItemHolder, Owner, Refusal};

/// The longest that a drop or container lasts.
const MAX_LIFETIME_MS: u64 = 365 * 24 * 60 * 60 * 1000;

/// The most unique items in one, and the most kinds of counted ones.
const MAX_CONTENTS: usize = 64;

/// An object that is made at run time, and holds items. A player who uses it takes them all.
///
/// A *drop* goes when it is empty, and a *container* stays. Either goes when it expires, with all that
/// it has. Start one with [`Scene::new_drop`](crate::Scene::new_drop) or
/// [`Scene::new_container`](crate::Scene::new_container). It exists once a
/// [transaction](crate::Transaction::place) has placed it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Container {
    id: Name,
    at: Vec3,
    /// The digest of the player or party that it is for, so that no name outlasts an erasure here.
    owner: Option<u64>,
    made_ms: u64,
    lifetime_ms: u64,
    is_drop: bool,
    value: i32,
    counts: Inventory,
    items: Vec<Item>,
}

impl Container {
    /// Of the circle that it covers. It stops nobody.
    pub(crate) const RADIUS: f32 = 0.4;

    /// Only this player sees it and can use it.
    pub fn for_player(self, player: &str) -> Self {
        Self { owner: Some(Owner::Player(player.into()).digest()), ..self }
    }

    /// Only the members of this party see it and can use it.
    pub fn for_party(self, party: &str) -> Self {
        Self { owner: Some(Owner::Party(party.into()).digest()), ..self }
    }

    /// It expires after this long, or after a year if that is sooner.
    pub fn expires_after_ms(self, lifetime_ms: u64) -> Self {
        Self { lifetime_ms: lifetime_ms.min(MAX_LIFETIME_MS), ..self }
    }

    /// Clients get this as its object's value, so it can say what to draw.
    pub fn with_value(self, value: i32) -> Self {
        Self { value, ..self }
    }

    /// Its placement id, which clients name to use it. It stays the same across restarts.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Where it lies.
    pub fn position(&self) -> Vec3 {
        self.at
    }

    /// See [`Container::with_value`].
    pub fn value(&self) -> i32 {
        self.value
    }

    /// When it expires, in Unix milliseconds.
    pub fn expires_at_ms(&self) -> u64 {
        self.made_ms.saturating_add(self.lifetime_ms)
    }

    /// Each counted item in it, with its count.
    pub fn counts(&self) -> impl Iterator<Item = (&str, u64)> {
        self.counts.iter()
    }

    /// The unique items in it.
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// Whether it holds nothing.
    pub fn is_empty(&self) -> bool {
        self.counts.iter().len() == 0 && self.items.is_empty()
    }

    pub(crate) fn new(id: Name, at: Vec3, is_drop: bool, made_ms: u64, lifetime_ms: u64) -> Self {
        let (counts, items) = (Inventory::default(), Vec::new());
        Self { id, at, owner: None, made_ms, lifetime_ms, is_drop, value: 0, counts, items }
    }

    /// The object state that clients see it in.
    pub(crate) fn state(&self) -> &'static str {
        if self.is_empty() { "empty" } else { "full" }
    }

    pub(crate) fn name(&self) -> &Name {
        &self.id
    }

    pub(crate) fn owner(&self) -> Option<u64> {
        self.owner
    }

    /// What it holds, in the form that a transaction's steps work on.
    pub(crate) fn contents(&self) -> Character {
        let mut contents = Character::default();
        contents.inventory = self.counts.clone();
        contents.items = self.items.iter().cloned().collect();
        contents
    }

    /// Itself with other contents, unless it is a drop that they leave empty.
    pub(crate) fn holding(&self, contents: Character) -> Result<Option<Self>, Refusal> {
        let items = Vec::from_iter(contents.items.iter().map(|it| Item::clone(it)));
        let counts = contents.inventory;
        if items.len().max(counts.iter().len()) > MAX_CONTENTS
            || counts.iter().any(|(_, count)| count > u32::MAX.into())
        {
            return Err(Refusal::ContainerFull);
        }
        let filled = Self { counts, items, id: self.id.clone(), ..*self };
        Ok(Some(filled).filter(|it| !(it.is_drop && it.is_empty())))
    }
}

impl From<&Container> for ItemHolder {
    fn from(container: &Container) -> Self {
        Self::Container(container.id.clone())
    }
}
