//! How a player's view of a zone travels: codecs, the frame grammar, and the client's replica.
//!
//! A frame is a tick followed by records. Records are absolute: each says how a thing stands, not
//! how it changed. `docs/protocol.md` gives the bytes.

mod codec;
mod cursor;
pub mod frame;
mod path;
mod replica;
mod segment;
mod view;

pub use codec::Space;
pub use cursor::FrameError;
pub use path::{Path, PathMode};
pub use replica::Replica;
pub use segment::{Motion, Segment};
pub use view::{Footprint, ObjectState, ObjectView, PlayerView, ZoneView};

#[cfg(test)]
mod tests;
