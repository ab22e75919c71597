use crate::Name;

/// Who shares an object's record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
    pub const NAMED: [(&str, Self); 4] = [
        ("per_player", Self::PerPlayer),
        ("per_party", Self::PerParty),
        ("per_instance", Self::PerInstance),
        ("global", Self::Global),
    ];
}

/// Whom a record belongs to. The kinds never mix, whatever their names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    /// The player of this name.
    Player(Name),
    /// The party that this player forms alone.
    PartyOfOne(Name),
    /// The running zone of this name.
    Instance(Name),
    /// The whole world.
    Global,
}

impl Owner {
    /// The owner of the record that `player` meets in `zone` for an object of `scope`.
    pub fn of(scope: Scope, player: &Name, zone: &Name) -> Self {
        match scope {
            Scope::PerPlayer => Self::Player(player.clone()),
            Scope::PerParty => Self::PartyOfOne(player.clone()),
            Scope::PerInstance => Self::Instance(zone.clone()),
            Scope::Global => Self::Global,
        }
    }

    /// The scope of the records that this owner holds.
    pub fn scope(&self) -> Scope {
        match self {
            Self::Player(_) => Scope::PerPlayer,
            Self::PartyOfOne(_) => Scope::PerParty,
            Self::Instance(_) => Scope::PerInstance,
            Self::Global => Scope::Global,
        }
    }
}
