use crate::schema::parts;
use crate::{Archetype, Codec, Encoded, Field, Motion, Projection, Schema};

fn refusal<T>(projection: Projection<T>) -> String {
    Schema::default().declare(projection).map(drop).unwrap_err().to_string()
}

fn declare<T>(fields: impl IntoIterator<Item = Field<T>>) -> Archetype<T> {
    let projection = fields.into_iter().fold(Projection::fixed("it"), Projection::with);
    Schema::default().declare(projection).unwrap()
}

#[test]
fn a_faulty_field_is_refused_by_name() {
    let long = |codec| Field::new("x", codec, |it: &u64| *it);
    let float = |codec| Field::new("x", codec, |_: &u64| 0f32);
    let longs = Field::new("x", Codec::list(Codec::U8, 0..=1), |it: &u64| [*it]);
    for (field, fault) in [
        (Field::exact("x", |it: &u64| *it), "no implicit codec"),
        (long(Codec::U32), "narrower"),
        (long(Codec::VarInt64), "narrower"),
        (longs, "narrower"),
        (long(Codec::F32), "does not take its type"),
        (float(Codec::U8), "does not take its type"),
        (float(Codec::Unorm { bits: 12 }), "8, 16, 24 or 32"),
        (float(Codec::Quant { min: 1.0, max: 1.0, bits: 8 }), "below max"),
        (long(Codec::Bits { bits: 33 }), "1 to 32"),
        (long(Codec::names(1, ["a", "b", "c"])), "no more than its bits"),
        (float(Codec::F16).on_enter().owner_only(), "on-enter"),
        (Field::heading("x", 8, f32::NAN, |_| 0.0), "dead band"),
    ] {
        let message = refusal(Projection::fixed("wolf").with(field));
        assert!(message.starts_with(r#"archetype "wolf", field "x": "#), "{message}");
        assert!(message.contains(fault), "{message}");
    }
    declare([long(Codec::TickLo)]);
    assert!(
        refusal(Projection::unchanging("rock").with(float(Codec::F16).group("a")))
            .contains("group")
    );
    assert!(refusal(Projection::<()>::moving("wolf", Motion::new(0.0))).contains("top speed"));
}

#[test]
fn each_section_has_eight_groups_and_a_schema_255_archetypes() {
    let field =
        |index: u8| Field::exact(&index.to_string(), |_: &()| 0u8).group(&index.to_string());
    let full = declare((0..8).map(field).chain((8..16).map(|it| field(it).owner_only())));
    assert_eq!((full.layout.public_groups(), full.layout.owner_groups()), (255, 255));
    assert!(
        refusal((0..9).map(field).fold(Projection::fixed("it"), Projection::with))
            .contains("8 change")
    );

    let mut schema = Schema::default();
    let mut add = |name: u32| schema.declare(Projection::<()>::fixed(&name.to_string())).is_ok();
    assert!(add(0) && !add(0));
    assert!((1..255).all(&mut add) && !add(255));
}

#[test]
fn the_top_speed_sizes_the_velocity() {
    let bits = |max_speed| Motion::new(max_speed).sized().unwrap().bits;
    assert_eq!([0.5, 12.0, 2000.0, 1e6].map(bits), [8, 16, 24, 32]);
}

#[test]
fn a_value_out_of_range_is_refused_or_clamped_and_counted() {
    let mut body = Vec::new();
    let strict = declare([Field::new("n", Codec::U8, |it: &i32| *it)]);
    assert!(strict.encode(&256, &[], &mut body).unwrap_err().to_string().contains(r#""n""#));

    let lenient = declare([
        Field::new("n", Codec::I8, |it: &i64| *it).saturate(),
        Field::new("text", Codec::Str { max: 3 }, |_| "zoë".to_owned()).saturate(),
        Field::new("list", Codec::list(Codec::U8, 0..=200), |_| [7u8; 300]).saturate(),
        Field::fraction("over", 8, |_| (3, 2)),
        Field::fraction("of_nothing", 8, |_| (3, 0)),
    ]);
    assert_eq!(lenient.encode(&i64::MIN, &[], &mut body).unwrap().clamps, 4);
    let list = [&[200, 1][..], &[7; 200]].concat();
    assert_eq!(parts(&body).collect::<Vec<_>>(), [&[0x80][..], b"\x02zo", &list, &[255], &[0]]);
}

#[test]
fn only_the_groups_that_changed_are_marked_and_a_heading_has_a_dead_band() {
    let archetype = declare([
        Field::heading("yaw", 16, 0.1, |it: &[f32; 4]| it[0]),
        Field::exact("a", |it: &[f32; 4]| it[1]).group("a"),
        Field::exact("mine", |it: &[f32; 4]| it[2]).owner_only(),
        Field::exact("once", |it: &[f32; 4]| it[3]).on_enter(),
    ]);
    let mut body = Vec::new();
    let changes = [[3.1, 0., 0., 0.], [-3.1, 0., 0., 1.], [3.03, 1., 0., 1.], [2.96, 1., 1., 1.]]
        .map(|state| {
            let Encoded { public, owner, .. } =
                archetype.encode(&state, &body.clone(), &mut body).unwrap();
            (public, owner)
        });
    assert_eq!(changes, [(3, 1), (0, 0), (2, 0), (1, 1)]);
}
