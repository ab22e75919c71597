//! A view in virtual time, 100 ms away from a replicator.

use std::collections::VecDeque;

use glam::{Vec2, Vec3, vec3};
use zoned_replication::{Output, Replicator, Settings, ViewId};
use zoned_wire::frame::Stage;
use zoned_wire::standard::{Player, Standard};
use zoned_wire::{Document, EntityRef, Motion, Replica, Schema, Space};

use super::View;
use crate::Intent;

const DELAY_MS: u64 = 100;
const SERVER_AHEAD_MS: u64 = 1_000_000;
const STRIDE: f32 = 0.3;
const ANN: EntityRef = EntityRef(0);
const BOB: EntityRef = EntityRef(1);

/// Where the wall stops a body of radius 0.5.
const END_X: f32 = 19.5;
const CONTENT: &str = r#"{"walls": [{"layer": 0, "world_states": 1, "heights": [null, null],
    "shapes": [{"type": "box", "min": [20, 0], "max": [21, 40]}]}]}"#;

struct Line {
    view: View,
    now_ms: u64,
    /// Added to the delay of the frames sent from now on.
    congestion_ms: u64,
    /// Of ann and bob, on the server.
    positions: [Vec3; 2],
    directions: [f32; 2],
    replicator: Replicator,
    session: ViewId,
    standard: Standard,
    ann: Player,
    steers: VecDeque<(u64, u32, f32)>,
    frames: VecDeque<(u64, Vec<u8>)>,
}

impl Line {
    fn new() -> Self {
        let mut schema = Schema::default();
        let standard = Standard::declare(&mut schema, Motion::new(12.0), Vec::new()).unwrap();
        let (document, mut replica) = (Document::from(&schema), Replica::default());
        replica.learn(&document.hash, &document.json);
        replica.learn("town", CONTENT);
        let space = Space::new(vec3(0.0, -8.0, 0.0), vec3(40.0, 8.0, 40.0), 50);
        let stage =
            Stage { zone: "town".into(), schema: document.hash, content: "town".into(), space };
        let mut replicator = Replicator::new(stage, &schema, Settings::default());

        let mut ann = Player { radius: 0.5, ..Player::default() };
        (ann.own.speed, ann.own.world_states, ann.own.layers) = (6.0, 1, 1);
        ann.own.heights = [0.0, 2.0];
        let positions = [vec3(10.0, 0.0, 10.0), vec3(5.0, 0.0, 20.0)];
        for at in positions {
            replicator.entities.spawn(&standard.player, at, &ann).unwrap();
        }
        let (view, session) = (View::new(replica), replicator.open(0, ANN));
        let (now_ms, congestion_ms, directions, steers, frames) = Default::default();
        let mut line = Self {
            view,
            now_ms,
            congestion_ms,
            positions,
            directions,
            replicator,
            session,
            standard,
            ann,
            steers,
            frames,
        };
        line.view.clock.note_round_trip(2.0 * DELAY_MS as f64);
        line.run(500);
        line
    }

    fn steer(&mut self, number: u32, x: f32) {
        self.view.note_steer(number, Intent::Direction(Vec2::X * x), self.now_ms as f64);
        self.steers.push_back((self.now_ms + DELAY_MS, number, x));
    }

    fn tick(&mut self) {
        let Self { replicator, now_ms, .. } = self;
        replicator.begin(*now_ms / 50);
        while let Some((_, number, x)) = self.steers.pop_front_if(|it| it.0 < *now_ms) {
            (self.ann.own.steered, self.directions[0]) = (number, x);
            replicator.entities.update(ANN, &self.standard.player, &self.ann).unwrap();
        }
        for (index, at) in self.positions.iter_mut().enumerate() {
            at.x = (at.x + self.directions[index] * STRIDE).min(END_X);
            replicator.entities.move_to(EntityRef(index as u32), *at);
        }
        let (mut frame, mut is_told) = (Vec::new(), false);
        replicator.finish(SERVER_AHEAD_MS + *now_ms, &mut frame, |_, it| {
            is_told = matches!(it, Output::Frame(_))
        });
        self.frames.extend(is_told.then_some((*now_ms + DELAY_MS + self.congestion_ms, frame)));
    }

    fn run(&mut self, ms: u64) {
        for _ in 0..ms / 10 {
            self.now_ms += 10;
            if self.now_ms.is_multiple_of(50) {
                self.tick();
            }
            while let Some((_, frame)) = self.frames.pop_front_if(|it| it.0 <= self.now_ms) {
                self.view.apply(&frame, self.now_ms as f64).unwrap();
                self.replicator.acknowledge(self.session, self.view.replica.tick());
            }
        }
    }

    fn drawn_x(&self, entity: EntityRef) -> f32 {
        self.view.drawn_position(entity, self.now_ms as f64).unwrap().x
    }

    /// How far an entity is drawn from its last place, every 10 ms.
    fn steps(&mut self, entity: EntityRef, ms: u64) -> Vec<f32> {
        let step = |_| {
            let before = self.drawn_x(entity);
            self.run(10);
            self.drawn_x(entity) - before
        };
        (0..ms / 10).map(step).collect()
    }
}

fn is_near(a: f32, b: f32) -> bool {
    (a - b).abs() < 0.005
}

#[test]
fn the_clock_is_the_servers_and_a_late_frame_does_not_move_it() {
    let mut line = Line::new();
    for congestion_ms in [0, 300] {
        (line.congestion_ms, line.directions[1]) = (congestion_ms, 1.0 - line.directions[1]);
        line.run(1000);
        let server_ms = line.view.clock.server_ms(line.now_ms as f64);
        assert_eq!(server_ms, (SERVER_AHEAD_MS + line.now_ms) as f64);
    }
}

#[test]
fn the_avatar_answers_a_steer_by_the_next_tick_and_is_never_pulled_back() {
    for late_ms in [0, 20, 40] {
        let mut line = Line::new();
        line.run(late_ms);
        for (number, x, [before, after]) in [(1, 1.0, [0.0, 0.06]), (2, 0.0, [0.06, 0.0])] {
            line.steer(number, x);
            let steps = line.steps(ANN, 1000);
            let (waiting, answered) = steps.split_at((50 - late_ms as usize) / 10);
            assert!(waiting.iter().all(|it| is_near(*it, before)), "{late_ms}: {steps:?}");
            assert!(answered.iter().all(|it| is_near(*it, after)), "{late_ms}: {steps:?}");
        }
        assert!(is_near(line.drawn_x(ANN), line.positions[0].x));
    }
}

#[test]
fn the_predicted_avatar_stops_at_a_wall() {
    let mut line = Line::new();
    line.steer(1, 1.0);
    for _ in 0..300 {
        line.run(10);
        assert!(line.drawn_x(ANN) < END_X + 0.005, "at {} ms", line.now_ms);
    }
    assert!(is_near(line.drawn_x(ANN), END_X));
}

#[test]
fn a_push_glides_in_and_a_teleport_snaps() {
    for (index, entity) in [ANN, BOB].into_iter().enumerate() {
        for (shove, longest_step) in [(1.0, 0.1), (8.0, 8.0)] {
            let mut line = Line::new();
            line.positions[index].x += shove;
            let steps = line.steps(entity, 500);
            assert!(is_near(steps.iter().sum(), shove), "{steps:?}");
            assert!(is_near(steps.iter().copied().fold(0.0, f32::max), longest_step), "{steps:?}");
        }
    }
}

#[test]
fn another_player_is_extrapolated_until_a_pause() {
    let mut line = Line::new();
    line.directions[1] = 1.0;
    line.run(500);
    assert!(line.steps(BOB, 500).iter().all(|it| is_near(*it, 0.06)));
    assert!(is_near(line.drawn_x(BOB), line.positions[1].x - 2.0 * STRIDE));
    line.view.pause(line.now_ms as f64);
    assert!(line.steps(BOB, 500).iter().all(|it| *it == 0.0));
}
