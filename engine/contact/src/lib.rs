//! Walls, moving bodies, the contact between them, and queries.
//!
//! This crate is internal to zoned, and any release may change it. Only what `zoned` re-exports is
//! promised, and only under those names.
//!
//! A [`Vec2`](glam::Vec2) here is (X, Z). Everything is deterministic, and the types that do work
//! keep their buffers, so that a steady tick allocates nothing.
//!
//! ```
//! use glam::{Vec3, vec2, vec3};
//! use zoned_contact::*;
//!
//! let wall = Shape::Box(Rect { min: vec2(5.0, -9.0), max: vec2(6.0, 9.0) });
//! let mut world = ContactWorld::new(Obstacles::new([wall])?, Options::default())?;
//! let bodies = world.bodies_mut();
//! let player = bodies.insert(Vec3::ZERO, 0.5)?;
//! let barrel = bodies.insert(vec3(2.0, 0.0, 0.0), 0.5)?;
//! bodies.set_profile(player, Profile::circle(0.5))?;
//! bodies.set_profile(barrel, Profile::circle(0.5).with_weight(3.0))?;
//!
//! // Each tick: say who wants to go where, step, and read the outcome.
//! let mut events = Vec::new();
//! for _ in 0..100 {
//!     world.bodies_mut().wish(player, vec2(0.3, 0.0))?;
//!     world.step(0.05, &mut ());
//!     events.extend_from_slice(world.events());
//! }
//!
//! // The player has shoved the barrel against the wall, and still leans on it.
//! assert!(matches!(events[..], [Event::Began { a, b, .. }] if (a, b) == (player, barrel)));
//! let eye = world.bodies().position(player).unwrap();
//! assert!((eye.x - 3.5).abs() < 0.01);
//!
//! let filter = QueryFilter { ignore: [Some(player), None], ..QueryFilter::default() };
//! let hit = world.raycast(eye, Vec3::X, 10.0, &filter)?.unwrap();
//! assert_eq!(hit.target, Target::Body(barrel));
//! # Ok::<(), Error>(())
//! ```
//!
//! # Who meets whom
//!
//! Two bodies meet if both have a [`Profile`] and neither is debris, the [`LayerMatrix`] and both
//! masks allow it, they share a world state and a height, and [`Hooks::may_touch`] agrees. A body
//! meets an obstacle by the same rules, with [`Hooks::is_solid`] having the last word.
//!
//! # What is not guaranteed
//!
//! - No body passes through a wall that is solid for it, but bodies under pressure do overlap.
//! - Bodies can skip past each other while the budget of checks is spent, or when one moves more
//!   than about 25 times its radius in a tick and [`Options::swept`] is off.
//! - A box that turns meets other bodies only as it stands after the turn.

mod bodies;
mod broad_phase;
mod error;
mod geometry;
mod hooks;
mod layer;
mod obstacles;
mod options;
mod presence;
mod profile;
mod step;
pub mod tolerances;
mod world;

pub use bodies::{Bodies, BodyId};
pub use error::Error;
pub use geometry::{EmptyHeights, Heights, Rect, Separation, Shape};
pub use hooks::Hooks;
pub use layer::{ALL, Layer, LayerMatrix};
pub use obstacles::{Body, Obstacle, Obstacles, Stance, Sweep};
pub use options::{Options, Setting, SettingKind};
pub use presence::Presence;
pub use profile::{Footprint, Profile, Resolution};
pub use step::Event;
pub use world::{ContactWorld, Hit, QueryFilter, Target, Work};
