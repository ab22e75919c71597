//! The one state machine behind every level object, and the items that players hold.
//!
//! This crate is internal to zoned, and any release may change it. Only what `zoned` re-exports is
//! promised, and only under those names.
//!
//! A [`Definition`] lists states and transitions, and a [`Record`] says where one object stands.
//! [`Definition::decide`] works out what a verb would do and changes nothing: the caller commits
//! the [`Decision`] before anyone hears of it.

mod character;
mod condition;
mod decision;
mod definition;
mod effects;
mod holdings;
mod item;
mod json;
mod loot;
mod receipt;
mod record;
mod refusal;
mod rule;
mod scope;

pub use character::{Character, Expedition, Inventory, SpawnPoint, Stack};
pub use condition::{Condition, Facts, ObjectTest, all_hold};
pub use decision::{Attempt, Decision, Trigger};
pub use definition::{DEFAULT_VERB, Definition, Kind, Preset, State, Toucher, Transition};
pub use effects::Effects;
pub use holdings::{Holding, Holdings, ItemHolder, MAX_PLAYERS, MAX_STEPS, Step};
pub use item::{Bag, Item, ItemChanges, ItemRef, MAX_ITEM_BYTES, MAX_ITEMS, Uniques};
pub use json::{MAX_JSON_DEPTH, json_fits};
pub use loot::{Dice, LootEntry, LootTable};
pub use receipt::Receipt;
pub use record::Record;
pub use refusal::Refusal;
pub use rule::{Change, CustomRule, Rule, RuleCall};
pub use scope::{Owner, OwnerError, Scope};

/// What a map says of an object for game code, by name.
pub type Properties = serde_json::Map<String, serde_json::Value>;

/// The fields of a stored value that a later version added. They are written back untouched.
type UnknownFields = serde_json::Map<String, serde_json::Value>;

#[cfg(test)]
mod tests;
