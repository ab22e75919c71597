use serde::{Deserialize, Serialize};

use zoned_ids::Name;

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

    /// Stands for the owner where a name must not be stored.
    pub fn digest(&self) -> u64 {
        let (kind, name) = self.stored_as();
        xxhash_rust::xxh3::xxh3_64(format!("{kind} {name}").as_bytes())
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

/// Why a scope and a name make no owner.
#[derive(Debug, thiserror::Error)]
pub enum OwnerError {
    /// There is no such scope.
    #[error("the scope is per_player, per_party, per_instance or global, not {0:?}")]
    Scope(String),
    /// The scope is `global`, and there is a name.
    #[error("a global record has no owner")]
    Global,
    /// The name is unfit.
    #[error("the owner's name {0}")]
    Name(#[from] zoned_ids::NameError),
}

impl Owner {
    /// The player, party or zone `name`, as the scope of that name says.
    ///
    /// # Errors
    /// The scope is unknown, or the name does not suit it.
    pub fn named(scope: &str, name: &str) -> Result<Self, OwnerError> {
        let owner = match Scope::named(scope).ok_or_else(|| OwnerError::Scope(scope.into()))? {
            Scope::Global if name.is_empty() => return Ok(Self::Global),
            Scope::Global => return Err(OwnerError::Global),
            Scope::PerPlayer => Self::Player(name.into()),
            Scope::PerParty => Self::Party(name.into()),
            Scope::PerInstance => Self::Instance(name.into()),
        };
        zoned_ids::check_name(name)?;
        Ok(owner)
    }
}
