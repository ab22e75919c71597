//! Player tokens: JWTs that name a player and expire.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{AlgorithmFamily, DecodingKey, EncodingKey, Header, TokenData};

use crate::claims::Claims;
use crate::fetched_keys::FetchedKeys;
use crate::public_keys::{self, Key};
use crate::watched::{Watched, read};
use crate::{ClaimRules, FileError, InvalidSecret, KeysUrl, Roots, TokenError};

/// RFC 7518, section 3.2: the key of HS256 is at least as long as its hash.
const MIN_SECRET_BYTES: usize = 32;

/// A secret that is long enough to sign tokens with.
pub struct SigningSecret {
    encoding: EncodingKey,
    decoding: DecodingKey,
}

/// Public keys that follow the file or URL that they come from.
pub struct PublicKeys(Source);

enum Source {
    File(Watched<Vec<Key>>),
    Url(FetchedKeys),
}

/// Checks player tokens.
pub struct Verifier {
    secrets: Vec<Key>,
    public_keys: Option<PublicKeys>,
    rules: ClaimRules,
}

/// What a good token says.
pub struct Verified {
    /// Whom it stands for.
    pub player: String,
    /// All its claims.
    pub claims: Claims,
}

impl SigningSecret {
    /// # Errors
    /// The secret is too short.
    pub fn new(secret: &str) -> Result<Self, InvalidSecret> {
        let bytes = secret.as_bytes();
        match (EncodingKey::from_secret(bytes), DecodingKey::from_secret(bytes)) {
            (Ok(encoding), Ok(decoding)) if bytes.len() >= MIN_SECRET_BYTES => {
                Ok(Self { encoding, decoding })
            }
            _ => Err(InvalidSecret::TooShort { minimum: MIN_SECRET_BYTES }),
        }
    }

    /// An HS256 token for `player` that passes `rules` for `lifetime`, and has `more` claims.
    ///
    /// # Errors
    /// The token cannot be encoded.
    pub fn sign(
        &self,
        rules: &ClaimRules,
        player: &str,
        lifetime: Duration,
        more: Claims,
    ) -> Result<String, TokenError> {
        let expiry = jsonwebtoken::get_current_timestamp().saturating_add(lifetime.as_secs());
        let claims = rules.claims_for(player, expiry, more);
        Ok(jsonwebtoken::encode(&Header::default(), &claims, &self.encoding)?)
    }
}

impl PublicKeys {
    /// Whichever keys the file holds when a token is checked.
    ///
    /// # Errors
    /// The file is unfit, or holds a weak key.
    pub fn watch(file: &Path) -> Result<Self, FileError> {
        let file = file.to_owned();
        let load = move || {
            public_keys::parse_strong(&read(&file)?).map_err(|fault| FileError::new(&file, fault))
        };
        Ok(Self(Source::File(Watched::new(load)?)))
    }

    /// The keys at `url`, fetched in the background from now on. It needs a tokio runtime.
    ///
    /// An operator cannot edit an issuer's keys, so a weak one fails only the tokens that it signed.
    pub fn fetch(url: KeysUrl, roots: Roots) -> Self {
        Self(Source::Url(FetchedKeys::start(url, roots)))
    }

    fn get(&self) -> Arc<Vec<Key>> {
        match &self.0 {
            Source::File(keys) => keys.get(),
            Source::Url(keys) => keys.get(),
        }
    }
}

impl Verifier {
    /// Accepts what passes `rules`, and is signed with one of the secrets or keys.
    pub fn new(
        secrets: Vec<SigningSecret>,
        public_keys: Option<PublicKeys>,
        rules: ClaimRules,
    ) -> Self {
        let secrets = secrets.into_iter().map(|it| Key::new(it.decoding)).collect();
        Self { secrets, public_keys, rules }
    }

    /// What `token` says. If its key may be new, it waits for the keys to be fetched.
    ///
    /// # Errors
    /// It is malformed, wrongly signed, out of date or meant for someone else.
    pub async fn verify(&self, token: &str) -> Result<Verified, TokenError> {
        if token.ends_with('.') {
            return Err(TokenError::Unsigned);
        }
        let header = jsonwebtoken::decode_header(token)?;
        let known = self.public_keys.as_ref().map(PublicKeys::get).unwrap_or_default();
        let outcome = self.verify_with(&known, token, &header);

        let may_be_new = matches!(outcome, Err(TokenError::OtherKey | TokenError::NoKeyFor(_)))
            && header.alg.family() != AlgorithmFamily::Hmac
            && !known.iter().any(|it| it.is_named_by(&header));
        match &self.public_keys {
            Some(PublicKeys(Source::Url(keys))) if may_be_new => {
                if !keys.refresh(&header).await {
                    return Err(TokenError::KeysUnavailable);
                }
                self.verify_with(&keys.get(), token, &header)
            }
            _ => outcome,
        }
    }

    fn verify_with(
        &self,
        public_keys: &[Key],
        token: &str,
        header: &Header,
    ) -> Result<Verified, TokenError> {
        let mut keys =
            self.secrets.iter().chain(public_keys).filter(|it| it.takes(header.alg)).peekable();
        if keys.peek().is_none() {
            return Err(TokenError::NoKeyFor(header.alg));
        }
        let validation = self.rules.validation(header.alg);
        for key in keys.filter(|it| it.may_have_signed(header)) {
            let decoding = match key.decoding() {
                Ok(decoding) => decoding,
                Err(weak) if key.is_named_by(header) => return Err(TokenError::WeakKey(weak)),
                Err(_) => continue,
            };
            match jsonwebtoken::decode::<Claims>(token, decoding, &validation) {
                Ok(TokenData { claims, .. }) => {
                    return Ok(Verified { player: self.rules.player(&claims)?, claims });
                }
                Err(error) if is_of_another_key(error.kind()) => {}
                Err(error) => return Err(error.into()),
            }
        }
        let is_secret = header.alg.family() == AlgorithmFamily::Hmac;
        Err(if is_secret { TokenError::OtherSecret } else { TokenError::OtherKey })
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

#[cfg(test)]
mod tests;
