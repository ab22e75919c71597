//! A game with a field of every type and some awkward names, for the clients' typed accessors.
//! It runs in the demo world.

use zoned::{
    Codec, Declarations, EntityRef, Field, Game, Projection, Quat, Saved, Scene, Vec2, Vec3,
};

pub(crate) struct Menagerie;

struct Beast;

#[derive(Default)]
struct Mana;

impl Game for Menagerie {
    fn declare(&self, declarations: &mut Declarations) {
        let moods = || Codec::names(2, ["calm", "very angry"]);
        let step = || Codec::Vec2 { scale: 0.5, bits: 8 };
        let fields = [
            Field::exact("is_tame", |_: &Beast| true),
            Field::exact("class", |_: &Beast| -3i16),
            Field::exact("range", |_: &Beast| u32::MAX),
            Field::new("debt", Codec::VarInt64, |_: &Beast| -(1i64 << 60)),
            Field::new("xp", Codec::VarUint64, |_: &Beast| (1u64 << 60) + 1),
            Field::new("born", Codec::TickLo, |_: &Beast| 0u64),
            Field::new("2nd wind", Codec::F16, |_: &Beast| 1.5f32),
            Field::new("mood", moods(), |_: &Beast| 1u8).saturate(),
            Field::new("lean", step(), |_: &Beast| Vec2::new(1.0, -2.0)),
            Field::new("gaze", Codec::Vec3 { scale: 1.0, bits: 8 }, |_: &Beast| Vec3::Y),
            Field::new("tilt", Codec::Quat3, |_: &Beast| Quat::IDENTITY),
            Field::exact("entity", |_: &Beast| Some(EntityRef(7))),
            Field::new("nickName", Codec::Str { max: 8 }, |_: &Beast| "Zoë".to_owned()),
            Field::new("brand", Codec::Bytes { length: 2 }, |_: &Beast| [1u8, 2]),
            Field::new("past", Codec::list(moods(), 0..=4), |_: &Beast| [1u8, 0]).saturate(),
            Field::new("trail", Codec::list(step(), 0..=4), |_: &Beast| [Vec2::X]),
            Field::exact("secret", |_: &Beast| 9u8).owner_only(),
        ];
        let beast = Projection::fixed("cave beast");
        declarations.archetype(fields.into_iter().fold(beast, Projection::with));
        declarations.player_fields([Field::exact("mana", |_: &Mana| 40u8).owner_only()]);
    }

    fn started(&mut self, scene: &mut Scene, _saved: Option<&Saved>) {
        let beast = scene.spawn("hen", Vec3::new(22.0, 0.0, 20.0));
        beast.and_then(|it| scene.project(it, &Beast)).expect("the test's world allows it");
    }
}
