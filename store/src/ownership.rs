//! A zone's way from node to node.

use std::fmt;

use crate::Node;

/// The right to write. Every write shows one, and only the latest holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fence {
    /// Rises with every claim.
    pub epoch: u64,
    /// Random, because a promoted replica can issue an epoch twice.
    pub token: u64,
}

impl Fence {
    /// The fence of the next claim.
    pub(crate) fn next(self) -> Self {
        Self { epoch: self.epoch + 1, token: crate::random_id() }
    }
}

impl std::str::FromStr for Fence {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (epoch, token) = text.split_once('/').unwrap_or_default();
        Ok(Self { epoch: epoch.parse()?, token: token.parse()? })
    }
}

impl fmt::Display for Fence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.epoch, self.token)
    }
}

/// The right to write for one zone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ZoneFence {
    /// The zone's name.
    pub zone: String,
    /// What its claim was given.
    pub fence: Fence,
}

/// Where to find a zone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Route {
    /// On its owner, or else on the first of these that can be reached. Empty if no node is
    /// running.
    Nodes(Vec<Node>),
    /// It kept crashing.
    Quarantined,
    /// It is an instance that has been released.
    Gone,
}

/// The answer to a claim.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claim {
    /// The zone is the claimant's, and every earlier fence is void.
    Granted {
        /// The right to write.
        fence: ZoneFence,
        /// What the last owner left. No later claim gets it.
        snapshot: Option<Vec<u8>>,
        /// The game state of the zone's last checkpoint.
        state: Vec<u8>,
    },
    /// The live node of this name has the zone.
    OwnedBy(String),
    /// The claimant's own lease has lapsed.
    NoLease,
    /// It kept crashing.
    Quarantined,
    /// It is an instance that has been released.
    Gone,
}

/// What an owner leaves behind.
#[derive(Clone, Debug)]
pub struct Vacancy {
    /// For the next claim.
    pub snapshot: Vec<u8>,
    /// Who gets the zone.
    pub successor: Successor,
}

/// Where a zone goes when its owner gives it up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Successor {
    /// It is unloaded.
    Nobody,
    /// To the best other node, adding this to its load. Without one it is unloaded.
    Another(u64),
    /// To the node of this incarnation, adding the second number to its load. If it has gone or is
    /// stopping, to the best other.
    Chosen(u64, u64),
    /// It starts again on the same node.
    Same,
}

/// One part of a walk through the directory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Strays {
    /// The zones that the node has claimed, or has been given and nobody has come to.
    pub zones: Vec<String>,
    /// Where to go on. The walk starts at 0.
    pub cursor: u64,
}
