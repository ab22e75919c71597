//! Calls every node at its advertised address, and reports the outcomes to the store.
//!
//! A gateway only reports. The store weighs the reports of all gateways, and keeps zones off a node
//! that none of them reaches.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use tokio::time::{sleep, timeout};
use tonic::{Code, Status};
use zoned_proto::v1::RollRequest;
use zoned_store::{Member, Node, Probe, Standing, Store};

use crate::dialler::{Dialler, InvalidAddress, NodeClient, root_cause};

/// How soon a node that has just started is called.
const DIRECTORY_INTERVAL: Duration = Duration::from_millis(200);

const PROBE_INTERVAL: Duration = Duration::from_secs(1);

/// A silent node delays the report on all others by this much. Reports must still come well within
/// the 3 seconds after which the store believes another gateway's failures.
const PROBE_TIMEOUT: Duration = Duration::from_millis(1500);

/// No zone can have this name.
const NO_ZONE: &str = ":";

/// Why a node counts as unreachable, in words for operators.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ProbeError {
    #[error(transparent)]
    Address(#[from] InvalidAddress),
    #[error("it did not answer in time")]
    Timeout,
    #[error("something other than a node answers there")]
    NotANode,
    #[error("{}", root_cause(.0))]
    Failed(Status),
}

pub(super) struct Prober<'a> {
    store: &'a Store,
    dialler: &'a Dialler,
    /// By incarnation, the connection on which each node last answered, or nothing if it failed.
    /// These are not the sessions' connections, where a probe could wait behind frames.
    connections: HashMap<u64, Option<NodeClient>>,
}

impl<'a> Prober<'a> {
    pub(super) fn new(store: &'a Store, dialler: &'a Dialler) -> Self {
        Self { store, dialler, connections: HashMap::new() }
    }

    pub(super) async fn run(mut self) -> Infallible {
        let mut last_round = Instant::now();
        loop {
            let mut nodes = self.store.directory(Some("")).await.unwrap_or_default().nodes;
            nodes.retain(|it| it.standing != Standing::Stopping);
            let has_new =
                nodes.iter().any(|it| !self.connections.contains_key(&it.node.incarnation));
            if has_new || (!nodes.is_empty() && last_round.elapsed() >= PROBE_INTERVAL) {
                last_round = Instant::now();
                let probes = self.probe_all(&nodes).await;
                // If the store is away, the next round tells it.
                drop(self.store.report_probes(&probes).await);
            }
            sleep(DIRECTORY_INTERVAL).await;
        }
    }

    async fn probe_all(&mut self, nodes: &[Member]) -> Vec<Probe> {
        let earlier = std::mem::take(&mut self.connections);
        let pings = nodes.iter().map(|Member { node, .. }| {
            ping(self.dialler, node, earlier.get(&node.incarnation).cloned().flatten())
        });
        let outcomes = join_all(pings).await;

        let mut probes = Vec::new();
        for (Member { node, .. }, outcome) in nodes.iter().zip(outcomes) {
            let was_failing = matches!(earlier.get(&node.incarnation), Some(None));
            let Node { name, address, incarnation } = node;
            match &outcome {
                Err(why) if !was_failing => {
                    tracing::warn!("cannot reach node {name:?} at {address}: {why}");
                }
                Ok(_) if was_failing => tracing::info!("node {name:?} answers again"),
                _ => {}
            }
            probes.push(Probe {
                incarnation: *incarnation,
                failure: outcome.as_ref().err().map(ToString::to_string),
            });
            self.connections.insert(*incarnation, outcome.ok());
        }
        probes
    }
}

/// Returns the connection on which `node` answered.
pub(super) async fn ping(
    dialler: &Dialler,
    node: &Node,
    connection: Option<NodeClient>,
) -> Result<NodeClient, ProbeError> {
    let mut client = connection.map_or_else(|| dialler.dial(node), Ok)?;
    // Asking for no players costs the node nothing, and nodes of every release understand it.
    let answer = timeout(
        PROBE_TIMEOUT,
        client.roll(RollRequest { zone: NO_ZONE.into(), ..RollRequest::default() }),
    )
    .await;
    match answer.map_err(|_| ProbeError::Timeout)? {
        Ok(_) => Ok(client),
        Err(status) if status.code() == Code::Unimplemented => Err(ProbeError::NotANode),
        Err(status) => Err(ProbeError::Failed(status)),
    }
}
