//! What each side shows to be believed: a shared secret on gRPC calls, a player's signed token, or
//! a server's certificate.
//!
//! This crate is internal to zoned, and carries no promise of its own: depend on `zoned`.

mod bearer;
mod claims;
mod cryptography;
mod fetched_keys;
mod identity;
mod public_keys;
mod roots;
mod token;
mod token_error;
mod watched;

pub use bearer::{BearerSecret, InvalidSecret, Present, Require};
pub use claims::{ClaimRules, Claims};
pub use fetched_keys::{InvalidKeysUrl, KeysUrl};
pub use identity::Identity;
pub use public_keys::WeakKey;
pub use roots::Roots;
pub use token::{PublicKeys, SigningSecret, Verified, Verifier};
pub use token_error::TokenError;
pub use watched::FileError;
