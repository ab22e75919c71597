//! Feeds a replica any bytes as frames, and reads all that a game could from it afterwards.
//!
//! The first byte picks a starting point from the vectors. The rest is frames, each after a length
//! byte.

#![no_main]

use std::hint::black_box;
use std::sync::LazyLock;

use serde_json::{Value, json};
use zoned_wire::Replica;

/// The replica before and after each frame of the vectors' session.
static STARTS: LazyLock<Vec<Replica>> = LazyLock::new(|| {
    let parse = |text| serde_json::from_str::<Value>(text).expect("the vectors are JSON");
    let mut session = parse(include_str!("../../vectors/session.json"));
    let codecs = parse(include_str!("../../vectors/codecs.json"));

    // An archetype for each codec, since the session uses only some.
    let mut codecs: Vec<_> = each(&codecs["values"]).map(|it| &it["codec"]).collect();
    codecs.dedup();
    let archetypes = session["documents"]["schema-1"]["archetypes"].as_array_mut();
    archetypes.expect("a schema has archetypes").extend(codecs.into_iter().map(|codec| {
        let field = json!({"name": "it", "section": "public", "group": 0, "codec": codec});
        json!({"name": codec.to_string(), "fields": [field]})
    }));

    let mut replica = Replica::default();
    for (hash, json) in session["documents"].as_object().into_iter().flatten() {
        replica.learn(hash, &json.to_string());
    }
    let mut starts = vec![replica.clone()];
    for frame in each(&session["frames"]).filter_map(|it| hex::decode(it["hex"].as_str()?).ok()) {
        replica.apply(&frame).expect("the vectors are sound");
        starts.push(replica.clone());
    }
    starts
});

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((start, mut rest)) = bytes.split_first() else { return };
    let mut replica = STARTS[usize::from(*start) % STARTS.len()].clone();
    while let Some((length, tail)) = rest.split_first() {
        let frame;
        (frame, rest) = tail.split_at(tail.len().min((*length).into()));
        let memory = allocation_counter::measure(|| {
            let is_applied = replica.apply(frame).is_ok();
            assert!(!is_applied || replica.entity(replica.zone().avatar).is_some());
        });
        assert!(memory.bytes_max < 1 << 20, "a short frame took {} bytes", memory.bytes_max);
        let (tick, now_ms) = (replica.tick() as f64, replica.time_ms());
        for (_, entity) in replica.entities() {
            black_box(entity.segment().position(&replica.zone().space, tick));
        }
        black_box(replica.objects().map(|it| it.position(now_ms).x).sum::<f32>());
        replica.advance(replica.next_respawn_ms().unwrap_or(now_ms));
    }
});
