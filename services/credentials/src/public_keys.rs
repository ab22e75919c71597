//! The keys that check player tokens, from a JWKS or from PEM.

use jsonwebtoken::jwk::{AlgorithmParameters, Jwk, PublicKeyUse};
use jsonwebtoken::{Algorithm, DecodingKey, Header};
use serde::Deserialize;

const PEM_START: &str = "-----BEGIN ";
const PRIVATE: &str = "it holds a private key; give only public ones";

pub(crate) struct Key {
    pub(crate) decoding: DecodingKey,
    id: Option<String>,
    /// The only one that it may be used with.
    algorithm: Option<Algorithm>,
}

impl Key {
    pub(crate) fn new(decoding: DecodingKey) -> Self {
        Self { decoding, id: None, algorithm: None }
    }

    /// Whether it is of the right kind. So a public key is never taken for a shared secret.
    pub(crate) fn takes(&self, algorithm: Algorithm) -> bool {
        self.decoding.family() == algorithm.family()
            && self.algorithm.is_none_or(|it| it == algorithm)
    }

    pub(crate) fn is_named_by(&self, header: &Header) -> bool {
        self.id.is_none() || header.kid.is_none() || self.id == header.kid
    }
}

pub(crate) fn parse(text: &str) -> Result<Vec<Key>, String> {
    let keys = if text.trim_start().starts_with('{') { from_jwks(text) } else { from_pem(text) }?;
    if keys.is_empty() {
        Err("it holds no public key for signatures, as PEM or in a JWKS".into())
    } else {
        Ok(keys)
    }
}

fn from_pem(text: &str) -> Result<Vec<Key>, String> {
    if text.contains("PRIVATE KEY-----") {
        return Err(PRIVATE.into());
    }
    let key = |(index, block): (usize, &str)| {
        let block = format!("{PEM_START}{block}").into_bytes();
        let readers =
            [DecodingKey::from_rsa_pem, DecodingKey::from_ec_pem, DecodingKey::from_ed_pem];
        let key = readers.iter().find_map(|read| read(&block).ok()).map(Key::new);
        key.ok_or_else(|| format!("key {} is not an RSA, ECDSA or Ed25519 public key", index + 1))
    };
    text.split(PEM_START).skip(1).enumerate().map(key).collect()
}

/// As the standard asks, keys of other kinds and for other uses are passed over.
fn from_jwks(text: &str) -> Result<Vec<Key>, String> {
    #[derive(Deserialize)]
    struct Set {
        keys: Vec<serde_json::Value>,
    }
    let Set { keys } =
        serde_json::from_str(text).map_err(|error| format!("it is not a JWKS: {error}"))?;
    if keys.iter().any(|it| it.get("d").is_some()) {
        return Err(PRIVATE.into());
    }
    let key = |jwk: Jwk| {
        let is_secret = matches!(jwk.algorithm, AlgorithmParameters::OctetKey(_));
        let is_for_signing =
            jwk.common.public_key_use.as_ref().is_none_or(|it| *it == PublicKeyUse::Signature);
        let decoding = DecodingKey::from_jwk(&jwk).ok().filter(|_| is_for_signing && !is_secret)?;
        let algorithm = jwk.common.key_algorithm.map(Algorithm::try_from).transpose().ok()?;
        Some(Key { decoding, id: jwk.common.key_id, algorithm })
    };
    Ok(keys.into_iter().filter_map(|it| key(serde_json::from_value(it).ok()?)).collect())
}
