//! Geometry on the ground plane: shapes, the wall sweep and the contact pass.
//!
//! A [`Vec2`](glam::Vec2) here is (X, Z). Everything is deterministic, and the types that do work
//! keep their buffers, so that a steady tick allocates nothing.

mod grid;
mod obstacles;
mod pass;
mod shape;
mod sweep;
pub mod tolerances;

pub use grid::Grid;
pub use obstacles::Obstacles;
pub use pass::{Body, ContactPass};
pub use shape::{Rect, Separation, Shape};
pub use sweep::Sweep;
