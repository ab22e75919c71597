//! Player tokens: JWTs with the player as `sub`, and an `exp`.

use std::path::Path;
use std::time::Duration;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey, EncodingKey, Header, Validation};
use serde::Deserialize;
use serde_json::json;

use crate::FileError;
use crate::public_keys::{self, Key};
use crate::watched::{Watched, read};

/// How far the clock of whoever signs tokens may be off.
const CLOCK_SKEW_S: u64 = 5;

/// Whom tokens are for and from.
#[derive(Clone, Debug, Default)]
pub struct Parties {
    /// The `aud` that a token must include. Without one, a token must have none.
    pub audience: Option<String>,
    /// The `iss` that a token must have. Without one, any will do.
    pub issuer: Option<String>,
}

/// Checks player tokens.
pub struct Verifier {
    secrets: Vec<Key>,
    public_keys: Option<Watched<Vec<Key>>>,
    parties: Parties,
}

/// Why a token was not made or not accepted. It never quotes the token.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct TokenError(String);

#[derive(Deserialize)]
struct Claims {
    sub: Option<String>,
}

/// An HS256 token for `player` that is good for `lifetime`.
///
/// # Errors
/// The secret is empty.
pub fn sign(
    secret: &str,
    parties: &Parties,
    player: &str,
    lifetime: Duration,
) -> Result<String, TokenError> {
    let exp = jsonwebtoken::get_current_timestamp().saturating_add(lifetime.as_secs());
    let mut claims = json!({"sub": player, "exp": exp});
    for (claim, value) in parties.claims() {
        claims[claim] = json!(value);
    }
    Ok(jsonwebtoken::encode(
        &Header::default(),
        &claims,
        &EncodingKey::from_secret(secret.as_bytes())?,
    )?)
}

impl Parties {
    fn claims(&self) -> impl Iterator<Item = (&str, &String)> {
        let claims = [("aud", &self.audience), ("iss", &self.issuer)];
        claims.into_iter().filter_map(|(claim, value)| Some((claim, value.as_ref()?)))
    }

    fn validation(&self, algorithm: Algorithm) -> Validation {
        let mut validation = Validation::new(algorithm);
        validation.set_required_spec_claims(&["exp", "sub"]);
        validation.required_spec_claims.extend(self.claims().map(|(claim, _)| claim.to_owned()));
        (validation.leeway, validation.validate_nbf) = (CLOCK_SKEW_S, true);
        validation.aud = self.audience.clone().map(|it| [it].into());
        validation.iss = self.issuer.clone().map(|it| [it].into());
        validation
    }
}

impl Verifier {
    /// Accepts what is signed with one of `secrets`, or with a key that the file holds at the time.
    ///
    /// # Errors
    /// The file is unfit.
    pub fn new(
        secrets: &[&str],
        public_keys: Option<&Path>,
        parties: Parties,
    ) -> Result<Self, FileError> {
        let secrets = secrets.iter().filter_map(|it| DecodingKey::from_secret(it.as_bytes()).ok());
        let watch = |file: &Path| {
            let file = file.to_owned();
            Watched::new(move || {
                public_keys::parse(&read(&file)?).map_err(|fault| FileError::new(&file, fault))
            })
        };
        Ok(Self {
            secrets: secrets.map(Key::new).collect(),
            public_keys: public_keys.map(watch).transpose()?,
            parties,
        })
    }

    /// The player whom `token` stands for.
    ///
    /// # Errors
    /// It is malformed, wrongly signed, out of date or meant for someone else.
    pub fn verify(&self, token: &str) -> Result<String, TokenError> {
        if token.ends_with('.') {
            return Err(TokenError("the token is not signed".into()));
        }
        let header = jsonwebtoken::decode_header(token)?;
        let public_keys = self.public_keys.as_ref().map(Watched::get).unwrap_or_default();
        let mut keys =
            self.secrets.iter().chain(&*public_keys).filter(|it| it.takes(header.alg)).peekable();
        if keys.peek().is_none() {
            return Err(TokenError(format!(
                "the token is signed with {:?}, for which this gateway has no key",
                header.alg
            )));
        }
        let validation = self.parties.validation(header.alg);
        for key in keys.filter(|it| it.is_named_by(&header)) {
            match jsonwebtoken::decode::<Claims>(token, &key.decoding, &validation) {
                Ok(token) => return Ok(token.claims.sub.unwrap_or_default()),
                Err(error) if is_of_another_key(error.kind()) => {}
                Err(error) => return Err(error.into()),
            }
        }
        let key = if header.alg.family() == AlgorithmFamily::Hmac { "secret" } else { "key" };
        Err(TokenError(format!("the token is signed with another {key}")))
    }
}

/// A key on another curve fails before the signature is looked at.
fn is_of_another_key(fault: &ErrorKind) -> bool {
    matches!(
        fault,
        ErrorKind::InvalidSignature
            | ErrorKind::InvalidEcdsaKey
            | ErrorKind::InvalidEddsaKey
            | ErrorKind::InvalidKeyFormat
    )
}

impl From<jsonwebtoken::errors::Error> for TokenError {
    fn from(error: jsonwebtoken::errors::Error) -> Self {
        Self(match error.kind() {
            ErrorKind::ExpiredSignature => "the token has expired".into(),
            ErrorKind::ImmatureSignature => "the token is not valid yet".into(),
            ErrorKind::InvalidAudience => "the token is meant for another audience".into(),
            ErrorKind::InvalidIssuer => "the token is from another issuer".into(),
            ErrorKind::MissingRequiredClaim(claim) => format!("the token has no {claim:?} claim"),
            ErrorKind::InvalidClaimFormat(claim) => {
                format!("the token's {claim:?} claim has the wrong type")
            }
            ErrorKind::Json(_) => {
                "the token is not a valid JWT with a known \"alg\" and a string as \"sub\"".into()
            }
            _ => "the token is not a valid JWT".into(),
        })
    }
}

#[cfg(test)]
mod tests;
