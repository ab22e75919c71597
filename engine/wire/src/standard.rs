//! The three archetypes that every zone has, declared like any of a game's own.

use std::any::Any;
use std::sync::Arc;

use glam::Vec3;

use crate::codec::{Encoder, Fit, Sealed};
use crate::schema::Section;
use crate::{
    Archetype, Codec, DeclarationError, Field, Footprint, Motion, OwnView, Path, PathMode,
    Projection, Schema,
};

pub(crate) const PLAYER: &str = "player";
pub(crate) const OBJECT: &str = "object";

/// The prefix keeps these apart from fields of those names which a game may have declared.
pub(crate) const DISPLAY_NAME: &str = "zoned.display_name";
pub(crate) const CORRECTION_TAG: &str = "zoned.correction_tag";
pub(crate) const PROPERTIES: &str = "zoned.properties";

/// The most bytes of an object's public properties, as JSON.
pub const MAX_PROPERTIES_BYTES: u32 = 4096;

/// The fields that every game's players have.
const PLAYER_FIELDS: [&str; 13] = [
    "name",
    DISPLAY_NAME,
    "radius",
    "yaw",
    "steered",
    "corrected",
    CORRECTION_TAG,
    "speed",
    "world_states",
    "layers",
    "heights",
    "items",
    "counts",
];

/// The fields that every game's objects have.
const OBJECT_FIELDS: [&str; 14] = [
    "placement",
    "definition",
    "footprint",
    "layer",
    "heights",
    "path",
    "path_speed",
    "path_mode",
    PROPERTIES,
    "state",
    "value",
    "revision",
    "stamp_ms",
    "respawn_at_ms",
];

const NAME: Codec = Codec::Str { max: 128 };

/// About 2 degrees, so that a yaw which trembles between two codes sends nothing.
const YAW_DEAD_BAND: f32 = 0.035;

/// The standard archetypes of one schema.
pub struct Standard {
    /// Avatars.
    pub player: Archetype<Player>,
    /// Level objects.
    pub object: Archetype<Object>,
    /// What game code spawns and gives no archetype of its own.
    pub entity: Archetype<Spawned>,
}

/// The states that a game's own fields of a standard archetype read.
pub type Extras = Vec<Arc<dyn Any + Send + Sync>>;

/// What travels of an avatar.
#[derive(Clone, Debug, Default)]
pub struct Player {
    /// Who it is.
    pub name: Arc<str>,
    /// What to call it. It is empty if that is its name.
    pub display_name: Arc<str>,
    /// Which way it faces.
    pub yaw: f32,
    /// The radius of its body.
    pub radius: f32,
    /// What only its player knows.
    pub own: OwnView,
    /// What the game calls the move that has just been made to it, or nothing.
    pub correction_tag: Arc<str>,
    /// The ids of what it carries.
    pub items: Vec<Arc<str>>,
    /// How many of each.
    pub counts: Vec<u64>,
    /// The states that a game's own fields read.
    pub extras: Extras,
}

/// Has `field` read the extra at `index` among those that `extras` finds, which must be a `T`.
pub fn extra_field<S: 'static, T: 'static>(
    extras: fn(&S) -> &Extras,
    index: usize,
    field: Field<T>,
) -> Field<S> {
    field.within(move |it: &S| extras(it)[index].downcast_ref().expect("the extra is a T"))
}

/// What travels of a level object.
#[derive(Clone, Debug, Default)]
pub struct Object {
    /// Its id in the map.
    pub placement: Arc<str>,
    /// The id of its definition.
    pub definition: Arc<str>,
    /// The ground that it covers.
    pub footprint: Option<Footprint>,
    /// Its layer's number.
    pub layer: u8,
    /// The bottom and top of what it fills.
    pub heights: [f32; 2],
    /// The way that it moves.
    pub path: Option<Path>,
    /// Its public properties as a JSON object, or no text.
    pub properties: String,
    /// Its object state.
    pub state: Arc<str>,
    /// Its value.
    pub value: i32,
    /// Its revision.
    pub revision: u64,
    /// When the time was last stamped.
    pub stamp_ms: Option<u64>,
    /// When it returns to its initial state.
    pub respawn_at_ms: Option<u64>,
    /// The states that a game's own fields read.
    pub extras: Extras,
}

/// What travels of a spawned entity.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spawned {
    /// What it was spawned as.
    pub kind: Arc<str>,
    /// Which way it faces.
    pub yaw: f32,
    /// The ground that it covers.
    pub footprint: Option<Footprint>,
}

/// Whether zoned itself has declared this field of this archetype.
pub(crate) fn is_standard(archetype: &str, field: &str) -> bool {
    match archetype {
        PLAYER => PLAYER_FIELDS.contains(&field),
        OBJECT => OBJECT_FIELDS.contains(&field),
        other => other == "entity",
    }
}

impl Standard {
    /// Adds the three to `schema`. Players and entities move by `motion`, and players have `extras`
    /// too.
    ///
    /// # Errors
    /// The motion is out of range, an extra field is faulty, or the schema is full or has one of
    /// their names.
    pub fn declare(
        schema: &mut Schema,
        motion: Motion,
        extras: Vec<Field<Player>>,
    ) -> Result<Self, DeclarationError> {
        Self::declare_with_object_fields(schema, motion, extras, Vec::new())
    }

    /// Like [`Standard::declare`], and objects have `object_extras` too.
    ///
    /// # Errors
    /// The same, or one of those is for an owner, which no object has.
    pub fn declare_with_object_fields(
        schema: &mut Schema,
        motion: Motion,
        extras: Vec<Field<Player>>,
        object_extras: Vec<Field<Object>>,
    ) -> Result<Self, DeclarationError> {
        if let Some(field) = object_extras.iter().find(|it| it.section() == Section::Owner) {
            return Err(DeclarationError::ownerless(OBJECT, &field.name));
        }
        let entity = Projection::moving("entity", motion)
            .with(Field::borrowed("kind", NAME, |it: &Spawned| &it.kind).on_enter().saturate())
            .with(Field::heading("yaw", 8, YAW_DEAD_BAND, |it: &Spawned| it.yaw))
            .with(footprint(|it: &Spawned| it.footprint).group("body"));
        Ok(Self {
            player: schema.declare(extras.into_iter().fold(player(motion), Projection::with))?,
            object: schema.declare(object_extras.into_iter().fold(object(), Projection::with))?,
            entity: schema.declare(entity)?,
        })
    }
}

fn player(motion: Motion) -> Projection<Player> {
    let own = |group, field: Field<Player>| field.owner_only().group(group);
    let list = |of| Codec::list(of, 0..=u32::MAX);
    Projection::moving(PLAYER, motion)
        .with(Field::borrowed("name", NAME, |it: &Player| &it.name).on_enter())
        .with(Field::borrowed(DISPLAY_NAME, NAME, |it: &Player| &it.display_name).on_enter())
        .with(Field::heading("yaw", 8, YAW_DEAD_BAND, |it: &Player| it.yaw))
        .with(Field::exact("radius", |it: &Player| it.radius).group("body"))
        .with(own("steer", Field::exact("steered", |it: &Player| it.own.steered)))
        .with(own("steer", Field::exact("corrected", |it: &Player| it.own.corrected)))
        .with(own("body", Field::exact("speed", |it: &Player| it.own.speed)))
        .with(own("body", Field::exact("world_states", |it: &Player| it.own.world_states)))
        .with(own("body", Field::exact("layers", |it: &Player| it.own.layers)))
        .with(own("body", heights(|it: &Player| it.own.heights)))
        .with(own("body", Field::borrowed(CORRECTION_TAG, NAME, |it: &Player| &it.correction_tag)))
        .with(own(
            "inventory",
            Field::borrowed("items", list(NAME), |it: &Player| &it.items).saturate(),
        ))
        .with(own(
            "inventory",
            Field::borrowed("counts", list(Codec::VarUint64), |it: &Player| &it.counts),
        ))
}

fn object() -> Projection<Object> {
    let points = |it: &Object| {
        it.path.iter().flat_map(|path| &path.points).flat_map(Vec3::to_array).collect::<Vec<_>>()
    };
    let speed = |it: &Object| it.path.as_ref().map_or(0.0, |path| path.speed);
    let mode = |it: &Object| it.path.as_ref().map_or(0, |path| path.mode as u8);
    let modes = Codec::names(2, PathMode::NAMED.map(|(name, _)| name));
    let long = |name, read: fn(&Object) -> u64| Field::new(name, Codec::VarUint64, read);
    let json = Codec::Str { max: MAX_PROPERTIES_BYTES };
    Projection::fixed(OBJECT)
        .with(Field::borrowed("placement", NAME, |it: &Object| &it.placement).on_enter())
        .with(Field::borrowed("definition", NAME, |it: &Object| &it.definition).on_enter())
        .with(footprint(|it: &Object| it.footprint).on_enter())
        .with(Field::exact("layer", |it: &Object| it.layer).on_enter())
        .with(heights(|it: &Object| it.heights).on_enter())
        .with(Field::new("path", Codec::list(Codec::F32, 0..=u32::MAX), points).on_enter())
        .with(Field::exact("path_speed", speed).on_enter())
        .with(Field::new("path_mode", modes, mode).on_enter())
        .with(Field::borrowed(PROPERTIES, json, |it: &Object| &it.properties).on_enter())
        .with(Field::borrowed("state", NAME, |it: &Object| &it.state).saturate())
        .with(Field::exact("value", |it: &Object| it.value))
        .with(long("revision", |it| it.revision))
        .with(long("stamp_ms", |it| it.stamp_ms.unwrap_or(0)))
        .with(long("respawn_at_ms", |it| it.respawn_at_ms.unwrap_or(0)))
}

fn heights<T: 'static>(read: fn(&T) -> [f32; 2]) -> Field<T> {
    Field::new("heights", Codec::list(Codec::F32, 2..=2), read)
}

fn footprint<T: 'static>(read: fn(&T) -> Option<Footprint>) -> Field<T> {
    Field::new("footprint", Codec::list(Codec::F32, 0..=3), read)
}

impl Sealed for Option<Footprint> {
    fn fit(codec: &Codec) -> Fit {
        <[f32]>::fit(codec)
    }

    fn encode(&self, codec: &Codec, to: &mut Encoder<'_>) {
        match *self {
            None => [0f32; 0].encode(codec, to),
            Some(Footprint::Circle(radius)) => [radius].encode(codec, to),
            Some(Footprint::Box(size)) => size.to_array().encode(codec, to),
            Some(Footprint::RotatedBox(size, yaw)) => [size.x, size.y, yaw].encode(codec, to),
        }
    }
}
