//! A player's connection to a zoned gateway, with a replica of what the player sees.
//!
//! ```no_run
//! use zoned_client::{Client, Credential, Intent, Vec2};
//!
//! # async fn play() -> Result<(), zoned_client::Error> {
//! let client = Client::connect("http://127.0.0.1:7700", Credential::Name("ann".into())).await?;
//! let chest = client.interact("cache", None).await?;
//! println!("{} with {:?}", chest.state, client.replica().inventory());
//! client.steer(Intent::Target(Vec2::new(7.0, 5.0)));
//! client.leave().await;
//! # Ok(())
//! # }
//! ```
//!
//! A game loop draws from [`Client::predicted_position`] and [`Client::drawn_position`], and keeps
//! its scene in step through [`Client::notices`]:
//!
//! ```no_run
//! use zoned_client::{Change, Notice, Notices};
//!
//! fn each_frame(notices: &mut Notices) {
//!     while let Some(notice) = notices.try_next() {
//!         match notice {
//!             Notice::Change(Change::Bound(it) | Change::Changed(it)) => {
//!                 println!("show {} as {}", it.placement, it.state.visual_variant);
//!             }
//!             Notice::Change(Change::Unbound(placement)) => println!("hide {placement}"),
//!             Notice::Ended => break,
//!             _ => {}
//!         }
//!     }
//! }
//! ```
//!
//! A lost connection is resumed for up to 30 seconds, after pauses of random length. Unanswered
//! requests are sent again under their numbers, so each runs at most once. Events that were on their
//! way at that moment are lost.

mod client;
mod clock;
mod driver;
mod error;
mod login;
mod messages;
mod notices;
mod options;
mod pacing;
mod prediction;
mod pulse;
#[cfg(test)]
mod scenarios;
mod smoothing;
mod terrain;
mod transport;
mod view;

pub use client::Client;
pub use error::Error;
pub use glam::{DVec3, Vec2, Vec3};
pub use messages::{Credential, Event, GameMessage, Intent, Interacted};
pub use notices::{Notice, Notices};
pub use options::Options;
pub use view::Traffic;
pub use zoned_wire::{
    Binding, Change, Entity, EntityRef, Footprint, FrameError, ItemView, ObjectState, ObjectView,
    OwnView, Path, PathMode, PlayerView, Replica, Segment, Space, Value, ZoneView, content,
};
