//! A zone cluster for online games.
//!
//! A game implements [`Game`] and hands it to [`run`], which gives its binary the whole `zoned`
//! command line: `dev`, `gateway`, `node`, `check`, `play`, `token` and `admin`.
//!
//! ```no_run
//! use zoned::{Game, PlayerId, Scene};
//!
//! struct Dungeon;
//!
//! impl Game for Dungeon {
//!     fn joined(&mut self, scene: &mut Scene, _player: PlayerId) {
//!         scene.announce("footsteps");
//!     }
//!
//!     fn may_reset(&mut self, scene: &Scene, player: PlayerId) -> bool {
//!         scene.player(player).is_some_and(|it| it.item_count("hourglass") > 0)
//!     }
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     zoned::run(|_zone| Dungeon)
//! }
//! ```

mod cli;
mod commands;
mod failure;
mod secrets;
mod startup;

use std::process::ExitCode;
use std::sync::Arc;

pub use glam::{Vec2, Vec3};
pub use zoned_objects::{Name, Record, Revision};
pub use zoned_zone::{Avatar, Game, ObjectChange, PlayerId, Scene};

/// Runs the command line. `games` makes the rules for a zone, given its name, each time it starts.
///
/// The exit status is 0, 1 for a failure, or 2 for misuse.
pub fn run<G: Game>(games: impl Fn(&str) -> G + Send + Sync + 'static) -> ExitCode {
    cli::run(Arc::new(move |zone| Box::new(games(zone))))
}
