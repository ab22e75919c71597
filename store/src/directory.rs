//! Who is alive, and who owns which zone.

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

/// How long every probe of a node must fail before it is unreachable. A gateway that reaches the
/// node reports more often than this, so one that is cut off cannot outvote it.
pub(crate) const UNREACHABLE_AFTER_MS: u64 = 3000;

/// How long the latest probe of a node counts. After that, no gateway is taken to be running.
pub(crate) const PROBE_LIFETIME_MS: u64 = 10_000;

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

/// A node's statement that it is alive.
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
    /// Whether the node is starting. It then takes a silence of other nodes for their death sooner
    /// than for an outage of the store.
    pub is_first: bool,
    /// Takes the name from a holder that is known to be dead, if its lease still has this deadline.
    pub replaces_deadline_ms: Option<u64>,
    /// The zone of each game hook that is stuck on this node. New zones go to other nodes first.
    pub hung_zones: Vec<String>,
    /// The server that has the node's [`Presence`]. Without one, the lease never ends early.
    pub present_on: Option<String>,
}

/// A connection that a node holds open to the store. It closes when the node's process dies, and not
/// when that is busy or frozen.
pub struct Presence {
    /// Names the run of the server that it leads to.
    pub server: String,
    /// Keeps it open, and ends when it is lost.
    pub ended: BoxFuture<'static, ()>,
}

impl Lease {
    /// The lease of an idle node that takes any number of zones.
    pub fn new(node: Node, length_ms: u64) -> Self {
        Self {
            node,
            length_ms,
            load: 0,
            max_instances: u32::MAX.into(),
            standing: Standing::Open,
            is_first: false,
            replaces_deadline_ms: None,
            hung_zones: Vec::new(),
            present_on: None,
        }
    }
}

/// Whether a node wants zones, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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
        /// That process.
        holder: Node,
        /// When its lease ends unless it is renewed.
        deadline_ms: u64,
    },
}

/// One gateway's attempt to call a node at its advertised address.
#[derive(Clone, Debug)]
pub struct Probe {
    /// The node that was called.
    pub incarnation: u64,
    /// Why the call failed, if it did.
    pub failure: Option<String>,
}

/// What gateways' probes say of a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reachability {
    /// Some gateway has reached it in the last few seconds.
    Reachable,
    /// No gateway has tried: the node is new, or no gateway is running.
    Unknown,
    /// Every gateway that has tried has failed, the latest for this reason. No zone is placed on it.
    Unreachable(String),
}

impl Reachability {
    /// Whether every gateway that has tried has failed.
    pub fn is_unreachable(&self) -> bool {
        matches!(self, Self::Unreachable(_))
    }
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
    /// Whether gateways reach it.
    pub reachability: Reachability,
    /// The zone of each game hook that is stuck on it.
    pub hung_zones: Vec<String>,
}

impl Member {
    /// Whether the game code of `zone` has hung on this node, and has yet to return.
    pub(crate) fn has_hung(&self, zone: &str) -> bool {
        self.hung_zones.iter().any(|it| it == zone)
    }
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
    /// The live nodes, in the order in which they get zones: unreachable ones last, and otherwise
    /// by standing, then those without hung zones, then those known to be reachable, then by load.
    pub nodes: Vec<Member>,
    /// The zones that they have, by name.
    pub zones: Vec<Ownership>,
}
