//! Deciding requests, and acting on what comes of them.

use zoned_ids::Name;
use zoned_objects::Record;

use super::membership::{remove_fenced, remove_moved};
use super::parties::learn_membership;
use crate::api::{Game, ObjectChange, Scene};
use crate::durable::{Event, Policy, Stored, Task, Transaction};
use crate::ids::PlayerId;
use crate::io::{
    self, Announcement, Done, Fact, Interaction, JournalId, Key, Message, Outputs, RecordChange,
    RecordKey, Ruling, Saved, ServiceEntry, ServiceError, Value,
};
use crate::replication::Audience;
use crate::sim::Cause;

/// The event that tells a player why a portal did not take them.
const PORTAL_REFUSED: &str = "zoned.portal_refused";

/// Gives every waiting request its turn, on records that are up to date.
pub(crate) fn decide_requests(scene: &mut Scene, game: &mut dyn Game, out: &mut Outputs) {
    scene.players.swap_parties(&mut scene.records, scene.sim.bodies_mut());
    scene.records.respawn(scene.now_ms);
    while let Some(id) = scene.records.containers_mut().pop_expired(scene.now_ms) {
        let task = Task::Transact(Transaction::of_expiry(id).into());
        scene.requests.call_unasked(None, task, scene.now_ms);
    }
    let is_here = |player: &Name| scene.players.named(player).is_some();
    for (id, entry) in scene.requests.journal_mut().take_due(is_here, scene.now_ms) {
        call_hooks(scene, game, Some(id), entry);
    }

    // The game's policies are shown the whole scene, so the queue is out of it meanwhile.
    let mut requests = std::mem::take(&mut scene.requests);
    let events = requests.decide(scene.context(), &mut GamePolicy { scene, game }, out);
    scene.requests = requests;
    act_on(scene, game, events);
    out.service_calls.extend(scene.requests.service_calls_mut().take_unsent());
}

pub(super) fn act_on(scene: &mut Scene, game: &mut dyn Game, events: Vec<Event>) {
    for event in events {
        match event {
            Event::Stored(stored) => apply(scene, game, *stored),
            Event::Learned(fact) => learn(scene, game, fact),
            Event::Moved { player, fence, carried } => {
                remove_moved(scene, game, &player, fence, &carried)
            }
            Event::Written { player, revision } => scene.players.note_write(&player, revision),
            Event::Fenced { player, fence } => remove_fenced(scene, game, &player, fence),
            Event::Held { player, is_held } => {
                if let Some(player) = scene.find_player(&player) {
                    scene.sim.bodies_mut().avatar_mut(player).set_held(is_held);
                }
            }
            // A session that has gone is told nothing: its gateway asks again where the player is.
            Event::Reply { session, number, outcome } => {
                if scene.players.of_session(session).is_some() {
                    scene.replication.outbox().send(session, Message::Reply(number, outcome));
                }
            }
            Event::AdminAnswer { number, outcome } => {
                scene.replication.outbox().answer_admin(number, outcome);
            }
            Event::CallFinished { call, key, outcome } => {
                scene.requests.journal_mut().start_hook(key);
                let last_before = scene.requests.open_calls().last();
                if let Some(answer) = outcome.clone().ok().and_then(Done::into_answer) {
                    game.call_answered(scene, call, &answer);
                }
                game.call_finished(scene, call, outcome.map(drop));
                scene.requests.journal_mut().end_hook();
                let last = scene.requests.open_calls().last();
                if key.is_some() && last > last_before {
                    scene.checkpoints.note_following_calls(call, last, scene.tick);
                }
            }
            Event::NotJournaled(mut entry) => {
                if let Some(it) = &mut entry.service {
                    it.answer.get_or_insert(Err(ServiceError::Busy));
                }
                let id = scene.requests.journal_mut().add(&mut entry);
                call_hooks(scene, game, id, *entry);
            }
            Event::PortalRefused { player, portal, refusal } => {
                let Some(avatar) = scene.players.get(player) else { continue };
                let event = io::Event {
                    id: PORTAL_REFUSED.into(),
                    placement: Some(scene.level.map().portals[portal].id.clone()),
                    player: None,
                    reason: Some(refusal.reason().into()),
                };
                scene.replication.outbox().send(avatar.session(), Message::Event(event));
            }
            Event::TouchDeferred { player, object } => {
                if scene.player(player).is_some() {
                    scene.sim.bodies_mut().avatar_mut(player).defer_touch(object);
                }
            }
        }
    }
}

/// Takes in what somebody else has written.
pub(super) fn learn(scene: &mut Scene, game: &mut dyn Game, Fact { key, revision, value }: Fact) {
    match (key, value) {
        (Key::Record(key), Value::Record(record)) => {
            let mut news = Announcement::default();
            let is_change = scene.records.find(&key).is_some_and(|slot| {
                scene.records.is_loaded(slot.overlay) && scene.records.get(slot).revision < revision
            });
            news.switch = apply_record(scene, &key, record.clone(), Cause::Unknown);
            if is_change {
                news.changes.push(RecordChange {
                    key,
                    record,
                    event_ids: Vec::new(),
                    is_hit: false,
                });
            }
            announce(scene, game, None, news);
        }
        (Key::Membership(player), Value::Membership(membership)) => {
            learn_membership(scene, game, &player, revision, membership);
        }
        (Key::Payment(player), Value::Payment(revision)) => {
            scene.players.note_write(&player, revision)
        }
        _ => {}
    }
}

/// Makes what the zone's own commit has stored take effect, and tells clients and the game.
fn apply(scene: &mut Scene, game: &mut dyn Game, stored: Stored) {
    let Stored { plan, journal_id, client_request, is_passive, resets_instance } = stored;
    if let Some(ServiceEntry { call, answer: None }) = plan.announcement.service.as_deref() {
        return scene.requests.service_calls_mut().send(call.clone());
    }
    let cause = match plan.actors.first() {
        _ if is_passive => Cause::Unknown,
        Some(actor) => scene.find_player(&actor.player).map_or(Cause::Unknown, Cause::Player),
        None => Cause::Server,
    };
    for Fact { key, revision, value } in plan.results() {
        if let (Key::Container(id), Value::Container(container)) = (key, value) {
            scene.records.containers_mut().learn(id, revision, container.map(|it| *it));
        }
    }
    plan.actors.into_iter().for_each(|actor| scene.players.apply(actor, &mut scene.sim));
    if let Some(save) = &plan.announcement.zone_state {
        scene.saved.learn_save(save.clone());
    }
    if let Some((session, number)) = client_request {
        scene.players.remember(session, number, plan.done);
    }
    if resets_instance {
        scene.sim.spawners_mut().revive();
        scene.sim.bodies_mut().put_objects_back();
    }
    for (key, value) in plan.writes {
        let (Key::Record(key), Value::Record(record)) = (key, value) else { continue };
        if let Some(slot) = scene.records.find(&key)
            && scene.records.get(slot).stamp_ms != record.stamp_ms
        {
            scene.sim.note_stamp(slot);
        }
        apply_record(scene, &key, record, cause);
    }
    raise_events(scene, &plan.announcement);
    announce(scene, game, journal_id, plan.announcement);
}

/// Returns the world states that the zone goes from and to, if the record switches it.
fn apply_record(
    scene: &mut Scene,
    key: &RecordKey,
    record: Record,
    cause: Cause,
) -> Option<(Name, Name)> {
    if let Some(from) = scene.records.learn_world_state(key, &record) {
        scene.follow_world_state(cause);
        return Some((from, scene.records.world_state().clone()));
    }
    let slot = scene.records.find(key)?;
    scene.sim.note_record(slot, scene.records.get(slot), &record, cause);
    scene.records.learn(key, record);
    None
}

/// The first change is to the object that was acted on, and links have led to the others.
fn raise_events(scene: &mut Scene, Announcement { player, changes, .. }: &Announcement) {
    for (index, RecordChange { key, event_ids, .. }) in changes.iter().enumerate() {
        let Some(slot) = scene.records.find(key) else { continue };
        let audience =
            if index == 0 { Audience::ActorAndWatchers(slot) } else { Audience::Watchers(slot) };
        for id in event_ids {
            let placement = Some(key.placement.clone());
            let event =
                io::Event { id: id.clone(), placement, player: player.clone(), reason: None };
            scene.replication.outbox().announce(event, audience);
        }
    }
}

/// Tells the game of `news`, after whatever a crash has left untold of the same records.
fn announce(scene: &mut Scene, game: &mut dyn Game, id: Option<JournalId>, news: Announcement) {
    for (id, earlier) in scene.requests.journal_mut().take_before(&news) {
        call_hooks(scene, game, Some(id), earlier);
    }
    call_hooks(scene, game, id, news);
}

fn call_hooks(scene: &mut Scene, game: &mut dyn Game, id: Option<JournalId>, news: Announcement) {
    if let Some(id) = id {
        scene.requests.journal_mut().start_announcing(id, &news);
    }
    if let Some(ServiceEntry { call, answer }) = news.service.map(|it| *it) {
        scene.requests.service_calls_mut().close(call.id);
        game.service_answered(scene, &call, answer.unwrap_or(Err(ServiceError::Interrupted)));
    }
    if let Some(interaction) = &news.interaction {
        game.handle_interaction(scene, interaction);
    }
    if let Some((from, to)) = &news.switch {
        game.world_state_changed(scene, from, to);
    }
    for RecordChange { key, record, event_ids, is_hit } in news.changes {
        // An entry from before a crash may name an object that the content no longer has.
        if scene.resolve(&key.placement).is_none() {
            continue;
        }
        let player = news.player.clone();
        let change = ObjectChange { placement: key.placement, player, record, event_ids };
        game.object_changed(scene, &change);
        if is_hit {
            game.harmed(scene, &change);
            if change.record.value <= 0 {
                game.destroyed(scene, &change);
            }
        }
    }
    scene.requests.journal_mut().end_hook();
}

struct GamePolicy<'a> {
    scene: &'a Scene,
    game: &'a mut dyn Game,
}

impl Policy for GamePolicy<'_> {
    fn may_reset(&mut self, player: PlayerId) -> bool {
        self.game.may_reset(self.scene, player)
    }

    fn may_reset_zone(&mut self, player: PlayerId, zone: &str) -> bool {
        self.game.may_reset_zone(self.scene, player, zone)
    }

    fn review_interaction(&mut self, player: PlayerId, interaction: &Interaction) -> Ruling {
        self.game.review_interaction(self.scene, player, interaction)
    }

    fn may_harm(&mut self, player: PlayerId, placement: &str) -> bool {
        self.game.may_harm(self.scene, player, placement)
    }

    fn save_player(&self, player: PlayerId) -> Option<Saved> {
        self.game.save_player(self.scene, player)
    }
}
