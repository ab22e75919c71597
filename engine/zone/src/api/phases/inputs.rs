use zoned_objects::Refusal;

use super::membership::{join, leave, remove_fenced};
use super::requests::{act_on, learn};
use crate::api::{Game, Scene};
use crate::durable::{Asker, Task, check_reset_zone};
use crate::ids::SessionId;
use crate::io::{Action, AdminRequest, Input, Message, WatchKey};
use crate::players::Avatar;

/// The zone's time never goes back.
pub(crate) fn advance_clock(scene: &mut Scene, now_ms: u64) {
    scene.now_ms = scene.now_ms.max(now_ms);
}

pub(crate) fn begin_tick(scene: &mut Scene, now_ms: u64) {
    advance_clock(scene, now_ms);
    scene.tick += 1;
    scene.replication.begin_tick(scene.tick);
    scene.sim.spawn_pending_objects();
}

pub(crate) fn apply_inputs(
    scene: &mut Scene,
    game: &mut dyn Game,
    inputs: impl IntoIterator<Item = Input>,
) {
    for input in inputs {
        scene.checkpoints.note_input();
        apply_input(scene, game, input);
    }
}

/// An input from a session that is not here is dropped.
fn apply_input(scene: &mut Scene, game: &mut dyn Game, input: Input) -> Option<()> {
    let player_of = |session| scene.players.of_session(session).map(Avatar::id);
    match input {
        Input::Join(arrival) => join(scene, game, *arrival),
        Input::Leave(session) => {
            let player = player_of(session)?;
            leave(scene, game, player);
        }
        Input::Disconnect(session) => {
            scene.players.disconnect(player_of(session)?, scene.sim.bodies_mut());
        }
        Input::Reconnect { earlier, session } => {
            scene.players.reconnect(earlier, session);
            scene.replication.outbox().redirect(earlier, session);
        }
        Input::AllowPatches(session) => {
            scene.replication.allow_patches(player_of(session)?, session);
        }
        Input::Steer { session, number, intent } => {
            scene.sim.bodies_mut().steer(player_of(session)?, number, intent);
        }
        Input::Ack { session, tick } => scene.replication.acknowledge(player_of(session)?, tick),
        Input::Game { session, kind, payload } => {
            let player = player_of(session)?;
            game.message(scene, player, &kind, &payload);
            scene.replication.outbox().send(session, Message::Received);
        }
        Input::Request { session, number, zone, action } => {
            submit_client_request(scene, session, number, zone, action);
        }
        Input::Admin(number, AdminRequest { request_id, is_one_off, player, change }) => {
            let task = Task::of_admin(change, &scene.level, scene.now_ms);
            let asker = Asker::Admin { number, request_id, is_one_off };
            scene.requests.submit(asker, player, task, scene.now_ms);
        }
        Input::Settled(id, settlement) => {
            let events = scene.requests.settle(id, settlement, scene.now_ms);
            act_on(scene, game, events);
        }
        Input::PartyChanged(result) => {
            let events = scene.requests.settle_party(result, scene.now_ms);
            act_on(scene, game, events);
        }
        Input::ZoneAnswered(number, outcome) => {
            let events = scene.requests.settle_zone_call(number, outcome, scene.now_ms);
            act_on(scene, game, events);
        }
        Input::Learned { facts, loaded } => {
            for fact in facts {
                if let Some(fact) = scene.requests.learn(fact) {
                    learn(scene, game, fact);
                }
            }
            for watch_key in loaded {
                if let WatchKey::Records(owner) = watch_key {
                    scene.records.mark_loaded(&owner);
                }
            }
        }
        Input::ServiceAnswered(id, answer) => {
            scene.requests.answer_service(id, answer, scene.now_ms)
        }
        Input::Published(messages) => {
            for message in messages {
                if scene.topics.is_subscribed(&message.topic) {
                    game.topic_message(scene, &message);
                }
            }
        }
        Input::Character(player, stored) => {
            let fence =
                scene.players.learn_character(&player, stored.map(|it| *it), &mut scene.sim);
            remove_fenced(scene, game, &player, fence?);
        }
        Input::GameRecord(call, record) => {
            scene.requests.finish_read(call);
            match record {
                Some(record) => game.record_read(scene, call, &record),
                None => game.call_finished(scene, call, Err(Refusal::StoreUnavailable)),
            }
        }
    }
    Some(())
}

/// Applies the gates that count arrivals. The others are passed when the request's turn comes.
fn submit_client_request(
    scene: &mut Scene,
    session: SessionId,
    number: u32,
    meant_zone: String,
    action: Action,
) {
    let Some(avatar) = scene.players.of_session(session) else { return };
    let (id, player) = (avatar.id(), avatar.player().clone());
    let is_new = avatar.answer_to(number).is_none();
    if is_new && scene.requests.is_travelling(&player) {
        let reply = Message::Reply(number, Err(Refusal::NotInWorld));
        return scene.replication.outbox().send(session, reply);
    }
    let action = match action {
        Action::ResetZone(zone) if zone.is_empty() || *zone == *scene.name => Action::Reset,
        action => action,
    };
    let zone_to_reset = match &action {
        Action::Reset => Some(""),
        Action::ResetZone(zone) => Some(&**zone),
        Action::Interact { .. } => None,
    };
    let admitted = zone_to_reset.filter(|_| is_new).map_or(Ok(()), |target| {
        check_reset_zone(&scene.name, &meant_zone, target, &scene.level)
            .and_then(|()| scene.players.spend_reset(id, scene.now_ms))
    });
    let task = admitted.map_or_else(Task::Refused, |()| Task::Action(meant_zone, action));
    scene.requests.submit(Asker::Client { session, number }, Some(player), task, scene.now_ms);
}
