//! A zone's way from node to node.

use crate::{Fence, Node};

/// How long only the node that a zone was placed on may claim it. A gateway that cannot reach that
/// node then tries the others.
pub(crate) const PLACEMENT_HOLD_MS: u64 = 1000;

/// How long a placed zone waits for a player before its node starts it unasked.
pub(crate) const STRAY_AFTER_MS: u64 = 3 * PLACEMENT_HOLD_MS;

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
