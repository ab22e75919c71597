//! Clients with their own character controller.

use glam::{Vec3, Vec3Swizzles, vec3};

use super::yard;
use crate::tests::arena::{Heard, Witness};
use crate::tests::rig::Rig;
use crate::*;

/// How far a player walks in a tick.
const STEP: f32 = 0.3;

struct Reporter {
    town: Rig,
    witness: Witness,
    session: SessionId,
    id: PlayerId,
    number: u32,
    /// Where its own controller has it.
    at: Vec3,
    /// One position a tick, not yet sent.
    way: Vec<Vec3>,
}

impl Reporter {
    fn at(x: f32, y: f32, z: f32) -> Self {
        let ((mut town, witness), at) = (yard(), vec3(x, y, z));
        let (session, id) = town.join_on("ann", at);
        town.run(10);
        Self { town, witness, session, id, number: 0, at, way: Vec::new() }
    }

    fn step(&mut self, to: Vec3) {
        self.at = to;
        self.way.push(to);
    }

    fn glide(mut self, x: f32, y: f32, z: f32) -> Self {
        while self.at != vec3(x, y, z) {
            self.step(self.at.move_towards(vec3(x, y, z), STEP));
        }
        self
    }

    /// Flies at full speed along X, from a take-off that would peak at `peak`, until it is down at `y`.
    fn leap(mut self, peak: f32, sign: f32, y: f32) -> Self {
        let (start, speed) = (self.at, (2.0 * 9.8 * peak).sqrt());
        for tick in 1.. {
            let seconds = tick as f32 * 0.05;
            let height = start.y + speed * seconds - 4.9 * seconds * seconds;
            let has_landed = height <= y && speed < 9.8 * seconds;
            let height = if has_landed { y } else { height };
            self.step(vec3(start.x + sign * STEP * tick as f32, height, start.z));
            if has_landed {
                break;
            }
        }
        self
    }

    fn stand(mut self, ticks: usize) -> Self {
        self.way.extend(vec![self.at; ticks]);
        self
    }

    /// Sends its way, each report up to `jitter` ticks late but in order. Returns where the avatar
    /// ends, and whether it was corrected.
    fn send(&mut self, jitter: usize) -> ([f32; 3], bool) {
        let (mut random, mut now) = (fastrand::Rng::with_seed(jitter as u64), 0);
        for (tick, position) in std::mem::take(&mut self.way).into_iter().enumerate() {
            let due = now.max(tick + random.usize(..=jitter));
            self.town.run(due - now);
            now = due;
            self.number += 1;
            let (session, number) = (self.session, self.number);
            let intent = Intent::Report { position, yaw: None };
            self.town.inputs.push(Input::Steer { session, number, intent });
        }
        self.town.run(60);
        let corrected = self.town.zone.view().context().sim.bodies().avatar(self.id).corrected();
        (self.town.spot(self.id), corrected != 0)
    }
}

#[test]
fn an_honest_client_is_never_corrected_however_its_reports_bunch() {
    for jitter in [0, 3, 6] {
        let mut ann = Reporter::at(1.0, 0.0, 3.0);
        while ann.at.x < 8.0 {
            let x = ann.at.x + STEP;
            ann.step(vec3(x, (0.25 * ((x - 1.7) / 0.4).ceil()).clamp(0.0, 3.0), 3.0));
        }
        // It hops along the bridge, stands on its very edge, and jumps off.
        let ann = ann.leap(1.5, 1.0, 3.0).glide(17.0, 3.0, 4.3).stand(40).glide(17.0, 3.0, 4.6);
        let ann = ann.leap(1.5, -1.0, 0.0).glide(10.0, 0.0, 9.0);
        // It jumps on the crate, waits, walks off it and hops back.
        let ann = ann.leap(1.5, 1.0, 1.0).stand(40).glide(16.4, 1.0, 9.0).leap(0.0, 1.0, 0.0);
        let mut ann = ann.glide(20.0, 0.0, 12.0).leap(1.5, -1.0, 0.0).leap(1.5, -1.0, 0.0);
        let end = ann.at.to_array().map(|it| (it * 10.0).round() / 10.0);
        assert_eq!(ann.send(jitter), (end, false), "{jitter}");
    }
}

#[test]
fn no_client_passes_through_a_wall_a_door_or_a_floor() {
    for x in [5.0, 10.0] {
        let ([_, y, z], is_corrected) = Reporter::at(x, 0.0, 12.0).glide(x, 0.0, 18.0).send(3);
        assert!(is_corrected && y == 0.0 && z < 13.8, "{y} {z}");
    }
    for (y, to) in [(3.0, 0.0), (0.0, -3.0), (0.0, -0.4)] {
        assert_eq!(Reporter::at(12.0, y, 3.0).glide(12.0, to, 3.0).send(0), ([12.0, y, 3.0], true));
    }
    let mut ann = Reporter::at(5.0, 0.0, 13.0);
    ann.step(vec3(5.0, 0.0, 15.0));
    let ([_, _, z], is_corrected) = ann.send(0);
    assert!(is_corrected && z < 13.8, "{z}");
}

#[test]
fn no_client_flies_or_hovers() {
    let start = || Reporter::at(5.0, 0.0, 8.0);
    let grounded = ([5.0, 0.0, 8.0], true);
    assert_eq!(start().glide(5.0, 4.0, 8.0).send(0), grounded);
    for height in [0.6, 1.4] {
        assert!(start().glide(5.0, height, 8.0).stand(60).send(0).1);
        // One that falls silent comes down too.
        assert_eq!(start().glide(5.0, height, 8.0).send(0), grounded);
    }
    for report in [Vec3::NAN, Vec3::INFINITY, vec3(5.0, f32::NAN, 8.0), vec3(15.0, 0.0, 8.0)] {
        let mut ann = start();
        ann.step(report);
        assert_eq!(ann.send(0), grounded, "{report}");
    }
}

#[test]
fn a_chasm_wider_than_a_jump_cannot_be_crossed_and_the_fall_ends_at_the_spawn() {
    let cheat = Reporter::at(20.0, 0.0, 5.0).glide(22.0, 1.4, 5.0).glide(36.0, 1.4, 5.0);
    let honest = Reporter::at(21.0, 0.0, 5.0).leap(1.0, 1.0, -11.5);
    for mut ann in [cheat, honest] {
        assert_eq!(ann.send(3).0, [5.0, 0.0, 8.0]);
        assert_eq!(ann.witness.take(), [Heard::Fell(ann.id.into())]);
    }
}

#[test]
fn logging_in_again_in_the_air_gives_no_new_jump() {
    let (mut town, _) = yard();
    let (session, id) = town.join_on("ann", vec3(5.0, 9.0, 8.0));
    let intent = Intent::Report { position: vec3(5.0, 9.5, 8.0), yaw: None };
    town.inputs.push(Input::Steer { session, number: 1, intent });
    town.run(2);
    assert!(town.scene().position(id).unwrap().y < 9.0);
}

#[test]
fn no_rate_of_reports_outruns_walking() {
    let mut ann = Reporter::at(1.0, 0.0, 7.0);
    for tick in 0..40 {
        let here = ann.town.scene().position(ann.id).unwrap();
        for part in 1..=10 {
            let intent = Intent::Report { position: here + Vec3::X * 0.1 * part as f32, yaw: None };
            ann.town.inputs.push(Input::Steer { session: ann.session, number: tick, intent });
        }
        ann.town.run(1);
    }
    let walked = ann.town.scene().position(ann.id).unwrap().xz().x - 1.0;
    assert!(walked <= 40.0 * STEP + 3.3 + 0.01, "{walked}");
}
