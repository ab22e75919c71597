use std::f64::consts::TAU;

use glam::{Vec3, vec3};
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::codec::quantize;
use crate::codec::{Cursor, Encoder, Sealed};
use crate::{Codec, EntityRef, Quantizer, Space, Value};

/// Goes below `Encodable` for vectors and quaternions, whose inputs here are f64.
fn put(codec: &Codec, input: &Json, to: &mut Encoder<'_>) {
    match codec {
        Codec::Bool => input.as_bool().unwrap().encode(codec, to),
        Codec::EntityRef => input.as_u64().map(|it| EntityRef(it as u32)).encode(codec, to),
        Codec::Str { .. } => input.as_str().unwrap().encode(codec, to),
        Codec::Blob { .. } | Codec::Bytes { .. } => unhex(input).encode(codec, to),
        Codec::List { .. } => {
            each(input).map(|it| integer(it) as i16).collect::<Vec<_>>().encode(codec, to)
        }
        Codec::Vec2 { .. } | Codec::Vec3 { .. } => {
            each(input).for_each(|it| to.float(codec, float(it)))
        }
        Codec::Quat3 => {
            let packed = quantize::encode_quat([0, 1, 2, 3].map(|index| float(&input[index])));
            to.out.extend((packed as u32).to_le_bytes());
        }
        _ if codec.integers().is_some() => to.integer(codec, integer(input)),
        _ => float(input).encode(codec, to),
    }
}

fn encode(codec: &Codec, input: &Json) -> Vec<u8> {
    let mut out = Vec::new();
    let mut encoder = Encoder { out: &mut out, saturates: false, clamps: 0, is_refused: false };
    put(codec, input, &mut encoder);
    assert!(!encoder.is_refused);
    out
}

fn codec_of(case: &Json) -> Codec {
    let codec: Codec = serde_json::from_value(case["codec"].clone()).unwrap();
    codec.validate().unwrap();
    codec
}

#[test]
fn every_codec_has_the_bytes_that_the_formulas_give() {
    let vectors = vectors("codecs");
    for case in each(&vectors["values"]) {
        let (codec, bytes) = (codec_of(case), unhex(&case["hex"]));
        assert_eq!(encode(&codec, &case["input"]), bytes, "{case}");
        let mut cursor = Cursor(&bytes);
        let value = Value::take(&codec, &mut cursor, vectors["tick"].as_u64().unwrap()).unwrap();
        assert!(cursor.0.is_empty() && is_same(&value, &case["decodes"]), "{case}: {value:?}");
    }
    for case in each(&vectors["invalid"]) {
        let taken = Value::take(&codec_of(case), &mut Cursor(&unhex(&case["hex"])), 0);
        assert!(taken.is_err(), "{case}");
    }
}

#[test]
fn zero_is_exact_and_angles_wrap() {
    for bits in [8, 16, 24, 32] {
        let codec = Codec::Angle { bits };
        let trip = |angle: f64| {
            Value::take(&codec, &mut Cursor(&encode(&codec, &angle.into())), 0)
                .unwrap()
                .float()
                .unwrap()
        };
        assert_eq!([0.0, TAU, TAU.next_down(), -TAU].map(trip), [0.0; 4]);
        assert_eq!([-0.25 * TAU, 0.75 * TAU, -1.25 * TAU].map(trip), [-0.25 * TAU; 3]);
    }
}

#[test]
fn positions_on_the_edge_do_not_wrap() {
    let space =
        Space { min: vec3(-64.0, -8192.0, 0.0), max: vec3(64.0, 8192.0, 32.0), tick_ms: 50 };
    let by = Quantizer::new(&space, None);
    let trip = |position| by.decode_position(by.encode_position(position)).as_vec3();
    assert_eq!([space.min, space.min - 1.0, Vec3::NAN].map(trip), [space.min; 3]);
    assert_eq!(trip(Vec3::ZERO), Vec3::ZERO);
    for beyond in [0.0, 1.0, f32::INFINITY] {
        assert!(trip(space.max + beyond).abs_diff_eq(space.max, 0.001));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn codes_round_ties_away_from_zero(whole in prop_oneof![-2..2i64, -(1i64 << 32)..1 << 32]) {
        let tie = whole as f64 + 0.5;
        for scaled in [tie.next_down(), tie, tie.next_up(), whole as f64] {
            prop_assert_eq!(quantize::code(scaled, -1e12, 1e12), scaled.round() as i64);
        }
    }
}
