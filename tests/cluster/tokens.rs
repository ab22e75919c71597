//! Players' tokens, changing secrets, and what stays out of the log.

use futures_util::{SinkExt, StreamExt};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use rcgen::KeyPair;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;
use zoned_client::{Client, Credential};

use crate::harness::{
    Adventurer, Fleet, PASSWORD, Redis, SECRETS, dungeons, eventually, run, zoned,
};

const NEXT: &str = "the secret that takes over from now on";
const OTHER: &str = "a secret that no gateway has been given";

async fn fleet() -> Fleet {
    let mut fleet = Fleet::new(dungeons("", &Value::Null), Redis::start().await);
    fleet.variables.extend(SECRETS.map(|(variable, secret)| (variable, secret.into())));
    fleet.set("ZONED_INSECURE", 0);
    fleet
}

fn signed(key: &KeyPair, claims: &Value) -> String {
    let key = EncodingKey::from_ec_pem(key.serialize_pem().as_bytes()).unwrap();
    jsonwebtoken::encode(&Header::new(Algorithm::ES384), claims, &key).unwrap()
}

async fn verdict(fleet: &Fleet, gateway: usize, token: &str) -> String {
    let client = Client::connect(&fleet.url(gateway), Credential::Token(token.into())).await;
    client.map_or_else(|error| error.to_string(), |_| "in".into())
}

#[tokio::test]
async fn public_keys_admit_good_tokens_only_and_rotate_without_a_restart() {
    let ([old, new], keys) = (
        [(); 2].map(|()| KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap()),
        tempfile::NamedTempFile::new().unwrap(),
    );
    std::fs::write(&keys, old.public_key_pem()).unwrap();
    let mut fleet = fleet().await;
    fleet
        .set("ZONED_JWT_SECRET", "")
        .set("ZONED_JWT_KEYS", keys.path().display())
        .set("ZONED_JWT_AUDIENCE", "game");
    fleet.launch("a", 2).await;

    let claims = json!({"sub": "ann", "aud": "game", "exp": u32::MAX});
    let good = signed(&old, &claims);
    for gateway in [0, 1] {
        for (token, expected) in [
            (good.clone(), "in"),
            (
                signed(&old, &json!({"sub": "ann", "aud": "game", "exp": 1})),
                "has expired (unauthenticated)",
            ),
            (
                signed(&old, &json!({"sub": "ann", "aud": "shop", "exp": u32::MAX})),
                "another audience (unauthenticated)",
            ),
            (
                signed(&old, &json!({"sub": "a\nb", "aud": "game", "exp": u32::MAX})),
                "a control character (unauthenticated)",
            ),
            (
                format!("eyJhbGciOiJub25lIn0.{}.", good.split('.').nth(1).unwrap()),
                "is not signed (unauthenticated)",
            ),
            (signed(&new, &claims), "signed with another key (unauthenticated)"),
        ] {
            let verdict = verdict(&fleet, gateway, &token).await;
            assert!(verdict.ends_with(expected), "{verdict}");
        }
    }

    let ann = Client::connect(&fleet.url(0), Credential::Token(good.clone())).await.unwrap();
    std::fs::write(&keys, new.public_key_pem()).unwrap();
    let bob = signed(&new, &json!({"sub": "bob", "aud": "game", "exp": u32::MAX}));
    eventually(async || verdict(&fleet, 0, &bob).await, |it| it == "in").await;
    assert!(verdict(&fleet, 0, &good).await.contains("another key"));

    assert_eq!(ann.loot("mine").await, 1);
    ann.renew_token(&signed(&new, &claims));
    fleet.gateways[0].server.kill().await;
    fleet.gateways[0].server.restart().await;
    assert_eq!(ann.loot("mine").await, 2);
}

#[tokio::test]
async fn a_previous_secret_is_accepted_while_it_is_changed() {
    let mut fleet = fleet().await;
    fleet
        .set("ZONED_CLUSTER_SECRET", NEXT)
        .set("ZONED_CLUSTER_PREVIOUS_SECRET", SECRETS[2].1)
        .launch("a", 0)
        .await;
    fleet.set("ZONED_CLUSTER_SECRET", SECRETS[2].1).set("ZONED_JWT_ISSUER", "studio");
    fleet.set("ZONED_JWT_SECRET", NEXT).set("ZONED_JWT_PREVIOUS_SECRET", SECRETS[0].1);
    fleet
        .set("ZONED_ADMIN_TOKEN", NEXT)
        .set("ZONED_ADMIN_PREVIOUS_TOKEN", SECRETS[1].1)
        .launch("", 1)
        .await;

    for (jwt_secret, admin_token, works) in
        [(NEXT, NEXT, true), (SECRETS[0].1, SECRETS[1].1, true), (OTHER, "other", false)]
    {
        let token =
            run(fleet.command(&["token", "ann"]).env("ZONED_JWT_SECRET", jwt_secret)).await.stdout;
        assert_eq!(verdict(&fleet, 0, token.trim()).await == "in", works);
        assert_eq!(
            fleet.admin(&["--token", admin_token, "reset", "town"]).await.status == Some(0),
            works
        );
    }
}

#[tokio::test]
async fn no_secret_reaches_the_most_detailed_log() {
    let mut fleet = fleet().await;
    fleet.set("ZONED_LOG", "trace").set("ZONED_LOG_FORMAT", "json").launch("a", 2).await;
    let token = run(&mut fleet.command(&["token", "ann"])).await.stdout.trim().to_owned();
    let mut logs = String::new();
    for gateway in [0, 1] {
        logs +=
            &run(&mut fleet.command(&["play", "--url", &fleet.url(gateway), "--token", &token]))
                .await
                .stderr;
    }
    let (mut socket, _) = tokio_tungstenite::connect_async(fleet.url(1)).await.unwrap();
    socket.send(Message::text(json!({"hello": token}).to_string())).await.unwrap();
    socket.next().await;
    let admin =
        |args: &[&str]| fleet.command(&[&["admin", "--url", &fleet.admin_url()], args].concat());
    logs += &run(&mut admin(&["reset", "town", "--token", SECRETS[2].1])).await.stderr;
    logs += &run(&mut admin(&["kick", &token])).await.stderr;
    logs += &run(&mut admin(&["grant", "ann", "ore", "--request-id", "last"])).await.stderr;
    let no_redis = format!("redis://:{PASSWORD}@{}", crate::harness::free_address());
    for url in [no_redis.clone(), no_redis.replace("redis://", "redis:/")] {
        logs += &run(fleet.node("b", "127.0.0.1:0").env("ZONED_REDIS", url)).await.stderr;
    }

    logs +=
        &eventually(async || fleet.gateways[0].server.log(), |it| it.contains("GrantItems")).await;
    logs += &(fleet.gateways[1].server.log() + &fleet.nodes["a"].log());
    assert!(logs.contains("\"DEBUG\""));
    let help = run(zoned(&["gateway", "--help"]).envs(&fleet.variables)).await.stdout;
    let signature = token.rsplit('.').next().unwrap();
    for secret in [SECRETS[0].1, SECRETS[1].1, SECRETS[2].1, PASSWORD, signature] {
        assert_eq!(logs.lines().chain(help.lines()).find(|line| line.contains(secret)), None);
    }
    assert_eq!(logs.lines().find(|line| serde_json::from_str::<Value>(line).is_err()), None);
}

#[tokio::test]
async fn game_code_reads_claims_and_others_see_only_the_display_name() {
    let mut fleet = fleet().await;
    fleet.set("ZONED_TEST_GAME", "envoy").launch("ab", 2).await;
    let join = async |args: &[&str]| {
        let token = run(&mut fleet.command(&[&["token"], args].concat())).await.stdout;
        Client::connect(&fleet.url(0), Credential::Token(token.trim().into())).await.unwrap()
    };
    let ann = join(&["u1", "--claim", "display_name= Ann the Red", "--claim", "rank=3"]).await;
    let bob = join(&["u2", "--claim", "display_name=bell\u{7}", "--claim", "rank=high"]).await;
    assert_eq!(ann.read("welcome").await, "Ann the Red of rank 3 in town");
    assert_eq!(bob.read("welcome").await, r#"u2 of rank "high" in town"#);

    fleet.reload().await;
    assert_eq!(ann.read("welcome").await, "Ann the Red of rank 3 in town");
    for (client, other) in [(&ann, ["u2", "u2"]), (&bob, ["u1", "Ann the Red"])] {
        let names = |it: &zoned::replica::PlayerView| [it.name.clone(), it.display_name.clone()];
        let seen =
            eventually(async || client.replica().others().next().map(names), Option::is_some);
        assert_eq!(seen.await.unwrap(), other);
    }
    let cave = ann.travel().await;
    assert_eq!(ann.read("welcome").await, format!("Ann the Red of rank 3 in {cave}"));
}

#[tokio::test]
async fn no_name_that_others_see_has_an_invisible_character() {
    let mut fleet = fleet().await;
    fleet.set("ZONED_TEST_GAME", "envoy").launch("a", 1).await;
    let join = async |args: &[&str]| {
        let token = run(&mut fleet.command(&[&["token"], args].concat())).await.stdout;
        Client::connect(&fleet.url(0), Credential::Token(token.trim().into())).await
    };
    let refusal = join(&["ann\u{200B}"]).await.err().unwrap();
    assert_eq!(refusal.reason(), "unauthenticated");
    assert!(refusal.to_string().contains("invisible character U+200B"), "{refusal}");

    let twin = join(&["u2", "--claim", "display_name=A\u{AD}nn"]).await.unwrap();
    assert!(twin.read("welcome").await.starts_with("u2 of rank"));
}
