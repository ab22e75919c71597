//! Between protobuf messages and the zone's own types.

use glam::{Vec2, Vec3};
use zoned_actors::Delivery;
use zoned_ids::Name;
use zoned_objects::Item;
use zoned_proto::v1::{self as proto, play_response::Message, session_output::Output};
use zoned_zone::{Action, Done, Intent, Outcome};

pub(super) fn intent(steer: &proto::Steer) -> Intent {
    match steer.intent {
        Some(proto::steer::Intent::Direction(it)) => Intent::Direction(Vec2::new(it.x, it.z)),
        Some(proto::steer::Intent::Target(it)) => Intent::Target(Vec2::new(it.x, it.z)),
        Some(proto::steer::Intent::Report(proto::Report { x, y, z, yaw })) => {
            Intent::Report { position: Vec3::new(x, y, z), yaw }
        }
        None => Intent::Stop,
    }
}

pub(super) fn action(action: Option<proto::request::Action>) -> Option<Action> {
    Some(match action? {
        proto::request::Action::Interact(proto::Interact { placement, verb, payload }) => {
            Action::Interact {
                placement,
                verb: Some(verb).filter(|verb| !verb.is_empty()),
                payload,
            }
        }
        proto::request::Action::Reset(_) => Action::Reset,
        proto::request::Action::ResetZone(it) => Action::ResetZone(it.zone),
    })
}

pub(super) fn output(delivery: Delivery) -> Output {
    let text = |name: Option<Name>| name.as_deref().unwrap_or_default().to_owned();
    let message = match delivery {
        Delivery::Detached(why) => return Output::Detached(why),
        Delivery::Document(it) => {
            Message::Document(proto::Document { hash: it.hash.clone(), json: it.json.clone() })
        }
        Delivery::Game(it) => Message::Game(proto::GameMessage {
            kind: it.kind.to_string(),
            payload: it.payload.to_vec(),
        }),
        Delivery::HandedOver(zoned_store::Node { name, incarnation, address }) => {
            return Output::HandedOver(proto::HandedOver { name, incarnation, address });
        }
        Delivery::Received { count, is_final } => {
            return Output::Received(proto::Received { count, is_final });
        }
        Delivery::Crashed => return Output::Crashed(proto::Crashed {}),
        Delivery::Frame(frame) => Message::Frame(frame),
        Delivery::Patch(patch) => Message::Patch(patch),
        Delivery::Items(news) => Message::Items(proto::Items {
            is_first: news.is_first,
            changed: news.changed.iter().map(|it| item(it)).collect(),
            removed: news.removed.iter().map(ToString::to_string).collect(),
            is_last: news.is_last,
        }),
        Delivery::Reply(number, it) => {
            Message::Reply(proto::Reply { number, outcome: outcome(it) })
        }
        Delivery::Event(event) => Message::Event(proto::Event {
            id: event.id.to_string(),
            placement: text(event.placement),
            player: text(event.player),
            reason: text(event.reason),
        }),
        Delivery::Closed(reason, message) => {
            Message::Closed(proto::Closed { reason: reason.into(), message })
        }
    };
    Output::Play(proto::PlayResponse { message: Some(message) })
}

fn item(item: &Item) -> proto::Item {
    proto::Item {
        id: item.id.to_string(),
        kind: item.kind.to_string(),
        data: item.data.to_string(),
    }
}

fn outcome(outcome: Outcome) -> Option<proto::reply::Outcome> {
    use proto::reply::Outcome::{Interacted, Refused, Reset};
    Some(match outcome {
        Ok(Done::Interacted { state, value, revision }) => {
            Interacted(proto::Interacted { state: state.to_string(), value, revision: revision.0 })
        }
        Ok(Done::Reset(count)) => Reset(count),
        // No request of a client's ends so.
        Ok(Done::Counted(_) | Done::Travelled | Done::Changed) => return None,
        Err(refusal) => Refused(refusal.reason().to_owned()),
    })
}
