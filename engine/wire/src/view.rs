//! What a client knows of a zone and the things in it.

use glam::{Vec2, Vec3};

use crate::{EntityRef, Path, Segment, Space};

/// The zone that a player is in.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ZoneView {
    /// Its name.
    pub name: String,
    /// Its extent and tick length.
    pub space: Space,
    /// The server's clock when this view began, in Unix milliseconds.
    pub entered_ms: u64,
    /// The entity that the player controls.
    pub avatar: EntityRef,
}

/// A player in view.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlayerView {
    /// Who it is.
    pub name: String,
    /// What to call it: the name in the player's token, or else `name`.
    pub display_name: String,
    /// How it moves.
    pub segment: Segment,
    /// Which way it faces, in radians about Y.
    pub yaw: f32,
    /// The radius of its body.
    pub radius: f32,
}

/// What only a player knows of their own avatar.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct OwnView {
    /// The number of the last steer that the zone applied.
    pub steered: u32,
    /// The number of the last position report that the zone did not take as it was, or 0.
    pub corrected: u32,
    /// Its top speed, in units a second.
    pub speed: f32,
    /// The mask of the world states that it is in.
    pub world_states: u32,
    /// The mask of the layers that stop it.
    pub layers: u32,
    /// The bottom and top of its body, from its Y.
    pub heights: [f32; 2],
}

/// How many objects are bound, and how many of those have their definition in the content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// Present and in view.
    pub bound: usize,
    /// With a look to draw.
    pub resolved: usize,
}

/// An object in view.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ObjectView {
    /// Its id in the map, by which it is used.
    pub placement: String,
    /// The id of its definition.
    pub definition: String,
    /// Whether the content has that definition. Without it the object has no label, kind or look.
    pub is_resolved: bool,
    /// The definition's name for people.
    pub label: String,
    /// The definition's family, such as `chest`.
    pub kind: String,
    /// Its centre as placed, or where it has been pushed. See [`ObjectView::position`].
    pub at: Vec3,
    /// The way that it moves once its clock is stamped.
    pub path: Option<Path>,
    /// The ground that it covers.
    pub footprint: Footprint,
    /// Its layer's number.
    pub layer: u8,
    /// The bottom and top of what it fills, as placed.
    pub heights: [f32; 2],
    /// Those of the map's properties for it that its definition makes public.
    pub properties: serde_json::Map<String, serde_json::Value>,
    /// How it stands for this player.
    pub state: ObjectState,
}

impl ObjectView {
    /// Its centre at `now_ms` on the server's clock.
    pub fn position(&self, now_ms: u64) -> Vec3 {
        self.path.as_ref().map_or(self.at, |path| path.position(self.state.stamp_ms, now_ms))
    }
}

/// The ground that an object covers, around its centre.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Footprint {
    /// A box of this size along X and Z.
    Box(Vec2),
    /// A disc of this radius.
    Circle(f32),
    /// A box of this size, turned by this yaw.
    RotatedBox(Vec2, f32),
}

/// An object's record, with how its state looks and acts.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ObjectState {
    /// The object state's id.
    pub id: String,
    /// What to draw.
    pub visual_variant: String,
    /// What to offer the player.
    pub prompt: String,
    /// The verbs that may do something.
    pub verbs: Vec<String>,
    /// Whether it stops this player.
    pub solid: bool,
    /// Whether it takes verbs.
    pub interactable: bool,
    /// The record's value.
    pub value: i32,
    /// The record's revision.
    pub revision: u64,
    /// When the time was last stamped, in Unix milliseconds.
    pub stamp_ms: Option<u64>,
    /// When it returns to its initial state, in Unix milliseconds.
    pub respawn_at_ms: Option<u64>,
}
