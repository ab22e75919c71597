//! What a client knows of a zone and the things in it.

use glam::{Vec2, Vec3};

use crate::{Path, Segment, Space};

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
    pub avatar: u32,
}

/// A player in view.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlayerView {
    /// Who it is.
    pub name: String,
    /// How it moves.
    pub segment: Segment,
}

/// An object in view.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ObjectView {
    /// Its id in the map, by which it is used.
    pub placement: String,
    /// The id of its definition.
    pub definition: String,
    /// The definition's name for people.
    pub label: String,
    /// The definition's family, such as `chest`.
    pub kind: String,
    /// Its centre as placed. See [`ObjectView::position`].
    pub at: Vec3,
    /// The way that it moves once its clock is stamped.
    pub path: Option<Path>,
    /// The ground that it covers.
    pub footprint: Footprint,
    /// How it stands for this player.
    pub state: ObjectState<String>,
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
}

/// An object's record, with how its state looks and acts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ObjectState<Text = String> {
    /// The object state's id.
    pub id: Text,
    /// What to draw.
    pub visual_variant: Text,
    /// What to offer the player.
    pub prompt: Text,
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
