//! Where a character can be sent: zones, instances and overflow copies.

use std::fmt;

use crate::Holder;

/// How long a zone keeps a reservation for a player who is on the way in, or whom its last owner
/// had.
pub(crate) const RESERVATION_HOLD_MS: u64 = 15_000;

/// Whether `zone` exists only from its making to its release. An overflow copy is an instance too.
pub fn is_instance(zone: &str) -> bool {
    zone.contains(':')
}

/// Where a transfer leads.
#[derive(Clone, Debug)]
pub enum Target {
    /// A static zone, or an instance that exists.
    Zone(String),
    /// Somebody's instance, which is made if they have none.
    Instance(InstanceRequest),
}

/// The one instance that a holder has for a prefix.
#[derive(Clone, Debug)]
pub struct InstanceRequest {
    /// What its name starts with.
    pub prefix: String,
    /// Whose it is.
    pub holder: Holder,
    /// The most instances that the holder may have, over all prefixes.
    pub max_held: u32,
}

/// A zone's cap on players.
#[derive(Clone, Debug)]
pub struct Room {
    /// How many reservations it takes.
    pub max_players: u32,
    /// Whether a full zone opens a copy of itself. Otherwise it refuses.
    pub overflows: bool,
    /// The player's whole party. The first to enter needs room for all, and the rest follow.
    pub party: Vec<String>,
}

/// Why a character cannot go somewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryRefusal {
    /// The instance has been released.
    Gone,
    /// The zone kept crashing.
    Quarantined,
    /// The zone has all the reservations that it takes.
    ZoneFull,
    /// The holder has all the instances that it may.
    HolderFull,
    /// Every node already hosts its maximum number of instances.
    ClusterFull,
}

/// The answer to a release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Released {
    /// Nothing of the instance is left.
    Done,
    /// There is no such instance, or it is no longer the caller's.
    Missing,
    /// This many players are in it or on the way.
    Occupied(u32),
}

impl fmt::Display for EntryRefusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Gone => "the instance has been released",
            Self::Quarantined => "the zone is quarantined, because it kept crashing",
            Self::ZoneFull => "the zone has all the players that its max_players allows",
            Self::HolderFull => "the party has all that instances.max_per_party allows",
            Self::ClusterFull => "no running node has room for another instance (--max-instances)",
        })
    }
}
