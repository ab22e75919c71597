//! Who is alive, and who owns which zone.

use std::fmt;

/// One run of one node process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// What operators call it.
    pub name: String,
    /// New with each start, so that a restarted node does not inherit its own zones.
    pub incarnation: u64,
    /// Where gateways reach it.
    pub address: String,
}

/// A node's word that it is alive.
#[derive(Clone, Debug)]
pub struct Lease {
    /// Who gives it.
    pub node: Node,
    /// How long it holds, from now on the store's clock.
    pub length_ms: u64,
    /// How busy the node is. New zones go to the lowest.
    pub load: u64,
    /// A node that is starting takes over a live lease on its name and address: it has bound the
    /// address, so the holder is dead.
    pub is_first: bool,
}

/// The answer to a [`Lease`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Renewal {
    /// The lease holds.
    Held {
        /// The store's clock, in Unix milliseconds.
        now_ms: u64,
    },
    /// Another live process has the name.
    NameTaken {
        /// Where that one is.
        address: String,
        /// When its lease ends unless it is renewed.
        deadline_ms: u64,
    },
}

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

/// The answer to a claim.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claim {
    /// The zone is the claimant's, and every earlier fence is void.
    Granted(ZoneFence),
    /// The live node of this name owns the zone.
    OwnedBy(String),
    /// The claimant's own lease has lapsed.
    NoLease,
}

/// A zone that a live node owns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ownership {
    /// The zone's name.
    pub zone: String,
    /// Its owner.
    pub node: Node,
    /// The epoch of the owner's claim.
    pub epoch: u64,
}

/// The cluster at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Directory {
    /// The live nodes, least loaded first.
    pub nodes: Vec<Node>,
    /// The zones that they own, by name.
    pub zones: Vec<Ownership>,
}

/// A lease as a back end holds it.
#[derive(Clone, Debug)]
pub(crate) struct HeldLease {
    pub(crate) node: Node,
    pub(crate) deadline_ms: u64,
    pub(crate) load: u64,
}

/// A claim as a back end holds it.
pub(crate) struct HeldClaim {
    pub(crate) zone: String,
    pub(crate) epoch: u64,
    pub(crate) incarnation: u64,
}

impl Directory {
    pub(crate) fn at(now_ms: u64, mut leases: Vec<HeldLease>, claims: Vec<HeldClaim>) -> Self {
        leases.retain(|lease| now_ms < lease.deadline_ms);
        leases.sort_by(|a, b| (a.load, &a.node.name).cmp(&(b.load, &b.node.name)));
        let nodes: Vec<_> = leases.into_iter().map(|lease| lease.node).collect();
        let mut zones: Vec<_> = (claims.into_iter())
            .filter_map(|HeldClaim { zone, epoch, incarnation }| {
                let node = nodes.iter().find(|node| node.incarnation == incarnation)?.clone();
                Some(Ownership { zone, node, epoch })
            })
            .collect();
        zones.sort_by(|a, b| a.zone.cmp(&b.zone));
        Self { nodes, zones }
    }
}
