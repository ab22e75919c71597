//! Carries out operators' changes, which a gateway has checked, and those of other zones.

use glam::Vec3;
use tonic::Status;
use zoned_actors::{earlier_answer, edit_offline_player};
use zoned_ids::Name;
use zoned_objects::{Refusal, Scope, Stack};
use zoned_proto::v1::order_request::{self, object::Change};
use zoned_proto::v1::{Interacted, ItemCount, OrderRequest, order_response};
use zoned_telemetry::{Span, SpanKind};
use zoned_zone::{
    Adjustment, AdminChange, AdminRequest, Done, ObjectEdit, Outcome, PlayerEdit, Ticket, ZoneCall,
};

use crate::error::{aborted, unavailable};
use crate::hosting::Hosting;

pub(crate) async fn execute(
    hosting: &Hosting,
    request: OrderRequest,
) -> Result<Option<order_response::Outcome>, Status> {
    use order_response::Outcome::{Absent, Refused, Reset};

    let OrderRequest { zone, request_id, player, traceparent, order, is_one_off } = request;
    let span = Span::join("zone.order", SpanKind::Server, &traceparent);
    let request = AdminRequest {
        request_id: request_id.into(),
        is_one_off,
        player: Some(player).filter(|it| !it.is_empty()).map(Name::from),
        change: order
            .and_then(translate)
            .ok_or_else(|| Status::failed_precondition("the node does not know this order"))?,
    };
    let outcome = if zone.is_empty() {
        Some(execute_anywhere(hosting, request, span).await?)
    } else {
        execute_in(hosting, &zone, request, span).await?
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

/// `None` means that the caller should ask again.
pub(crate) async fn execute_zone_call(hosting: &Hosting, call: ZoneCall) -> Option<Outcome> {
    let ZoneCall { zone, request_id, change } = call;
    if !hosting.knows(&zone) {
        return Some(Err(Refusal::UnknownZone));
    }
    let request = AdminRequest { request_id, is_one_off: true, player: None, change };
    let span = Span::start("zone.order", SpanKind::Server, "");
    let outcome = execute_in(hosting, &zone, request, span).await.ok()??;
    // An earlier attempt may still be stored, so neither says how the call has ended.
    Some(outcome)
        .filter(|it| !matches!(it, Err(Refusal::StoreUnavailable | Refusal::OutcomeUnknown)))
}

async fn execute_in(
    hosting: &Hosting,
    zone: &str,
    request: AdminRequest,
    span: Span,
) -> Result<Option<Outcome>, Status> {
    let request_id = request.request_id.clone();
    span.set("zoned.zone", zone);
    match hosting.open(zone)?.admin(request, span).await.map_err(aborted)? {
        done @ Some(Ok(_)) => Ok(done),
        refused => {
            let earlier = earlier_answer(&hosting.host.store, zone, &request_id).await;
            Ok(earlier.map_err(unavailable)?.map(Ok).or(refused))
        }
    }
}

/// The character is read before its zone is asked. So a player who enters after the zone has
/// said no has a new fence, and one who entered before is known to it.
async fn execute_anywhere(
    hosting: &Hosting,
    request: AdminRequest,
    span: Span,
) -> Result<Outcome, Status> {
    let (Some(player), AdminChange::Player(edit)) = (&request.player, &request.change) else {
        return Err(Status::failed_precondition("the order names no zone"));
    };
    let stored = hosting.host.store.character(player).await.map_err(unavailable)?;
    let stored = stored.ok_or_else(|| Status::aborted("the player has been erased"))?;
    let owner =
        hosting.host.store.directory(Some(&stored.zone)).await.map_err(unavailable)?.zones.pop();
    if let Some(owner) = owner.filter(|it| !it.is_quarantined && hosting.knows(&it.zone)) {
        if owner.node != hosting.host.node {
            return Err(Status::aborted("another node has the player's zone"));
        } else if let Some(outcome) =
            execute_in(hosting, &stored.zone, request.clone(), span.clone()).await?
        {
            return Ok(outcome);
        }
    }
    let _span = span.child("store.commit", SpanKind::Client);
    let host = &hosting.host;
    let world = host.levels().world().clone();
    let editing =
        edit_offline_player(&host.store, &world, host.clock.now_ms(), player, stored, edit);
    let changed = editing.await.map_err(unavailable)?;
    changed.ok_or_else(|| Status::aborted("the character has changed meanwhile"))
}

fn translate(order: order_request::Order) -> Option<AdminChange> {
    use order_request::Order as Sent;

    let stacks = |items: Vec<ItemCount>| -> Option<_> {
        items.iter().map(|it| Some(Stack::new(&it.item_id, it.quantity.try_into().ok()?))).collect()
    };
    Some(match order {
        Sent::Reset(it) => AdminChange::Reset(
            it.scopes.iter().map(|name| Scope::named(name)).collect::<Option<_>>()?,
        ),
        Sent::Object(it) => AdminChange::Object(
            it.placement,
            match it.change? {
                Change::Verb(verb) => {
                    ObjectEdit::Verb((!verb.is_empty()).then(|| verb.into()), it.payload)
                }
                Change::Value(value) => ObjectEdit::Value(value),
                Change::StampMs(at_ms) => ObjectEdit::Stamp(Some(at_ms)),
                Change::StampNow(_) => ObjectEdit::Stamp(None),
            },
        ),
        Sent::WorldState(name) => AdminChange::Switch(name.into()),
        Sent::Items(it) => {
            let ticket = Ticket { request_id: it.ticket.into(), reason: it.reason };
            AdminChange::Player(PlayerEdit::Items(Adjustment {
                grants: stacks(it.grants)?,
                costs: stacks(it.costs)?,
                ticket,
            }))
        }
        Sent::Shift(it) => AdminChange::Player(PlayerEdit::Shift(
            it.world_states.into_iter().map(Name::from).collect(),
        )),
        Sent::Travel(it) => AdminChange::Player(PlayerEdit::Travel(
            it.to.into(),
            it.at.map(|at| Vec3::new(at.x, at.y, at.z)),
        )),
    })
}
