//! The replicator that a zone runs, with the replica that the Rust client runs.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec3Swizzles, vec3};
use zoned_replication::{Output, Replicator, Settings, ViewId};
use zoned_wire::frame::Stage;
use zoned_wire::{
    Archetype, Document, EntityRef, Field, Motion, Projection, Replica, Schema, Space,
};

use super::scenario::{MAX_SPEED, Scenario};
use super::trial::{Seen, Server};

const TICK_MS: u32 = 50;

/// Clients acknowledge four times a second.
const ACK_TICKS: u64 = 5;

/// The server and its clients.
pub struct Zoned {
    replicator: Replicator,
    mover: Archetype<u8>,
    views: Vec<ViewId>,
    replicas: Vec<Replica>,
    /// The tick of each view's last frame.
    told: Vec<u64>,
    tick: u64,
    bytes: Vec<u8>,
    frames: Vec<(u64, Range<usize>)>,
    acks: Vec<(ViewId, u64)>,
}

impl Zoned {
    /// The memory of the movers' replication state.
    pub fn state_bytes(&self) -> usize {
        self.replicator.entities.state_bytes()
    }

    /// Of the observers that decode.
    pub fn replicas(&self) -> &[Replica] {
        &self.replicas
    }
}

impl Server for Zoned {
    const NAME: &str = "zoned";

    fn new(scenario: &Scenario) -> Self {
        let mut schema = Schema::default();
        let hp = Field::exact("hp", |hp: &u8| *hp);
        let mover = schema.declare(Projection::moving("mover", Motion::new(MAX_SPEED)).with(hp));
        let (mover, document) = (mover.expect("it is within the limits"), Document::from(&schema));
        let (min, max) = (vec3(0.0, -64.0, 0.0), vec3(scenario.side, 64.0, scenario.side));
        let stage = Stage {
            zone: "town".into(),
            schema: document.hash.clone(),
            content: "empty".into(),
            space: Space::new(min, max, TICK_MS),
        };
        let settings = Settings { view_radius: scenario.view_radius, ..Settings::default() };
        let mut replicator = Replicator::new(stage, &schema, settings);
        for (at, hp) in scenario.positions.iter().zip(&scenario.hp) {
            replicator.entities.spawn(&mover, on_ground(*at), hp).expect("a byte fits");
        }

        let observers = 0..scenario.observers as u32;
        let views = observers.map(|it| replicator.open(it.into(), EntityRef(it))).collect();
        let mut replica = Replica::default();
        replica.learn(&document.hash, &document.json);
        replica.learn("empty", "{}");
        let replicas = vec![replica; scenario.decoders];
        let (tick, bytes, frames, acks) = Default::default();
        let told = vec![0; scenario.observers];
        Self { replicator, mover, views, replicas, told, tick, bytes, frames, acks }
    }

    fn tick(&mut self, scenario: &Scenario) {
        let Self { replicator, mover, bytes, frames, acks, .. } = self;
        self.tick = scenario.tick;
        replicator.begin(scenario.tick);
        acks.drain(..).for_each(|(view, tick)| replicator.acknowledge(view, tick));
        for (entity, at) in (0..).zip(&scenario.positions) {
            replicator.entities.move_to(EntityRef(entity), on_ground(*at));
        }
        for &entity in &scenario.hurt {
            let hp = &scenario.hp[entity as usize];
            replicator.entities.update(EntityRef(entity), mover, hp).expect("a byte fits");
        }
        bytes.clear();
        replicator.finish(scenario.tick * u64::from(TICK_MS), bytes, |session, it| match it {
            Output::Frame(range) => frames.push((session, range)),
            Output::TooSlow => unreachable!("every client acknowledges"),
        });
    }

    fn deliver(&mut self) -> usize {
        for (session, range) in self.frames.drain(..) {
            self.told[session as usize] = self.tick;
            if let Some(replica) = self.replicas.get_mut(session as usize) {
                replica.apply(&self.bytes[range]).expect("the frame is sound");
            }
        }
        let clients = self.views.iter().zip(&self.told);
        let due = clients.skip((self.tick % ACK_TICKS) as usize).step_by(ACK_TICKS as usize);
        self.acks.extend(due.map(|(view, tick)| (*view, *tick)));
        self.bytes.len()
    }

    fn view(&mut self, observer: usize) -> Vec<Seen> {
        let replica = &self.replicas[observer];
        let seen = replica.entities().map(|(EntityRef(mover), it)| Seen {
            mover: mover as usize,
            position: it.segment().position(&replica.zone().space, self.tick as f64).xz(),
            hp: it.field("hp").and_then(|hp| hp.integer()).expect("a mover has hp"),
        });
        seen.collect()
    }

    fn hysteresis(&self) -> f32 {
        Settings::default().hysteresis
    }
}

fn on_ground(at: Vec2) -> Vec3 {
    vec3(at.x, 0.0, at.y)
}
