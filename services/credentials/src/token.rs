use std::time::Duration;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde::{Deserialize, Serialize};

/// How far the clock of whoever signs tokens may be off.
const CLOCK_SKEW_S: u64 = 5;

/// Signs and checks player tokens: HS256 JWTs with the player as `sub`, and an `exp`.
pub struct TokenKey {
    encoding: EncodingKey,
    decoding: DecodingKey,
    validation: Validation,
}

/// Why a token was not made or not accepted.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct TokenError(String);

#[derive(Serialize, Deserialize)]
struct Claims {
    sub: Option<String>,
    #[serde(skip_deserializing)]
    exp: u64,
}

impl TokenKey {
    /// # Errors
    /// The secret cannot serve as a key.
    pub fn new(secret: &str) -> Result<Self, TokenError> {
        let mut validation = Validation::new(Algorithm::HS256);
        validation.set_required_spec_claims(&["exp", "sub"]);
        (validation.leeway, validation.validate_nbf) = (CLOCK_SKEW_S, true);
        Ok(Self {
            encoding: EncodingKey::from_secret(secret.as_bytes())?,
            decoding: DecodingKey::from_secret(secret.as_bytes())?,
            validation,
        })
    }

    /// A token for `player` that is good for `lifetime`.
    ///
    /// # Errors
    /// Signing failed.
    pub fn sign(&self, player: &str, lifetime: Duration) -> Result<String, TokenError> {
        let exp = jsonwebtoken::get_current_timestamp().saturating_add(lifetime.as_secs());
        Ok(jsonwebtoken::encode(
            &Header::default(),
            &Claims { sub: Some(player.into()), exp },
            &self.encoding,
        )?)
    }

    /// The player whom `token` stands for.
    ///
    /// # Errors
    /// It is malformed, wrongly signed or out of date.
    pub fn verify(&self, token: &str) -> Result<String, TokenError> {
        let claims: Claims = jsonwebtoken::decode(token, &self.decoding, &self.validation)?.claims;
        Ok(claims.sub.unwrap_or_default())
    }
}

impl From<jsonwebtoken::errors::Error> for TokenError {
    fn from(error: jsonwebtoken::errors::Error) -> Self {
        Self(match error.kind() {
            ErrorKind::ExpiredSignature => "the token has expired".into(),
            ErrorKind::ImmatureSignature => "the token is not valid yet".into(),
            ErrorKind::InvalidSignature => "the token is signed with another secret".into(),
            ErrorKind::InvalidAlgorithm => "the token is not signed with HS256".into(),
            ErrorKind::InvalidAudience => "the token is meant for another audience".into(),
            ErrorKind::MissingRequiredClaim(claim) => format!("the token has no {claim:?} claim"),
            _ => format!("the token is not a valid JWT: {error}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_good_only_under_its_own_secret_and_until_it_expires() {
        let [key, other] = ["one", "two"].map(|secret| TokenKey::new(secret).unwrap());
        let token = key.sign("ann", Duration::from_secs(60)).unwrap();
        assert_eq!(key.verify(&token).unwrap(), "ann");

        let signed = |sub: Option<&str>, exp| {
            jsonwebtoken::encode(
                &Header::default(),
                &Claims { sub: sub.map(Into::into), exp },
                &key.encoding,
            )
            .unwrap()
        };
        let unsigned = format!("eyJhbGciOiJub25lIn0.{}.", token.split('.').nth(1).unwrap());
        for (key, token, fault) in [
            (&other, token, "another secret"),
            (&key, signed(Some("ann"), 1), "expired"),
            (&key, signed(None, u64::from(u32::MAX)), "\"sub\""),
            (&key, unsigned, "the token is not"),
        ] {
            let error = key.verify(&token).unwrap_err().to_string();
            assert!(error.contains(fault), "{error}");
        }
    }
}
