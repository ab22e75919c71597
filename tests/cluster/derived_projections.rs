//! `#[derive(Projected)]`, held against the builder.

use zoned::{
    App, Codec, Declarations, Field, Game, Motion, Projected, Projection, TestError, TestZone, Vec3,
};

use crate::harness::dungeons;

#[derive(Projected)]
#[projection(name = "wolf", motion = Motion::new(12.0).tolerance(0.1))]
struct Wolf {
    #[field(codec = Codec::Str { max: 16 }, on_enter)]
    r#type: String,
    #[field(heading(bits = 8, dead_band = 0.05))]
    yaw: f32,
    #[field(name = "hp", fraction(of = max_health, bits = 8), group = "vitals")]
    health: f32,
    max_health: f32,
    #[field(codec = Codec::U32, saturate, owner_only)]
    xp: u64,
    #[field]
    level: u8,
}

#[derive(Projected)]
#[projection(unchanging)]
struct Rock(#[field(name = "size")] u8);

#[derive(Default, Projected)]
struct Glow {
    #[field]
    glow: u8,
}

#[derive(Projected)]
struct Hoard {
    #[field(codec = Codec::U32)]
    gold: u64,
}

struct Declaring(fn(&mut Declarations));

impl Game for Declaring {
    fn declare(&self, declarations: &mut Declarations) {
        self.0(declarations);
    }
}

fn start(declare: fn(&mut Declarations)) -> Result<TestZone, TestError> {
    let world = dungeons("contact.profiles.wolf.radius = 0.5", &serde_json::Value::Null);
    App::new(move |_| Declaring(declare)).test(world.path(), "town")
}

#[test]
fn attributes_give_the_schema_and_the_values_that_the_builder_gives() {
    let derived = start(|it| {
        it.archetype(Wolf::projection());
        it.archetype(Rock::projection());
        it.object_fields(Glow::fields());
    });
    let built = start(|it| {
        let text = Codec::Str { max: 16 };
        it.archetype(
            Projection::moving("wolf", Motion::new(12.0).tolerance(0.1))
                .with(Field::borrowed("type", text, |it: &Wolf| &it.r#type).on_enter())
                .with(Field::heading("yaw", 8, 0.05, |it: &Wolf| it.yaw))
                .with(
                    Field::fraction("hp", 8, |it: &Wolf| (it.health, it.max_health))
                        .group("vitals"),
                )
                .with(Field::new("xp", Codec::U32, |it: &Wolf| it.xp).saturate().owner_only())
                .with(Field::exact("level", |it: &Wolf| it.level)),
        );
        it.archetype(Projection::unchanging("Rock").with(Field::exact("size", |it: &Rock| it.0)));
        it.object_fields([Field::exact("glow", |it: &Glow| it.glow)]);
    });
    let [derived, built] = [derived, built].map(|zone| {
        let mut zone = zone.unwrap();
        let ann = zone.join("ann");
        let scene = zone.scene();
        let pawn = scene.spawn("wolf", Vec3::new(9.0, 0.0, 5.0)).unwrap();
        let wolf = Wolf {
            r#type: "grey".into(),
            yaw: 1.0,
            health: 5.0,
            max_health: 20.0,
            xp: u64::MAX,
            level: 3,
        };
        scene.project(pawn, &wolf).unwrap();
        scene.set_owner(pawn, Some(ann)).unwrap();
        zone.step();
        zone.replica("ann").clone()
    });
    assert_eq!(derived, built);
    let (_, wolf) = derived.entities().find(|(_, it)| it.archetype() == "wolf").unwrap();
    assert_eq!(wolf.field("xp").unwrap().integer(), Some(u32::MAX));
}

#[test]
fn a_derived_field_that_breaks_a_limit_keeps_the_zone_from_starting() {
    let error = start(|it| it.archetype(Hoard::projection())).err().unwrap().to_string();
    assert!(error.contains(r#"archetype "Hoard", field "gold": its codec is narrower"#), "{error}");
}
