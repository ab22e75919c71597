//! How a player's view of a zone travels: codecs, projections, the frame grammar, and the client's
//! replica. `docs/protocol.md` gives the bytes.
//!
//! This crate is internal to zoned, and any release may change it. Only what `zoned` and
//! `zoned-client` re-export is promised, and only under those names.
//!
//! A [`Projection`] says which of an entity's state travels, and how coarsely. It reads the state
//! and is no part of it, so changing a codec never touches stored data.
//!
//! ```
//! use zoned_wire::{Codec, Field, Motion, Projection, Schema};
//!
//! struct Wolf { aggro: f32, health: f32, max_health: f32, yaw: f32, xp: u64 }
//!
//! let wolf = Projection::moving("wolf", Motion::new(12.0))
//!     .with(Field::new("aggro", Codec::F16, |it: &Wolf| it.aggro).on_enter())
//!     .with(Field::heading("yaw", 8, 0.05, |it: &Wolf| it.yaw))
//!     .with(Field::fraction("hp", 8, |it: &Wolf| (it.health, it.max_health)).group("vitals"))
//!     .with(Field::new("xp", Codec::U32, |it: &Wolf| it.xp).saturate().owner_only());
//! Schema::default().declare(wolf)?;
//! # Ok::<(), zoned_wire::DeclarationError>(())
//! ```

mod codec;
pub mod content;
mod document;
pub mod frame;
mod path;
mod replica;
mod schema;
mod segment;
mod space;
pub mod standard;
mod view;

pub use codec::{Codec, Encodable, EntityRef, FrameError, Value};
pub use document::Document;
pub use path::{Path, PathMode};
pub use replica::{Change, Entity, ItemUpdate, ItemView, Replica};
pub use schema::{
    Archetype, DeclarationError, Encoded, Field, Layout, Motion, OutOfRange, Projected, Projection,
    Schema,
};
pub use segment::{Segment, SegmentCode};
pub use space::{Quantizer, Space};
pub use view::{Binding, Footprint, ObjectState, ObjectView, OwnView, PlayerView, ZoneView};

#[cfg(test)]
mod tests;
