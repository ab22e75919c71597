//! Who is alive, and who owns which zone.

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
    /// How many instances it takes. Only zones that have lost their node go beyond it.
    pub max_instances: u64,
    /// Whether it wants zones.
    pub standing: Standing,
    /// A node that is starting takes over a live lease on its name and address: it has bound the
    /// address, so the holder is dead.
    pub is_first: bool,
}

impl Lease {
    /// The lease of an idle node that takes any number of zones.
    pub fn new(node: Node, length_ms: u64) -> Self {
        let (max_instances, standing) = (u32::MAX.into(), Standing::Open);
        Self { node, length_ms, load: 0, max_instances, standing, is_first: false }
    }
}

/// Whether a node wants zones, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It does.
    Open = 0,
    /// Only if no node is open.
    Drained = 1,
    /// It does not.
    Stopping = 2,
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

/// A live node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// Who it is.
    pub node: Node,
    /// What it last reported, and what has been placed on it since.
    pub load: u64,
    /// Whether it wants zones.
    pub standing: Standing,
    /// Whether it has fewer instances than it takes.
    pub has_room: bool,
}

/// A zone that a live node has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ownership {
    /// The zone's name.
    pub zone: String,
    /// Its owner, or the node that it has been placed on.
    pub node: Node,
    /// The epoch of the latest claim.
    pub epoch: u64,
    /// Whether it is kept from running.
    pub is_quarantined: bool,
}

/// The cluster at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Directory {
    /// The live nodes, by standing and then least loaded first.
    pub nodes: Vec<Member>,
    /// The zones that they have, by name.
    pub zones: Vec<Ownership>,
}
