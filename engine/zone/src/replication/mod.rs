//! Keeps the replicator's entities in step with the scene, and tells each session what changed.

mod movers;
mod objects;

use std::collections::BTreeMap;
use std::sync::Arc;

use slotmap::SecondaryMap;
use zoned_content::Settings;
use zoned_objects::Name;
use zoned_replication::{Output, Replicator};
use zoned_wire::frame::Stage;
use zoned_wire::standard::Standard;
use zoned_wire::{Document, EntityRef};

use self::movers::{ShownPawn, ShownPlayer};
use crate::declarations::Types;
use crate::level::Level;
use crate::records::Slot;
use crate::{
    Declarations, Dismissal, Entity, Event, Game, Message, ObjectId, Outputs, PawnId, PlayerId,
    Scene, SessionId,
};

/// Why the standard fields cannot be refused.
const FITS: &str = "names were checked, and a game's fields when they were set";

pub(crate) struct Replication {
    pub(crate) replicator: Replicator,
    pub(crate) standard: Standard,
    pub(crate) types: Types,
    pub(crate) players: SecondaryMap<PlayerId, ShownPlayer>,
    pub(crate) pawns: SecondaryMap<PawnId, ShownPawn>,
    /// Those that have been realised, in the level's order.
    objects: Vec<EntityRef>,
    pub(crate) by_number: Vec<Option<Entity>>,
    /// What game code has said.
    pub(crate) always_visible: BTreeMap<Entity, bool>,
    schema: Arc<Document>,
    changed: Vec<Slot>,
}

impl Replication {
    pub(crate) fn new(
        zone: &Name,
        level: &Level,
        settings: &Settings,
        game: &dyn Game,
    ) -> Result<Self, String> {
        let mut declarations = Declarations::default();
        game.declare(&mut declarations);
        let (schema, standard, types) = declarations.finish(settings.motion)?;
        let document = Arc::new(Document::from(&schema));
        let (hash, content) = (document.hash.clone(), level.content.hash.clone());
        let stage = Stage { zone: zone.to_string(), schema: hash, content, space: level.space };
        let replicator = Replicator::new(stage, &schema, settings.replication);
        let (players, pawns, objects, by_number, always_visible, changed) = Default::default();
        let replication = Self {
            replicator,
            standard,
            types,
            players,
            pawns,
            objects,
            by_number,
            always_visible,
            schema: document,
            changed,
        };
        replication.check_player_defaults()?;
        Ok(replication)
    }

    pub(crate) fn entity_ref(&self, entity: Entity) -> Option<EntityRef> {
        match entity {
            Entity::Player(id) => Some(self.players.get(id)?.entity),
            Entity::Pawn(id) => Some(self.pawns.get(id)?.entity),
            Entity::Object(ObjectId(index)) => self.objects.get(index).copied(),
        }
    }

    pub(crate) fn sees(&self, player: PlayerId, entity: Entity) -> bool {
        let view = self.players.get(player).and_then(|it| it.view);
        view.zip(self.entity_ref(entity))
            .is_some_and(|((_, view), it)| self.replicator.holds(view, it))
    }

    pub(crate) fn set_extent(&mut self, entity: Entity, level: &Level) {
        let (extent, is_authored) = match entity {
            Entity::Object(ObjectId(index)) => {
                (level.objects[index].extent(), level.objects[index].placement.always_visible)
            }
            _ => (0.0, false),
        };
        let is_always = self.always_visible.get(&entity).copied().unwrap_or(is_authored);
        if let Some(number) = self.entity_ref(entity) {
            self.replicator
                .entities
                .set_extent(number, if is_always { f32::INFINITY } else { extent });
        }
    }

    fn note_number(&mut self, EntityRef(number): EntityRef, entity: Option<Entity>) {
        self.by_number.resize(self.by_number.len().max(number as usize + 1), None);
        self.by_number[number as usize] = entity;
    }
}

impl Scene {
    pub(crate) fn acknowledge(&mut self, session: SessionId, tick: u64) {
        let shown = self.by_session.get(&session).map(|id| &self.replication.players[*id]);
        if let Some((_, view)) = shown.and_then(|it| it.view) {
            self.replication.replicator.acknowledge(view, tick);
        }
    }

    /// Writes the step's events and frames, and returns the sessions that have stopped
    /// acknowledging.
    pub(crate) fn replicate(&mut self, out: &mut Outputs) -> Vec<SessionId> {
        // Ahead of the frames, so that a pickup's event comes before the pickup leaves. A new
        // session must have its reset frame first.
        let mut for_newcomers = Vec::new();
        for (id, avatar) in &self.avatars {
            if !avatar.is_connected {
                self.replication.close_view(id);
            } else if self.replication.players[id]
                .view
                .is_some_and(|(session, _)| session == avatar.session)
            {
                self.tell_events(id, &mut out.messages);
            } else {
                self.replication.open_view(id, avatar.session);
                let documents = [&self.replication.schema, &self.level.content];
                out.messages
                    .extend(documents.map(|it| (avatar.session, Message::Document(it.clone()))));
                self.tell_events(id, &mut for_newcomers);
            }
        }
        self.events.clear();

        self.show_movers();
        self.show_objects();
        for (session, message) in &self.after_frames {
            if let (Message::Reply(_, Ok(_)), Some(id)) = (message, self.by_session.get(session))
                && let Some((_, view)) = self.replication.players[*id].view
            {
                self.replication.replicator.hasten(view);
            }
        }

        let mut too_slow = Vec::new();
        self.replication.replicator.finish(self.now_ms, &mut out.frames, |session, output| {
            match output {
                Output::Frame(range) => {
                    out.messages.push((SessionId(session), Message::Frame(range)))
                }
                Output::TooSlow => too_slow.push(SessionId(session)),
            }
        });
        out.messages.append(&mut for_newcomers);
        too_slow.iter().for_each(|session| self.dismiss(*session, Dismissal::TooSlow));
        too_slow
    }

    /// An object's event goes to whoever acted on it, and to those who share the record and see the
    /// object.
    fn tell_events(&self, id: PlayerId, messages: &mut Vec<(SessionId, Message)>) {
        let observer = &self.avatars[id];
        for (event, slot) in &self.events {
            let is_cause = event.player.as_ref() == Some(&observer.name);
            let sees = |slot: Slot| {
                self.records.slot(observer.viewpoint, slot.object) == slot
                    && self.sees(id, ObjectId(slot.object))
            };
            if slot.is_none_or(|(slot, is_direct)| is_cause && is_direct || sees(slot)) {
                let is_known =
                    |name: &Name| self.find_player(name).is_some_and(|it| self.sees(id, it));
                let player = event.player.clone().filter(|name| is_cause || is_known(name));
                messages
                    .push((observer.session, Message::Event(Event { player, ..event.clone() })));
            }
        }
    }
}
