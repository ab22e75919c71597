//! A zone cluster for online games.
//!
//! A game implements [`Game`] and hands it to [`run`], which gives its binary the whole `zoned`
//! command line: `dev`, `gateway`, `node`, `check`, `play`, `token` and `admin`. [`App`] does the same
//! for a game that also has custom [`Rule`]s or an [`ObjectSource`].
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

// The manual's example must compile.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/replication.md")]
mod manual {}

mod app;
mod built_in;
mod cli;
mod commands;
mod failure;
mod limits;
mod operations;
mod redis;
mod secrets;
#[cfg(test)]
mod settings_page;
mod startup;
mod tls;

use std::process::ExitCode;

pub use app::App;
pub use glam::{Quat, Vec2, Vec3};
pub use zoned_contact::{Footprint, Heights, Layer, Profile, Resolution};
pub use zoned_content::{ObjectSource, SourceError, parse_condition};
pub use zoned_objects::{
    Change, Condition, Name, Record, Refusal, Revision, Rule, RuleCall, Scope,
};
pub use zoned_wire::{Codec, Encodable, EntityRef, Field, Motion, Projection, Replica};
pub use zoned_zone::{
    Avatar, CallId, Declarations, Entity, Found, Game, Grant, Hit, ObjectChange, ObjectId, Party,
    Pawn, PawnId, PlayerId, Query, Saved, Scene, SceneError, TestZone,
};

/// Runs the command line. `games` makes the rules for a zone, given its name, each time it starts.
///
/// The exit status is 0, 1 for a failure, or 2 for misuse.
pub fn run<G: Game>(games: impl Fn(&str) -> G + Send + Sync + 'static) -> ExitCode {
    App::new(games).run()
}
