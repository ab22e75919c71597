//! Passes calls on to nodes.

use std::time::{Duration, Instant};

use prost::Message;
use tonic::{Code, Response, Status};
use xxhash_rust::xxh3::xxh3_64;
use zoned_objects::Refusal;
use zoned_proto::v1::order_request::Order;
use zoned_proto::v1::order_response::Outcome;
use zoned_proto::v1::{OrderRequest, StartRequest};
use zoned_store::{Node, Standing};

use super::{audit, check, new_id, unavailable};
use crate::attach::{ZONE_PATIENCE, pause_after};
use crate::link::{self, NodeClient};
use crate::router::{Detour, Router};

/// How long a listing waits for a node.
const LISTING_PATIENCE: Duration = Duration::from_secs(2);

/// Longer than a zone waits for the store. It ends the wait for a zone that cannot load.
const ANSWER_PATIENCE: Duration = Duration::from_secs(8);

impl Router {
    /// Makes `call` on the node that has `zone`, and again while the zone is between nodes.
    pub(super) async fn call_zone<T, F>(
        &self,
        zone: &str,
        call: impl Fn(NodeClient) -> F,
    ) -> Result<T, Status>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        self.world().map_of(zone).map_err(Status::not_found)?;
        let call = &call;
        persist(|failed_attempts| async move {
            let found = self.node_for(zone, failed_attempts).await;
            let node = found.map_err(|detour| nowhere(zone, detour))?;
            self.call_node(&node, ANSWER_PATIENCE, call).await
        })
        .await
    }

    /// Has `zone` run, and returns on which node. One that lacks its map is passed over.
    pub(super) async fn start(&self, zone: &str) -> Result<Node, Status> {
        let start = |mut node: NodeClient| async move {
            node.start(StartRequest { zone: zone.into() }).await
        };
        persist(|failed_attempts| async move {
            let found = self.route(zone, failed_attempts).await;
            let node = found.map_err(|detour| nowhere(zone, detour))?;
            match self.call_node(&node, ANSWER_PATIENCE, start).await {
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
        patience: Duration,
        call: impl FnOnce(NodeClient) -> F,
    ) -> Result<T, Status>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        let answer =
            tokio::time::timeout(patience, call(self.client(node).map_err(Status::unavailable)?))
                .await;
        let answer =
            answer.unwrap_or_else(|_| Err(Status::unavailable("it did not answer in time")));
        answer.map(Response::into_inner).map_err(|status| relayed(node, &status))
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
        self.call_node(node, LISTING_PATIENCE, call).await.ok()
    }

    /// The node that runs a zone, and all that take work. Asking does not start it.
    pub(super) async fn owner_of(&self, zone: &str) -> Result<(Option<Node>, Vec<Node>), Status> {
        let mut directory = self.store.directory(Some(zone)).await.map_err(unavailable)?;
        let owner = directory
            .zones
            .pop()
            .filter(|it| !it.is_quarantined && self.world().map_of(zone).is_ok());
        let others = directory.nodes.into_iter().filter(|it| it.standing != Standing::Stopping);
        Ok((owner.map(|it| it.node), others.map(|it| it.node).collect()))
    }

    /// Has `zone` commit a change. An id stands for one call: under the same id, another call is
    /// another.
    pub(super) async fn order_in(
        &self,
        zone: &str,
        player: &str,
        request_id: &str,
        order: Order,
    ) -> Result<Option<Outcome>, Status> {
        let mut request = OrderRequest {
            zone: zone.into(),
            player: player.into(),
            order: Some(order),
            ..OrderRequest::default()
        };
        request.request_id = if request_id.is_empty() {
            new_id()
        } else {
            check("the request id", request_id)?;
            format!("{request_id} {:016x}", xxh3_64(&request.encode_to_vec()))
        };
        let request = &OrderRequest { traceparent: audit::traceparent(), ..request };
        let order = |mut node: NodeClient| async move { node.order(request.clone()).await };
        match self.call_zone(zone, order).await?.outcome {
            Some(Outcome::Absent(_)) => {
                Err(Status::failed_precondition(format!("player {player:?} is not in {zone:?}")))
            }
            Some(Outcome::Refused(reason)) => Err(refusal(&reason)),
            done => Ok(done),
        }
    }

    /// Changes a character: through its zone if that runs, and else on any node.
    pub(super) async fn order_player(&self, player: &str, order: Order) -> Result<(), Status> {
        let (request_id, traceparent, order) = (new_id(), audit::traceparent(), Some(order));
        let request = &OrderRequest {
            zone: String::new(),
            request_id,
            player: player.into(),
            traceparent,
            order,
        };
        let answer = persist(|failed_attempts| async move {
            let (owner, others) = self.owner_of(&self.character(player).await?.zone).await?;
            let node = owner.or_else(|| others.into_iter().cycle().nth(failed_attempts));
            let node = node.ok_or_else(|| Status::unavailable("no node is running"))?;
            self.call_node(&node, ANSWER_PATIENCE, |mut node| async move {
                node.order(request.clone()).await
            })
            .await
        });
        match answer.await?.outcome {
            Some(Outcome::Refused(reason)) => Err(refusal(&reason)),
            _ => Ok(()),
        }
    }
}

/// Tries again for as long as a failover may take. `attempt` is told how many have failed.
pub(super) async fn persist<T, F: Future<Output = Result<T, Status>>>(
    attempt: impl Fn(usize) -> F,
) -> Result<T, Status> {
    let (started, mut failed_attempts) = (Instant::now(), 0);
    loop {
        match attempt(failed_attempts).await {
            Err(status)
                if status.code() == Code::Unavailable && started.elapsed() < ZONE_PATIENCE => {}
            answer => return answer,
        }
        tokio::time::sleep(pause_after(failed_attempts)).await;
        failed_attempts += 1;
    }
}

fn nowhere(zone: &str, detour: Detour) -> Status {
    match detour {
        Detour::ForNow(why) => Status::unavailable(why),
        Detour::Gone => Status::not_found(format!("there is no instance {zone:?}")),
        Detour::Quarantined => Status::failed_precondition(format!("zone {zone:?} is quarantined")),
    }
}

/// A node's refusal, as the admin API gives it.
fn relayed(node: &Node, status: &Status) -> Status {
    let code = match status.code() {
        code @ (Code::NotFound | Code::FailedPrecondition | Code::DeadlineExceeded) => code,
        // It is the gateway's secret that is wrong, not the caller's token. Or the node is older.
        Code::Unauthenticated | Code::Unimplemented => Code::FailedPrecondition,
        _ => Code::Unavailable,
    };
    Status::new(code, link::describe(node, status))
}

/// A zone's refusal, as the admin API gives it.
fn refusal(reason: &str) -> Status {
    use Refusal::*;
    let is_among = |refusals: &[Refusal]| refusals.iter().any(|it| it.reason() == reason);
    let code = if is_among(&[UnknownObject, UnknownZone]) {
        Code::NotFound
    } else if is_among(&[PlayerRequired, NotAClock, UnknownWorldState]) {
        Code::InvalidArgument
    } else if is_among(&[RateLimited, ZoneFull, TooManyInstances, NoCapacity]) {
        Code::ResourceExhausted
    } else {
        Code::FailedPrecondition
    };
    Status::new(code, format!("refused: {reason}"))
}
