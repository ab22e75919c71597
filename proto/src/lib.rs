//! The `zoned.v1` contracts as Rust: messages, gRPC clients and servers, and proto3 JSON.
//!
//! Any release may add fields, cases of a `oneof`, enum values and calls. Code goes on compiling if
//! it builds messages with `..Default::default()`, takes them apart with `..`, and ends each
//! `match` with `_`:
//!
//! ```
//! use zoned_proto::v1::{DrainNodeRequest, Interacted, Reply, reply::Outcome};
//!
//! let request = DrainNodeRequest { node: "a".into(), ..Default::default() };
//!
//! fn describe(reply: Reply) -> String {
//!     match reply.outcome {
//!         Some(Outcome::Interacted(Interacted { state, .. })) => state,
//!         Some(Outcome::Refused(reason)) => reason,
//!         _ => "something else".into(),
//!     }
//! }
//! ```
//!
//! The server traits and all of `node.proto` are internal to zoned.

mod codec;

/// The version of the play messages and the frame grammar, exchanged in the handshake.
pub const PROTOCOL_VERSION: u32 = 1;

/// `play.proto` as an encoded `FileDescriptorSet`.
pub const PLAY_DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors"));

/// The admin API's `.proto` files as an encoded `FileDescriptorSet`, for reflection.
pub const ADMIN_DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/admin/descriptors"));

/// Generated from the `.proto` files, which document every message.
#[allow(missing_docs, unreachable_pub, clippy::all, clippy::pedantic, clippy::nursery)]
pub mod v1 {
    include!(concat!(env!("OUT_DIR"), "/zoned.v1.rs"));
    include!(concat!(env!("OUT_DIR"), "/zoned.v1.serde.rs"));
    include!(concat!(env!("OUT_DIR"), "/admin/zoned.v1.serde.rs"));
}

/// The longest kind that a client may give a game message.
pub const MAX_KIND_BYTES: usize = 128;

/// The largest payload that a client may send, with a game message or a verb.
pub const MAX_PAYLOAD_BYTES: usize = 8192;
