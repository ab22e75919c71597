//! The server's side of replication: who sees what, and the frames that tell them.
//!
//! This crate is internal to zoned, and any release may change it.
//!
//! A change is encoded once, and copied to each view that holds its entity. A view that cannot be
//! told now, for lag or for its budget, only notes what it is owed. So nothing queues, and a later
//! frame says how things stand then. Views of a crowd go further, and share most of their frames.
//!
//! ```
//! use glam::{Vec3, vec3};
//! use zoned_replication::{Replicator, Settings};
//! use zoned_wire::{Field, Motion, Projection, Schema, Space, frame::Stage};
//!
//! let mut schema = Schema::default();
//! let wolf = Projection::moving("wolf", Motion::new(12.0))
//!     .with(Field::exact("hp", |hp: &u8| *hp));
//! let wolf = schema.declare(wolf)?;
//! let space = Space::new(Vec3::splat(-512.0), Vec3::splat(512.0), 50);
//! let stage = Stage { zone: "wood".into(), schema: "1".into(), content: "2".into(), space };
//! let mut replicator = Replicator::new(stage, &schema, Settings::default());
//!
//! let alpha = replicator.entities.spawn(&wolf, Vec3::ZERO, &100)?;
//! replicator.open(7, alpha);
//! let (mut frames, mut told) = (Vec::new(), Vec::new());
//! for tick in 1..=20 {
//!     replicator.begin(tick);
//!     replicator.entities.move_to(alpha, vec3(0.25 * tick as f32, 0.0, 0.0));
//!     replicator.finish(tick * 50, &mut frames, |session, _| told.push((tick, session)));
//! }
//! // One segment describes the whole straight walk.
//! assert_eq!(told, [(1, 7)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod body;
mod changes;
mod composer;
mod crowd;
mod crowd_view;
mod entities;
mod entity_set;
mod grid;
mod interest;
mod lag;
mod limits;
mod overload;
mod patch;
mod proxy;
mod ranked;
mod replicator;
mod settings;
mod track;
mod view;

pub use entities::{Audience, Entities, OverBudget};
pub use patch::NeedsFrame;
pub use replicator::{Output, Replicator, Stats, ViewId};
pub use settings::Settings;

#[cfg(test)]
mod tests;
