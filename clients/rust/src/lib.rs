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
//! A lost connection is resumed for up to 30 seconds, and unanswered requests are sent again under
//! their numbers, so each runs at most once. Events that were on their way at that moment are lost.

mod client;
mod driver;
mod error;
mod messages;
mod transport;

pub use client::Client;
pub use error::Error;
pub use glam::{Vec2, Vec3};
pub use messages::{Credential, Event, Intent, Interacted};
pub use zoned_wire::{
    Footprint, ObjectState, ObjectView, Path, PathMode, PlayerView, Replica, Segment, Space,
    ZoneView,
};
