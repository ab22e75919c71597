use crate::{Character, Stack};

/// A test that a transition makes of its actor.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// Every one holds.
    All(Vec<Self>),
    /// At least one holds.
    Any(Vec<Self>),
    /// It does not hold.
    Not(Box<Self>),
    /// The actor carries at least this much.
    HasItem(Stack),
}

impl Condition {
    /// Whether the condition holds for `actor`.
    pub fn holds(&self, actor: &Character) -> bool {
        match self {
            Self::All(each) => each.iter().all(|condition| condition.holds(actor)),
            Self::Any(each) => each.iter().any(|condition| condition.holds(actor)),
            Self::Not(condition) => !condition.holds(actor),
            Self::HasItem(stack) => actor.inventory.count(&stack.item_id) >= stack.quantity.into(),
        }
    }
}
