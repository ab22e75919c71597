//! A zone cluster for online games.
//!
//! A game implements [`Game`] and hands it to [`run`], which gives its binary the whole `zoned`
//! command line. [`App`] does the same for a game that also has custom [`Rule`]s, [`Service`]s
//! or an [`ObjectSource`].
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
//!
//! # Compatibility
//!
//! What these pages show keeps working in later releases, which may add methods, fields, enum
//! variants, and trait methods that have defaults. Hidden items, the wording of errors, the serde
//! forms of zoned's own types and the numbers inside ids may change, and so may the `zoned-*`
//! crates that this one is built from.

// The manual's examples must compile.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/replication.md")]
#[doc = include_str!("../../../docs/backend.md")]
#[doc = include_str!("../../../docs/economy.md")]
mod manual {}

mod app;
mod bakery;
mod built_in;
mod cli;
mod commands;
mod content_edits;
mod failure;
mod game_code;
mod limits;
mod listen;
mod operations;
mod redis;
mod secrets;
#[cfg(test)]
mod settings_page;
mod startup;
mod tls;
mod variables;

use std::process::ExitCode;

pub use app::{App, TestError};
pub use glam::{Quat, Vec2, Vec3};
/// Any JSON value, as in [`RuleCall::params`], [`Properties`] and [`ServiceCall::request`].
pub use serde_json::Value as Json;
/// Writes a [`Json`] value.
pub use serde_json::json;
pub use zoned_actors::Service;
pub use zoned_contact::{EmptyHeights, Footprint, Heights, Layer, Profile, Resolution};
pub use zoned_content::{ObjectSource, SourceError};
pub use zoned_derive::Projected;
pub use zoned_ids::{Name, Revision};
pub use zoned_objects::{
    Change, Item, ItemHolder, Properties, Record, Refusal, Rule, RuleCall, Scope,
};
pub use zoned_wire::{Codec, Encodable, EntityRef, Field, Motion, Projected, Projection};
pub use zoned_zone::{
    Answer, Avatar, CallId, Condition, Container, Declarations, Entity, Found, Game, GameRecord,
    GameRecordKey, Grant, Hit, Interaction, ObjectChange, ObjectId, Party, Pawn, PawnId, Placement,
    PlayerId, Query, Ruling, Saved, Scene, SceneError, ServiceAnswer, ServiceCall, ServiceCallId,
    ServiceError, TestZone, TopicMessage, Transaction,
};

/// What a client knows, as [`TestZone::replica`] shows it. `zoned-client` has the same types.
pub mod replica {
    pub use glam::DVec3;
    pub use zoned_wire::{
        Binding, Change, Entity, Footprint, FrameError, ItemView, ObjectState, ObjectView, OwnView,
        Path, PathMode, PlayerView, Replica, Segment, Space, Value, ZoneView, content,
    };
}

/// Runs the command line. `games` makes the rules for a zone, given its name, each time it starts.
///
/// The exit status is 0, 1 for a failure, or 2 for misuse.
pub fn run<G: Game>(games: impl Fn(&str) -> G + Send + Sync + 'static) -> ExitCode {
    App::new(games).run()
}
