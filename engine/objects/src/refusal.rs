/// Why a request was not carried out. A refusal is an answer, not an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// The zone has no placement of that id.
    UnknownObject,
    /// The actor is too far from the object.
    OutOfReach,
    /// The object's state takes no verbs.
    NotInteractable,
    /// No transition leaves the object's state on that verb.
    NoTransition,
    /// The actor fails a condition or cannot pay a cost.
    ConditionFailed,
    /// The object was used too recently.
    Cooldown,
    /// A grant would overflow an item's count.
    InventoryFull,
    /// The game does not let this player reset the zone.
    ResetRefused,
    /// Too many requests are unanswered.
    RateLimited,
    /// The request's number is too far behind to tell whether it ran. It does not run now.
    RequestExpired,
    /// The store could not be used, and nothing changed.
    StoreUnavailable,
    /// The commit was sent and its answer has not come. It happens once or not at all.
    OutcomeUnknown,
}

impl Refusal {
    /// The reason as clients see it.
    pub fn reason(self) -> &'static str {
        match self {
            Self::UnknownObject => "unknown_object",
            Self::OutOfReach => "out_of_reach",
            Self::NotInteractable => "not_interactable",
            Self::NoTransition => "no_transition",
            Self::ConditionFailed => "condition_failed",
            Self::Cooldown => "cooldown",
            Self::InventoryFull => "inventory_full",
            Self::ResetRefused => "reset_refused",
            Self::RateLimited => "rate_limited",
            Self::RequestExpired => "request_expired",
            Self::StoreUnavailable => "store_unavailable",
            Self::OutcomeUnknown => "outcome_unknown",
        }
    }
}
