//! What a caller shows to be let in: a shared secret on gRPC calls, or a player's signed token.

mod bearer;
mod token;

pub use bearer::{BearerSecret, InvalidSecret, Present, Require};
pub use token::{TokenError, TokenKey};
