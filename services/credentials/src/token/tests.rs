use jsonwebtoken::jwk::Jwk;
use rcgen::{KeyPair, PKCS_ECDSA_P256_SHA256, PKCS_ECDSA_P384_SHA384, PKCS_ED25519};
use serde_json::Value;

use super::*;

const FAR: u32 = u32::MAX;

fn signed(header: &Header, key: &EncodingKey, claims: Value) -> String {
    jsonwebtoken::encode(header, &claims, key).unwrap()
}

fn with_secret(secret: &str, claims: Value) -> String {
    signed(&Header::default(), &EncodingKey::from_secret(secret.as_bytes()).unwrap(), claims)
}

fn trusting(text: &str) -> Result<Verifier, FileError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Verifier::new(&[], Some(file.path()), Parties::default())
}

fn pair(algorithm: Algorithm) -> (EncodingKey, String) {
    let (kind, read): (_, fn(&[u8]) -> _) = match algorithm {
        Algorithm::ES256 => (&PKCS_ECDSA_P256_SHA256, EncodingKey::from_ec_pem),
        Algorithm::ES384 => (&PKCS_ECDSA_P384_SHA384, EncodingKey::from_ec_pem),
        _ => (&PKCS_ED25519, EncodingKey::from_ed_pem),
    };
    let pair = KeyPair::generate_for(kind).unwrap();
    (read(pair.serialize_pem().as_bytes()).unwrap(), pair.public_key_pem())
}

fn verdict(verifier: &Verifier, token: &str) -> String {
    verifier.verify(token).unwrap_or_else(|error| error.to_string())
}

#[test]
fn a_token_needs_a_known_secret_a_player_and_time_left() {
    let verifier = Verifier::new(&["new", "old"], None, Parties::default()).unwrap();
    let good = sign("new", &Parties::default(), "ann", Duration::from_secs(60)).unwrap();
    let unsigned = format!("eyJhbGciOiJub25lIn0.{}.", good.split('.').nth(1).unwrap());
    for (token, expected) in [
        (good, "ann"),
        (with_secret("old", json!({"sub": "bob", "exp": FAR})), "bob"),
        (
            with_secret("other", json!({"sub": "ann", "exp": FAR})),
            "the token is signed with another secret",
        ),
        (with_secret("old", json!({"sub": "ann", "exp": 1})), "the token has expired"),
        (
            with_secret("new", json!({"sub": "ann", "exp": FAR, "nbf": FAR})),
            "the token is not valid yet",
        ),
        (with_secret("new", json!({"sub": "ann"})), "the token has no \"exp\" claim"),
        (with_secret("new", json!({"exp": FAR})), "the token has no \"sub\" claim"),
        (
            with_secret("new", json!({"sub": "ann", "exp": FAR, "aud": "shop"})),
            "the token is meant for another audience",
        ),
        (unsigned, "the token is not signed"),
        ("ann".into(), "the token is not a valid JWT"),
    ] {
        assert_eq!(verdict(&verifier, &token), expected);
    }
}

#[test]
fn an_audience_and_an_issuer_are_required_once_named() {
    let parties = Parties { audience: Some("game".into()), issuer: Some("studio".into()) };
    let verifier = Verifier::new(&["s"], None, parties.clone()).unwrap();
    assert_eq!(
        verdict(&verifier, &sign("s", &parties, "ann", Duration::from_secs(60)).unwrap()),
        "ann"
    );
    for (mut claims, expected) in [
        (json!({"aud": ["shop", "game"], "iss": "studio"}), "ann"),
        (json!({"aud": "shop", "iss": "studio"}), "the token is meant for another audience"),
        (json!({"aud": "game", "iss": "rival"}), "the token is from another issuer"),
        (json!({"iss": "studio"}), "the token has no \"aud\" claim"),
        (json!({"aud": "game"}), "the token has no \"iss\" claim"),
    ] {
        (claims["sub"], claims["exp"]) = (json!("ann"), json!(FAR));
        assert_eq!(verdict(&verifier, &with_secret("s", claims)), expected);
    }
}

#[test]
fn any_key_in_a_pem_file_serves_but_never_as_a_secret() {
    let algorithms = [Algorithm::ES256, Algorithm::ES384, Algorithm::EdDSA, Algorithm::ES256];
    let pairs = algorithms.map(pair);
    let text: String = pairs.iter().map(|(_, public)| format!("# a key\n{public}")).collect();
    let verifier = trusting(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    let claims = json!({"sub": "ann", "exp": FAR});
    for (algorithm, (key, _)) in algorithms.into_iter().zip(&pairs) {
        let token = |key| signed(&Header::new(algorithm), key, claims.clone());
        assert_eq!(verdict(&verifier, &token(key)), "ann", "{algorithm:?}");
        assert_eq!(
            verdict(&verifier, &token(&pair(algorithm).0)),
            "the token is signed with another key"
        );
    }
    assert_eq!(
        verdict(&verifier, &with_secret(&pairs[0].1, claims)),
        "the token is signed with HS256, for which this gateway has no key"
    );
}

#[test]
fn a_token_that_names_its_key_is_checked_with_that_key() {
    let keys = [(); 2].map(|()| pair(Algorithm::ES256).0);
    let jwk = |index: usize| {
        let mut jwk = Jwk::from_encoding_key(&keys[index], Algorithm::ES256).unwrap();
        jwk.common.key_id = Some(index.to_string());
        jwk
    };
    let verifier =
        trusting(&json!({"keys": [{"kty": "future"}, jwk(0), jwk(1)]}).to_string()).unwrap();
    for (kid, expected) in
        [(Some("1"), "ann"), (None, "ann"), (Some("0"), "the token is signed with another key")]
    {
        let mut header = Header::new(Algorithm::ES256);
        header.kid = kid.map(Into::into);
        assert_eq!(
            verdict(&verifier, &signed(&header, &keys[1], json!({"sub": "ann", "exp": FAR}))),
            expected
        );
    }
}

#[test]
fn an_unfit_key_file_is_named_with_its_fault() {
    for (text, fault) in [
        (&*KeyPair::generate().unwrap().serialize_pem(), "it holds a private key"),
        (r#"{"keys":[{"kty":"EC","d":"AA"}]}"#, "it holds a private key"),
        (r#"{"keys":[{"kty":"oct","k":"AA"}]}"#, "it holds no public key"),
        (r#"{"kty":"EC"}"#, "it is not a JWKS"),
        ("-----BEGIN PUBLIC KEY-----\nAAAA\n-----END PUBLIC KEY-----", "key 1 is not"),
        ("", "it holds no public key"),
    ] {
        let error = trusting(text).err().unwrap().to_string();
        assert!(error.contains(fault), "{error}");
    }
}
