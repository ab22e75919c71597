use serde::{Deserialize, Serialize};

use crate::Name;

/// Who shares an object's record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Scope {
    /// Each player has their own.
    PerPlayer,
    /// Each party has its own. A lone player is a party of one.
    PerParty,
    /// Everyone in one running zone.
    #[default]
    PerInstance,
    /// Everyone, in every instance of the zone.
    Global,
}

impl Scope {
    /// Every scope, with the name that content gives it.
    #[doc(hidden)]
    pub const NAMED: [(&str, Self); 4] = [
        ("per_player", Self::PerPlayer),
        ("per_party", Self::PerParty),
        ("per_instance", Self::PerInstance),
        ("global", Self::Global),
    ];

    /// The scope that content calls `name`.
    #[doc(hidden)]
    pub fn named(name: &str) -> Option<Self> {
        Self::NAMED.into_iter().find(|(it, _)| *it == name).map(|(_, scope)| scope)
    }
}

/// Whom a record belongs to. The kinds never mix, whatever their names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Owner {
    /// The player of this name.
    Player(Name),
    /// The party of this name.
    Party(Name),
    /// The party that this player forms alone.
    PartyOfOne(Name),
    /// The running zone of this name.
    Instance(Name),
    /// The whole world.
    Global,
}

impl Owner {
    /// The party of `player`, who is in `party` or else alone.
    pub fn party_of(player: &Name, party: Option<&Name>) -> Self {
        party.map_or_else(|| Self::PartyOfOne(player.clone()), |party| Self::Party(party.clone()))
    }

    /// The kind and the name that its records are stored under.
    pub fn stored_as(&self) -> (&'static str, &str) {
        match self {
            Self::Player(name) => ("player", name),
            Self::Party(name) => ("party", name),
            Self::PartyOfOne(name) => ("solo", name),
            Self::Instance(name) => ("instance", name),
            Self::Global => ("global", ""),
        }
    }

    /// The scope of the records that this owner holds.
    pub fn scope(&self) -> Scope {
        match self {
            Self::Player(_) => Scope::PerPlayer,
            Self::Party(_) | Self::PartyOfOne(_) => Scope::PerParty,
            Self::Instance(_) => Scope::PerInstance,
            Self::Global => Scope::Global,
        }
    }
}
