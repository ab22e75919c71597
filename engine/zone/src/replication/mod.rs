//! What each player is told: the entities in their view, events, and messages.

mod containers;
mod declarations;
mod early_replies;
mod items;
mod movers;
mod objects;
mod outbox;

use std::collections::BTreeMap;
use std::sync::Arc;

use slotmap::SecondaryMap;
use zoned_ids::Name;
use zoned_replication::{Output, Replicator, Stats};
use zoned_wire::frame::Stage;
use zoned_wire::standard::Standard;
use zoned_wire::{Document, EntityRef};

use self::containers::ShownContainers;
pub use self::declarations::Declarations;
use self::declarations::Types;
use self::early_replies::EarlyReplies;
use self::items::OwedItems;
use self::movers::{ShownPawn, ShownPlayer};
use self::objects::ObjectEdits;
pub(crate) use self::outbox::{Audience, Outbox};
use crate::error::StartError;
use crate::ids::{Entity, ObjectId, PawnId, PlayerId, SessionId};
use crate::io::{Event, Message, Outputs};
use crate::level::Level;
use crate::players::{Avatar, Players};
use crate::records::{Records, Slot};
use crate::sim::Sim;

/// Why the standard fields cannot be refused.
const FITS: &str = "names were checked, and a game's fields when they were set";

/// Keeps the replicator's entities in step with the zone's.
pub(crate) struct Replication {
    level: Arc<Level>,
    replicator: Replicator,
    standard: Standard,
    types: Types,
    schema: Arc<Document>,
    players: SecondaryMap<PlayerId, ShownPlayer>,
    pawns: SecondaryMap<PawnId, ShownPawn>,
    /// Those that have appeared, in the level's order.
    objects: Vec<EntityRef>,
    object_edits: ObjectEdits,
    containers: ShownContainers,
    by_number: Vec<Option<Entity>>,
    /// What game code has said.
    always_visible: BTreeMap<Entity, bool>,
    outbox: Outbox,
    early: EarlyReplies,
    changed: Vec<Slot>,
}

impl Replication {
    pub(crate) fn new(
        zone: &Name,
        level: Arc<Level>,
        declarations: Declarations,
    ) -> Result<Self, StartError> {
        let (schema, standard, types) = declarations.finish(level.settings().motion)?;
        let document = Arc::new(Document::from(&schema));
        let stage = Stage {
            zone: zone.to_string(),
            schema: document.hash.clone(),
            content: level.content().hash.clone(),
            space: level.space(),
        };
        Ok(Self {
            replicator: Replicator::new(stage, &schema, level.settings().replication),
            level,
            standard,
            types,
            schema: document,
            players: SecondaryMap::new(),
            pawns: SecondaryMap::new(),
            objects: Vec::new(),
            object_edits: ObjectEdits::default(),
            containers: ShownContainers::default(),
            by_number: Vec::new(),
            always_visible: BTreeMap::new(),
            outbox: Outbox::default(),
            early: EarlyReplies::default(),
            changed: Vec::new(),
        })
    }

    pub(crate) fn outbox(&mut self) -> &mut Outbox {
        &mut self.outbox
    }

    pub(crate) fn stats(&self) -> Stats {
        self.replicator.stats()
    }

    pub(crate) fn entity_ref(&self, entity: Entity) -> Option<EntityRef> {
        match entity {
            Entity::Player(id) => Some(self.players.get(id)?.entity),
            Entity::Pawn(id) => Some(self.pawns.get(id)?.entity),
            Entity::Object(ObjectId(index)) => self.objects.get(index).copied(),
        }
    }

    pub(crate) fn entity_of(&self, number: EntityRef) -> Option<Entity> {
        self.by_number.get(number.0 as usize).copied().flatten()
    }

    pub(crate) fn sees(&self, player: PlayerId, entity: Entity) -> bool {
        let view = self.players.get(player).and_then(|it| it.view);
        view.zip(self.entity_ref(entity))
            .is_some_and(|((_, view), it)| self.replicator.holds(view, it))
    }

    /// What game code has said of whether `entity` is seen at any distance, if anything.
    pub(crate) fn always_visible(&self, entity: Entity) -> Option<bool> {
        self.always_visible.get(&entity).copied()
    }

    pub(crate) fn set_always_visible(&mut self, entity: Entity, is_always: bool) {
        self.always_visible.insert(entity, is_always);
        self.set_extent(entity);
    }

    pub(crate) fn acknowledge(&mut self, player: PlayerId, tick: u64) {
        if let Some((_, view)) = self.players[player].view {
            self.replicator.acknowledge(view, tick);
        }
    }

    pub(crate) fn begin_tick(&mut self, tick: u64) {
        self.replicator.begin(tick);
    }

    /// Writes the tick's events and frames, and returns the sessions that have stopped
    /// acknowledging.
    pub(crate) fn write_frames(
        &mut self,
        now_ms: u64,
        records: &mut Records,
        sim: &mut Sim,
        players: &Players,
        out: &mut Outputs,
    ) -> Vec<SessionId> {
        // Events go ahead of the frames, so that a pickup's event comes before the pickup leaves. A
        // new session must have its reset frame first.
        let mut for_newcomers = Vec::new();
        for (id, avatar) in players.iter() {
            let session = avatar.session();
            if !avatar.is_connected() {
                self.close_view(id);
            } else if self.players[id].view.is_some_and(|(it, _)| it == session) {
                self.tell_events(avatar, records, players, &mut out.messages);
            } else {
                self.open_view(id, session);
                self.players[id].items = OwedItems::all(&avatar.character().items);
                let documents = [&self.schema, self.level.content()];
                out.messages.extend(documents.map(|it| (session, Message::Document(it.clone()))));
                self.tell_events(avatar, records, players, &mut for_newcomers);
            }
        }
        self.outbox.clear_events();

        self.show_movers(sim.bodies(), players);
        self.show_objects(records, sim);
        self.show_containers(records, now_ms);
        for session in self.outbox.answered() {
            let shown = players.of_session(session).map(|it| &self.players[it.id()]);
            if let Some((_, view)) = shown.and_then(|it| it.view) {
                self.replicator.hasten(view);
            }
        }

        let mut too_slow = Vec::new();
        self.replicator.finish(now_ms, &mut out.frames, |session, output| match output {
            Output::Frame(range) => out.messages.push((SessionId(session), Message::Frame(range))),
            Output::TooSlow => too_slow.push(SessionId(session)),
        });
        out.messages.append(&mut for_newcomers);
        self.tell_items(players, out);
        self.early.end_tick();
        too_slow
    }

    /// Notes that a player's unique item has come, changed or gone.
    pub(crate) fn note_item(&mut self, player: PlayerId, id: Name) {
        if let Some(shown) = self.players.get_mut(player) {
            shown.items.note_change(id);
        }
    }

    fn tell_items(&mut self, players: &Players, out: &mut Outputs) {
        let settings = self.level.settings();
        let budget =
            settings.replication.bytes_per_second as usize * settings.tick_ms as usize / 1000;
        for (id, avatar) in players.iter().filter(|(_, it)| it.is_connected()) {
            let news = self.players[id].items.take(&avatar.character().items, budget);
            out.messages.extend(news.map(|it| (avatar.session(), Message::Items(it))));
        }
    }

    /// Sends a player who will get no more frames the events that they would have had with the next.
    pub(crate) fn tell_last_events(&mut self, id: PlayerId, records: &Records, players: &Players) {
        let mut messages = Vec::new();
        if let Some(avatar) = players.get(id) {
            self.tell_events(avatar, records, players, &mut messages);
        }
        messages.into_iter().for_each(|(session, message)| self.outbox.send(session, message));
    }

    fn tell_events(
        &self,
        observer: &Avatar,
        records: &Records,
        players: &Players,
        messages: &mut Vec<(SessionId, Message)>,
    ) {
        let sees = |entity: Entity| self.sees(observer.id(), entity);
        let meets = |slot: Slot| {
            records.slot(observer.viewpoint(), slot.object) == slot
                && sees(ObjectId(slot.object).into())
        };
        for (event, audience) in &self.outbox.events()[self.early.events_told(observer.id())..] {
            let is_cause = event.player.as_ref() == Some(observer.player());
            let is_told = match *audience {
                Audience::Everyone => true,
                Audience::ActorAndWatchers(slot) => is_cause || meets(slot),
                Audience::Watchers(slot) => meets(slot),
            };
            if is_told {
                let is_seen =
                    |name: &Name| players.named(name).is_some_and(|it| sees(it.id().into()));
                let player = event.player.clone().filter(|name| is_cause || is_seen(name));
                let event = Event { player, ..event.clone() };
                messages.push((observer.session(), Message::Event(event)));
            }
        }
    }

    fn set_extent(&mut self, entity: Entity) {
        let (extent, is_authored) = match entity {
            Entity::Object(ObjectId(index)) => {
                let object = self.level.object(index);
                (object.extent(), object.placement.always_visible)
            }
            _ => (0.0, false),
        };
        let is_always = self.always_visible(entity).unwrap_or(is_authored);
        if let Some(number) = self.entity_ref(entity) {
            let extent = if is_always { f32::INFINITY } else { extent };
            self.replicator.entities.set_extent(number, extent);
        }
    }

    fn note_number(&mut self, EntityRef(number): EntityRef, entity: Option<Entity>) {
        self.by_number.resize(self.by_number.len().max(number as usize + 1), None);
        self.by_number[number as usize] = entity;
        self.early.require_frame();
    }
}
