//! Operators' changes, which nodes commit.

use std::sync::Arc;

use prost::Message;
use tonic::{Code, Status};
use xxhash_rust::xxh3::xxh3_64;
use zoned_objects::Refusal;
use zoned_proto::v1::OrderRequest;
use zoned_proto::v1::order_request::Order;
use zoned_proto::v1::order_response::Outcome;
use zoned_store::{Store, random_id};

use super::nodes::{ANSWER_TIMEOUT, Nodes, retry_while_unavailable};
use super::status::check;
use super::{audit, characters};
use crate::dialler::NodeClient;

#[derive(Clone)]
pub(super) struct AdminRequests {
    nodes: Nodes,
    store: Arc<Store>,
}

impl AdminRequests {
    pub(super) fn new(nodes: Nodes, store: Arc<Store>) -> Self {
        Self { nodes, store }
    }

    /// Has `zone` commit a change. An id stands for one call: under the same id, another call is
    /// another.
    pub(super) async fn send_to_zone(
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
            is_one_off: request_id.is_empty(),
            ..OrderRequest::default()
        };
        request.request_id = if request.is_one_off {
            new_id()
        } else {
            check("the request id", request_id)?;
            format!("{request_id} {:016x}", xxh3_64(&request.encode_to_vec()))
        };
        let request = &OrderRequest { traceparent: audit::traceparent(), ..request };
        let order = |mut node: NodeClient| async move { node.order(request.clone()).await };
        match self.nodes.call_zone(zone, order).await?.outcome {
            Some(Outcome::Absent(_)) => {
                Err(Status::failed_precondition(format!("player {player:?} is not in {zone:?}")))
            }
            Some(Outcome::Refused(reason)) => Err(refusal(&reason)),
            done => Ok(done),
        }
    }

    /// Changes a character: through its zone if that runs, and else on any node.
    pub(super) async fn send_for_player(&self, player: &str, order: Order) -> Result<(), Status> {
        let request = &OrderRequest {
            request_id: new_id(),
            is_one_off: true,
            player: player.into(),
            traceparent: audit::traceparent(),
            order: Some(order),
            ..OrderRequest::default()
        };
        let answer = retry_while_unavailable(|failed_attempts| async move {
            let (owner, others) =
                self.nodes.owner_of(&characters::find(&self.store, player).await?.zone).await?;
            let node = owner.or_else(|| others.into_iter().cycle().nth(failed_attempts));
            let node = node.ok_or_else(|| Status::unavailable("no node is running"))?;
            self.nodes
                .call_node(&node, ANSWER_TIMEOUT, |mut node| async move {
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

pub(super) fn new_id() -> String {
    format!("{:016x}", random_id())
}

/// A zone's refusal, as the admin API gives it.
fn refusal(reason: &str) -> Status {
    use Refusal::*;
    let is_among = |refusals: &[Refusal]| refusals.iter().any(|it| it.reason() == reason);
    let code = if is_among(&[UnknownObject, UnknownZone]) {
        Code::NotFound
    } else if is_among(&[PlayerRequired, NotAClock, UnknownWorldState]) {
        Code::InvalidArgument
    } else if is_among(&[Busy, RateLimited, ZoneFull, TooManyInstances, NoCapacity]) {
        Code::ResourceExhausted
    } else {
        Code::FailedPrecondition
    };
    Status::new(code, format!("refused: {reason}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_zone_tells_the_caller_to_come_back_later() {
        let codes = ["busy", "rate_limited", "out_of_reach"].map(|it| refusal(it).code());
        assert_eq!(
            codes,
            [Code::ResourceExhausted, Code::ResourceExhausted, Code::FailedPrecondition]
        );
    }
}
