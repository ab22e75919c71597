//! One zone, with clients that report their positions.

use std::collections::BTreeMap;
use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_contact::Rect;
use zoned_content::World;
use zoned_terrain::{Filter, Navmesh, Size, Terrain};
use zoned_zone::{
    Arrival, Entity, Fence, Input, Intent, Levels, Outputs, SessionId, Start, StepPhase, Zone,
};

use super::{PAWNS, PLAYERS};
use crate::cluster::Result;
use crate::report::Report;
use crate::timings::{Side, TICK_SECONDS, Timings};

/// In metres a second.
const SPEED: f32 = 6.0;

/// A client jumps this high, for this many ticks, once in so many.
const JUMP_HEIGHT: f32 = 0.8;
const JUMP_TICKS: u32 = 16;
const JUMP_PERIOD: u32 = 100;

pub struct Trial {
    pub timings: Timings,
    /// The part of each tick that is not replication, by the wall clock.
    simulation: Timings,
    zone: Zone,
    bounds: Rect,
    navmesh: Option<Arc<Navmesh>>,
    headings: Vec<Vec2>,
    random: fastrand::Rng,
    tick: u32,
    positions: BTreeMap<Entity, Vec3>,
    /// How far players and pawns have gone in the measured ticks.
    walked: [f64; 2],
}

impl Trial {
    pub fn new(world: Arc<World>, starts: &[Vec3], navmesh: Option<Arc<Navmesh>>) -> Result<Self> {
        let arrivals = starts.iter().enumerate().map(|(index, at)| Arrival {
            session: SessionId(index as u64),
            player: index.to_string().into(),
            account: Default::default(),
            login: index.to_string().into(),
            fence: Fence { epoch: 1, token: 1 },
            character: Default::default(),
            items: Vec::new(),
            revision: Default::default(),
            position: Some(*at),
            state: Default::default(),
            membership: Default::default(),
            membership_revision: Default::default(),
            records: Vec::new(),
            answers: Vec::new(),
        });
        let start = Start { name: "town".into(), arrivals: arrivals.collect(), ..Start::default() };
        Ok(Self {
            timings: Timings::default(),
            simulation: Timings::default(),
            bounds: world.maps["town"].bounds,
            zone: Zone::start(&Levels::new(world), start, Box::new(()))?,
            navmesh,
            headings: vec![Vec2::ZERO; starts.len()],
            random: fastrand::Rng::with_seed(2),
            tick: 0,
            positions: BTreeMap::new(),
            walked: [0.0; 2],
        })
    }

    /// The mean speeds of players and of pawns.
    pub fn speeds(&self) -> [f64; 2] {
        let seconds = self.timings.count() as f64 * f64::from(TICK_SECONDS);
        [self.walked[0] / PLAYERS as f64 / seconds, self.walked[1] / PAWNS as f64 / seconds]
    }

    pub fn add_figures(&self, prefix: &str, report: &mut Report) {
        let [players, pawns] = self.speeds();
        report.add(&format!("{prefix}simulation_ms"), self.simulation.percentile_ms(50));
        report.add(&format!("{prefix}player_speed"), players);
        report.add(&format!("{prefix}pawn_speed"), pawns);
    }

    pub fn is_everyone_there(&self) -> bool {
        (self.zone.player_count(), self.zone.view().pawns().count()) == (PLAYERS, PAWNS)
    }

    pub fn are_pawns_sound(&self, terrain: &Terrain, size: Size) -> bool {
        let probe = terrain.probe(size, Filter::ALL);
        let mut positions = self.zone.view().pawns().map(|(_, it)| it.position());
        positions.all(|at| probe.has_room(at) && probe.support(at, 0.3).is_some())
    }

    fn step(&mut self, is_measured: bool) {
        self.tick += 1;
        let inputs: Vec<_> = (0..PLAYERS).flat_map(|index| self.inputs_of(index)).collect();
        let (mut out, now_ms) = (Outputs::default(), u64::from(self.tick) * 50);
        let (started, mut simulation) = (std::time::Instant::now(), Default::default());
        let mut mark = |phase| {
            if phase == StepPhase::Triggers {
                simulation = started.elapsed();
            }
        };
        let step = || self.zone.step_marking(now_ms, inputs, &mut out, &mut mark);
        if is_measured {
            self.timings.time(step);
            self.simulation.note(simulation);
        } else {
            Timings::default().time(step);
        }

        let scene = self.zone.view();
        let players = scene.players().map(|(id, it)| (id.into(), it.position(), 0));
        let pawns = scene.pawns().map(|(id, it)| (id.into(), it.position(), 1));
        for (entity, at, kind) in players.chain(pawns) {
            let before = self.positions.insert(entity, at).filter(|_| is_measured);
            self.walked[kind] += before.map_or(0.0, |it| it.xz().distance(at.xz()).into());
        }
    }

    /// A client runs on from where its avatar is, turns at walls and every few seconds, and jumps.
    fn inputs_of(&mut self, index: usize) -> [Input; 2] {
        let (scene, session) = (self.zone.view(), SessionId(index as u64));
        let id = scene.find_player(&index.to_string()).expect("nobody leaves");
        let at = scene.position(id).expect("it has a body");
        let wanted = at.xz() + self.headings[index] * SPEED * TICK_SECONDS;
        let phase = (self.tick + index as u32) % JUMP_PERIOD;
        let share = phase.min(JUMP_TICKS) as f32 / JUMP_TICKS as f32;
        let ground = match &self.navmesh {
            Some(navmesh) => {
                let below = navmesh.nearest(at, 2.0 * JUMP_HEIGHT);
                below.map_or(at, |it| navmesh.walk(it, wanted).at)
            }
            None => Vec3::ZERO.with_xz(wanted.clamp(self.bounds.min + 0.4, self.bounds.max - 0.4)),
        };
        if ground.xz().distance(at.xz()) < SPEED * TICK_SECONDS / 2.0 || self.random.u32(..60) == 0
        {
            self.headings[index] = Vec2::from_angle(self.random.f32() * TAU);
        }
        let position = ground + Vec3::Y * 4.0 * JUMP_HEIGHT * share * (1.0 - share);
        let intent = Intent::Report { position, yaw: None };
        let ack = Input::Ack { session, tick: scene.tick() };
        [ack, Input::Steer { session, number: self.tick, intent }]
    }
}

impl Side for Trial {
    fn run(&mut self, ticks: usize) {
        (0..ticks).for_each(|_| self.step(false));
    }

    fn measure(&mut self, ticks: usize) {
        (0..ticks).for_each(|_| self.step(true));
    }
}
