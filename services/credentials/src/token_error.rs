use jsonwebtoken::Algorithm;
use jsonwebtoken::errors::ErrorKind;

use crate::public_keys::WeakKey;

/// Why a token was not made or not accepted. It never quotes the token.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each has its message")]
pub enum TokenError {
    #[error("the token is not a valid JWT")]
    Malformed,
    #[error("the token is not a valid JWT with a known \"alg\"")]
    UnknownJson,
    #[error("the token is not signed")]
    Unsigned,
    #[error("the token is signed with {0:?}, for which this gateway has no key")]
    NoKeyFor(Algorithm),
    #[error("the token is signed with another secret")]
    OtherSecret,
    #[error("the token is signed with another key")]
    OtherKey,
    #[error("the token is signed with {0}")]
    WeakKey(WeakKey),
    /// Unlike the others, this is no fault of the token, which may pass later.
    #[error("this gateway cannot fetch the keys that check tokens; try again")]
    KeysUnavailable,
    #[error("the token has expired")]
    Expired,
    #[error("the token is not valid yet")]
    NotYetValid,
    #[error("the token is meant for another audience")]
    OtherAudience,
    #[error("the token is from another issuer")]
    OtherIssuer,
    #[error("the token has no {0:?} claim")]
    MissingClaim(String),
    #[error("the token's {0:?} claim has the wrong type")]
    WrongType(String),
}

impl From<jsonwebtoken::errors::Error> for TokenError {
    fn from(error: jsonwebtoken::errors::Error) -> Self {
        match error.into_kind() {
            ErrorKind::ExpiredSignature => Self::Expired,
            ErrorKind::ImmatureSignature => Self::NotYetValid,
            ErrorKind::InvalidAudience => Self::OtherAudience,
            ErrorKind::InvalidIssuer => Self::OtherIssuer,
            ErrorKind::MissingRequiredClaim(claim) => Self::MissingClaim(claim),
            ErrorKind::InvalidClaimFormat(claim) => Self::WrongType(claim),
            ErrorKind::Json(_) => Self::UnknownJson,
            _ => Self::Malformed,
        }
    }
}
