use serde::{Deserialize, Serialize};

use crate::{Owner, Record};
use zoned_ids::Name;

/// Left with each member of a party that takes a `per_party` grant, so that changing party mints
/// no loot.
///
/// It bars its holder from that object's grants in every other party, until the record that it
/// points to starts a new cycle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    /// The party that took the grant. Without one, the holder did so alone.
    pub party: Option<Name>,
    /// The [cycle](crate::Record::cycle) of that party's record.
    pub cycle: u64,
    /// That record as it was when the party was disbanded. A later party of its name is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Box<Record>>,
}

impl Receipt {
    /// The owner of the record that it points to.
    pub fn issuer(&self, holder: &Name) -> Owner {
        Owner::party_of(holder, self.party.as_ref())
    }
}
