//! The contract with a game: the [`Game`] trait, the [`Scene`] that its hooks are given, and the
//! phases of a step, which call those hooks.

mod game;
pub(crate) mod phases;
mod scene;
mod schema;

pub use self::game::{Game, ObjectChange};
pub use self::scene::Scene;
pub use self::schema::schema_of;
