//! The ground of a 3D level: its triangles, and the navigation meshes that are baked from them.
//!
//! This crate is internal to zoned, and any release may change it. Only what `zoned` re-exports is
//! promised, and only under those names.
//!
//! A [`Mesh`] answers exact questions about the triangles. A [`Navmesh`] is where one size of body
//! can stand, as convex polygons. A [`Terrain`] is a mesh with all its navigation meshes. Y is up, a
//! body's position is that of its feet, and a [`Vec2`](glam::Vec2) is (X, Z).
//!
//! ```
//! use glam::{vec2, vec3};
//! use zoned_terrain::*;
//!
//! let floor = cuboid(vec3(0.0, -1.0, 0.0), vec3(10.0, 2.0, 10.0));
//! let mesh = Mesh::new([Part::from(floor)])?;
//! let player = Size { radius: 0.4, height: 1.8 };
//! let plan = Plan { bodies: vec![(player, Filter::ALL)], ..Plan::default() };
//! let navmesh = Terrain::bake(mesh, plan, &())?.navmesh(player, Filter::ALL);
//!
//! // The body stays on top of the floor, and clear of its edge.
//! let start = navmesh.locate(vec3(5.0, 2.0, 5.0)).unwrap();
//! let end = navmesh.walk(start, vec2(20.0, 5.0)).at;
//! assert!((9.5..9.8).contains(&end.x) && (end.y - 2.0).abs() < 1e-4);
//! # Ok::<(), Error>(())
//! ```

mod bake;
mod bakery;
mod body;
mod error;
mod hull;
mod mesh;
mod navmesh;
mod placing;
mod plan;
mod terrain;
mod view;

pub use bakery::Bakery;
pub use body::{Probe, Support};
pub use error::{Error, MAX_TRIANGLES};
pub use hull::convex_hull;
pub use mesh::{Filter, Mesh, Part, Triangle, cuboid};
pub use navmesh::{Navmesh, Outline, Place, Route, Waypoint};
pub use plan::{Blocker, Limits, Plan, Size};
pub use terrain::Terrain;
pub use view::{Hit, View};

#[cfg(test)]
mod tests;
