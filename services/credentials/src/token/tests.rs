use jsonwebtoken::Algorithm;
use jsonwebtoken::jwk::Jwk;
use rcgen::{KeyPair, PKCS_ECDSA_P256_SHA256, PKCS_ECDSA_P384_SHA384, PKCS_ED25519};
use serde_json::{Value, json};

use super::*;

const FAR: u32 = u32::MAX;
const NEW: &str = "the new secret, of enough length";
const OLD: &str = "the old secret, of enough length";

fn usual_rules() -> ClaimRules {
    ClaimRules::new(None, None, "sub")
}

fn knowing(secrets: &[&str], rules: ClaimRules) -> Verifier {
    Verifier::new(secrets.iter().map(|it| SigningSecret::new(it).unwrap()).collect(), None, rules)
}

fn issued(rules: &ClaimRules) -> String {
    SigningSecret::new(NEW)
        .unwrap()
        .sign(rules, "ann", Duration::from_secs(60), Claims::new())
        .unwrap()
}

fn signed(header: &Header, key: &EncodingKey, claims: Value) -> String {
    jsonwebtoken::encode(header, &claims, key).unwrap()
}

fn with_secret(secret: &str, claims: Value) -> String {
    signed(&Header::default(), &EncodingKey::from_secret(secret.as_bytes()).unwrap(), claims)
}

fn trusting(text: &str) -> Result<Verifier, FileError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Ok(Verifier::new(Vec::new(), Some(PublicKeys::watch(file.path())?), usual_rules()))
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

fn outcome(verifier: &Verifier, token: &str) -> String {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(verifier.verify(token)).map_or_else(|error| error.to_string(), |it| it.player)
}

#[test]
fn a_token_needs_a_known_secret_a_player_and_time_left() {
    let verifier = knowing(&[NEW, OLD], usual_rules());
    let good = issued(&usual_rules());
    let unsigned = format!("eyJhbGciOiJub25lIn0.{}.", good.split('.').nth(1).unwrap());
    for (token, expected) in [
        (good, "ann"),
        (with_secret(OLD, json!({"sub": "bob", "exp": FAR})), "bob"),
        (
            with_secret("other", json!({"sub": "ann", "exp": FAR})),
            "the token is signed with another secret",
        ),
        (with_secret(OLD, json!({"sub": "ann", "exp": 1})), "the token has expired"),
        (
            with_secret(NEW, json!({"sub": "ann", "exp": FAR, "nbf": FAR})),
            "the token is not valid yet",
        ),
        (with_secret(NEW, json!({"sub": "ann"})), "the token has no \"exp\" claim"),
        (with_secret(NEW, json!({"exp": FAR})), "the token has no \"sub\" claim"),
        (
            with_secret(NEW, json!({"sub": "ann", "exp": FAR, "aud": "shop"})),
            "the token is meant for another audience",
        ),
        (
            with_secret(NEW, json!({"sub": "ann", "exp": FAR, "client_id": "shop"})),
            "the token is meant for another audience",
        ),
        (
            with_secret(NEW, json!({"sub": 7, "exp": FAR})),
            "the token's \"sub\" claim has the wrong type",
        ),
        (unsigned, "the token is not signed"),
        ("ann".into(), "the token is not a valid JWT"),
    ] {
        assert_eq!(outcome(&verifier, &token), expected);
    }
}

#[test]
fn an_audience_and_an_issuer_are_required_once_named() {
    let rules = ClaimRules::new(Some("game"), Some("studio"), "sub");
    let verifier = knowing(&[NEW], rules.clone());
    assert_eq!(outcome(&verifier, &issued(&rules)), "ann");
    for (mut claims, expected) in [
        (json!({"aud": ["shop", "game"], "iss": "studio"}), "ann"),
        (json!({"aud": "shop", "iss": "studio"}), "the token is meant for another audience"),
        (json!({"client_id": "game", "iss": "studio"}), "ann"),
        (json!({"client_id": "shop", "aud": "game", "iss": "studio"}), "ann"),
        (json!({"client_id": "shop", "iss": "studio"}), "the token is meant for another audience"),
        (
            json!({"client_id": "game", "aud": "shop", "iss": "studio"}),
            "the token is meant for another audience",
        ),
        (json!({"aud": [], "iss": "studio"}), "the token is meant for another audience"),
        (json!({"aud": null, "iss": "studio"}), "the token has no \"aud\" claim"),
        (json!({"aud": "game", "iss": "rival"}), "the token is from another issuer"),
        (json!({"iss": "studio"}), "the token has no \"aud\" claim"),
        (json!({"aud": "game"}), "the token has no \"iss\" claim"),
    ] {
        (claims["sub"], claims["exp"]) = (json!("ann"), json!(FAR));
        assert_eq!(outcome(&verifier, &with_secret(NEW, claims)), expected);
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
        assert_eq!(outcome(&verifier, &token(key)), "ann", "{algorithm:?}");
        assert_eq!(
            outcome(&verifier, &token(&pair(algorithm).0)),
            "the token is signed with another key"
        );
    }
    assert_eq!(
        outcome(&verifier, &with_secret(&pairs[0].1, claims)),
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
            outcome(&verifier, &signed(&header, &keys[1], json!({"sub": "ann", "exp": FAR}))),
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

#[test]
fn the_size_of_an_rsa_key_is_counted_in_bits_without_leading_zeros() {
    let bits = |modulus: &[u8]| {
        let key = Key::new(DecodingKey::from_rsa_raw_components(modulus, &[1, 0, 1]));
        key.decoding().map(drop).map_err(|it| it.to_string())
    };
    let weak = |bits| Err(format!("an RSA key of {bits} bits, and the minimum is 2048"));
    assert_eq!(bits(&[0x81; 256]), Ok(()));
    assert_eq!(bits(&[0x7f; 256]), weak(2047));
    assert_eq!(bits(&[[0; 128], [0xff; 128]].concat()), weak(1024));
}
