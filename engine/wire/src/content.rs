//! What a client needs of a map and its catalog. Placements, conditions, costs and grants stay on
//! the server.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The id of the definition that every drop and container has.
pub const CONTAINER: &str = "zoned.container";

/// Declares a part of the document. Each can gain fields, and a reader takes a missing one as
/// empty.
macro_rules! part {
    ($item:item) => {
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default)]
        #[non_exhaustive]
        $item
    };
}

part! {
    /// A map as its players know it.
    pub struct Content {
        /// The map's id.
        pub map: String,
        /// Whether the map is a 3D level. Its triangles are not sent, so the avatar is not predicted.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        pub has_terrain: bool,
        /// The name of each bit of a mask of world states.
        pub world_states: Vec<String>,
        /// What stops bodies, apart from the bounds and objects.
        pub walls: Vec<Wall>,
        /// The ways out.
        pub portals: Vec<Portal>,
        /// The definitions that the map uses, by id.
        pub definitions: BTreeMap<String, Definition>,
    }
}

part! {
    /// A wall.
    pub struct Wall {
        /// Its layer's number.
        pub layer: u8,
        /// The mask of the world states that it is in.
        pub world_states: u32,
        /// Its bottom and top, where it has one.
        pub heights: [Option<f32>; 2],
        /// Its convex pieces.
        pub shapes: Vec<Shape>,
    }
}

part! {
    /// A way out. Where it leads, and for whom, is not told.
    pub struct Portal {
        /// Its id in the map.
        pub id: String,
        /// The ground that it covers.
        pub shape: Shape,
        /// The mask of the world states that it is in.
        pub world_states: u32,
        /// Its bottom and top, where it has one.
        pub heights: [Option<f32>; 2],
    }
}

part! {
    /// A kind of object.
    pub struct Definition {
        /// Its name for people.
        pub label: String,
        /// Its family, such as `chest`.
        pub kind: String,
        /// How near a player must be to its footprint, if that matters.
        pub reach: Option<f32>,
        /// The object state that it respawns in.
        pub initial_state: String,
        /// The value that it respawns with.
        pub initial_value: i32,
        /// Its object states, by id.
        pub states: BTreeMap<String, State>,
    }
}

part! {
    /// How an object looks and acts in one object state.
    pub struct State {
        /// What to draw.
        pub visual_variant: String,
        /// What to offer the player.
        pub prompt: String,
        /// The verbs that may do something.
        pub verbs: Vec<String>,
        /// Whether it stops bodies.
        pub solid: bool,
        /// Whether it takes verbs.
        pub interactable: bool,
        /// Whether it is there at all.
        pub present: bool,
    }
}

/// A convex area. A point is (X, Z).
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Shape {
    /// A box along the axes.
    Box {
        /// Its lowest corner.
        min: [f32; 2],
        /// Its highest corner.
        max: [f32; 2],
    },
    /// A disc.
    Circle {
        /// Its centre.
        centre: [f32; 2],
        /// Its radius.
        radius: f32,
    },
    /// A box at an angle.
    RotatedBox {
        /// Its centre.
        centre: [f32; 2],
        /// Half its size along its own axes.
        half: [f32; 2],
        /// The unit direction of its own X.
        axis: [f32; 2],
    },
    /// A triangle.
    Triangle {
        /// Its corners, in the order that turns from X toward Z.
        corners: [[f32; 2]; 3],
    },
    /// One from a later version.
    #[default]
    #[serde(other)]
    Unknown,
}
