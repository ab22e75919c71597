use glam::{DVec3, Vec3};
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::{Change, EntityRef, FrameError, Path, PathMode, Replica};

/// A replica that knows the session's documents, and the session's frames.
fn session() -> (Replica, Vec<Vec<u8>>) {
    let (session, mut replica) = (vectors("session"), Replica::default());
    for (hash, json) in session["documents"].as_object().unwrap() {
        replica.learn(hash, &json.to_string());
    }
    (replica, each(&session["frames"]).map(|frame| unhex(&frame["hex"])).collect())
}

fn point(json: &Json) -> DVec3 {
    [0, 1, 2].map(|axis| float(&json[axis])).into()
}

#[test]
fn a_replica_holds_what_each_frame_of_the_vectors_said() {
    let (mut replica, frames) = session();
    for (frame, case) in frames.iter().zip(each(&vectors("session")["frames"])) {
        replica.apply(frame).unwrap();
        let (view, about) = (&case["view"], &case["about"]);
        assert_eq!(
            (&view["tick"], &view["time_ms"]),
            (&replica.tick().into(), &replica.time_ms().into())
        );
        assert_eq!(
            replica.entities().count(),
            view["entities"].as_object().unwrap().len(),
            "{about}"
        );
        for (EntityRef(number), entity) in replica.entities() {
            let (it, segment) = (&view["entities"][number.to_string()], entity.segment());
            assert_eq!(it["archetype"], entity.archetype());
            assert_eq!(
                (segment.origin, segment.velocity),
                (point(&it["origin"]), point(&it["velocity"]))
            );
            assert_eq!(it["start"], segment.start, "{about}");
            assert_eq!(entity.fields().count(), it["fields"].as_object().unwrap().len(), "{about}");
            assert!(
                entity.fields().all(|(name, value)| is_same(value, &it["fields"][name])),
                "{about}"
            );
        }
    }
}

#[test]
fn the_damaged_frames_of_the_vectors_are_refused() {
    let (mut replica, frames) = session();
    assert!(replica.clone().apply(&frames[1]).is_err(), "only a reset can come first");
    replica.apply(&frames[0]).unwrap();
    for case in each(&vectors("session")["damaged"]) {
        assert!(replica.clone().apply(&unhex(&case["hex"])).is_err(), "{case}");
    }
}

#[test]
fn a_huge_length_anywhere_in_a_frame_reserves_nothing() {
    let (mut replica, frames) = session();
    for frame in frames {
        for at in 0..frame.len() {
            let damaged =
                [&frame[..at], &[0xff, 0xff, 0xff, 0xff, 0x07], &frame[at + 1..]].concat();
            let mut replica = replica.clone();
            let memory = allocation_counter::measure(|| drop(replica.apply(&damaged)));
            assert!(memory.bytes_max < 64 << 10, "{damaged:x?}");
        }
        replica.apply(&frame).unwrap();
    }
}

#[test]
fn a_schema_that_cannot_be_followed_is_refused() {
    let schema = vectors("session")["documents"]["schema-1"].to_string();
    for (sound, unsound) in [
        (r#""bits":16"#, r#""bits":0"#),
        (r#""bits":8"#, r#""bits":200"#),
        (r#""group":1"#, r#""group":8"#),
        (r#"{"type":"f32"}"#, r#"{"type":"bytes","length":0}"#),
        ("f16", "f17"),
    ] {
        let (mut replica, frames) = session();
        replica.learn("schema-1", &schema.replace(sound, unsound));
        assert!(matches!(replica.apply(&frames[0]), Err(FrameError::BadDocument(_))), "{unsound}");
    }
}

fn bindings(replica: &Replica) -> Vec<String> {
    let words = replica.changes().iter().filter_map(|change| match change {
        Change::Bound(it) => Some(format!("bound {} {}", it.placement, it.state.prompt)),
        Change::Changed(it) => Some(format!("changed {}", it.placement)),
        Change::Unbound(placement) => Some(format!("unbound {placement}")),
        _ => None,
    });
    words.collect()
}

#[test]
fn a_pickup_is_bound_unbound_and_shown_again_at_its_deadline() {
    let (mut replica, frames) = session();
    replica.apply(&frames[0]).unwrap();
    assert_eq!(bindings(&replica), ["bound mint Pick"]);
    assert_eq!((replica.binding().bound, replica.binding().resolved), (1, 1));
    frames[1..6].iter().for_each(|frame| replica.apply(frame).unwrap());
    assert_eq!(bindings(&replica), ["unbound mint"]);
    assert_eq!((replica.inventory()["mint"], replica.steered()), (u64::MAX, 1));

    let deadline = replica.next_respawn_ms().unwrap();
    replica.advance(deadline - 1);
    assert!(replica.object("mint").is_none());
    replica.advance(deadline);
    assert_eq!(bindings(&replica), ["bound mint Pick"]);
    assert_eq!(
        (replica.object("mint").unwrap().state.revision, replica.next_respawn_ms()),
        (1, None)
    );

    replica.apply(&frames[0]).unwrap();
    assert_eq!(bindings(&replica), ["unbound mint", "bound mint Pick"]);
}

#[test]
fn an_object_without_its_definition_is_bound_but_unresolved() {
    let (mut replica, frames) = session();
    replica.learn("content-1", "{}");
    replica.apply(&frames[0]).unwrap();
    assert_eq!((replica.binding().bound, replica.binding().resolved), (1, 0));
}

#[test]
fn a_path_is_followed_from_its_stamp() {
    let paths = vectors("paths");
    let floats: Vec<_> = each(&paths["path"]).map(|it| float(it) as f32).collect();
    let mut points: Vec<_> = floats.chunks(3).map(Vec3::from_slice).collect();
    // A leg without length changes nothing.
    points.insert(0, points[0]);
    for case in each(&paths["cases"]) {
        let (_, mode) =
            PathMode::NAMED.into_iter().find(|(name, _)| case["path_mode"] == *name).unwrap();
        let path = Path { points: points.clone(), speed: float(&paths["path_speed"]) as f32, mode };
        let stamp_ms = case["stamp_ms"].as_u64().filter(|ms| *ms != 0);
        let at = path.position(stamp_ms, case["now_ms"].as_u64().unwrap());
        assert_eq!(at.as_dvec3(), point(&case["at"]), "{case}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_damaged_frame_is_an_error_or_a_whole_view(
        which in 0..8usize,
        at: prop::sample::Index,
        byte: u8,
    ) {
        let (mut replica, mut frames) = session();
        frames[..which].iter().for_each(|frame| replica.apply(frame).unwrap());
        let frame = &mut frames[which];
        *at.get_mut(frame) = byte;
        for length in 0..=frame.len() {
            let mut replica = replica.clone();
            let is_whole = |it: &Replica| it.entity(it.zone().avatar).is_some();
            prop_assert!(replica.apply(&frame[..length]).is_err() || is_whole(&replica));
        }
    }
}
