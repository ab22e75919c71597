use serde::{Deserialize, Serialize};

use zoned_ids::Name;

/// Why a request was not carried out. A refusal is an answer, not an error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Refusal {
    /// The actor is leaving the zone, or has left.
    NotInWorld,
    /// The request was meant for another zone.
    WrongZone,
    /// The zone's name in the request is too long to be one.
    NameTooLong,
    /// The zone has no placement, drop or container of that id.
    UnknownObject,
    /// The object is in none of the actor's world states.
    WrongWorldState,
    /// The actor lacks a tag that the object asks for.
    MissingTag,
    /// The world declares no such world state.
    UnknownWorldState,
    /// The payload is over the cap.
    PayloadTooLarge,
    /// The actor is too far from the object.
    OutOfReach,
    /// Something solid is between the actor and the object.
    Obstructed,
    /// The object's state takes no verbs.
    NotInteractable,
    /// No transition leaves the object's state on that verb.
    NoTransition,
    /// The actor fails a condition or cannot pay a cost.
    ConditionFailed,
    /// The object was used too recently.
    Cooldown,
    /// The game does not let the actor harm the object.
    HarmRefused,
    /// The actor has had this `per_party` grant in another party, or a game's grant has been paid.
    AlreadyClaimed,
    /// The object's scope needs a player to say whose record is meant.
    PlayerRequired,
    /// The definition has no such state.
    UnknownState,
    /// The object's rule has no clock to stamp.
    NotAClock,
    /// A party has an unfit name or too many members, or invites a player although it has none.
    InvalidParty,
    /// The party has all the members that it may.
    PartyFull,
    /// The player has no invitation to the party.
    NotInvited,
    /// The player holds all the invitations that they may.
    TooManyInvitations,
    /// An item, flag, event or key has a name that is empty, too long or unprintable.
    InvalidName,
    /// There is no such zone, or the instance has been released.
    UnknownZone,
    /// The destination has all the players that it takes.
    ZoneFull,
    /// The destination kept crashing, and is not running for now.
    ZoneQuarantined,
    /// The party has all the instances that it may.
    TooManyInstances,
    /// Every node already hosts its maximum number of instances.
    NoCapacity,
    /// A custom rule's own reason.
    Custom(Name),
    /// A grant would overflow an item's count.
    InventoryFull,
    /// The player would hold more than 4,096 unique items.
    TooManyItems,
    /// A unique item's data is over 4 KiB as JSON.
    ItemTooLarge,
    /// The holder has no unique item of that id.
    UnknownItem,
    /// The catalog has no loot table of that id.
    UnknownLootTable,
    /// A transaction names more than 64 players.
    TooManyPlayers,
    /// A transaction has more than 1,024 steps.
    TooManySteps,
    /// A game's record has been written since it was read.
    RecordChanged,
    /// A game's record is over 64 KiB as JSON.
    RecordTooLarge,
    /// A drop or container would hold more than 64 unique items, 64 kinds of counted ones, or
    /// 4,294,967,295 of one.
    ContainerFull,
    /// The zone has 16,384 drops and containers.
    TooManyContainers,
    /// A drop or container would lie outside the zone's bounds.
    OutOfBounds,
    /// The game does not let this player reset the zone.
    ResetRefused,
    /// Too many requests are unanswered, or resets come too fast.
    RateLimited,
    /// The zone has more requests waiting than it can store in time. Nothing changed.
    Busy,
    /// The request's number is too far behind to tell whether it ran. It does not run now.
    RequestExpired,
    /// The store could not be used, and nothing changed.
    StoreUnavailable,
    /// The commit was sent and its answer has not come. It happens once or not at all.
    OutcomeUnknown,
}

impl Refusal {
    /// The reason as clients see it.
    pub fn reason(&self) -> &str {
        match self {
            Self::NotInWorld => "not_in_world",
            Self::WrongZone => "wrong_zone",
            Self::WrongWorldState => "wrong_world_state",
            Self::MissingTag => "missing_tag",
            Self::UnknownWorldState => "unknown_world_state",
            Self::NameTooLong => "name_too_long",
            Self::PayloadTooLarge => "payload_too_large",
            Self::Obstructed => "obstructed",
            Self::HarmRefused => "harm_refused",
            Self::AlreadyClaimed => "already_claimed",
            Self::PlayerRequired => "player_required",
            Self::UnknownState => "unknown_state",
            Self::NotAClock => "not_a_clock",
            Self::InvalidParty => "invalid_party",
            Self::PartyFull => "party_full",
            Self::NotInvited => "not_invited",
            Self::TooManyInvitations => "too_many_invitations",
            Self::UnknownZone => "unknown_zone",
            Self::ZoneFull => "zone_full",
            Self::ZoneQuarantined => "zone_quarantined",
            Self::TooManyInstances => "too_many_instances",
            Self::NoCapacity => "no_capacity",
            Self::InvalidName => "invalid_name",
            Self::Custom(reason) => reason,
            Self::UnknownObject => "unknown_object",
            Self::OutOfReach => "out_of_reach",
            Self::NotInteractable => "not_interactable",
            Self::NoTransition => "no_transition",
            Self::ConditionFailed => "condition_failed",
            Self::Cooldown => "cooldown",
            Self::InventoryFull => "inventory_full",
            Self::TooManyItems => "too_many_items",
            Self::ItemTooLarge => "item_too_large",
            Self::UnknownItem => "unknown_item",
            Self::UnknownLootTable => "unknown_loot_table",
            Self::TooManyPlayers => "too_many_players",
            Self::TooManySteps => "too_many_steps",
            Self::RecordChanged => "record_changed",
            Self::RecordTooLarge => "record_too_large",
            Self::ContainerFull => "container_full",
            Self::TooManyContainers => "too_many_containers",
            Self::OutOfBounds => "out_of_bounds",
            Self::ResetRefused => "reset_refused",
            Self::RateLimited => "rate_limited",
            Self::Busy => "busy",
            Self::RequestExpired => "request_expired",
            Self::StoreUnavailable => "store_unavailable",
            Self::OutcomeUnknown => "outcome_unknown",
        }
    }
}
