//! Carries out operators' changes, which a gateway has checked.

use glam::Vec3;
use tonic::Status;
use zoned_actors::Commission;
use zoned_objects::{Name, Refusal, Scope, Stack};
use zoned_proto::v1::order_request::{self, object::Change};
use zoned_proto::v1::{Interacted, ItemCount, OrderRequest, order_response};
use zoned_telemetry::{Span, SpanKind};
use zoned_zone::{Adjustment, Done, ObjectOrder, Order, Outcome, PlayerOrder, Ticket};

use crate::drain::unavailable;
use crate::service::Service;

impl Service {
    pub(crate) async fn obey(
        &self,
        request: OrderRequest,
    ) -> Result<Option<order_response::Outcome>, Status> {
        use order_response::Outcome::{Absent, Refused, Reset};

        let OrderRequest { zone, request_id, player, traceparent, order } = request;
        let commission = Commission {
            request_id: request_id.into(),
            player: Some(player).filter(|it| !it.is_empty()).map(Name::from),
            order: order
                .and_then(translate)
                .ok_or_else(|| Status::failed_precondition("the node does not know this order"))?,
            span: Span::join("zone.order", SpanKind::Server, &traceparent),
        };
        let outcome = if zone.is_empty() {
            Some(self.order_anywhere(commission).await?)
        } else {
            self.order_in(&zone, commission).await?
        };
        Ok(match outcome {
            None => Some(Absent(true)),
            Some(Ok(Done::Interacted { state, value, revision })) => {
                Some(order_response::Outcome::Interacted(Interacted {
                    state: state.to_string(),
                    value,
                    revision: revision.0,
                }))
            }
            Some(Ok(Done::Reset(count))) => Some(Reset(count)),
            Some(Ok(_)) => None,
            Some(Err(it @ (Refusal::StoreUnavailable | Refusal::OutcomeUnknown))) => {
                return Err(Status::unavailable(it.reason()));
            }
            Some(Err(refusal)) => Some(Refused(refusal.reason().into())),
        })
    }

    async fn order_in(
        &self,
        zone: &str,
        commission: Commission,
    ) -> Result<Option<Outcome>, Status> {
        let request_id = commission.request_id.clone();
        commission.span.set("zoned.zone", zone);
        match self.open(zone).await?.order(commission).await.map_err(Status::aborted)? {
            done @ Some(Ok(_)) => Ok(done),
            refused => Ok(self
                .host
                .earlier_answer(zone, &request_id)
                .await
                .map_err(unavailable)?
                .map(Ok)
                .or(refused)),
        }
    }

    /// The character is read before its zone is asked. So a player who enters after the zone has
    /// said no has a new fence, and one who entered before is known to it.
    async fn order_anywhere(&self, commission: Commission) -> Result<Outcome, Status> {
        let (Some(player), Order::Player(order)) = (&commission.player, &commission.order) else {
            return Err(Status::failed_precondition("the order names no zone"));
        };
        let stored = self.host.store.character(player).await.map_err(unavailable)?;
        let stored = stored.ok_or_else(|| Status::aborted("the player has been erased"))?;
        let owner =
            self.host.store.directory(Some(&stored.zone)).await.map_err(unavailable)?.zones.pop();
        if let Some(owner) = owner.filter(|it| !it.is_quarantined && self.knows(&it.zone)) {
            if owner.node != self.host.node {
                return Err(Status::aborted("another node has the player's zone"));
            } else if let Some(outcome) = self.order_in(&stored.zone, commission.clone()).await? {
                return Ok(outcome);
            }
        }
        let _span = commission.span.child("store.commit", SpanKind::Client);
        let changed =
            self.host.change_absentee(player, stored, order).await.map_err(unavailable)?;
        changed.ok_or_else(|| Status::aborted("the character has changed meanwhile"))
    }
}

fn translate(order: order_request::Order) -> Option<Order> {
    use order_request::Order as Sent;

    let stacks = |items: Vec<ItemCount>| -> Option<_> {
        items.iter().map(|it| Some(Stack::new(&it.item_id, it.quantity.try_into().ok()?))).collect()
    };
    Some(match order {
        Sent::Reset(it) => {
            Order::Reset(it.scopes.iter().map(|name| Scope::named(name)).collect::<Option<_>>()?)
        }
        Sent::Object(it) => Order::Object(
            it.placement,
            match it.change? {
                Change::Verb(verb) => {
                    ObjectOrder::Verb((!verb.is_empty()).then(|| verb.into()), it.payload)
                }
                Change::Value(value) => ObjectOrder::Value(value),
                Change::StampMs(at_ms) => ObjectOrder::Stamp(Some(at_ms)),
                Change::StampNow(_) => ObjectOrder::Stamp(None),
            },
        ),
        Sent::WorldState(name) => Order::Switch(name.into()),
        Sent::Items(it) => {
            let ticket = Ticket { request_id: it.ticket.into(), reason: it.reason };
            Order::Player(PlayerOrder::Items(Adjustment {
                grants: stacks(it.grants)?,
                costs: stacks(it.costs)?,
                ticket,
            }))
        }
        Sent::Shift(it) => {
            Order::Player(PlayerOrder::Shift(it.world_states.into_iter().map(Name::from).collect()))
        }
        Sent::Travel(it) => Order::Player(PlayerOrder::Travel(
            it.to.into(),
            it.at.map(|at| Vec3::new(at.x, at.y, at.z)),
        )),
    })
}
