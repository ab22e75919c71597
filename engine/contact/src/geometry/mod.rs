//! Shapes on the XZ plane, and the intervals of height that they are extruded over.

mod heights;
mod hull;
mod polygon;
mod prism;
mod rect;
mod shape;
mod tiles;
mod turned_box;

pub use self::heights::{EmptyHeights, Heights};
pub(crate) use self::hull::Hull;
pub(crate) use self::prism::Prism;
pub use self::rect::Rect;
pub use self::shape::{Separation, Shape};
pub(crate) use self::turned_box::TurnedBox;
