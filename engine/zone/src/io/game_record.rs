use serde::{Deserialize, Serialize};
use serde_json::Value;
use zoned_ids::{Name, Revision, check_name};
use zoned_objects::{Owner, Refusal, json_fits};

/// The most bytes of a record's value, as JSON.
const MAX_BYTES: usize = 64 << 10;

/// Names one of a game's own records, such as a quest log or a guild's bank.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GameRecordKey {
    pub(crate) owner: Owner,
    pub(crate) name: Name,
}

/// One of a game's own records, as it was read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GameRecord {
    /// Which one.
    pub key: GameRecordKey,
    /// It rises with each write, and is 0 if there has been none.
    pub revision: Revision,
    /// Whatever was written last, or null.
    pub value: Value,
}

impl GameRecordKey {
    /// A player's. It goes when they are erased.
    pub fn player(player: &str, name: &str) -> Self {
        Self { owner: Owner::Player(player.into()), name: name.into() }
    }

    /// A party's. It goes when the party is disbanded.
    pub fn party(party: &str, name: &str) -> Self {
        Self { owner: Owner::Party(party.into()), name: name.into() }
    }

    /// That of the zone or instance of this name. It goes when an instance is released.
    pub fn zone(zone: &str, name: &str) -> Self {
        Self { owner: Owner::Instance(zone.into()), name: name.into() }
    }

    /// The whole world's. It stays for good.
    pub fn global(name: &str) -> Self {
        Self { owner: Owner::Global, name: name.into() }
    }

    #[doc(hidden)]
    pub fn new(owner: Owner, name: &str) -> Self {
        Self { owner, name: name.into() }
    }

    /// Its name among its owner's records.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The player whose record it is, if it is a player's.
    pub(crate) fn player_name(&self) -> Option<&Name> {
        if let Owner::Player(player) = &self.owner { Some(player) } else { None }
    }

    /// The kind and the name of its owner, as the store knows them.
    #[doc(hidden)]
    pub fn owner(&self) -> (&'static str, &str) {
        self.owner.stored_as()
    }

    /// Checks its names, and any `value` that is to be written under it.
    #[doc(hidden)]
    pub fn check(&self, value: Option<&Value>) -> Result<(), Refusal> {
        let is_owner_fit = self.owner == Owner::Global || check_name(self.owner().1).is_ok();
        if !is_owner_fit || check_name(&self.name).is_err() {
            Err(Refusal::InvalidName)
        } else if value.is_some_and(|it| !json_fits(it, MAX_BYTES)) {
            Err(Refusal::RecordTooLarge)
        } else {
            Ok(())
        }
    }
}

impl GameRecord {
    /// The record as it is before its first write. A transaction that writes this one is refused if
    /// it exists already.
    pub fn unwritten(key: GameRecordKey) -> Self {
        Self { key, revision: Revision::default(), value: Value::Null }
    }
}
