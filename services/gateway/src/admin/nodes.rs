//! Passes calls on to nodes.

use std::sync::Arc;
use std::time::{Duration, Instant};

use backon::Retryable;
use tonic::{Code, Response, Status};
use zoned_proto::v1::StartRequest;
use zoned_store::{Node, Standing, Store};

use super::status::{not_found, unavailable};
use crate::dialler::{NodeClient, describe};
use crate::live_world::LiveWorld;
use crate::retry::{ZONE_BACKOFF, ZONE_TIMEOUT};
use crate::router::{ProbeError, RouteError, Router};

/// How long a listing waits for a node.
const LISTING_TIMEOUT: Duration = Duration::from_secs(2);

/// Longer than a zone waits for the store. It ends the wait for a zone that cannot load.
pub(super) const ANSWER_TIMEOUT: Duration = Duration::from_secs(8);

#[derive(Clone)]
pub(super) struct Nodes {
    router: Arc<Router>,
    world: Arc<LiveWorld>,
    store: Arc<Store>,
}

impl Nodes {
    pub(super) fn new(router: Arc<Router>, world: Arc<LiveWorld>, store: Arc<Store>) -> Self {
        Self { router, world, store }
    }

    /// Makes `call` on the node that has `zone`, and again while the zone is between nodes.
    pub(super) async fn call_zone<T, F>(
        &self,
        zone: &str,
        call: impl Fn(NodeClient) -> F,
    ) -> Result<T, Status>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        self.world.get().map_of(zone).map_err(not_found)?;
        let call = &call;
        retry_while_unavailable(|failed_attempts| async move {
            let found = self.router.node_for(zone, failed_attempts).await;
            let node = found.map_err(unroutable)?;
            self.call_node(&node, ANSWER_TIMEOUT, call).await
        })
        .await
    }

    /// Has `zone` run, and returns on which node. One that lacks its map is passed over.
    pub(super) async fn start(&self, zone: &str) -> Result<Node, Status> {
        let start = |mut node: NodeClient| async move {
            node.start(StartRequest { zone: zone.into() }).await
        };
        retry_while_unavailable(|failed_attempts| async move {
            let found = self.router.route(zone, failed_attempts).await;
            let node = found.map_err(unroutable)?;
            match self.call_node(&node, ANSWER_TIMEOUT, start).await {
                Err(status) if status.code() == Code::NotFound => {
                    Err(Status::unavailable(status.message()))
                }
                started => started.map(|_| node),
            }
        })
        .await
    }

    pub(super) async fn call_node<T, F>(
        &self,
        node: &Node,
        timeout: Duration,
        call: impl FnOnce(NodeClient) -> F,
    ) -> Result<T, Status>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        let link = self.router.link_to(node).map_err(|it| Status::unavailable(it.to_string()))?;
        let answer = tokio::time::timeout(timeout, call(link.client())).await;
        let answer =
            answer.unwrap_or_else(|_| Err(Status::unavailable("it did not answer in time")));
        answer.map(Response::into_inner).map_err(|status| node_failure(node, &status))
    }

    /// For a listing, which goes on without a node that does not answer.
    pub(super) async fn ask_briefly<T, F>(
        &self,
        node: &Node,
        call: impl FnOnce(NodeClient) -> F,
    ) -> Option<T>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        self.call_node(node, LISTING_TIMEOUT, call).await.ok()
    }

    /// Calls `node` on a new connection, to see whether it answers.
    pub(super) async fn probe(&self, node: &Node) -> Result<(), ProbeError> {
        self.router.probe(node).await
    }

    /// The node that runs a zone, and all that take work. Asking does not start it.
    pub(super) async fn owner_of(&self, zone: &str) -> Result<(Option<Node>, Vec<Node>), Status> {
        let mut directory = self.store.directory(Some(zone)).await.map_err(unavailable)?;
        let owner = directory
            .zones
            .pop()
            .filter(|it| !it.is_quarantined && self.world.get().map_of(zone).is_ok());
        let others = directory.nodes.into_iter().filter(|it| it.standing != Standing::Stopping);
        Ok((owner.map(|it| it.node), others.map(|it| it.node).collect()))
    }
}

/// Tries again for as long as a failover may take. `attempt` is told how many have failed.
pub(super) async fn retry_while_unavailable<T, F: Future<Output = Result<T, Status>>>(
    attempt: impl Fn(usize) -> F,
) -> Result<T, Status> {
    let started = Instant::now();
    let mut attempts = 0;
    let next_attempt = || {
        attempts += 1;
        attempt(attempts - 1)
    };
    next_attempt
        .retry(ZONE_BACKOFF)
        .when(|status| status.code() == Code::Unavailable && started.elapsed() < ZONE_TIMEOUT)
        .await
}

fn unroutable(error: RouteError) -> Status {
    let code = match error {
        RouteError::Gone(_) => Code::NotFound,
        RouteError::Quarantined(_) => Code::FailedPrecondition,
        RouteError::Reloading | RouteError::NoNode { .. } | RouteError::Store(_) => {
            Code::Unavailable
        }
    };
    Status::new(code, error.to_string())
}

/// A node's refusal, as the admin API gives it.
fn node_failure(node: &Node, status: &Status) -> Status {
    let code = match status.code() {
        code @ (Code::NotFound | Code::FailedPrecondition | Code::DeadlineExceeded) => code,
        // It is the gateway's secret that is wrong, not the caller's token. Or the node is older.
        Code::Unauthenticated | Code::Unimplemented => Code::FailedPrecondition,
        _ => Code::Unavailable,
    };
    Status::new(code, describe(node, status))
}
