use serde_json::Value;
use zoned_ids::{Name, check_name};
use zoned_objects::{Item, ItemHolder, MAX_PLAYERS, MAX_STEPS, Refusal, Step};

use super::condition::Condition;
use super::grant::Grant;
use crate::io::{Container, GameRecord, Key, Saved};

/// One change to several players, containers and records, which is stored whole or not at all.
///
/// Its steps are taken in order. If any cannot be, the whole is refused and nothing changes. A holder
/// is a player's name, an [`Avatar`](crate::Avatar) or a [`Container`]. A player may be offline or in
/// another zone. There are at most 64 players and 1,024 steps.
///
/// ```
/// # use zoned_zone::*;
/// # fn sell(scene: &mut Scene, sword_id: &str) {
/// let sale = Transaction::repeatable("sale")
///     .move_item("ann", "bob", sword_id)
///     .move_count("bob", "ann", "gold", 50);
/// scene.transact(sale);
/// # }
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Transaction {
    /// Its label, and the rule that keeps it from being stored twice.
    key: Grant,
    parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Part {
    Grant(ItemHolder, Box<Grant>),
    Items(Step),
    Require(Name, Condition),
    SavePlayer(Name, Saved),
    /// With the number of the save, once the transaction has been submitted.
    SaveZone(u64, Saved),
    /// With the value to write, if any.
    Record(GameRecord, Option<Value>),
    Place(Container),
    /// The container of this id goes, with all that it holds.
    Remove(Name),
}

/// # Keys
///
/// A crash can rewind a game, which then asks again. As for a [`Grant`], the key is stored with the
/// change, and a second transaction under it is refused as `already_claimed`.
impl Transaction {
    /// It runs each time, which suits a trade. The feed calls it `label`.
    pub fn repeatable(label: &str) -> Self {
        Self::under(Grant::repeatable(label))
    }

    /// It runs once in this zone or instance.
    pub fn once(key: &str) -> Self {
        Self::under(Grant::once(key))
    }

    /// It runs if `round` is higher than any that `key` has had in this zone.
    pub fn round(key: &str, round: u64) -> Self {
        Self::under(Grant::round(key, round))
    }

    /// Makes its key count for all instances and overflow copies of this zone's map together.
    pub fn in_map(self) -> Self {
        Self { key: self.key.in_map(), ..self }
    }

    /// Makes its key count for every zone of the world.
    pub fn in_world(self) -> Self {
        Self { key: self.key.in_world(), ..self }
    }

    /// Pays `grant` to a holder. If the grant has a key, that counts for the whole transaction too.
    pub fn grant(self, holder: impl Into<ItemHolder>, grant: Grant) -> Self {
        self.with(Part::Grant(holder.into(), grant.into()))
    }
}

/// # Counted items and flags
impl Transaction {
    /// Gives `quantity` of an item.
    pub fn give(self, holder: impl Into<ItemHolder>, item_id: &str, quantity: u32) -> Self {
        self.change(holder, |it| it.item(item_id, quantity))
    }

    /// Takes `quantity` of an item. A holder who is short is refused as `condition_failed`.
    pub fn take(self, holder: impl Into<ItemHolder>, item_id: &str, quantity: u32) -> Self {
        self.change(holder, |it| it.cost(item_id, quantity))
    }

    /// Takes `quantity` of an item from one holder, and gives it to another.
    pub fn move_count(
        self,
        from: impl Into<ItemHolder>,
        to: impl Into<ItemHolder>,
        item_id: &str,
        quantity: u32,
    ) -> Self {
        self.take(from, item_id, quantity).give(to, item_id, quantity)
    }

    /// Gives what one of the catalog's loot tables comes up with.
    pub fn roll(self, holder: impl Into<ItemHolder>, table: &str) -> Self {
        self.change(holder, |it| it.roll(table))
    }

    /// Gives a player's character a flag.
    pub fn flag(self, player: &str, flag: &str) -> Self {
        self.change(player, |it| it.flag(flag))
    }

    /// Takes a flag from a player's character.
    pub fn clear_flag(self, player: &str, flag: &str) -> Self {
        self.change(player, |it| it.clear_flag(flag))
    }
}

/// # Unique items
///
/// A step that names an item which its holder lacks is refused as `unknown_item`.
impl Transaction {
    /// Makes a unique item. Its data has at most 4 KiB as JSON.
    pub fn make_item(self, holder: impl Into<ItemHolder>, kind: &str, data: Value) -> Self {
        self.change(holder, |it| it.unique(kind, data))
    }

    /// Gives the item with this id to another holder.
    pub fn move_item(
        self,
        from: impl Into<ItemHolder>,
        to: impl Into<ItemHolder>,
        id: &str,
    ) -> Self {
        self.with(Part::Items(Step::Move { id: id.into(), from: from.into(), to: to.into() }))
    }

    /// Replaces the data of `item`, which must still be as you have read it.
    pub fn set_item_data(self, holder: impl Into<ItemHolder>, item: &Item, data: Value) -> Self {
        let holder = holder.into();
        let step = Step::SetData(holder.clone(), item.id.clone(), data);
        self.require_item(holder, item).with(Part::Items(step))
    }

    /// Destroys the item with this id.
    pub fn destroy_item(self, holder: impl Into<ItemHolder>, id: &str) -> Self {
        self.with(Part::Items(Step::Destroy(holder.into(), id.into())))
    }

    /// Refuses the transaction as `condition_failed` if `item` has been moved or changed since you read
    /// it. That keeps a seller from spoiling what they have offered.
    pub fn require_item(self, holder: impl Into<ItemHolder>, item: &Item) -> Self {
        self.with(Part::Items(Step::Require(holder.into(), item.id.clone(), item.revision)))
    }
}

/// # Conditions, saved state, records and containers
impl Transaction {
    /// Refuses the transaction as `condition_failed` unless `condition` holds for a player, after the
    /// steps before it. The player must be in this zone.
    pub fn require(self, player: &str, condition: &Condition) -> Self {
        self.with(Part::Require(player.into(), condition.clone()))
    }

    /// Stores the saved state of a player who is in this zone, so that a crash cannot keep a potion
    /// spent and undo its healing. Make the same change to your own copy in
    /// [`Game::call_finished`](crate::Game::call_finished). If a hook that a crash repeats has stored
    /// the transaction before, it is refused as `already_claimed`, since your copy has the change then.
    pub fn save_player(self, player: &str, state: Saved) -> Self {
        self.with(Part::SavePlayer(player.into(), state))
    }

    /// Like [`Transaction::save_player`], for what [`Game::save`](crate::Game::save) returns.
    pub fn save_zone(self, state: Saved) -> Self {
        self.with(Part::SaveZone(0, state))
    }

    /// Writes one of the game's own records, of at most 64 KiB as JSON. If it has been written since
    /// `record` was read, the transaction is refused as `record_changed`.
    pub fn put_record(self, record: &GameRecord, value: Value) -> Self {
        self.with(Part::Record(record.clone(), Some(value)))
    }

    /// Like [`Transaction::put_record`], but leaves the record as it is.
    pub fn require_record(self, record: &GameRecord) -> Self {
        self.with(Part::Record(record.clone(), None))
    }

    /// Puts a new drop or container in the zone, for later steps to fill. A drop that they leave empty
    /// never appears.
    pub fn place(self, container: &Container) -> Self {
        self.with(Part::Place(container.clone()))
    }

    /// Takes a drop or container out of the zone, and destroys what it still holds.
    pub fn remove(self, container: &Container) -> Self {
        self.with(Part::Remove(container.name().clone()))
    }
}

impl Transaction {
    /// One that the feed and the journal know by the label of `grant`, which is its only step.
    pub(crate) fn of_grant(holder: ItemHolder, grant: Grant) -> Self {
        Self::repeatable(grant.label()).grant(holder, grant)
    }

    /// Like [`Transaction::of_grant`], for a container that it first places.
    pub(crate) fn of_drop(container: &Container, grant: Grant) -> Self {
        Self::repeatable(grant.label()).place(container).grant(container, grant)
    }

    /// The deletion of a container whose time is up.
    pub(crate) fn of_expiry(id: Name) -> Self {
        Self::repeatable("expired").with(Part::Remove(id))
    }

    /// Each player that it names, once and in the order of their first steps.
    ///
    /// # Errors
    /// It is too large, or a name is unfit.
    pub(crate) fn players(&self) -> Result<Vec<Name>, Refusal> {
        if self.parts.len() > MAX_STEPS {
            return Err(Refusal::TooManySteps);
        }
        let mut players = Vec::new();
        for holder in self.holders() {
            if let ItemHolder::Player(name) = holder
                && !players.contains(&name)
            {
                check_name(&name).map_err(|_| Refusal::InvalidName)?;
                players.push(name);
            }
            if players.len() > MAX_PLAYERS {
                return Err(Refusal::TooManyPlayers);
            }
        }
        Ok(players)
    }

    /// Gives any save of the zone's state the number that `next` returns.
    pub(crate) fn number_saves(&mut self, mut next: impl FnMut() -> u64) {
        for part in &mut self.parts {
            if let Part::SaveZone(number, _) = part {
                *number = next();
            }
        }
    }

    /// Whether it stores any saved state.
    pub(super) fn saves_state(&self) -> bool {
        self.parts.iter().any(|it| matches!(it, Part::SavePlayer(..) | Part::SaveZone(..)))
    }

    pub(super) fn key(&self) -> &Grant {
        &self.key
    }

    pub(super) fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// Whoever its steps name, as often as they do.
    fn holders(&self) -> impl Iterator<Item = ItemHolder> {
        self.parts.iter().flat_map(|part| match part {
            Part::Grant(holder, _) => vec![holder.clone()],
            Part::Items(step) => step.holders().cloned().collect(),
            Part::Require(player, _) | Part::SavePlayer(player, _) => vec![player.into()],
            Part::Place(container) => vec![container.into()],
            Part::Remove(id) => vec![ItemHolder::Container(id.clone())],
            // The character's fence keeps a record from outlasting its player's erasure.
            Part::Record(record, Some(_)) => {
                record.key.player_name().map(Into::into).into_iter().collect()
            }
            Part::SaveZone(..) | Part::Record(..) => Vec::new(),
        })
    }

    /// Where its keys are stored.
    pub(super) fn round_keys(&self, zone: &Name) -> Vec<Key> {
        self.grants().filter_map(|it| it.round_key(zone)).collect()
    }

    /// Its label and keys, as text.
    pub(super) fn identity(&self) -> String {
        let keys = self.grants().filter(|it| it.has_key()).map(Grant::identity);
        keys.fold(self.key.label().to_string(), |text, key| format!("{text}\n{key}"))
    }

    /// Its key, and then the grants among its steps.
    pub(super) fn grants(&self) -> impl Iterator<Item = &Grant> {
        let steps = self.parts.iter().filter_map(|part| match part {
            Part::Grant(_, grant) => Some(&**grant),
            _ => None,
        });
        std::iter::once(&self.key).chain(steps)
    }

    fn under(key: Grant) -> Self {
        Self { key, parts: Vec::new() }
    }

    fn change(self, holder: impl Into<ItemHolder>, fill: impl FnOnce(Grant) -> Grant) -> Self {
        let grant = fill(Grant::repeatable(self.key.label()));
        self.grant(holder, grant)
    }

    fn with(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }
}
