//! What a player's token must say, whoever signed it.

use jsonwebtoken::{Algorithm, Validation};
use serde_json::{Map, Value};

use crate::TokenError;

/// How far the clock of whoever signs tokens may be off.
const CLOCK_SKEW_S: u64 = 5;

/// What a token says, by name.
pub type Claims = Map<String, Value>;

/// Whom tokens are for and from, and where they name the player.
#[derive(Clone, Debug)]
pub struct ClaimRules {
    audience: Option<String>,
    issuer: Option<String>,
    player_claim: String,
}

impl ClaimRules {
    /// Without an `audience` a token must have none, and without an `issuer` any will do.
    pub fn new(audience: Option<&str>, issuer: Option<&str>, player_claim: &str) -> Self {
        Self {
            audience: audience.map(str::to_owned),
            issuer: issuer.map(str::to_owned),
            player_claim: player_claim.to_owned(),
        }
    }

    /// Adds to `claims` what a token needs to pass these rules until `expiry`, in Unix seconds.
    pub(crate) fn claims_for(&self, player: &str, expiry: u64, mut claims: Claims) -> Claims {
        claims.insert(self.player_claim.clone(), player.into());
        claims.insert("exp".into(), expiry.into());
        if let Some(audience) = self.audience.as_deref() {
            claims.insert("aud".into(), audience.into());
        }
        if let Some(issuer) = self.issuer.as_deref() {
            claims.insert("iss".into(), issuer.into());
        }
        claims
    }

    /// Checks the times, the issuer, and the `aud` of a token that has one.
    pub(crate) fn validation(&self, algorithm: Algorithm) -> Validation {
        let mut validation = Validation::new(algorithm);
        validation.leeway = CLOCK_SKEW_S;
        validation.validate_nbf = true;
        validation.set_required_spec_claims(&["exp"]);
        if let Some(audience) = &self.audience {
            validation.set_audience(&[audience]);
        }
        if let Some(issuer) = &self.issuer {
            validation.set_issuer(&[issuer]);
            validation.required_spec_claims.insert("iss".into());
        }
        validation
    }

    /// The player of a token that has passed [`Self::validation`].
    pub(crate) fn player(&self, claims: &Claims) -> Result<String, TokenError> {
        if claims.get("aud").is_none_or(Value::is_null) {
            // Cognito's access tokens name their app only in `client_id`.
            match (text(claims, "client_id")?, self.audience.as_deref()) {
                (None, Some(_)) => return Err(TokenError::MissingClaim("aud".into())),
                (client, audience) if client != audience => return Err(TokenError::OtherAudience),
                _ => {}
            }
        }
        let player = text(claims, &self.player_claim)?;
        player.map(str::to_owned).ok_or_else(|| TokenError::MissingClaim(self.player_claim.clone()))
    }
}

fn text<'a>(claims: &'a Claims, name: &str) -> Result<Option<&'a str>, TokenError> {
    match claims.get(name) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text)),
        Some(_) => Err(TokenError::WrongType(name.to_owned())),
    }
}
