//! A game's own source of placements, which says when it has changed.

use serde_json::{Value, json};

use crate::harness::{Fleet, Redis, eventually, world_of};

#[tokio::test]
async fn a_source_that_signals_a_change_is_reloaded_with_its_public_properties() {
    let sign = json!([{"id": "sign", "rule": "flag", "public_properties": ["text"]}]);
    let mut fleet = Fleet::new(world_of(&sign, json!({})), Redis::start().await);
    let folder = tempfile::tempdir().unwrap();
    let export = folder.path().join("export.json");
    let write = |definition: &str, text: &str| {
        let properties = json!({"text": text, "answer": 42});
        let sign = json!({"id": "sign", "definition": definition, "at": [6, 5], "radius": 0.5, "properties": properties});
        std::fs::write(&export, json!([sign]).to_string()).unwrap();
    };
    write("sign", "Closed");
    fleet.set("ZONED_TEST_GAME", "surveyor").set("ZONED_TEST_EXPORT", export.display());
    fleet.launch("ab", 2).await;
    let ann = fleet.connect("ann", 0).await;
    let shown = async || ann.replica().object("sign").map(|it| Value::from(it.properties.clone()));
    eventually(shown, |it| *it == Some(json!({"text": "Closed"}))).await;

    write("sing", "Broken");
    let log = async || fleet.gateways[0].server.log();
    eventually(log, |it| it.contains("not reloaded") && it.contains("sing")).await;
    assert_eq!(shown().await, Some(json!({"text": "Closed"})));

    write("sign", "Open");
    eventually(shown, |it| *it == Some(json!({"text": "Open"}))).await;
}
