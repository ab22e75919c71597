use glam::{Vec2, Vec3, vec2, vec3};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use super::*;

const SPACE: Space = Space {
    min: vec3(0.0, -8192.0, 0.0),
    max: vec3(64.0, 8192.0, 32.0),
    max_speed: 12.0,
    tick_ms: 50,
};

fn chest() -> ObjectState<&'static str> {
    ObjectState {
        id: "open",
        solid: true,
        value: i32::MIN,
        revision: u64::MAX,
        ..Default::default()
    }
}

/// Three units along X and four up, at one unit a second.
fn path(mode: PathMode) -> Path {
    Path {
        points: vec![Vec3::ZERO, Vec3::ZERO, vec3(3.0, 0.0, 0.0), vec3(3.0, 4.0, 0.0)],
        speed: 1.0,
        mode,
    }
}

#[test]
fn a_path_is_followed_from_its_stamp() {
    for (mode, expected) in [
        (PathMode::Once, vec3(3.0, 4.0, 0.0)),
        (PathMode::Loop, vec3(1.5, 2.0, 0.0)),
        (PathMode::PingPong, vec3(3.0, 1.5, 0.0)),
    ] {
        let at = |stamp_ms, now_ms| path(mode).position(stamp_ms, now_ms);
        assert_eq!(
            [at(None, 9000), at(Some(1000), 0), at(Some(1000), 3000)],
            [Vec3::ZERO, Vec3::ZERO, Vec3::X * 2.0]
        );
        // Whole laps of both repeating modes, for over two years.
        assert_eq!(
            [9500, 84_000_000_000 + 9500].map(|now_ms| at(Some(0), now_ms)),
            [expected; 2],
            "{mode:?}"
        );
    }
}

fn first_frame() -> Vec<u8> {
    let mut out = Vec::new();
    frame::begin(&mut out, 70_000);
    frame::reset(&mut out, "town", &SPACE, 1234, 7);
    frame::player(&mut out, 7, "zoë", Motion::at_rest(&SPACE, vec3(5.0, 0.0, 10.0), 1).segment());
    let names = ["cache", "chest.cache", "Cache", "chest"];
    frame::object(
        &mut out,
        0,
        names,
        (Vec3::ONE, Footprint::Circle(0.5), Some(&path(PathMode::Loop))),
        &chest(),
    );
    frame::inventory(&mut out, [("gold", u64::MAX)].into_iter());
    out
}

#[test]
fn a_replica_holds_what_the_frames_said() {
    let mut replica = Replica::default();
    replica.apply(&first_frame()).unwrap();
    let avatar = replica.avatar().unwrap();
    assert_eq!((&*avatar.name, replica.position(avatar, 70_000.0)), ("zoë", vec3(5.0, 0.0, 10.0)));
    let state = &replica.object("cache").unwrap().state;
    assert_eq!((&*state.id, state.value, state.revision), ("open", i32::MIN, u64::MAX));
    assert_eq!(replica.object("cache").unwrap().path, Some(path(PathMode::Loop)));
    assert_eq!(replica.inventory()["gold"], u64::MAX);

    let mut next = Vec::new();
    frame::begin(&mut next, 70_001);
    frame::leave(&mut next, 0);
    replica.apply(&next).unwrap();
    assert_eq!(replica.objects().count(), 0);
    assert_eq!(replica.apply(&next), Err(FrameError::UnknownEntity(0)));
}

#[test]
fn a_segment_has_the_bytes_that_the_formulas_give() {
    let mut motion = Motion::at_rest(&SPACE, vec3(15.75, 0.0, 8.0), 0x1_0202);
    assert!(motion.follow(&SPACE, vec3(16.0, 0.0, 8.0), 0x1_0203));
    let mut out = Vec::new();
    frame::motion(&mut out, 300, motion.segment());
    // A quarter, half and quarter of 2^24; 5 of 12 units a second is 13653 of 32767.
    assert_eq!(out, [4, 0xac, 2, 0, 0, 0x40, 0, 0, 0x80, 0, 0, 0x40, 0x55, 0x35, 0, 0, 3, 2]);
}

#[test]
fn positions_on_the_edge_do_not_wrap() {
    assert_eq!(SPACE.encode_position(SPACE.min - 1.0), [0; 3]);
    assert_eq!(SPACE.encode_position(SPACE.max), [0xff_ffff; 3]);
    assert_eq!(SPACE.encode_position(Vec3::NAN), [0; 3]);
}

/// The ticks at which a mover that takes `steps` begins a segment.
fn segment_ticks(steps: impl IntoIterator<Item = Vec2>) -> Vec<u64> {
    let mut at = vec3(1.0, 0.0, 1.0);
    let mut motion = Motion::at_rest(&SPACE, at, 0);
    let began = (1..).zip(steps).filter(|(tick, step)| {
        at += vec3(step.x, 0.0, step.y);
        motion.follow(&SPACE, at, *tick)
    });
    began.map(|(tick, _)| tick).collect()
}

#[test]
fn a_straight_walk_costs_a_start_a_heartbeat_and_a_stop() {
    let walk = std::iter::repeat_n(vec2(0.29, 0.07), 150);
    assert_eq!(segment_ticks(walk.chain([Vec2::ZERO; 500])), [1, 101, 151]);
}

#[test]
fn jitter_sends_nothing_and_a_teleport_sends_one_segment() {
    assert_eq!(segment_ticks([vec2(1e-3, 0.0), vec2(-1e-3, 0.0)].repeat(50)), [0; 0]);
    assert_eq!(segment_ticks([vec2(20.0, 0.0), Vec2::ZERO, Vec2::ZERO]), [1]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn extrapolation_stays_within_tolerance(legs in vec((-0.3f32..0.3, -0.3f32..0.3, 1..20u64), 1..20)) {
        let (mut at, mut tick) = (vec3(32.0, 0.0, 16.0), 65_500);
        let mut motion = Motion::at_rest(&SPACE, at, tick);
        let mut replica = Replica::default();
        let mut out = Vec::new();
        frame::begin(&mut out, tick);
        frame::reset(&mut out, "town", &SPACE, 0, 0);
        frame::player(&mut out, 0, "a", motion.segment());
        for (x, z, ticks) in legs {
            for _ in 0..ticks {
                replica.apply(&out).unwrap();
                prop_assert!(replica.position(replica.avatar().unwrap(), tick as f64).distance(at) <= 0.05);
                (at, tick) = ((at + vec3(x, 0.0, z)).clamp(SPACE.min, SPACE.max), tick + 1);
                out.clear();
                frame::begin(&mut out, tick);
                if motion.follow(&SPACE, at, tick) {
                    frame::motion(&mut out, 0, motion.segment());
                }
            }
        }
    }

    #[test]
    fn a_damaged_frame_is_an_error_or_a_whole_view(
        at in any::<prop::sample::Index>(), byte: u8, length in any::<prop::sample::Index>(),
    ) {
        let mut frame = first_frame();
        *at.get_mut(&mut frame) = byte;
        for frame in [&frame[..], &frame[..length.index(frame.len())]] {
            let mut replica = Replica::default();
            prop_assert!(replica.apply(frame).is_err() || replica.avatar().is_some());
        }
    }
}
