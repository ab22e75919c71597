//! The standard archetypes' fields as a client's views.

use glam::{Vec2, Vec3};

use crate::standard::{DISPLAY_NAME, PROPERTIES};
use crate::{
    Entity, Footprint, ObjectState, ObjectView, OwnView, Path, PathMode, PlayerView, Value,
};

/// The readers take a field that is missing, or of another type, as empty.
impl Entity {
    /// The `footprint` field of an object or a spawned entity.
    pub fn footprint(&self) -> Option<Footprint> {
        match self.floats("footprint")[..] {
            [radius] => Some(Footprint::Circle(radius)),
            [x, z] => Some(Footprint::Box(Vec2::new(x, z))),
            [x, z, yaw] => Some(Footprint::RotatedBox(Vec2::new(x, z), yaw)),
            _ => None,
        }
    }

    pub(crate) fn as_player(&self) -> PlayerView {
        let (yaw, radius) = (self.float("yaw"), self.float("radius"));
        let name = self.text("name");
        let display_name = Some(self.text(DISPLAY_NAME)).filter(|it| !it.is_empty());
        let display_name = display_name.unwrap_or_else(|| name.clone());
        PlayerView { name, display_name, segment: self.segment, yaw, radius }
    }

    /// A player's name never changes.
    pub(crate) fn update_player(&self, player: &mut PlayerView) {
        player.yaw = self.float("yaw");
        player.radius = self.float("radius");
    }

    pub(crate) fn as_own(&self) -> OwnView {
        OwnView {
            steered: self.integer("steered"),
            corrected: self.integer("corrected"),
            speed: self.float("speed"),
            world_states: self.integer("world_states"),
            layers: self.integer("layers"),
            heights: self.heights(),
        }
    }

    pub(crate) fn inventory(&self) -> impl Iterator<Item = (String, u64)> {
        let stacks = self.items("items").iter().zip(self.items("counts"));
        stacks.filter_map(|(item, count)| Some((item.text()?.into(), count.integer()?)))
    }

    /// The object as its fields have it, before the content gives it a look.
    pub(crate) fn as_object(&self) -> ObjectView {
        let time = |name| Some(self.integer(name)).filter(|ms| *ms != 0);
        let points: Vec<_> = self.floats("path").chunks_exact(3).map(Vec3::from_slice).collect();
        let mode =
            PathMode::NAMED.iter().find(|(name, _)| self.enum_name("path_mode") == Some(name));
        let mode = mode.filter(|_| !points.is_empty());
        ObjectView {
            placement: self.text("placement"),
            definition: self.text("definition"),
            is_resolved: false,
            label: String::new(),
            kind: String::new(),
            at: self.segment.origin.as_vec3(),
            path: mode.map(|&(_, mode)| Path { points, speed: self.float("path_speed"), mode }),
            footprint: self.footprint().unwrap_or(Footprint::Circle(0.0)),
            layer: self.integer("layer"),
            heights: self.heights(),
            properties: serde_json::from_str(&self.text(PROPERTIES)).unwrap_or_default(),
            state: ObjectState {
                id: self.text("state"),
                value: self.integer("value"),
                revision: self.integer("revision"),
                stamp_ms: time("stamp_ms"),
                respawn_at_ms: time("respawn_at_ms"),
                ..ObjectState::default()
            },
        }
    }

    fn text(&self, name: &str) -> String {
        self.field(name).and_then(Value::text).unwrap_or_default().into()
    }

    fn integer<T: TryFrom<i128> + Default>(&self, name: &str) -> T {
        self.field(name).and_then(Value::integer).unwrap_or_default()
    }

    fn float(&self, name: &str) -> f32 {
        self.field(name).and_then(Value::float).unwrap_or_default() as f32
    }

    fn items(&self, name: &str) -> &[Value] {
        self.field(name).map_or(&[], Value::items)
    }

    fn floats(&self, name: &str) -> Vec<f32> {
        self.items(name).iter().filter_map(Value::float).map(|float| float as f32).collect()
    }

    fn heights(&self) -> [f32; 2] {
        self.floats("heights").try_into().unwrap_or([f32::NEG_INFINITY, f32::INFINITY])
    }
}
