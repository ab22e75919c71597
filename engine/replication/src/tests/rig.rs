//! A replicator in virtual time, with a replica for each session.

use std::collections::{BTreeMap, VecDeque};

use glam::{Vec3, vec3};
use zoned_wire::frame::Stage;
use zoned_wire::{
    Archetype, Document, EntityRef, Field, Motion, Projection, Replica, Schema, Space,
};

use crate::{Output, Replicator, Settings, ViewId};

pub(super) const SPACE: Space =
    Space::new(vec3(-256.0, -64.0, -256.0), vec3(256.0, 64.0, 256.0), 50);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct State {
    pub(super) hp: u8,
    pub(super) mood: u32,
    pub(super) secret: u32,
}

pub(super) struct Client {
    pub(super) view: ViewId,
    pub(super) replica: Replica,
    /// While set, frames gather in `unread`.
    pub(super) is_stalled: bool,
    pub(super) unread: VecDeque<Vec<u8>>,
    pub(super) is_too_slow: bool,
    pub(super) bytes: usize,
}

pub(super) struct Rig {
    pub(super) replicator: Replicator,
    pub(super) mover: Archetype<State>,
    pub(super) post: Archetype<State>,
    pub(super) statue: Archetype<u8>,
    pub(super) positions: BTreeMap<EntityRef, Vec3>,
    pub(super) clients: Vec<Client>,
    /// The last tick finished.
    pub(super) tick: u64,
    pub(super) now_ms: u64,
    schema: Document,
}

pub(super) fn at(x: f32, z: f32) -> Vec3 {
    vec3(x, 0.0, z)
}

impl Rig {
    pub(super) fn new(settings: Settings) -> Self {
        Self::starting_at(0, settings)
    }

    pub(super) fn starting_at(tick: u64, settings: Settings) -> Self {
        let mut schema = Schema::default();
        let [mover, post] =
            [Projection::moving("mover", Motion::new(12.0)), Projection::fixed("post")].map(|it| {
                let projection = it
                    .with(Field::exact("hp", |it: &State| it.hp))
                    .with(Field::exact("mood", |it: &State| it.mood).group("mind"))
                    .with(Field::exact("secret", |it: &State| it.secret).owner_only());
                schema.declare(projection).unwrap()
            });
        let pose = Field::exact("pose", |it: &u8| *it);
        let statue = schema.declare(Projection::unchanging("statue").with(pose)).unwrap();
        let document = Document::from(&schema);
        let stage = Stage {
            zone: "z".into(),
            schema: document.hash.clone(),
            content: "c".into(),
            space: SPACE,
        };
        let mut replicator = Replicator::new(stage, &schema, settings);
        replicator.begin(tick + 1);
        let (positions, clients) = Default::default();
        Self {
            replicator,
            mover,
            post,
            statue,
            positions,
            clients,
            tick,
            now_ms: 1_000_000,
            schema: document,
        }
    }

    pub(super) fn spawn(&mut self, at: Vec3, moves: bool) -> EntityRef {
        let archetype = if moves { &self.mover } else { &self.post };
        let entity = self.replicator.entities.spawn(archetype, at, &State::default()).unwrap();
        self.positions.insert(entity, at);
        entity
    }

    pub(super) fn remove(&mut self, entity: EntityRef) {
        self.positions.remove(&entity);
        self.replicator.remove(entity);
    }

    pub(super) fn set_hp(&mut self, entity: EntityRef, hp: u8) {
        self.replicator
            .entities
            .update(entity, &self.mover, &State { hp, ..State::default() })
            .unwrap();
    }

    /// Adds a client, and returns its avatar.
    pub(super) fn join(&mut self, at: Vec3) -> EntityRef {
        let avatar = self.spawn(at, true);
        let view = self.replicator.open(self.clients.len() as u64, avatar);
        let mut replica = Replica::default();
        replica.learn(&self.schema.hash, &self.schema.json);
        replica.learn("c", "{}");
        let (is_stalled, unread, is_too_slow, bytes) = Default::default();
        self.clients.push(Client { view, replica, is_stalled, unread, is_too_slow, bytes });
        avatar
    }

    pub(super) fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            self.tick += 1;
            self.now_ms += 50;
            self.positions.iter().for_each(|(it, at)| self.replicator.entities.move_to(*it, *at));
            let (mut frames, mut outputs) = (Vec::new(), Vec::new());
            self.replicator
                .finish(self.now_ms, &mut frames, |session, it| outputs.push((session, it)));
            self.replicator.begin(self.tick + 1);
            for (session, output) in outputs {
                let client = &mut self.clients[session as usize];
                match output {
                    Output::Frame(range) => client.unread.push_back(frames[range].to_vec()),
                    Output::TooSlow => client.is_too_slow = true,
                }
            }
            for client in self.clients.iter_mut().filter(|client| !client.is_stalled) {
                for frame in client.unread.drain(..) {
                    client.bytes += frame.len();
                    client.replica.apply(&frame).unwrap();
                    self.replicator.acknowledge(client.view, client.replica.tick());
                }
            }
        }
    }

    /// Moves an entity by `step` in each of so many ticks.
    pub(super) fn walk(&mut self, entity: EntityRef, step: Vec3, ticks: usize) {
        for _ in 0..ticks {
            *self.positions.get_mut(&entity).unwrap() += step;
            self.run(1);
        }
    }

    /// Where a client has an entity now.
    pub(super) fn seen(&self, client: usize, entity: EntityRef) -> Option<Vec3> {
        let entity = self.clients[client].replica.entity(entity)?;
        Some(entity.segment().position(&SPACE, self.tick as f64))
    }

    pub(super) fn field(&self, client: usize, entity: EntityRef, name: &str) -> Option<u32> {
        self.clients[client].replica.entity(entity)?.field(name)?.integer()
    }
}
