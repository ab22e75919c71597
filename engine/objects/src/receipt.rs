use serde::{Deserialize, Serialize};

use crate::{Name, Owner};

/// Left with each member of a party that takes a `per_party` grant, so that changing party mints
/// no loot.
///
/// It bars its holder from that object's grants in every other party, until the record that it
/// points to starts a new cycle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    /// The party that took the grant. Without one, the holder did so alone.
    pub party: Option<Name>,
    /// The [cycle](crate::Record::cycle) of that party's record.
    pub cycle: u64,
}

impl Receipt {
    /// The owner of the record that it points to.
    pub fn source(&self, holder: &Name) -> Owner {
        Owner::party_of(holder, self.party.as_ref())
    }
}
