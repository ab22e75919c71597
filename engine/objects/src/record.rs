use serde::{Deserialize, Serialize};

use crate::UnknownFields;
use zoned_ids::{Name, Revision};

/// Where one object stands for one owner. Times are Unix milliseconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The object state, by id, so that reordering a catalog changes nothing.
    pub state: Name,
    /// Hits left, a count, or whatever the definition makes of it.
    pub value: i32,
    /// When a transition last stamped the time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stamp_ms: Option<u64>,
    /// When the object returns to its initial state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub respawn_at_ms: Option<u64>,
    /// Until when the object takes no verb.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cooldown_until_ms: Option<u64>,
    /// How often the object has started over, by respawn or reset.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cycle: u64,
    /// The store keeps it beside the value, not in it.
    #[serde(skip)]
    pub revision: Revision,
    #[serde(flatten)]
    pub(crate) unknown: UnknownFields,
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}
